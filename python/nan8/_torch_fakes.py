"""The shapes and types of the operators' results, for PyTorch's tracers."""

from typing import Any

import torch
from torch import Tensor

from nan8._types import Block, DType


def _reduced(x: Tensor, axis: int | None, keepdims: bool, dtype: DType) -> Tensor:
    is_kept = [axis is not None and i != axis % x.ndim for i in range(x.ndim)]
    shape = [n if kept else 1 for n, kept in zip(x.shape, is_kept, strict=True) if kept or keepdims]
    return x.new_empty(shape, dtype=dtype)


def cast(x: Tensor, dtype: DType, *_: Any) -> Tensor:
    return torch.empty_like(x, dtype=dtype)


def quantize(
    x: Tensor, dtype: DType, block: Block, scale_dtype: DType, *_: Any
) -> tuple[Tensor, Tensor]:
    shape = [] if block is None else list(x.shape)
    for axis in (-1, -2)[: len(shape)]:
        extent = block[axis] if block else 0
        shape[axis] = (shape[axis] + extent - 1) // extent if extent > 0 else 1
    return cast(x, dtype), x.new_empty(shape, dtype=scale_dtype)


def apply_scales(x: Tensor, scale: Tensor, dtype: DType, *_: Any) -> Tensor:
    return cast(x, dtype)


def to_fnuz(q: Tensor, scale: Tensor, dtype: DType) -> tuple[Tensor, Tensor]:
    return cast(q, dtype), torch.empty_like(scale)


def pick(a: Tensor, b: Tensor, nan: str) -> Tensor:
    shape = torch.broadcast_shapes(a.shape, b.shape)
    return torch.empty_like(a) if shape == a.shape else a.new_empty(shape)


def alike(x: Tensor, *_: Any) -> Tensor:
    return torch.empty_like(x)


def classify(x: Tensor) -> Tensor:
    return cast(x, torch.bool)


def scan_nonfinite(x: Tensor) -> Tensor:
    return x.new_empty(3, dtype=torch.int64)


def search(x: Tensor, axis: int | None, nan: str, keepdims: bool, index_dtype: DType) -> Tensor:
    return _reduced(x, axis, keepdims, index_dtype)


def search_with_values(x: Tensor, *arguments: Any) -> tuple[Tensor, Tensor]:
    indices = search(x, *arguments)
    return cast(indices, x.dtype), indices


def fold(x: Tensor, axis: int | None, nan: str, keepdims: bool) -> Tensor:
    return _reduced(x, axis, keepdims, x.dtype)


def fold_segments(x: Tensor, offsets: Tensor, *_: Any) -> Tensor:
    return x.new_empty((offsets.shape[0] - 1, *x.shape[1:]))


def search_segments(x: Tensor, offsets: Tensor, *arguments: Any) -> tuple[Tensor, Tensor]:
    *_, index_dtype, _ = arguments
    values = fold_segments(x, offsets)
    return values, cast(values, index_dtype)
