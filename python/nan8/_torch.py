"""PyTorch's tensors. Plain ones go straight to a compiled module, the rest to the dispatcher."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import forward_ad

from nan8 import _numpy, _torch_operators
from nan8._library import Library, Operation, prefer_out, split_out
from nan8._torch_library import Tensors, library_for
from nan8._types import LITERALS, name_of

_PLAIN_TYPES = (Tensor, torch.nn.Parameter)
_is_compiling = torch.compiler.is_compiling
_dispatch_modes = torch._C._len_torch_dispatch_stack
_are_transforms_active = torch._C._are_functorch_transforms_active
_is_tracing = torch._C._is_tracing


class Dispatched(Tensors):
    def run(self, operation: Operation, name: str, out: Any, *arguments: Any) -> Any:
        for argument in arguments:
            if isinstance(argument, Tensor):
                _check_servable(argument)
        return prefer_out(_torch_operators.call(name, *arguments), out, self._copy_to)

    def _copy_to(self, out: Any, result: Tensor) -> Any:
        if out is None:
            return result
        out = self.output(out, result, None, result.dtype)
        if out.device != result.device:
            raise ValueError(f"out is on {out.device}, but the result is on {result.device}")
        return out.copy_(result)


_DISPATCHED = Dispatched(None)


def _check_servable(x: Tensor) -> None:
    if x.layout != torch.strided or x.is_nested:
        raise TypeError("a sparse or nested tensor can't be served; make it dense first")
    if isinstance(x, torch.masked.MaskedTensor):
        raise TypeError("a masked tensor can't be served; fill it first")
    if forward_ad._current_level >= 0 and forward_ad.unpack_dual(x).tangent is not None:
        raise NotImplementedError("nan8 has no forward-mode derivatives")


def _is_plain(x: Any) -> bool:
    return (
        type(x) in _PLAIN_TYPES
        and not (x.requires_grad and torch.is_grad_enabled())
        and x.layout is torch.strided
        and not (x.is_neg() or x.is_nested or x.is_meta)
    )


def _is_observed() -> bool:
    return bool(
        _is_compiling()
        or _dispatch_modes()
        or _are_transforms_active()
        or _is_tracing()
        or forward_ad._current_level >= 0
    )


def _as_tensor(value: Any, like: Tensor, literal: str | None) -> Tensor:
    if isinstance(value, LITERALS):
        dtype = None if literal is None else _DISPATCHED.dtype(literal)
        return torch.as_tensor(value, dtype=dtype, device=like.device)
    array = _numpy.as_array(value)
    # PyTorch takes neither ml_dtypes, nor negative strides, nor read-only memory.
    raw = torch.from_numpy(np.array(array, order="C").view(f"i{array.itemsize}"))
    tensor = raw.view(_DISPATCHED.dtype(name_of(array.dtype)))
    return tensor.to(like.device) if array.ndim == 0 else tensor


def adopt(
    x: Any, other: Any, out: Any, literal: str | None
) -> tuple[Library, Tensor, Tensor | None]:
    if other is not None:
        if not isinstance(x, Tensor):
            x = _as_tensor(x, other, None)
        elif not isinstance(other, Tensor):
            other = _as_tensor(other, x, literal)
    if (
        _is_observed()
        or not _is_plain(x)
        or not (other is None or _is_plain(other))
        or not (out is None or all(part is None or _is_plain(part) for part in split_out(out)))
    ):
        return _DISPATCHED, x, other
    return library_for(x), x, other
