"""Top-k of rows and of segments."""

import ctypes
from collections.abc import Callable
from ctypes import POINTER, c_int32, c_int64, c_uint32, c_void_p
from typing import Any

import numpy as np

from .. import abi, inputs
from ..errors import choice
from ..memory import Array
from ..problem import Problem
from ..reference import Ordering
from ..workloads import parse_shape

COMMON_FIELDS = (("size", c_uint32), ("nan", c_int32), ("smallest", c_int32), ("order", c_int32))


class TopKOptions(ctypes.Structure):
    _fields_ = (*COMMON_FIELDS, ("begin", POINTER(abi.Tensor)), ("end", POINTER(abi.Tensor)))


class SegmentTopKOptions(ctypes.Structure):
    _fields_ = (*COMMON_FIELDS, ("bad_offsets", c_void_p), ("absolute", c_int64))


def add_outputs(p: Problem, rows: list[Array], k: int, nan: str, order: str) -> list[Any]:
    """Expects the first `k` of a stable sort of each row."""
    ordering = Ordering(True, nan)
    indices = np.full((len(rows), k), -1)
    values = np.full((len(rows), k), Ordering(True, "propagate").identity(p.dtype))
    for number, row in enumerate(rows):
        winners = np.argsort(~ordering.keys(row, orders_zeros=False), kind="stable")[:k]
        winners = np.sort(winners) if order == "index" else winners
        indices[number, : len(winners)], values[number, : len(winners)] = winners, row[winners]
    return [
        p.output("values", p.dtype, values.shape, values.take),
        p.output("indices", np.int64, indices.shape, indices.take),
    ]


def is_by_index(order: str) -> bool:
    return choice("order", order, "value", "index") == "index"


def topk(
    p: Problem, k: str = "8", nan: str = "propagate", order: str = "value", end: str = "none"
) -> None:
    x, tensor = p.data()
    rows, bound = list(x), None
    if choice("end", end, "none", "random") == "random":
        ends = np.random.default_rng(1).integers(0, x.shape[1] + 1, len(x), np.int32)
        rows = [row[:stop] for row, stop in zip(x, ends, strict=True)]
        bound = p.input("end", ends)
    p.add_workspace(tensor, c_int64(int(k)), -1, query="topk_workspace_size")
    options = abi.options(TopKOptions, nan=nan, order=is_by_index(order), end=bound)
    p.call(tensor, c_int64(int(k)), -1, *add_outputs(p, rows, int(k), nan, order), options)


def segment_topk(
    p: Problem,
    k: str = "8",
    mean: str = "32",
    lengths: str = "random",
    nan: str = "propagate",
    order: str = "value",
) -> None:
    x, tensor = p.data()
    cuts = inputs.offsets(len(x), lengths, parse_shape(mean)[0])
    count = c_int64(int(k))
    p.add_workspace(tensor, c_int64(cuts.size - 1), count, query="segment_topk_workspace_size")
    outputs = add_outputs(p, np.split(x, cuts[1:-1]), int(k), nan, order)
    options = abi.options(SegmentTopKOptions, nan=nan, order=is_by_index(order))
    p.call(tensor, p.input("offsets", cuts), count, *outputs, options)


BUILDERS: dict[str, Callable[..., None]] = {"topk": topk, "segment_topk": segment_topk}
