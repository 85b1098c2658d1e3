"""Casts, min and max, and tests for NaN."""

from typing import Any

from numpy import generic

from nan8._adopt import adopt
from nan8._library import Library
from nan8._types import NUMBERS, Array, DType, Nan, Number, Overflow, read_number


def cast(x: Array, dtype: DType, *, overflow: Overflow = "saturate", out: Array = None) -> Array:
    """Converts between float types, one or both of them fp8, rounding once to nearest even.

    With "saturate", finite values stop at the largest and Inf stays non-finite. With
    "saturate_inf", Inf saturates too. With "nan", overflow gives NaN, or Inf in e5m2.
    """
    library, x, _ = adopt(x, None, out)
    return library.functions.cast(out, x, dtype, overflow)


def _with_room_for(library: Library, x: Array, number: float) -> Array:
    return library.convert(x, library.promote(x, number)) if library.is_integer(x) else x


def _pick(name: str, a: Any, b: Any, nan: str, out: Array) -> Array:
    if type(a) in NUMBERS:
        a, b = b, a
    if type(b) in NUMBERS:
        library, a, _ = adopt(a, None, out)
        if type(b) is float:
            a = _with_room_for(library, a, b)
        return getattr(library.functions, name + "_scalar")(out, a, b, nan)
    if b is None:
        raise TypeError(f"{name} needs two operands, but one is None")
    library, first, second = adopt(a, b, out)
    if first.dtype != second.dtype:
        if library.has_weak_numpy_scalars and (isinstance(a, generic) or isinstance(b, generic)):
            a, b = (x.item() if isinstance(x, generic) else x for x in (a, b))
            return _pick(name, a, b, nan, out)
        dtype = library.promote(first, second)
        first, second = library.convert(first, dtype), library.convert(second, dtype)
    return getattr(library.functions, name)(out, first, second, nan)


def maximum(a: Array, b: Array, *, nan: Nan = "propagate", out: Array = None) -> Array:
    """The larger of each pair, with -0 below +0. Operands broadcast, and either may be a number.

    "propagate" gives NaN for one NaN, and "ignore" only for two. With "assume_none" a NaN gives an
    unspecified value.
    """
    return _pick("maximum", a, b, nan, out)


def minimum(a: Array, b: Array, *, nan: Nan = "propagate", out: Array = None) -> Array:
    """The smaller of each pair; see `maximum`."""
    return _pick("minimum", a, b, nan, out)


def clamp(
    x: Array, lo: Number | None, hi: Number | None, *, nan: Nan = "propagate", out: Array = None
) -> Array:
    """`minimum(maximum(x, lo), hi)` in one pass. Bounds round inward; either may be None."""
    library, x, _ = adopt(x, None, out)
    lo, hi = read_number("lo", lo), read_number("hi", hi)
    if isinstance(lo, float) or isinstance(hi, float):
        x = _with_room_for(library, x, 0.0)
    return library.functions.clamp(out, x, lo, hi, nan)


def isnan(x: Array, *, out: Array = None) -> Array:
    """Whether each element is NaN. An integer never is."""
    library, x, _ = adopt(x, None, out)
    return library.functions.isnan(out, x)


def isinf(x: Array, *, out: Array = None) -> Array:
    """Whether each element is Inf, of either sign."""
    library, x, _ = adopt(x, None, out)
    return library.functions.isinf(out, x)


def isfinite(x: Array, *, out: Array = None) -> Array:
    """Whether each element is neither NaN nor Inf."""
    library, x, _ = adopt(x, None, out)
    return library.functions.isfinite(out, x)


def scan_nonfinite(x: Array) -> Array:
    """Three int64 values from one read: the NaNs, the Infs, and where the first of either is.

    That position is row-major, or -1 if there is none.
    """
    library, x, _ = adopt(x, None, None)
    return library.functions.scan_nonfinite(None, x)
