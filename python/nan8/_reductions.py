"""argmax and max, over an axis or over segments."""

from typing import Any

from nan8._adopt import adopt, adopt_all
from nan8._shortcuts import shortcut
from nan8._types import Array, DType, Number, ReductionNan


@shortcut("argmax", return_values="argmax_with_values")
def argmax(
    x: Array,
    axis: int | None = None,
    *,
    nan: ReductionNan = "propagate",
    keepdims: bool = False,
    return_values: bool = False,
    index_dtype: DType = "int64",
    out: Any = None,
) -> Any:
    """The index of the largest element, or `(values, indices)`. With no axis it is row-major.

    The first of equal values wins, and -0 equals +0. "propagate" picks the first NaN, and "ignore"
    picks one only if there is nothing else.
    """
    library, x = adopt(x, out)
    search = library.functions.argmax_with_values if return_values else library.functions.argmax
    return search(out, x, axis, nan, keepdims, index_dtype)


@shortcut("argmin", return_values="argmin_with_values")
def argmin(
    x: Array,
    axis: int | None = None,
    *,
    nan: ReductionNan = "propagate",
    keepdims: bool = False,
    return_values: bool = False,
    index_dtype: DType = "int64",
    out: Any = None,
) -> Any:
    """The index of the smallest element; see `argmax`."""
    library, x = adopt(x, out)
    search = library.functions.argmin_with_values if return_values else library.functions.argmin
    return search(out, x, axis, nan, keepdims, index_dtype)


@shortcut("amax")
def amax(
    x: Array,
    axis: int | tuple[int, ...] | None = None,
    *,
    nan: ReductionNan = "propagate",
    keepdims: bool = False,
    out: Array = None,
) -> Array:
    """`maximum`, folded over an axis, a tuple of axes, or the whole array."""
    library, x = adopt(x, out)
    if axis is not None and type(axis) is not int and isinstance(axis, (tuple, list)):
        return library.functions.amax_axes(out, x, axis, nan, keepdims)
    return library.functions.amax(out, x, axis, nan, keepdims)


@shortcut("amin")
def amin(
    x: Array,
    axis: int | tuple[int, ...] | None = None,
    *,
    nan: ReductionNan = "propagate",
    keepdims: bool = False,
    out: Array = None,
) -> Array:
    """`minimum`, folded over an axis, a tuple of axes, or the whole array."""
    library, x = adopt(x, out)
    if axis is not None and type(axis) is not int and isinstance(axis, (tuple, list)):
        return library.functions.amin_axes(out, x, axis, nan, keepdims)
    return library.functions.amin(out, x, axis, nan, keepdims)


@shortcut("segment_argmax")
def segment_argmax(
    x: Array,
    offsets: Array,
    *,
    nan: ReductionNan = "propagate",
    absolute: bool = False,
    empty: Number | None = None,
    index_dtype: DType = "int64",
    check: bool = True,
    out: Any = None,
) -> tuple[Array, Array]:
    """`(values, indices)` of each segment `x[offsets[i]:offsets[i + 1]]`, by `argmax`'s rules.

    Args:
        offsets: Non-decreasing int32 or int64 values in [0, len(x)].
        absolute: Counts indices from the start of `x`, rather than of the segment.
        empty: An empty segment's value; by default the identity. Its index is -1.
        check: On a GPU, waits to learn whether the offsets were bad, unless a graph is being
            captured. The outputs are unspecified if they were. The CPU always checks first.
    """
    library, (x, offsets) = adopt_all((x, offsets), out)
    results: tuple[Array, Array] = library.functions.segment_argmax(
        out, x, offsets, nan, absolute, empty, index_dtype, check
    )
    return results


@shortcut("segment_argmin")
def segment_argmin(
    x: Array,
    offsets: Array,
    *,
    nan: ReductionNan = "propagate",
    absolute: bool = False,
    empty: Number | None = None,
    index_dtype: DType = "int64",
    check: bool = True,
    out: Any = None,
) -> tuple[Array, Array]:
    """`(values, indices)` of each segment's smallest element; see `segment_argmax`."""
    library, (x, offsets) = adopt_all((x, offsets), out)
    results: tuple[Array, Array] = library.functions.segment_argmin(
        out, x, offsets, nan, absolute, empty, index_dtype, check
    )
    return results


@shortcut("segment_max")
def segment_max(
    x: Array,
    offsets: Array,
    *,
    nan: ReductionNan = "propagate",
    empty: Number | None = None,
    check: bool = True,
    out: Array = None,
) -> Array:
    """`maximum`, folded over each segment; see `segment_argmax`."""
    library, (x, offsets) = adopt_all((x, offsets), out)
    return library.functions.segment_max(out, x, offsets, nan, empty, check)


@shortcut("segment_min")
def segment_min(
    x: Array,
    offsets: Array,
    *,
    nan: ReductionNan = "propagate",
    empty: Number | None = None,
    check: bool = True,
    out: Array = None,
) -> Array:
    """`minimum`, folded over each segment; see `segment_argmax`."""
    library, (x, offsets) = adopt_all((x, offsets), out)
    return library.functions.segment_min(out, x, offsets, nan, empty, check)
