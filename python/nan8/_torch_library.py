"""Allocates and promotes PyTorch's tensors."""

from typing import Any

import torch
from torch import Tensor

from nan8 import _backends
from nan8._library import Library
from nan8._types import DTYPES, DType, Shape, number_of

if not hasattr(Tensor, "__dlpack_c_exchange_api__"):
    raise RuntimeError(f"nan8 needs PyTorch 2.10 or newer, and found {torch.__version__}")

_BY_NUMBER: tuple[Any, ...] = (None, *(getattr(torch, name) for name in DTYPES))
_empty_strided_cpu = torch._C._dynamo.guards._empty_strided_cpu


def read_dtype(given: DType) -> Any:
    return _BY_NUMBER[number_of(given)]


def _empty(like: Tensor, number: int, shape: Shape | None = None, strides: Shape = ()) -> Tensor:
    if shape is None:
        return torch.empty_like(like, dtype=_BY_NUMBER[number])
    return like.new_empty(shape, dtype=_BY_NUMBER[number])


def _empty_on_cpu(like: Tensor, number: int, shape: Any = None, strides: Any = ()) -> Any:
    """Allocates as Inductor's code does, in a quarter of the time of `torch.empty`."""
    if shape is None:
        return _empty(like, number)
    return _empty_strided_cpu(shape, strides, _BY_NUMBER[number])


class Tensors(Library):
    has_weak_numpy_scalars = True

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
        if x.dtype == dtype or not (dtype.is_floating_point and dtype.itemsize == 1):
            return x.to(dtype)
        # `to` could turn a large number into NaN.
        overflow = "nan" if dtype == torch.float8_e5m2 else "saturate_inf"
        narrowed: Tensor = self.functions.cast(None, x.double(), dtype, overflow)
        return narrowed

    def view(self, x: Tensor, name: str) -> Tensor:
        return x.view(read_dtype(name))


ON_CPU = Tensors(_backends.cpu.Functions(_empty_on_cpu))


def on_gpu() -> Tensors:
    return Tensors(_backends.gpu().Functions(_empty))
