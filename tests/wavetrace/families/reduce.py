"""Reductions over an axis and over segments."""

import math
from collections.abc import Callable
from ctypes import c_int64
from functools import lru_cache
from typing import Any

import numpy as np

from .. import abi, inputs, reference
from ..errors import choice
from ..memory import Array
from ..problem import Problem
from ..reference import Ordering
from ..workloads import parse_shape

ALL_AXES = -(2**31)


def first_winners(x: Array, offsets: Array, ordering: Ordering, orders_zeros: bool) -> Array:
    """Gives the winner's index within each segment of axis 0, or -1. `x` has two axes."""
    keys = ordering.keys(x[offsets[0] : offsets[-1]], orders_zeros)
    if offsets.size == 2 and keys.size:
        return np.asarray(keys.argmax(axis=0))[None]
    lengths = np.diff(offsets)
    starts, filled = offsets[:-1][lengths > 0] - offsets[0], lengths > 0
    winners = np.full((lengths.size, x.shape[1]), -1)
    if starts.size:
        is_best = keys == np.repeat(np.maximum.reduceat(keys, starts), lengths[filled], axis=0)
        rows = np.where(is_best, np.arange(len(keys))[:, None], len(keys))
        winners[filled] = np.minimum.reduceat(rows, starts) - starts[:, None]
    return winners


def add_outputs(
    p: Problem, x: Array, offsets: Array, shape: tuple[int, ...], nan: str, index: str, values: str
) -> list[Any]:
    """`x` is items by features, and `offsets` cut the items into segments."""
    ordering, features = Ordering("max" in p.operation, nan), x.shape[1]
    has_indices = "arg" in p.operation

    @lru_cache(maxsize=1024)
    def winners(first: int, last: int) -> Array:
        return first_winners(x, offsets[first : last + 2], ordering, not has_indices)

    def indices(at: Array) -> Array:
        first = int(at[0]) // features
        return np.asarray(winners(first, int(at[-1]) // features).take(at - first * features))

    def extremes(at: Array) -> Array:
        found = indices(at)
        chosen = x[np.where(found < 0, 0, offsets[at // features] + found), at % features]
        chosen = np.where(found < 0, ordering.identity(x.dtype), chosen)
        return chosen if has_indices else reference.with_plain_nans(chosen)

    has_values = choice("values", values, "no", "yes") == "yes" or not has_indices
    outputs = [p.output("values", x.dtype, shape, extremes) if has_values else None]
    return (
        [*outputs, p.output("indices", p.type(index), shape, indices)] if has_indices else outputs
    )


def reduce_axis(
    p: Problem, axis: str = "last", nan: str = "propagate", index: str = "i64", values: str = "no"
) -> None:
    x, tensor = p.data()
    if choice("axis", axis, "last", "all", *map(str, range(x.ndim))) == "all":
        at, before, length, after = ALL_AXES, x.shape[:0], x.size, x.shape[:0]
    else:
        at = x.ndim - 1 if axis == "last" else int(axis)
        before, length, after = x.shape[:at], x.shape[at], x.shape[at + 1 :]
    offsets = np.arange(math.prod(before) + 1) * length
    p.add_workspace(tensor, c_int64(0))
    items = x.reshape(-1, math.prod(after))
    outputs = add_outputs(p, items, offsets, before + after, nan, index, values)
    p.call(tensor, at, *outputs, abi.options(abi.MinMaxOptions, nan=nan))


def reduce_segments(
    p: Problem,
    mean: str = "32",
    lengths: str = "random",
    offsets: str = "i64",
    nan: str = "propagate",
    index: str = "i64",
    values: str = "yes",
    gather: str = "",
) -> None:
    """`gather` is a number of rows to draw at random. `offsets` is their type too."""
    x, tensor = p.data()
    rows = None
    if gather:
        drawn = np.random.default_rng(2).integers(0, len(x), parse_shape(gather)[0])
        rows = p.input("rows", drawn.astype(p.type(offsets)))
        p.input_bytes += (len(drawn) - len(x)) * x[0].nbytes  # what counts is x[rows]
        x = x[drawn]
    cuts = inputs.offsets(len(x), lengths, parse_shape(mean)[0])
    outline = abi.tensor(0, x.dtype, x.shape, abi.strides(x.shape, "C"))
    p.add_workspace(outline, c_int64(cuts.size - 1))
    shape = (cuts.size - 1, *p.shape[1:])
    outputs = add_outputs(p, x.reshape(len(x), -1), cuts, shape, nan, index, values)
    given = p.input("offsets", cuts.astype(p.type(offsets), copy=False))
    p.call(tensor, given, *outputs, abi.options(abi.SegmentOptions, nan=nan, rows=rows))


BUILDERS: dict[str, Callable[..., None]] = {
    **dict[str, Callable[..., None]].fromkeys(["argmax", "argmin", "amax", "amin"], reduce_axis),
    **{f"segment_{name}": reduce_segments for name in ("argmax", "argmin", "max", "min")},
}
