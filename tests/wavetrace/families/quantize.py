"""Quantization with computed and given scales, and the way back."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from .. import abi, reference
from ..errors import TraceError, choice
from ..memory import Array
from ..problem import Problem
from ..workloads import parse_shape

E8M0 = ml_dtypes.float8_e8m0fnu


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

    def largest_magnitudes(self, x: Array) -> Array:
        """Magnitudes order as their codes do, and NumPy is far quicker with integers."""
        bits = np.dtype(f"u{x.itemsize}")
        largest = np.array(reference.largest(x.dtype), x.dtype).view(bits)
        magnitudes = x.view(bits) & np.iinfo(bits).max // 2
        if magnitudes.max() > largest:
            magnitudes[magnitudes > largest] = 0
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


def choose_scales(amax: Array, bound: float, rule: str, dtype: Any) -> Array:
    if rule == "default":
        rule = "pow2_ceil" if dtype == E8M0 else "exact"
    wide = amax.astype(np.float64)
    rules: dict[str, Callable[[], Array]] = {
        "exact": lambda: amax / np.float32(bound),
        "reciprocal": lambda: amax * (1 / np.float32(bound)),
        "pow2_ceil": lambda: np.exp2(np.ceil(np.log2(wide / bound))),
        "pow2_floor": lambda: np.exp2(np.floor(np.log2(wide)) - np.floor(np.log2(bound))),
    }
    scales = rules[rule]()
    return np.asarray(np.maximum(scales, 2.0 ** (-127 if dtype == E8M0 else -126)).astype(dtype))


def scaled_codes(x: Array, scales: Array, to: Any, divides: bool, overflow: str) -> Array:
    x, scales, bound = to_float32(x), scales.astype(np.float32), reference.largest(to)
    scaled = x / scales if divides else x * (1 / scales)
    if overflow != "nan":
        scaled = np.clip(scaled, -bound, bound)
    return reference.cast(np.where(np.isfinite(x), scaled, x), to, overflow)


def quantize(
    p: Problem,
    block: str = "token",
    to: str = "fp8",
    scale: str = "f32",
    rule: str = "default",
    divide: str = "no",
    overflow: str = "saturate",
    out: str = "plain",
    scales: str = "plain",
) -> None:
    """`scale` is the scales' type. `out` and `scales` are layouts, so `transposed` or not."""
    (x, tensor), blocks = p.data(), Blocks(p.shape, block)
    dtype, scale_type, is_static = p.type(to), p.type(scale), p.operation == "quantize_static"
    divides = choice("divide", divide, "no", "yes") == "yes"
    options = abi.options(abi.QuantizeOptions, overflow=overflow, scale_rule=rule, divide=divides)

    @cache
    def all_scales() -> Array:
        if is_static:
            return blocks.random_scales(scale_type)
        amax = blocks.largest_magnitudes(x)
        return choose_scales(amax, reference.largest(dtype), rule, scale_type)

    def codes(at: Array) -> Array:
        return scaled_codes(x.take(at), all_scales().take(blocks.of(at)), dtype, divides, overflow)

    q = p.output("q", dtype, p.shape, codes, out)
    if is_static:
        p.call(tensor, p.input("scale", all_scales(), scales), blocks.argument, q, options)
    else:
        shape = blocks.scale_shape
        chosen = p.output("scale", scale_type, shape, lambda at: all_scales().take(at), scales)
        p.call(tensor, blocks.argument, q, chosen, options)


def dequantize(
    p: Problem,
    block: str = "token",
    to: str = "bf16",
    scale: str = "f32",
    out: str = "plain",
    scales: str = "plain",
) -> None:
    (q, tensor), blocks, dtype = p.data("q"), Blocks(p.shape, block), p.type(to)
    given = blocks.random_scales(p.type(scale))

    def expected(at: Array) -> Array:
        product = q.take(at).astype(np.float32) * given.take(blocks.of(at)).astype(np.float32)
        return reference.with_plain_nans(reference.cast(product, dtype))

    result = p.output("out", dtype, p.shape, expected, out)
    p.call(tensor, p.input("scale", given, scales), blocks.argument, result)


def to_fnuz(p: Problem, block: str = "token", scale: str = "f32") -> None:
    (q, tensor), given = p.data("q"), Blocks(p.shape, block).random_scales(p.type(scale))
    dtype = p.type("e5m2fnuz" if p.dtype == p.type("e5m2") else "e4m3fnuz")
    doubled = np.asarray(given.astype(np.float32) * 2).astype(given.dtype)

    def codes(at: Array) -> Array:
        return reference.cast(q.take(at).astype(np.float32) / 2, dtype)

    results = [
        p.output("out", dtype, p.shape, codes),
        p.output("out_scale", given.dtype, given.shape, lambda at: doubled.take(at)),
    ]
    p.call(tensor, p.input("scale", given), *results)


BUILDERS: dict[str, Callable[..., None]] = {
    **dict.fromkeys(["quantize", "quantize_static"], quantize),
    "dequantize": dequantize,
    "to_fnuz": to_fnuz,
}
