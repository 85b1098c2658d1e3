"""The rules of quantization, in NumPy."""

import math
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np

from .. import abi, reference
from ..errors import TraceError
from ..memory import Array
from ..workloads import parse_shape

E8M0, E2M1 = ml_dtypes.float8_e8m0fnu, ml_dtypes.float4_e2m1fn


class Blocks:
    """Which scale each element has."""

    def __init__(self, shape: tuple[int, ...], name: str) -> None:
        named = {"tensor": (-1, -1), "token": (1, -1), "column": (-1, 1)}
        block = named.get(name) or parse_shape(name)
        if len(shape) < 2 or len(block) != 2:
            raise TraceError("the shape needs at least two axes, and the block two")
        self.argument = None if name == "tensor" else abi.integers(block)
        self.height, self.width = shape[-2:]
        if name == "tensor":
            self.height = math.prod(shape[:-1])
        plane = self.height, self.width
        self.rows, self.columns = (n if b < 0 else b for n, b in zip(plane, block, strict=True))
        self.counts = -(-self.height // self.rows), -(-self.width // self.columns)
        self.scale_shape = () if name == "tensor" else (*shape[:-2], *self.counts)

    def of(self, at: Array) -> Array:
        line, column = np.divmod(at, self.width)
        plane, row = np.divmod(line, self.height)
        band = plane * self.counts[0] + row // self.rows
        return np.asarray(band * self.counts[1] + column // self.columns)

    def largest_magnitudes(self, x: Array, keeps: Callable[[Array], Array] | None = None) -> Array:
        """NaN and Inf count only if `keeps` picks them.

        Magnitudes order as their codes do, and NumPy is far quicker with integers.
        """
        bits = np.dtype(f"u{x.itemsize}")
        largest = np.array(reference.largest(x.dtype), x.dtype).view(bits)
        magnitudes = x.view(bits) & np.iinfo(bits).max // 2
        if magnitudes.max() > largest:
            magnitudes[(magnitudes > largest) & (~keeps(x) if keeps else True)] = 0
        planes = magnitudes.reshape(-1, self.height, self.width)
        if self.rows > 1:
            bands = range(0, self.height, self.rows)
            planes = np.stack([planes[:, row : row + self.rows].max(axis=1) for row in bands], 1)
        found = np.maximum.reduceat(planes, range(0, self.width, self.columns), axis=2)
        return to_float32(found.view(x.dtype))

    def random_scales(self, dtype: Any) -> Array:
        exponents = np.random.default_rng(1).uniform(-9, 1, self.scale_shape)
        return np.asarray(np.exp2(exponents)).astype(np.float32).astype(dtype)


def to_float32(x: Array) -> Array:
    """A finite float64 stays finite."""
    return reference.cast(x, np.float32) if x.itemsize == 8 else x.astype(np.float32)


def choose_scales(amax: Array, codes: Any, rule: str, dtype: Any) -> Array:
    if rule == "default":
        rule = "pow2_even" if codes == E2M1 else "pow2_ceil" if dtype == E8M0 else "exact"
    wide, bound = amax.astype(np.float64), reference.largest(codes)
    floor = np.exp2(np.floor(np.log2(wide)) - np.floor(np.log2(bound)))
    rounds_up = 2 * np.frexp(wide)[0] >= 2 - float(ml_dtypes.finfo(codes).eps) / 2
    rules: dict[str, Callable[[], Array]] = {
        "exact": lambda: amax / np.float32(bound),
        "reciprocal": lambda: amax * (1 / np.float32(bound)),
        "pow2_ceil": lambda: np.exp2(np.ceil(np.log2(wide / bound))),
        "pow2_floor": lambda: floor,
        "pow2_even": lambda: floor * (1 + rounds_up),
    }
    scales = np.maximum(rules[rule](), 2.0 ** (-127 if dtype == E8M0 else -126))
    return np.asarray(np.where(np.isfinite(amax), scales, np.nan).astype(dtype))


def scaled_codes(
    x: Array, scales: Array, to: Any, divides: bool, overflow: str, dither: Callable[[Array], Array]
) -> Array:
    """`dither` is the step that stochastic rounding takes before the cast."""
    x, scales, bound = to_float32(x), scales.astype(np.float32), reference.largest(to)
    scaled = x / scales if divides else x * (1 / scales)
    if overflow != "nan":
        scaled = np.clip(scaled, -bound, bound)
    if to == E2M1:
        return np.where(np.isnan(scales), 0, dither(scaled)).astype(to)
    return reference.cast(dither(np.where(np.isfinite(x), scaled, x)), to, overflow)


def products(codes: Array, scales: Array, to: Any) -> Array:
    q, scales = codes.astype(np.float32), scales.astype(np.float32)
    limit = np.where(np.isfinite(q), np.finfo(np.float32).max, np.inf).astype(np.float32)
    return reference.with_plain_nans(reference.cast(np.clip(q * scales, -limit, limit), to))


def in_32x8(scales: Array) -> Array:
    """Pads each matrix with zeros, and orders it as the GEMMs want it."""
    *planes, rows, columns = scales.shape
    padding = [(0, 0)] * len(planes) + [(0, -rows % 32), (0, -columns % 8)]
    padded = np.pad(scales.view(np.uint8), padding)
    tiles = padded.reshape(-1, 2, 16, padded.shape[-1] // 8, 2, 4).transpose(0, 3, 5, 2, 4, 1)
    return tiles.reshape(padded.shape).view(scales.dtype)
