"""Casts, min and max, and tests for NaN."""

# The compiled functions have no annotations.
# mypy: warn-return-any=false

import re
from typing import Any

from numpy import ndarray

from nan8._adopt import adopt, adopt_all, read_noise
from nan8._bounds import number_like, round_inward
from nan8._library import Library
from nan8._shortcuts import shortcut
from nan8._types import NUMBERS, A, Array, DType, Formatted, Nan, Operand, Overflow, Rounding

# Sets, because a miss in a tuple of types costs a small call 5%.
_NUMBERS = frozenset(NUMBERS)
_PLAIN_BOUNDS = _NUMBERS | {type(None)}


@shortcut("cast")
def cast(
    x: Operand[A],
    dtype: DType,
    *,
    overflow: Overflow = "saturate",
    rounding: Rounding = "nearest",
    seed: int | Array = None,
    out: Array = None,
) -> A:
    """Converts between any two float types, rounding once.

    Args:
        overflow: With "saturate", finite values stop at the largest and Inf stays non-finite. With
            "saturate_inf", Inf saturates too. With "nan", overflow gives Inf, or NaN without one.
        rounding: To "nearest" even, or "stochastic", whose result is `x` on average.
        seed: For stochastic rounding, an integer or an int64 array `[seed, step]` beside `x`. The
            same seed gives the same bytes everywhere. None draws one from the library's generator.

    >>> nan8.cast([1.1, 466, np.inf], "float8_e4m3fn").tolist()
    [1.125, 448.0, nan]
    """
    library, x = adopt(x, out, True)
    return library.functions.cast(out, x, dtype, overflow, *read_noise(library, x, rounding, seed))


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
def maximum(a: Operand[A], b: Operand[A], *, nan: Nan = "propagate", out: Array = None) -> A:
    """The larger of each pair, with -0 below +0. Operands broadcast, and either may be a number.

    "propagate" gives NaN for one NaN, and "ignore" only for two. With "assume_none" a NaN gives an
    unspecified value.

    >>> nan8.maximum([-1, np.nan, 3], 0, nan="ignore")
    array([0., 0., 3.])
    """
    return _pick(True, a, b, nan, out)


@shortcut("minimum", "minimum_scalar", promotes=True)
def minimum(a: Operand[A], b: Operand[A], *, nan: Nan = "propagate", out: Array = None) -> A:
    """The smaller of each pair; see `maximum`.

    >>> nan8.minimum([1, np.nan, 3], [2, 2, 2])
    array([ 1., nan,  2.])
    """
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
    return _clamp_in_two_passes(x, lo, hi, nan, out)


def _clamp_in_two_passes(x: Array, lo: Any, hi: Any, nan: Nan, out: Array) -> Array:
    raised = _clamp(x, lo, None, nan, None)
    if type(x) is Formatted:  # its library's results are plain integers
        raised = Formatted(raised, x.dtype, x.number)
    return _clamp(raised, None, hi, nan, out)


def _clamp_by_unread(library: Library, x: Array, lo: Any, hi: Any, nan: Nan, out: Array) -> Array:
    """At least one bound is a 0-d array that can't be read. One that is a number gets a pass."""
    for name, bound in (("lo", lo), ("hi", hi)):
        if bound is not None:
            is_unread = library.is_unread(bound)
            number = number_like(bound) if is_unread else library.read_number(name, bound)
            x = library.with_room_for(x, number)
    if any(bound is not None and not library.is_unread(bound) for bound in (lo, hi)):
        return _clamp_in_two_passes(x, lo, hi, nan, out)
    lo = None if lo is None else round_inward(library, lo, x, True)
    hi = None if hi is None else round_inward(library, hi, x, False)
    return library.functions.clamp_arrays(out, x, lo, hi, nan)


def _clamp(x: Any, lo: Any, hi: Any, nan: Nan, out: Array) -> Array:
    are_plain = type(lo) in _PLAIN_BOUNDS and type(hi) in _PLAIN_BOUNDS
    if not are_plain and (_is_array_bound(lo) or _is_array_bound(hi)):
        return _clamp_by_arrays(x, lo, hi, nan, out)
    library, x = adopt(x, out)
    if not are_plain:
        if library.is_unread(lo) or library.is_unread(hi):
            return _clamp_by_unread(library, x, lo, hi, nan, out)
        lo = None if lo is None else library.read_number("lo", lo)
        hi = None if hi is None else library.read_number("hi", hi)
    x = library.with_room_for(x, lo)
    if type(hi) is not type(lo) or not are_plain:
        x = library.with_room_for(x, hi)
    return library.functions.clamp(out, x, lo, hi, nan)


@shortcut("clamp", "clamp_arrays", promotes=True)
def clamp(
    x: Operand[A],
    lo: Operand[A] | None = None,
    hi: Operand[A] | None = None,
    *,
    nan: Nan = "propagate",
    out: Array = None,
) -> A:
    """`minimum(maximum(x, lo), hi)`. Each bound is a number, an array that broadcasts, or None.

    A number rounds inward to `x`'s type, so that no result lies outside it.

    >>> nan8.clamp([-3, 2.5, np.nan, 9], 0, 6)
    array([0. , 2.5, nan, 6. ])
    """
    return _clamp(x, lo, hi, nan, out)


@shortcut("isnan")
def isnan(x: Operand[A], *, out: Array = None) -> A:
    """Whether each element is NaN. An integer never is.

    >>> nan8.isnan([1, np.nan, np.inf])
    array([False,  True, False])
    """
    library, x = adopt(x, out)
    return library.functions.isnan(out, x)


@shortcut("isinf")
def isinf(x: Operand[A], *, out: Array = None) -> A:
    """Whether each element is Inf, of either sign.

    >>> nan8.isinf([1, np.nan, -np.inf])
    array([False, False,  True])
    """
    library, x = adopt(x, out)
    return library.functions.isinf(out, x)


@shortcut("isfinite")
def isfinite(x: Operand[A], *, out: Array = None) -> A:
    """Whether each element is neither NaN nor Inf.

    >>> nan8.isfinite([1, np.nan, np.inf])
    array([ True, False, False])
    """
    library, x = adopt(x, out)
    return library.functions.isfinite(out, x)


@shortcut("scan_nonfinite")
def scan_nonfinite(x: Operand[A]) -> A:
    """Three int64 values from one read: the NaNs, the Infs, and where the first of either is.

    That position is row-major, or -1 if there is none.

    >>> nan8.scan_nonfinite([0, 0, 0, np.inf, np.nan, np.nan])
    array([2, 1, 3])
    """
    library, x = adopt(x, None)
    return library.functions.scan_nonfinite(None, x)
