"""Finds the library that serves a call."""

import sys
from typing import Any

from numpy import asarray, generic, ndarray

from nan8 import _array_api, _numpy
from nan8._library import Library
from nan8._types import LITERALS, Array

_NUMPY = _numpy.NumPy()


def adopt(x: Any, other: Any, out: Any, literal: str | None = None) -> tuple[Library, Array, Array]:
    """The library, and the two operands as its arrays. `other` may be None.

    If `other` is a Python number or list, `literal` is the dtype to give it.
    """
    if (
        type(x) is ndarray
        and x.dtype.isnative
        and (other is None or (type(other) is ndarray and other.dtype.isnative))
    ):
        return _NUMPY, x, other

    torch = sys.modules.get("torch")
    if torch is not None and (isinstance(x, torch.Tensor) or isinstance(other, torch.Tensor)):
        import nan8._torch

        return nan8._torch.adopt(x, other, out, literal)

    given = other
    if literal is not None and isinstance(other, LITERALS):
        other = asarray(other, literal)

    if _numpy.is_on_gpu(x):
        on_gpu = _array_api.OnGpu(x)
        if isinstance(given, (*LITERALS, generic)):
            other = x.__array_namespace__().asarray(other, device=x.device)
        return on_gpu, x, other

    library: Library = _NUMPY
    for operand in (other, x):
        if hasattr(operand, "__array_namespace__") and not isinstance(operand, (ndarray, generic)):
            library = _numpy.LentToNumPy(operand.__array_namespace__())
    return library, _numpy.as_array(x), None if other is None else _numpy.as_array(other)
