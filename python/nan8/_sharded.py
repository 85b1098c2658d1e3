"""argmax over the processes of `torch.distributed`."""

from typing import Any

from nan8._arguments import read_axis
from nan8._reductions import argmax
from nan8._types import A, Array, ReductionNan

_NOWHERE = 2**63 - 1
"""The position that an empty shard reports. It sorts after every real one."""


def _winners(x: Array, start: int, axis: int, nan: ReductionNan, bits: Any) -> Array:
    """This shard's positions in the whole, stacked on the bits of its values, as int64."""
    import torch

    if x.shape[axis] == 0:
        return x.new_full((2, *x.shape[:axis], *x.shape[axis + 1 :]), _NOWHERE, dtype=torch.int64)
    values, indices = argmax(x.detach(), axis, nan=nan, return_values=True)
    return torch.stack([indices + start, values.view(bits).long()])


def sharded_argmax(
    x: A, start: int, axis: int = -1, *, nan: ReductionNan = "propagate", group: Any = None
) -> A:
    """`argmax` of a tensor whose `axis` is split over processes, with one all-gather of int64.

    Every process of `group` calls it, with its own shard `x` and the position `start` of that in
    the whole. Each gets the same int64 positions. A shard may be empty; if all are, they are -1.

    >>> import torch, torch.distributed as dist
    >>> dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    >>> nan8.sharded_argmax(torch.tensor([1.0, 7.0, 7.0]), start=100)
    tensor(101)
    >>> dist.destroy_process_group()
    """
    import torch

    if not isinstance(x, torch.Tensor):
        raise TypeError(f"x should be a PyTorch tensor, not {type(x).__name__}")
    if not -x.ndim <= read_axis(axis) < x.ndim:
        raise ValueError(f"axis is {axis}, but x has shape {list(x.shape)}")
    if not 0 <= start <= _NOWHERE - x.shape[axis]:
        raise ValueError(f"a shard of {x.shape[axis]} from {start} doesn't lie in [0, 2**63 - 1)")

    bits = getattr(torch, f"int{8 * min(x.itemsize, 8)}")
    ours = _winners(x, start, axis % x.ndim, nan, bits)
    gathered = ours.new_empty((torch.distributed.get_world_size(group), *ours.shape))
    torch.distributed.all_gather(list(gathered.unbind()), ours, group)

    # Once the shards' winners are in order of position, `argmax` among them breaks ties as it
    # would in the whole. An empty shard repeats the first winner, so it can never come out ahead.
    positions, order = gathered[:, 0].sort(0)
    values = gathered[:, 1].gather(0, order.where(positions != _NOWHERE, order[:1]))
    best = argmax(values.to(bits).view(x.dtype), 0, nan=nan, keepdims=True)
    position = positions.gather(0, best)[0]
    found: A = position.where(position != _NOWHERE, -1)
    return found
