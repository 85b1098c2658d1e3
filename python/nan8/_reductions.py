"""argmax and max, over an axis or over segments."""

from typing import Any

from nan8 import _operations
from nan8._adopt import adopt
from nan8._library import Library
from nan8._types import Array, DType, Number, ReductionNan, read_axis, read_number


def _search(
    name: str,
    x: Any,
    axis: Any,
    nan: str,
    keepdims: bool,
    return_values: bool,
    index_dtype: DType,
    out: Any,
) -> Any:
    library, x, _ = adopt(x, None, out)
    if axis is not None:
        axis = read_axis(axis, x.ndim)
    operation: Any = _operations.search
    if return_values:
        operation, name = _operations.search_with_values, name + "_with_values"
    return library.run(operation, name, out, x, axis, nan, keepdims, library.dtype(index_dtype))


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
    return _search("argmax", x, axis, nan, keepdims, return_values, index_dtype, out)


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
    return _search("argmin", x, axis, nan, keepdims, return_values, index_dtype, out)


def _fold(name: str, x: Any, axis: Any, nan: str, keepdims: bool, out: Array) -> Array:
    library, x, _ = adopt(x, None, out)
    if axis is not None:
        axis = read_axis(axis, x.ndim)
    return library.run(_operations.fold, name, out, x, axis, nan, keepdims)


def amax(
    x: Array,
    axis: int | None = None,
    *,
    nan: ReductionNan = "propagate",
    keepdims: bool = False,
    out: Array = None,
) -> Array:
    """`maximum`, folded over an axis or over the whole array."""
    return _fold("amax", x, axis, nan, keepdims, out)


def amin(
    x: Array,
    axis: int | None = None,
    *,
    nan: ReductionNan = "propagate",
    keepdims: bool = False,
    out: Array = None,
) -> Array:
    """`minimum`, folded over an axis or over the whole array."""
    return _fold("amin", x, axis, nan, keepdims, out)


def _adopt_with_offsets(x: Any, offsets: Any, out: Any) -> tuple[Library, Array, Array]:
    if offsets is None:
        raise TypeError("offsets should be an array, not None")
    return adopt(x, offsets, out)


def _search_segments(
    name: str,
    x: Any,
    offsets: Any,
    nan: str,
    absolute: bool,
    empty: Any,
    index_dtype: DType,
    check: bool,
    out: Any,
) -> tuple[Array, Array]:
    library, x, offsets = _adopt_with_offsets(x, offsets, out)
    results: tuple[Array, Array] = library.run(
        _operations.search_segments,
        name,
        out,
        x,
        offsets,
        nan,
        bool(absolute),
        read_number("empty", empty),
        library.dtype(index_dtype),
        bool(check),
    )
    return results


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
    return _search_segments(
        "segment_argmax", x, offsets, nan, absolute, empty, index_dtype, check, out
    )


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
    return _search_segments(
        "segment_argmin", x, offsets, nan, absolute, empty, index_dtype, check, out
    )


def _fold_segments(
    name: str, x: Any, offsets: Any, nan: str, empty: Any, check: bool, out: Array
) -> Array:
    library, x, offsets = _adopt_with_offsets(x, offsets, out)
    return library.run(
        _operations.fold_segments,
        name,
        out,
        x,
        offsets,
        nan,
        read_number("empty", empty),
        bool(check),
    )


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
    return _fold_segments("segment_max", x, offsets, nan, empty, check, out)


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
    return _fold_segments("segment_min", x, offsets, nan, empty, check, out)
