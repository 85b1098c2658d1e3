"""Allocates and promotes PyTorch's tensors."""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.graph import increment_version

from nan8._arguments import DTYPES, read_dtype
from nan8._backends import cpu, gpu
from nan8._library import Library, saturate_to_fp8
from nan8._torch.numbers import read_number
from nan8._torch.shortcuts import empty_strided_on_cpu
from nan8._types import DType, Shape

if not hasattr(Tensor, "__dlpack_c_exchange_api__"):
    raise RuntimeError(f"nan8 needs PyTorch 2.10 or newer, and found {torch.__version__}")

PLAIN_TYPES = (Tensor, torch.nn.Parameter)
BY_NUMBER: tuple[Any, ...] = (None, *(getattr(torch, name) for name in DTYPES))
"""PyTorch's type for each nan8_dtype."""


def torch_dtype(name: str, given: DType) -> Any:
    if not torch.compiler.is_dynamo_compiling():
        return BY_NUMBER[read_dtype(name, given)]
    from nan8._torch.compiling import read_constant_dtype

    return BY_NUMBER[read_constant_dtype(name, given)]


def _empty(like: Tensor, number: int, shape: Shape | None = None, strides: Shape = ()) -> Tensor:
    if shape is None:
        return torch.empty_like(like, dtype=BY_NUMBER[number])
    return like.new_empty(shape, dtype=BY_NUMBER[number])


def _empty_on_cpu(like: Tensor, number: int, shape: Any = None, strides: Any = ()) -> Tensor:
    if shape is None:
        return _empty(like, number)
    return empty_strided_on_cpu(shape, strides, BY_NUMBER[number])


_BOOL, _INTEGER, _FLOAT = range(3)


def _kind(dtype: torch.dtype) -> int:
    return _BOOL if dtype == torch.bool else _FLOAT if dtype.is_floating_point else _INTEGER


def _common_type(dtypes: Sequence[torch.dtype]) -> torch.dtype:
    dtype = dtypes[0]
    try:
        for other in dtypes[1:]:
            dtype = dtype if other == dtype else torch.promote_types(dtype, other)
    except RuntimeError as error:
        raise TypeError(str(error)) from None
    return dtype


class Tensors(Library):
    def promote(self, operands: Sequence[Tensor]) -> DType:
        """As in PyTorch, a 0-d tensor has a say only if it is of a higher kind than the others."""
        kind = max([-1, *[_kind(x.dtype) for x in operands if x.ndim > 0]])
        return _common_type([x.dtype for x in operands if x.ndim > 0 or _kind(x.dtype) > kind])

    def convert(self, x: Tensor, dtype: DType) -> Tensor:
        if x.dtype == dtype or not (dtype.is_floating_point and dtype.itemsize == 1):
            return x.to(dtype)
        narrowed: Tensor = saturate_to_fp8(self.functions, x.double(), dtype)
        return narrowed

    def with_room_for(self, x: Tensor, number: Any) -> Tensor:
        if number is None or x.dtype.is_floating_point or x.dtype.is_complex:
            return x
        if isinstance(number, Tensor):
            kind = _kind(number.dtype)
        else:
            is_float = isinstance(number, (float, torch.SymFloat))
            kind = _FLOAT if is_float else _BOOL if isinstance(number, bool) else _INTEGER
        if kind <= _kind(x.dtype):
            return x
        return x.to(torch.get_default_dtype() if kind == _FLOAT else torch.int64)

    def counts_as_number(self, given: Any, beside: Tensor) -> bool:
        """NumPy's scalars do. So does a 0-d integer tensor that PyTorch would narrow to the type of
        `beside`, where it could wrap: as a number it is refused unless it fits."""
        if not isinstance(given, Tensor):
            return not isinstance(given, (list, tuple)) and getattr(given, "ndim", 0) == 0
        if given.ndim > 0 or beside.ndim == 0 or given.is_meta or given.is_complex():
            return False
        if not _kind(given.dtype) == _kind(beside.dtype) == _INTEGER or beside.is_complex():
            return False
        its, others = torch.iinfo(given.dtype), torch.iinfo(beside.dtype)
        return bool(its.min < others.min or its.max > others.max)

    def read_number(self, name: str, value: Any) -> Any:
        return read_number(name, value)

    def view(self, x: Tensor, name: str) -> Tensor:
        return x.view(getattr(torch, name))


ON_CPU = Tensors(cpu.functions(empty=_empty_on_cpu, mark_written=increment_version))


@functools.cache
def on_gpu() -> Tensors:
    return Tensors(gpu().functions(empty=_empty, mark_written=increment_version))
