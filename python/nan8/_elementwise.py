"""Casts, min and max, and tests for NaN."""

import re
from typing import Any

from numpy import ndarray

from nan8._adopt import adopt, adopt_all
from nan8._library import Library
from nan8._shortcuts import shortcut
from nan8._types import NUMBERS, Array, DType, Nan, Overflow

# Sets, because a miss in a tuple of types costs a small call 5%.
_NUMBERS = frozenset(NUMBERS)
_PLAIN_BOUNDS = _NUMBERS | {type(None)}


@shortcut("cast")
def cast(x: Array, dtype: DType, *, overflow: Overflow = "saturate", out: Array = None) -> Array:
    """Converts between float types, one or both of them fp8, rounding once to nearest even.

    With "saturate", finite values stop at the largest and Inf stays non-finite. With
    "saturate_inf", Inf saturates too. With "nan", overflow gives NaN, or Inf in e5m2.
    """
    library, x = adopt(x, out, True)
    return library.functions.cast(out, x, dtype, overflow)


def _pick_number(is_max: bool, library: Library, a: Array, b: Any, nan: str, out: Array) -> Array:
    pick = library.functions.maximum_scalar if is_max else library.functions.minimum_scalar
    return pick(out, library.with_room_for(a, b), b, nan)


def _pick_swapped(is_max: bool, library: Library, a: Any, b: Array, nan: str, out: Array) -> Array:
    """The operation takes its number second, so its messages have the operands' names swapped."""
    try:
        return _pick_number(is_max, library, b, a, nan, out)
    except (TypeError, ValueError) as error:
        subject, _, rest = str(error).partition(" ")
        subject = {"a": "b", "b": "a"}.get(subject, subject)
        raise type(error)(f"{subject} {rest}") from None


def _pick(is_max: bool, a: Any, b: Any, nan: str, out: Array) -> Array:
    if a is None or b is None:
        raise TypeError(f"{'a' if a is None else 'b'} should be an array or a number, not None")
    if type(b) in _NUMBERS:
        library, a = adopt(a, out)
        return _pick_number(is_max, library, a, b, nan, out)
    if type(a) in _NUMBERS:
        library, b = adopt(b, out)
        return _pick_swapped(is_max, library, a, b, nan, out)

    library, (first, second) = adopt_all((a, b), out)
    if first.dtype != second.dtype:
        if library.counts_as_number(b, first):
            return _pick_number(is_max, library, first, library.read_number("b", b), nan, out)
        if library.counts_as_number(a, second):
            return _pick_swapped(is_max, library, library.read_number("a", a), second, nan, out)
        first, second = library.promoted((first, second))
    pick = library.functions.maximum if is_max else library.functions.minimum
    return pick(out, first, second, nan)


@shortcut("maximum", "maximum_scalar", promotes=True)
def maximum(a: Array, b: Array, *, nan: Nan = "propagate", out: Array = None) -> Array:
    """The larger of each pair, with -0 below +0. Operands broadcast, and either may be a number.

    "propagate" gives NaN for one NaN, and "ignore" only for two. With "assume_none" a NaN gives an
    unspecified value.
    """
    return _pick(True, a, b, nan, out)


@shortcut("minimum", "minimum_scalar", promotes=True)
def minimum(a: Array, b: Array, *, nan: Nan = "propagate", out: Array = None) -> Array:
    """The smaller of each pair; see `maximum`."""
    return _pick(False, a, b, nan, out)


def _is_array_bound(bound: Any) -> bool:
    """A 0-d array counts as a number, unless it needs a gradient."""
    if isinstance(bound, (list, tuple)):
        return True
    if isinstance(bound, ndarray):
        return bound.ndim > 0
    if not hasattr(bound, "ndim"):
        return hasattr(bound, "__dlpack__")
    return bool(bound.ndim > 0 or getattr(bound, "requires_grad", False))


def _clamp_by_arrays(x: Any, lo: Any, hi: Any, nan: Nan, out: Array) -> Array:
    library, operands = adopt_all(
        (x, *[bound for bound in (lo, hi) if _is_array_bound(bound)]), out
    )
    if any(library.counts_as_number(x, bound) for bound in operands[1:]):
        # Promotion could wrap it, where maximum and minimum refuse a number that doesn't fit.
        try:
            x = x if lo is None else maximum(x, lo, nan=nan, out=out if hi is None else None)
            return x if hi is None else minimum(x, hi, nan=nan, out=out)
        except ValueError as error:
            raise ValueError(re.sub(r"^a is", "x is", str(error))) from None
    x, *bounds = library.promoted(operands)
    array_lo = bounds[0] if _is_array_bound(lo) else None
    array_hi = bounds[-1] if _is_array_bound(hi) else None
    if len(bounds) == 2 or lo is None or hi is None:
        return library.functions.clamp_arrays(out, x, array_lo, array_hi, nan)

    # With an array and a number, each gets a pass, so that the number still rounds inward.
    if array_lo is None:
        lo = library.read_number("lo", lo)
        raised = library.functions.clamp(None, library.with_room_for(x, lo), lo, None, nan)
    else:
        raised = library.functions.clamp_arrays(None, x, array_lo, None, nan)
    return clamp(raised, None, hi, nan=nan, out=out)


@shortcut("clamp", "clamp_arrays", promotes=True)
def clamp(
    x: Array, lo: Array = None, hi: Array = None, *, nan: Nan = "propagate", out: Array = None
) -> Array:
    """`minimum(maximum(x, lo), hi)`. Each bound is a number, an array that broadcasts, or None.

    A number rounds inward to `x`'s type, so that no result lies outside it.
    """
    are_plain = type(lo) in _PLAIN_BOUNDS and type(hi) in _PLAIN_BOUNDS
    if not are_plain and (_is_array_bound(lo) or _is_array_bound(hi)):
        return _clamp_by_arrays(x, lo, hi, nan, out)
    library, x = adopt(x, out)
    if not are_plain:
        lo = None if lo is None else library.read_number("lo", lo)
        hi = None if hi is None else library.read_number("hi", hi)
    x = library.with_room_for(x, lo)
    if type(hi) is not type(lo) or not are_plain:
        x = library.with_room_for(x, hi)
    return library.functions.clamp(out, x, lo, hi, nan)


@shortcut("isnan")
def isnan(x: Array, *, out: Array = None) -> Array:
    """Whether each element is NaN. An integer never is."""
    library, x = adopt(x, out)
    return library.functions.isnan(out, x)


@shortcut("isinf")
def isinf(x: Array, *, out: Array = None) -> Array:
    """Whether each element is Inf, of either sign."""
    library, x = adopt(x, out)
    return library.functions.isinf(out, x)


@shortcut("isfinite")
def isfinite(x: Array, *, out: Array = None) -> Array:
    """Whether each element is neither NaN nor Inf."""
    library, x = adopt(x, out)
    return library.functions.isfinite(out, x)


@shortcut("scan_nonfinite")
def scan_nonfinite(x: Array) -> Array:
    """Three int64 values from one read: the NaNs, the Infs, and where the first of either is.

    That position is row-major, or -1 if there is none.
    """
    library, x = adopt(x, None)
    return library.functions.scan_nonfinite(None, x)
