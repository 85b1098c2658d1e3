"""The `out` argument."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.graph import increment_version
from torch.compiler import is_compiling

from nan8._arguments import name_of
from nan8._overlap import check_outputs
from nan8._torch.kernels import Kernel

PLAIN_TYPES = frozenset((Tensor, torch.nn.Parameter))


def write_directly(kernel: Kernel, arguments: Sequence[Any], outs: Sequence[Any]) -> Any:
    """The results, or None if the kernel can't write to `outs`, as when one overlaps an input.
    It has then written nothing, and `copy_results` either serves the call or says what is wrong."""
    given = [out for out in outs if out is not None]
    for out in given:
        if type(out) not in PLAIN_TYPES or (out.requires_grad and torch.is_grad_enabled()):
            return None
    try:
        fresh = iter(kernel.run(arguments, outs))
    except (TypeError, ValueError, RuntimeError):
        return None
    increment_version(given)
    return tuple([next(fresh) if out is None else out for out in outs])


def _check_out(out: Any, result: Tensor) -> None:
    if not isinstance(out, Tensor):
        raise TypeError(f"out should be a tensor like the input, not {type(out).__name__}")
    if out.dtype != result.dtype:
        raise TypeError(f"out is {name_of(out.dtype)}, but the result is {name_of(result.dtype)}")
    if out.shape != result.shape or out.device != result.device:
        raise ValueError(
            f"out has shape {tuple(out.shape)} on {out.device}, "
            f"but the result has {tuple(result.shape)} on {result.device}"
        )


def _has_memory(x: Tensor) -> bool:
    return type(x) in PLAIN_TYPES and not x.is_meta and torch.func.debug_unwrap(x) is x


def _addresses(x: Tensor) -> Any:
    """A NumPy array with the addresses of `x`'s elements. It must not be read."""
    interface = {
        "version": 3,
        "data": (x.data_ptr(), True),
        "typestr": f"|V{x.itemsize}",
        "shape": tuple(x.shape),
        "strides": tuple(stride * x.itemsize for stride in x.stride()),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))


def pad_scales(scales: Tensor, out: Any) -> Tensor:
    """Tiled scales may go to an `out` with more rows, whose further tiles are zeros."""
    if not isinstance(out, Tensor) or out.ndim != scales.ndim:
        return scales
    more = out.shape[-2] - scales.shape[-2]
    if more <= 0 or more % 32 != 0:
        return scales
    return torch.nn.functional.pad(scales.view(torch.uint8), (0, 0, 0, more)).view(scales.dtype)


def copy_results(outs: Sequence[Any], results: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """Checks every output before it writes any."""
    pairs = list(zip(outs, results, strict=True))
    for out, result in pairs:
        if out is not None:
            _check_out(out, result)
    if not is_compiling():
        check_outputs([_addresses(out) for out in outs if _has_memory(out) and out.numel() > 0])
    return tuple(result if out is None else out.copy_(result) for out, result in pairs)
