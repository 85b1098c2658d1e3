"""The only file that uses PyTorch's private names. They keep small calls fast, and nothing more.

PyTorch has no public way to ask whether a dispatch mode is active. Its public ways to ask the other
questions and to allocate would add half to a small call. If a release lacks one of these names,
nan8 takes the public way, through the dispatcher.
"""

from collections.abc import Callable
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling
from torch.jit import is_tracing


def _find(name: str, fallback: Any) -> Any:
    try:
        return attrgetter(name)(torch)
    except AttributeError:
        return fallback


def _empty_strided_on_cpu(shape: Any, strides: Any, dtype: torch.dtype) -> torch.Tensor:
    return torch.empty_strided(shape, strides, dtype=dtype, device="cpu")


empty_strided_on_cpu: Callable[..., torch.Tensor] = _find(
    "_C._dynamo.guards._empty_strided_cpu", _empty_strided_on_cpu
)
_count_dispatch_modes = _find("_C._len_torch_dispatch_stack", lambda: 1)
_is_transforming = _find("_C._are_functorch_transforms_active", lambda: True)
_forward_ad = (
    forward_ad if hasattr(forward_ad, "_current_level") else SimpleNamespace(_current_level=0)
)


def is_observed() -> Any:
    """Whether anything may need to see the call as an operator, whatever its tensors are."""
    return (
        is_dynamo_compiling()
        or _count_dispatch_modes()
        or _is_transforming()
        or is_tracing()
        or _forward_ad._current_level >= 0
    )
