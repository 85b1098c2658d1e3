"""The k largest or smallest elements, of rows or of segments."""

# The compiled functions have no annotations.
# mypy: warn-return-any=false

from typing import Any

from nan8._adopt import adopt_with_indices
from nan8._shortcuts import shortcut
from nan8._types import A, Array, DType, Operand, Order, ReductionNan


@shortcut("topk")
def topk(
    x: Operand[A],
    k: int,
    axis: int = -1,
    *,
    largest: bool = True,
    nan: ReductionNan = "propagate",
    order: Order = "value",
    begin: Array = None,
    end: Array = None,
    index_dtype: DType = "int64",
    out: Any = None,
) -> tuple[A, A]:
    """`(values, indices)` of `argmax` applied `k` times, each time without the earlier winners.

    So the lowest index wins a tie, and indices are always distinct.

    Args:
        k: At most 4096. Without bounds it can't be above the axis's length.
        largest: If False, it is `argmin` that is applied.
        nan: NaNs come first with "propagate", and last with "ignore".
        order: "value" lists the best first, and "index" the same winners by rising index.
        begin, end: Integers, one for each row, that limit it to the columns `begin:end`. They are
            clamped to the row, and indices still count from its column 0. A row that runs out ends
            in index -1, with the value -Inf, or +Inf for the smallest, or the type's limit.

    >>> nan8.topk(np.float32([2, np.nan, 7, 7, 1]), 3, nan="ignore")
    (array([7., 7., 2.], dtype=float32), array([2, 3, 0]))
    """
    library, x, (begin, end) = adopt_with_indices(x, (begin, end), out)
    return library.functions.topk(out, x, k, axis, largest, nan, order, begin, end, index_dtype)


@shortcut("segment_topk")
def segment_topk(
    x: Operand[A],
    offsets: Operand[A],
    k: int,
    *,
    largest: bool = True,
    nan: ReductionNan = "propagate",
    order: Order = "value",
    absolute: bool = False,
    index_dtype: DType = "int64",
    check: bool = True,
    out: Any = None,
) -> tuple[A, A]:
    """`topk` of each segment that `segment_argmax` takes, in results of shape (segments, k, ...).

    A segment with fewer than `k` elements ends as a row of `topk` does.

    >>> values, indices = nan8.segment_topk(np.float32([3, 9, 4, 5]), [0, 3, 4], 2)
    >>> values.tolist(), indices.tolist()
    ([[9.0, 4.0], [5.0, -inf]], [[1, 2], [0, -1]])
    """
    library, x, (offsets,) = adopt_with_indices(x, (offsets,), out)
    return library.functions.segment_topk(
        out, x, offsets, k, largest, nan, order, absolute, index_dtype, check
    )
