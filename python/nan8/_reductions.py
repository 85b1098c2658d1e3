"""argmax and max, over an axis or over segments."""

# The compiled functions have no annotations.
# mypy: warn-return-any=false

from typing import TYPE_CHECKING, Any, Literal, TypedDict, overload

from nan8._adopt import adopt, adopt_with_indices
from nan8._shortcuts import shortcut
from nan8._types import A, Array, DType, Number, Operand, ReductionNan

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Search(TypedDict, total=False):
    nan: ReductionNan
    keepdims: bool
    index_dtype: DType
    out: Any


@overload
def argmax(
    x: Operand[A],
    axis: int | None = None,
    *,
    return_values: Literal[False] = False,
    **keywords: "Unpack[_Search]",
) -> A: ...
@overload
def argmax(
    x: Operand[A],
    axis: int | None = None,
    *,
    return_values: Literal[True],
    **keywords: "Unpack[_Search]",
) -> tuple[A, A]: ...
@overload
def argmax(
    x: Operand[A], axis: int | None = None, *, return_values: bool, **keywords: "Unpack[_Search]"
) -> A | tuple[A, A]: ...
@shortcut("argmax", return_values="argmax_with_values")
def argmax(
    x: Operand[A],
    axis: int | None = None,
    *,
    nan: ReductionNan = "propagate",
    keepdims: bool = False,
    return_values: bool = False,
    index_dtype: DType = "int64",
    out: Any = None,
) -> A | tuple[A, A]:
    """The index of the largest element, or `(values, indices)`. With no axis it is row-major.

    The first of equal values wins, and -0 equals +0. "propagate" picks the first NaN, and "ignore"
    picks one only if there is nothing else.

    >>> nan8.argmax([[3, np.nan, 7], [5, 5, 1]], 1, nan="ignore")
    array([2, 0])
    """
    library, x = adopt(x, out)
    search = library.functions.argmax_with_values if return_values else library.functions.argmax
    return search(out, x, axis, nan, keepdims, index_dtype)


@overload
def argmin(
    x: Operand[A],
    axis: int | None = None,
    *,
    return_values: Literal[False] = False,
    **keywords: "Unpack[_Search]",
) -> A: ...
@overload
def argmin(
    x: Operand[A],
    axis: int | None = None,
    *,
    return_values: Literal[True],
    **keywords: "Unpack[_Search]",
) -> tuple[A, A]: ...
@overload
def argmin(
    x: Operand[A], axis: int | None = None, *, return_values: bool, **keywords: "Unpack[_Search]"
) -> A | tuple[A, A]: ...
@shortcut("argmin", return_values="argmin_with_values")
def argmin(
    x: Operand[A],
    axis: int | None = None,
    *,
    nan: ReductionNan = "propagate",
    keepdims: bool = False,
    return_values: bool = False,
    index_dtype: DType = "int64",
    out: Any = None,
) -> A | tuple[A, A]:
    """The index of the smallest element; see `argmax`.

    >>> nan8.argmin([[3, np.nan, 7], [5, 1, 1]], 1, return_values=True)
    (array([nan,  1.]), array([1, 1]))
    """
    library, x = adopt(x, out)
    search = library.functions.argmin_with_values if return_values else library.functions.argmin
    return search(out, x, axis, nan, keepdims, index_dtype)


@shortcut("amax")
def amax(
    x: Operand[A],
    axis: int | tuple[int, ...] | None = None,
    *,
    nan: ReductionNan = "propagate",
    keepdims: bool = False,
    out: Array = None,
) -> A:
    """`maximum`, folded over an axis, a tuple of axes, or the whole array.

    >>> nan8.amax([[3, np.nan], [5, 1]], 1)
    array([nan,  5.])
    """
    library, x = adopt(x, out)
    if axis is not None and type(axis) is not int and isinstance(axis, (tuple, list)):
        return library.functions.amax_axes(out, x, axis, nan, keepdims)
    return library.functions.amax(out, x, axis, nan, keepdims)


