"""Turns the operands beside a tensor into tensors, and refuses those that can't be served."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual
from torch.compiler import is_compiling

from nan8._arguments import name_of
from nan8._numpy import as_array, holds
from nan8._torch.numbers import as_0d_tensor, varies
from nan8._torch.tensors import torch_dtype
from nan8._types import LITERALS


def check_servable(x: Tensor) -> None:
    if x.layout != torch.strided or x.is_nested:
        raise TypeError("a sparse or nested tensor can't be served; make it dense first")
    if isinstance(x, torch.masked.MaskedTensor):
        raise TypeError("a masked tensor can't be served; fill it first")
    if unpack_dual(x).tangent is not None:
        raise NotImplementedError("nan8 has no forward-mode derivatives")


def _from_literal(value: Any, like: Tensor, dtype: Any) -> Tensor:
    if holds(value, Tensor):
        raise TypeError("a list of tensors can't be served; stack them first")
    if isinstance(value, (list, tuple)) and holds(value, (np.ndarray, np.generic)):
        return _from_numpy(as_array(value, dtype and name_of(dtype))).to(like.device)
    if varies(value):
        return as_0d_tensor(value).to(like.device, dtype)
    tensor = torch.tensor(value, dtype=dtype, device=like.device)
    if dtype is None and like.dtype == torch.float64 and tensor.is_floating_point():
        return like.new_tensor(value)  # the default dtype would lose digits
    return tensor


def _from_numpy(value: Any) -> Tensor:
    if is_compiling() and isinstance(value, np.ndarray):
        return torch.as_tensor(value)
    # PyTorch takes neither ml_dtypes, nor negative strides, nor read-only memory.
    array = np.asarray(as_array(value))
    dtype = torch_dtype("an operand", array.dtype)
    array = np.array(array, array.dtype.newbyteorder("="), order="C")
    return torch.from_numpy(array.view(f"i{array.itemsize}")).view(dtype)


def _as_tensor(value: Any, like: Tensor, literal: str | None) -> Tensor:
    if isinstance(value, Tensor):
        return value
    if value is None:
        raise TypeError("an operand is None, but should be an array")
    dtype = getattr(torch, literal) if literal else None
    if isinstance(value, (*LITERALS, torch.SymInt, torch.SymFloat)):
        return _from_literal(value, like, dtype)
    tensor = _from_numpy(value)
    if tensor.ndim > 0:
        return tensor
    # np.float64 is a Python float, but torch.compile shows it as a 0-d array.
    return tensor.to(like.device, dtype if tensor.dtype == torch.float64 else None)


def as_tensors(operands: Sequence[Any], like: Tensor, literal: str | None) -> list[Tensor]:
    """Numbers, lists and 0-d arrays move to `like`'s device. Larger arrays stay on the CPU."""
    first = _as_tensor(operands[0], like, None)
    return [first, *[_as_tensor(x, like, literal) for x in operands[1:]]]
