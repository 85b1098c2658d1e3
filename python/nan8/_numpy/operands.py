"""Turns whatever is on the host into a NumPy array, without a copy where it has memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.ma import MaskedArray, masked

from nan8._arguments import is_on_gpu, parts_of
from nan8._backends import cpu
from nan8._types import INDEX, LITERALS, NUMBERS, Array

_LITERALS = frozenset(LITERALS)


def _check_servable(x: Any) -> None:
    if isinstance(x, MaskedArray):
        raise TypeError("a masked array can't be served; fill it first")
    if hasattr(x, "nnz"):
        raise TypeError("a sparse array can't be served; make it dense first")
    if hasattr(x, "requires_grad"):
        raise TypeError("out is a tensor, but no input is")


def holds(value: Any, types: Any) -> bool:
    """Whether `value` has one of these types, or is a list with such an item at any depth."""
    if not isinstance(value, (list, tuple)):
        return isinstance(value, types)
    kinds = set(map(type, value))  # far quicker than a test of each item
    if any(issubclass(kind, (list, tuple)) for kind in kinds):
        return any(holds(item, types) for item in value)
    return any(issubclass(kind, types) for kind in kinds)


def _from_list(items: Any, literal: str | None = None) -> Array:
    """Items with a type of their own, such as uint8 scales, keep it."""
    if holds(items, MaskedArray):
        _check_servable(masked)
    array = np.asarray(items)
    is_plain = array.dtype.name in ("bool", "int64", "float64")
    return array.astype(literal) if literal and is_plain else array


def as_array(x: Any, literal: str | None = None) -> Array:
    """`literal` is the dtype for a Python number or list. None is left for the call to refuse."""
    if x is None:
        return None
    if literal == INDEX:  # NumPy would take an empty list for floats
        return np.empty(0, np.int64) if isinstance(x, (list, tuple)) and not x else as_array(x)
    if isinstance(x, (list, tuple)):
        return _from_list(x, literal)
    if isinstance(x, NUMBERS):
        return np.asarray(x, literal)
    _check_servable(x)
    if isinstance(x, np.ndarray) or not hasattr(x, "__dlpack__"):
        x = np.asarray(x)
        return x.astype(literal) if literal and x.ndim == 0 and x.dtype == float else x
    if is_on_gpu(x):
        raise ValueError("the operands are on two devices: the CPU and a GPU")
    return cpu.to_numpy(x)


def as_arrays(operands: Sequence[Any], out: Any, literal: str | None) -> list[Array]:
    for part in parts_of(out):
        _check_servable(part)
    return [as_array(operands[0]), *[as_array(x, literal) for x in operands[1:]]]


def as_floats(x: Any) -> Array:
    """For calls that take only floats, where `[1, 2]` means `[1.0, 2.0]`. Arrays are unchanged."""
    if type(x) not in _LITERALS:
        return x
    x = as_array(x)
    return x.astype(float) if x.dtype.kind in "biu" else x
