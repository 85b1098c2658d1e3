"""Gives a 0-d array the type of the array beside it, by a number's rules but without reading it.

Reading one that is on a GPU would wait, and under a tracer there is no value to read.
"""

import numpy as np

from nan8._arguments import name_of
from nan8._library import Library
from nan8._types import Array


def _is_float(x: Array) -> bool:
    return "float" in name_of(x.dtype)


def number_like(x: Array) -> bool | int | float:
    """Some number of `x`'s kind, for `Library.with_room_for`."""
    return 0.0 if _is_float(x) else False if name_of(x.dtype) == "bool" else 0


def round_inward(library: Library, bound: Array, x: Array, is_lower: bool) -> Array:
    """`bound` in `x`'s type, which has room for its kind. Lower bounds round up, others down."""
    if not _is_float(x):
        return library.convert(library.saturated(bound, x.dtype), x.dtype)
    bound = library.with_room_for(bound, 0.0)
    nearest = library.convert(bound, x.dtype)
    name, given = name_of(x.dtype), name_of(bound.dtype)
    size = np.dtype(name).itemsize
    if name == given or np.dtype(given).itemsize < size:
        return nearest
    if np.dtype(given).itemsize == 1:  # libraries have no arithmetic on fp8
        bound = library.functions.cast(None, bound, "float32", "saturate", "nearest", 0, None)

    # The next float away from zero has the next code, and the next toward zero the code before.
    back = library.convert(nearest, bound.dtype)
    is_outside = back < bound if is_lower else back > bound
    goes_outward = bound > 0 if is_lower else bound < 0
    bits = library.view(nearest, f"int{8 * size}")
    step = 2 * library.convert(goes_outward, bits.dtype) - 1
    step = step * library.convert(is_outside, bits.dtype)
    if name.endswith("fnuz"):  # these lack -0, whose code is their NaN
        is_negative = bound < 0
        bits = bits + -128 * library.convert(is_negative & (bits == 0), bits.dtype) + step
        bits = bits * library.convert(~is_negative | (bits != -128), bits.dtype)
    else:
        bits = bits + step
    return library.in_place_of(nearest, library.view(bits, name))
