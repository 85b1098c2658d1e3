"""Allocates PyTorch's tensors, and hands plain ones to a compiled module."""

from typing import Any

import torch
from torch import Tensor

from nan8 import _backends
from nan8._library import Library, Operation, split_out
from nan8._types import DTYPES, DType, Shape, supported_name_of

if not hasattr(Tensor, "__dlpack_c_exchange_api__"):
    raise RuntimeError(f"nan8 needs PyTorch 2.10 or newer, and found {torch.__version__}")

_DTYPES = {name: getattr(torch, name) for name in DTYPES}


class Tensors(Library):
    def __init__(self, core: Any) -> None:
        self.core = core

    def dtype(self, given: DType) -> DType:
        if isinstance(given, torch.dtype):
            return given
        return _DTYPES[
            given if type(given) is str and given in _DTYPES else supported_name_of(given)
        ]

    def empty(self, like: Tensor, shape: Shape | None, dtype: DType) -> Tensor:
        if shape is None:
            return torch.empty_like(like, dtype=dtype)
        return like.new_empty(shape, dtype=dtype)

    def check_out(self, out: Any) -> Tensor:
        if not isinstance(out, Tensor):
            raise TypeError(f"out should be a tensor like the input, not {type(out).__name__}")
        return out

    def is_integer(self, x: Tensor) -> bool:
        return not (x.is_floating_point() or x.is_complex())

    def promote(self, a: Tensor, b: Tensor | float) -> DType:
        if isinstance(b, float):
            return torch.get_default_dtype()
        if (a.ndim == 0) != (b.ndim == 0):
            scalar, array = (a, b) if a.ndim == 0 else (b, a)
            if array.is_floating_point() or not scalar.is_floating_point():
                return array.dtype
        try:
            return torch.promote_types(a.dtype, b.dtype)
        except RuntimeError as error:
            raise TypeError(str(error)) from None

    def convert(self, x: Tensor, dtype: DType) -> Tensor:
        return x.to(dtype)

    def run(self, operation: Operation, name: str, out: Any, *arguments: Any) -> Any:
        results = operation(self, name, out, *arguments)
        if out is not None:
            torch.autograd.graph.increment_version(
                [part for part in split_out(out) if part is not None]
            )
        return results


_ON_CPU = Tensors(_backends.cpu)


def library_for(x: Tensor) -> Tensors:
    return _ON_CPU if x.is_cpu else Tensors(_backends.gpu())
