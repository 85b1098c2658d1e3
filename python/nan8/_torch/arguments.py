"""Turns any spelling of an argument that the package takes into the one that the kernels do."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.compiler import is_compiling, is_dynamo_compiling

from nan8 import _arguments
from nan8._arguments import DTYPES, name_of, read_axis, read_block
from nan8._types import DType

TORCH_DTYPES: dict[str, Any] = {name: getattr(torch, name) for name in DTYPES}
_NAMES = {spelling: name for name, dtype in TORCH_DTYPES.items() for spelling in (name, dtype)}


def read_dtype(name: str, given: DType) -> str:
    if type(given) in (str, torch.dtype) and given in _NAMES:
        return _NAMES[given]
    if not is_dynamo_compiling():
        return DTYPES[_arguments.read_dtype(name, given) - 1]
    from nan8._torch.compiling import read_constant_dtype

    number: int = read_constant_dtype(name, given)
    return DTYPES[number - 1]


def check_dtype(name: str, x: Tensor) -> None:
    if x.dtype not in _NAMES:
        raise TypeError(f"{name} is {name_of(x.dtype)}, which nan8 doesn't support")


def read_number(name: str, value: Any) -> Any:
    """A Python number, or a 0-d tensor. The kernel reads that, so no graph holds its value."""
    if isinstance(value, np.ndarray) and is_compiling():
        value = torch.as_tensor(value)
    if not isinstance(value, Tensor):
        number = _arguments.read_number(name, value)
        is_too_large = type(number) is int and not -(2**63) <= number < 2**64
        return float(min(max(number, -(2**1023)), 2**1023)) if is_too_large else number
    if value.requires_grad:
        raise TypeError(f"{name} requires a gradient, which a number can't get")
    if value.ndim != 0:
        raise TypeError(f"{name} should be a number, not Tensor")
    check_dtype(name, value)
    _arguments.check_on_host(name, value)
    return value


def _read_as_float(name: str, value: Any) -> Any:
    """The kernels take a `float` if it is exact. Dynamo shows a symbol as an `int`, so there the
    operator's own reading has to do this."""
    number = read_number(name, value)
    fits = type(number) in (int, bool) and not is_dynamo_compiling() and abs(number) <= 2**53
    return float(number) if fits else number


def varies(number: Any) -> bool:
    """Whether a graph is being compiled, and the number may be another when it runs."""
    if not is_compiling():
        return False
    from nan8._torch.compiling import is_symbolic

    return is_symbolic(number)


def as_0d_tensor(number: Any, device: Any = "cpu") -> Tensor:
    """Exactly, and by a fill. A copy to a GPU would wait, and break the capture of a graph."""
    if isinstance(number, Tensor):
        return number
    if isinstance(number, (float, torch.SymFloat)):
        if varies(number):  # the compiler keeps it symbolic in arithmetic, but not in `torch.full`
            return torch.ones((), dtype=torch.float64, device=device) * number
        return torch.full((), number, dtype=torch.float64, device=device)
    if type(number) is int and number >= 2**63:
        return as_0d_tensor(number - 2**64, device).view(torch.uint64)
    return torch.full((), number, device=device)


def _read_choice(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} is {value!r}, but should be a string")
    return value


def _read_integer(name: str, value: Any) -> Any:
    return value if isinstance(value, torch.SymInt) else _arguments.read_integer(name, value)


READERS: dict[str, tuple[Any, Callable[[str, Any], Any]]] = {
    "number": (float, _read_as_float),
    "integer": (int, _read_integer),
    "flag": (bool, lambda _, value: bool(value)),
    "choice": (str, _read_choice),
    "dtype": (None, read_dtype),
    "axis": (int, lambda _, axis: read_axis(axis)),
    "axes": (None, lambda _, axes: [read_axis(axis) for axis in axes]),
    "block": (None, lambda _, block: read_block(block)),
}
"""For each kind of parameter but arrays: the type that needs no reading, and what reads others."""
