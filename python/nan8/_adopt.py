"""Finds the library that serves a call."""

from sys import modules
from typing import Any

from numpy import asarray, generic, ndarray

from nan8 import _array_api, _numpy
from nan8._library import Library
from nan8._numpy import NUMPY
from nan8._types import LITERALS, Array


def _is_pair_of_arrays(out: Any) -> bool:
    return type(out) is tuple and len(out) == 2 and type(out[0]) is type(out[1]) is ndarray


def adopt(x: Any, other: Any, out: Any, literal: str | None = None) -> tuple[Library, Array, Array]:
    """The library, and the two operands as its arrays. `other` may be None.

    If `other` is a Python number or list, `literal` is the dtype to give it.
    """
    if (
        type(x) is ndarray
        and (other is None or type(other) is ndarray)
        and (out is None or type(out) is ndarray or _is_pair_of_arrays(out))
    ):
        return NUMPY, x, other

    torch = modules.get("torch")
    if torch is not None and (isinstance(x, torch.Tensor) or isinstance(other, torch.Tensor)):
        import nan8._torch

        return nan8._torch.adopt(x, other, out, literal)

    is_literal = isinstance(other, LITERALS)
    if is_literal and literal is not None:
        other = asarray(other, literal)
    if _numpy.is_on_gpu(x):
        return _array_api.adopt(x, other, is_literal or isinstance(other, generic))
    return _numpy.adopt(x, other, out)
