"""Quantization with computed and given scales, and the way back."""

from collections.abc import Callable
from ctypes import c_int32
from functools import cache
from typing import Any

import numpy as np

from .. import abi, reference
from ..errors import choice
from ..memory import Array
from ..problem import Problem
from ..stochastic import Seed
from .scaling import E2M1, Blocks, choose_scales, in_32x8, products, scaled_codes

NUMBER = np.float32(0.0123)  # the scale of the operations whose names end in _scalar
AMAX_LIMIT = np.array(2.25, np.float32)


def is_set(name: str, value: str) -> bool:
    return choice(name, value, "no", "yes") == "yes"


def scales_output(p: Problem, blocks: Blocks, dtype: Any, layout: str, chosen: Any) -> Any:
    if layout != "32x8":
        return p.output("scale", dtype, blocks.scale_shape, lambda at: chosen().take(at), layout)
    tiled = in_32x8(chosen())
    return p.output("scale", dtype, tiled.shape, tiled.take)


def amax_output(p: Problem, x: Array) -> Any:
    """It starts as the garbage that fills any output, which is a negative number."""
    amax = Blocks(x.shape, "tensor").largest_magnitudes(x)
    tensor = p.output("amax_out", np.float32, (), amax.take)
    p.outputs[-1].buffer.written.fill(1)
    return tensor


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
    seed: str = "none",
    amax_out: str = "no",
    amax_limit: str = "no",
) -> None:
    """`scale` is the scales' type, which is e8m0 for `to=e2m1`.

    `out` and `scales` are layouts, so `transposed` or not, and `scales` may be `32x8`.
    """
    is_static, is_number = p.operation.endswith("_static"), p.operation.endswith("_scalar")
    (x, tensor), blocks = p.data(), Blocks(p.shape, "tensor" if is_number else block)
    dtype, scale_type = p.type(to), p.type("e8m0" if to == "e2m1" else scale)
    divides, is_limited = is_set("divide", divide), is_set("amax_limit", amax_limit)
    noise = Seed(p, seed)
    options = abi.options(
        abi.QuantizeOptions,
        overflow=overflow,
        scale_rule=rule,
        divide=divides,
        seed=noise.argument,
        amax_out=amax_output(p, x) if is_set("amax_out", amax_out) else None,
        amax_limit_array=p.input("amax_limit", AMAX_LIMIT) if is_limited else None,
        scale_layout=scales == "32x8",
    )

    def spoils(x: Array) -> Array:
        return np.asarray(np.isnan(x) | (overflow != "saturate_inf"))

    @cache
    def all_scales() -> Array:
        if is_static or is_number:
            return np.array(NUMBER) if is_number else blocks.random_scales(scale_type)
        amax = blocks.largest_magnitudes(x, spoils if dtype == E2M1 else None)
        if is_limited:
            amax = np.where(np.isfinite(amax), np.minimum(amax, AMAX_LIMIT), amax)
        return choose_scales(amax, dtype, rule, scale_type).reshape(blocks.scale_shape)

    def codes(at: Array) -> Array:
        own = all_scales().take(blocks.of(at))
        return scaled_codes(
            x.take(at), own, dtype, divides, overflow, lambda y: noise.round(y, dtype, at)
        )

    def values(at: Array) -> Array:
        return products(codes(at), all_scales().take(blocks.of(at)), p.dtype)

    def pairs(at: Array) -> Array:
        low, high = (codes(2 * at + i).view(np.uint8) for i in (0, 1))
        return np.asarray((low | high << 4).view(E2M1))

    if p.operation.startswith("fake"):
        results = [abi.CODES[np.dtype(dtype)], p.output("out", p.dtype, p.shape, values, out)]
    elif dtype == E2M1:
        results = [p.output("q", dtype, (*p.shape[:-1], p.shape[-1] // 2), pairs, out)]
    else:
        results = [p.output("q", dtype, p.shape, codes, out)]

    if is_number:
        out_scale = [None] if p.operation == "quantize_scalar" else []
        p.call(tensor, abi.scalar(float(NUMBER)), *results, *out_scale, options)
    elif is_static:
        p.call(tensor, p.input("scale", all_scales(), scales), blocks.argument, *results, options)
    else:
        chosen = scales_output(p, blocks, scale_type, scales, all_scales)
        p.call(tensor, blocks.argument, *results, chosen, options)


def dequantize(
    p: Problem,
    block: str = "token",
    to: str = "bf16",
    scale: str = "f32",
    out: str = "plain",
    scales: str = "plain",
) -> None:
    """The shape is `q`'s. In e2m1 it counts pairs, and only `data=bits` fills both of a pair.

    `dequantize_with_layout` has its scales in the 32x8 layout.
    """
    (q, tensor), dtype, is_number = p.data("q"), p.type(to), p.operation.endswith("_scalar")
    if p.dtype == E2M1:
        nibbles = np.stack([q.view(np.uint8) & 15, q.view(np.uint8) >> 4], axis=-1)
        q = nibbles.reshape(*q.shape[:-1], -1).view(E2M1)
    blocks = Blocks(q.shape, "tensor" if is_number else block)
    given = np.array(NUMBER) if is_number else blocks.random_scales(p.type(scale))

    def expected(at: Array) -> Array:
        return products(q.take(at), given.take(blocks.of(at)), dtype)

    result = p.output("out", dtype, q.shape, expected, out)
    if is_number:
        p.call(tensor, abi.scalar(float(NUMBER)), result)
    elif p.operation == "dequantize_with_layout":
        p.call(tensor, p.input("scale", in_32x8(given)), blocks.argument, c_int32(1), result)
    else:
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
    **{
        f"{fake}quantize{scales}": quantize
        for fake in ("", "fake_")
        for scales in ("", "_static", "_scalar")
    },
    **dict.fromkeys(["dequantize", "dequantize_scalar", "dequantize_with_layout"], dequantize),
    "to_fnuz": to_fnuz,
}