@shortcut("amin")
def amin(
    x: Operand[A],
    axis: int | tuple[int, ...] | None = None,
    *,
    nan: ReductionNan = "propagate",
    keepdims: bool = False,
    out: Array = None,
) -> A:
    """`minimum`, folded over an axis, a tuple of axes, or the whole array.

    >>> nan8.amin([[3, np.nan], [5, 1]], nan="ignore")
    np.float64(1.0)
    """
    library, x = adopt(x, out)
    if axis is not None and type(axis) is not int and isinstance(axis, (tuple, list)):
        return library.functions.amin_axes(out, x, axis, nan, keepdims)
    return library.functions.amin(out, x, axis, nan, keepdims)


@shortcut("segment_argmax")
def segment_argmax(
    x: Operand[A],
    offsets: Operand[A],
    *,
    rows: Operand[A] | None = None,
    nan: ReductionNan = "propagate",
    absolute: bool = False,
    empty: Number | None = None,
    index_dtype: DType = "int64",
    check: bool = True,
    out: Any = None,
) -> tuple[A, A]:
    """`(values, indices)` of each segment `x[offsets[i]:offsets[i + 1]]`, by `argmax`'s rules.

    Args:
        offsets: Non-decreasing int32 or int64 values in [0, len(x)].
        rows: Reduces `x[rows]` without making it. Offsets and indices then count along `rows`.
        absolute: Counts indices from the start of `x`, rather than of the segment.
        empty: An empty segment's value; by default the identity. Its index is -1.
        check: On a GPU, waits to learn whether offsets or rows were bad, unless a graph is being
            captured. The outputs are unspecified if they were. The CPU always checks first.

    >>> nan8.segment_argmax([3.0, 9.0, 4.0], [0, 2, 2, 3], empty=0)
    (array([9., 0., 4.]), array([ 1, -1,  0]))
    """
    library, x, (offsets, rows) = adopt_with_indices(x, (offsets, rows), out)
    return library.functions.segment_argmax(
        out, x, offsets, nan, absolute, empty, index_dtype, check, rows
    )


@shortcut("segment_argmin")
def segment_argmin(
    x: Operand[A],
    offsets: Operand[A],
    *,
    rows: Operand[A] | None = None,
    nan: ReductionNan = "propagate",
    absolute: bool = False,
    empty: Number | None = None,
    index_dtype: DType = "int64",
    check: bool = True,
    out: Any = None,
) -> tuple[A, A]:
    """`(values, indices)` of each segment's smallest element; see `segment_argmax`.

    >>> nan8.segment_argmin([3, 9, 5, 4], [0, 2, 4], absolute=True)
    (array([3, 4]), array([0, 3]))
    """
    library, x, (offsets, rows) = adopt_with_indices(x, (offsets, rows), out)
    return library.functions.segment_argmin(
        out, x, offsets, nan, absolute, empty, index_dtype, check, rows
    )


@shortcut("segment_max")
def segment_max(
    x: Operand[A],
    offsets: Operand[A],
    *,
    rows: Operand[A] | None = None,
    nan: ReductionNan = "propagate",
    empty: Number | None = None,
    check: bool = True,
    out: Array = None,
) -> A:
    """`maximum`, folded over each segment; see `segment_argmax`.

    >>> nan8.segment_max([[1, 8], [5, 2], [3, 3]], [0, 2, 3], rows=[0, 1, 0]).tolist()
    [[5, 8], [1, 8]]
    """
    library, x, (offsets, rows) = adopt_with_indices(x, (offsets, rows), out)
    return library.functions.segment_max(out, x, offsets, nan, empty, check, rows)


@shortcut("segment_min")
def segment_min(
    x: Operand[A],
    offsets: Operand[A],
    *,
    rows: Operand[A] | None = None,
    nan: ReductionNan = "propagate",
    empty: Number | None = None,
    check: bool = True,
    out: Array = None,
) -> A:
    """`minimum`, folded over each segment; see `segment_argmax`.

    >>> nan8.segment_min([3, 9, 5, 4], [0, 2, 4])
    array([3, 4])
    """
    library, x, (offsets, rows) = adopt_with_indices(x, (offsets, rows), out)
    return library.functions.segment_min(out, x, offsets, nan, empty, check, rows)
