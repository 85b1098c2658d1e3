"""Turns the operands beside a tensor into tensors, and refuses those that can't be served."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.compiler import is_compiling

from nan8._arguments import name_of
from nan8._numpy import as_array, holds
from nan8._torch.arguments import TORCH_DTYPES, as_0d_tensor, read_dtype
from nan8._torch.kernels import check_dense
from nan8._types import INDEX, LITERALS


def check_servable(x: Tensor) -> None:
    check_dense(x)
    if isinstance(x, torch.masked.MaskedTensor):
        raise TypeError("a masked tensor can't be served; fill it first")


def _from_literal(value: Any, like: Tensor, dtype: Any) -> Tensor:
    if not isinstance(value, (list, tuple)):
        exact = as_0d_tensor(value, like.device)
        keeps_digits = not exact.is_floating_point() or like.dtype == torch.float64
        return exact.to(dtype or (exact.dtype if keeps_digits else torch.get_default_dtype()))
    if holds(value, Tensor):
        raise TypeError("a list of tensors can't be served; stack them first")
    if holds(value, (np.ndarray, np.generic)):
        return _from_numpy(as_array(value, dtype and name_of(dtype))).to(like.device)
    tensor = torch.tensor(value, dtype=dtype, device=like.device)
    if dtype is None and like.dtype == torch.float64 and tensor.is_floating_point():
        return like.new_tensor(value)  # the default dtype would lose digits
    return tensor


def _from_numpy(value: Any) -> Tensor:
    if is_compiling() and isinstance(value, np.ndarray):
        return torch.as_tensor(value)
    # PyTorch takes neither ml_dtypes, nor negative strides, nor read-only memory.
    array = np.asarray(as_array(value))
    dtype = TORCH_DTYPES[read_dtype("an operand", array.dtype)]
    array = np.array(array, array.dtype.newbyteorder("="), order="C")
    return torch.from_numpy(array.view(f"i{array.itemsize}")).view(dtype)


def _moved_0d(x: Tensor, device: torch.device) -> Tensor:
    if device.type == "cpu" or is_compiling():
        return x.to(device)
    bits = x.view(getattr(torch, f"int{8 * x.itemsize}"))
    return torch.full((), bits.item(), dtype=bits.dtype, device=device).view(x.dtype)


def _as_tensor(value: Any, like: Tensor, literal: str | None) -> Tensor:
    if isinstance(value, Tensor):
        return value
    if value is None:
        raise TypeError("an operand is None, but should be an array")
    dtype = None if literal is None or literal == INDEX else TORCH_DTYPES[literal]
    if literal == INDEX and isinstance(value, (list, tuple)) and not value:
        dtype = torch.int64
    if isinstance(value, (*LITERALS, torch.SymInt, torch.SymFloat)):
        return _from_literal(value, like, dtype)
    tensor = _from_numpy(value)
    if tensor.ndim > 0:
        return tensor.to(like.device) if literal == INDEX else tensor
    # np.float64 is a Python float, but torch.compile shows it as a 0-d array.
    if dtype is not None and tensor.dtype == torch.float64:
        tensor = tensor.to(dtype)
    return _moved_0d(tensor, like.device)


def as_tensors(operands: Sequence[Any], like: Tensor, literal: str | None) -> list[Tensor]:
    """Numbers, lists, 0-d arrays and indices move to `like`'s device. Other arrays stay put."""
    first = _as_tensor(operands[0], like, None)
    return [first, *[_as_tensor(x, like, literal) for x in operands[1:]]]
