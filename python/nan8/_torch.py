"""PyTorch's tensors. Plain ones go straight to a compiled module, the rest to the dispatcher."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, is_grad_enabled, strided
from torch._C import (
    _are_functorch_transforms_active,
    _increment_version,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch.autograd import forward_ad
from torch.compiler import is_compiling

from nan8 import _numpy, _torch_operators
from nan8._library import Finishing, Library
from nan8._torch_library import ON_CPU, Tensors, on_gpu, read_dtype
from nan8._types import LITERALS, name_of, split_out

_PLAIN_TYPES = (Tensor, torch.nn.Parameter)


def _check_out(out: Any, result: Tensor) -> Tensor:
    if out is None:
        return result
    if not isinstance(out, Tensor):
        raise TypeError(f"out should be a tensor like the input, not {type(out).__name__}")
    if out.dtype != result.dtype:
        raise TypeError(f"out is {name_of(out.dtype)}, but the result is {name_of(result.dtype)}")
    if out.shape != result.shape or out.device != result.device:
        raise ValueError(
            f"out has shape {tuple(out.shape)} on {out.device}, "
            f"but the result has {tuple(result.shape)} on {result.device}"
        )
    return result


def _copy_to(out: Tensor | None, result: Tensor) -> Tensor:
    return result if out is None else out.copy_(result)


class _Dispatcher:
    """Stands in for `Functions`, but leaves `out` alone."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return lambda _, *arguments: _torch_operators.call(name, *arguments)


def _count_write(out: Any, result: Tensor) -> Tensor:
    if out is not None:
        _increment_version((out,))
    return result


_DISPATCHED = Tensors(Finishing(Finishing(_Dispatcher(), _check_out), _copy_to))
_WRITING_ON_CPU = Tensors(Finishing(ON_CPU.functions, _count_write))


def _check_servable(x: Tensor) -> None:
    if x.layout != strided or x.is_nested:
        raise TypeError("a sparse or nested tensor can't be served; make it dense first")
    if isinstance(x, torch.masked.MaskedTensor):
        raise TypeError("a masked tensor can't be served; fill it first")
    if forward_ad._current_level >= 0 and forward_ad.unpack_dual(x).tangent is not None:
        raise NotImplementedError("nan8 has no forward-mode derivatives")


def _is_plain(x: Any) -> bool:
    return (
        type(x) in _PLAIN_TYPES
        and not (x.requires_grad and is_grad_enabled())
        and x.layout is strided
        and not (x.is_neg() or x.is_nested)
    )


def _holds_a_tensor(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return any(_holds_a_tensor(item) for item in value)
    return isinstance(value, Tensor)


def _as_tensor(value: Any, like: Tensor, literal: str | None) -> Tensor:
    if isinstance(value, (*LITERALS, torch.SymInt, torch.SymFloat)):
        if _holds_a_tensor(value):
            raise TypeError("a list of tensors can't be served; stack them first")
        tensor = torch.tensor(
            value, dtype=read_dtype(literal) if literal else None, device=like.device
        )
        if not literal and like.dtype == torch.float64 and tensor.is_floating_point():
            return like.new_tensor(value)
        return tensor
    if is_compiling():
        return torch.as_tensor(value)
    array = _numpy.as_array(value)
    # PyTorch takes neither ml_dtypes, nor negative strides, nor read-only memory.
    array = np.array(array, array.dtype.newbyteorder("="), order="C")
    tensor = torch.from_numpy(array.view(f"i{array.itemsize}")).view(read_dtype(array.dtype))
    return tensor.to(like.device) if array.ndim == 0 else tensor


def adopt(
    x: Any, other: Any, out: Any, literal: str | None
) -> tuple[Library, Tensor, Tensor | None]:
    if other is not None:
        if not isinstance(x, Tensor):
            x = _as_tensor(x, other, None)
        elif not isinstance(other, Tensor):
            other = _as_tensor(other, x, literal)

    is_observed = (
        is_compiling()
        or _len_torch_dispatch_stack()
        or _are_functorch_transforms_active()
        or _is_tracing()
        or forward_ad._current_level >= 0
    )
    if not is_observed and _is_plain(x) and (other is None or _is_plain(other)):
        if out is None and x.is_cpu:
            return ON_CPU, x, other
        if _is_plain(out) or all(part is None or _is_plain(part) for part in split_out(out)):
            if x.is_cpu:
                return _WRITING_ON_CPU, x, other
            if not x.is_meta:
                return Tensors(Finishing(on_gpu().functions, _count_write)), x, other

    _check_servable(x)
    if other is not None:
        _check_servable(other)
    return _DISPATCHED, x, other
