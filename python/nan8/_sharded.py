"""argmax over the ranks of `torch.distributed`."""

from typing import Any

from nan8._elementwise import isnan
from nan8._reductions import argmax
from nan8._types import Array, ReductionNan, read_axis

_COLUMNS = 2**32
_LOWEST, _HIGHEST = -(2**31), 2**31 - 1


def _order_of(values: Array, nan: str) -> Array:
    """Numbers in int32's range that order as `argmax` orders the values."""
    import torch

    if not values.is_floating_point():
        return values.long() + (0 if values.dtype.is_signed else _LOWEST)
    width = 8 * values.itemsize
    bits = values.view(getattr(torch, f"int{width}")).long()
    magnitudes = bits & (2 ** (width - 1) - 1)
    order = torch.where(bits < 0, -magnitudes, magnitudes)
    return order.masked_fill(isnan(values), _HIGHEST if nan == "propagate" else _LOWEST)


def sharded_argmax(
    x: Array, start: int, axis: int = -1, *, nan: ReductionNan = "propagate", group: Any = None
) -> Array:
    """`argmax` of a tensor whose `axis` is split over ranks, with one all-reduce of int64.

    Every rank of `group` calls it, with its own shard `x` and the position `start` of that in the
    whole. Each gets the same int64 positions. A shard may be empty, as long as some other isn't.
    Values have up to 32 bits, and the whole axis up to 2**32 elements.
    """
    import torch

    if not isinstance(x, torch.Tensor):
        raise TypeError(f"x should be a PyTorch tensor, not {type(x).__name__}")
    if x.itemsize > 4:
        raise TypeError(f"x is {x.dtype}, but a value has to fit in 32 bits")
    axis = read_axis(axis, x.ndim)
    if not 0 <= start <= _COLUMNS - x.shape[axis]:
        raise ValueError(f"a shard of {x.shape[axis]} from {start} doesn't lie in [0, 2**32)")

    if x.shape[axis] == 0:
        keys = x.new_full(
            x.shape[:axis] + x.shape[axis + 1 :], _LOWEST * _COLUMNS, dtype=torch.int64
        )
    else:
        values, indices = argmax(x.detach(), axis, nan=nan, return_values=True)
        keys = _order_of(values, nan) * _COLUMNS + (_COLUMNS - 1 - start - indices)
    keys = keys.contiguous()
    torch.distributed.all_reduce(keys, torch.distributed.ReduceOp.MAX, group)
    return _COLUMNS - 1 - (keys & (_COLUMNS - 1))
