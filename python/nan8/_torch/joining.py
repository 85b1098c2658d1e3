"""Calls whose results depend on several shards, without gathering those.

A reduction runs twice: on each shard, and then on all the shards' winners, in the order of their
positions. The second run is the same kernel, so ties and NaNs go as they would in the whole. No
collective's own maximum could promise that.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from nan8._torch import autograd
from nan8._torch.arguments import TORCH_DTYPES
from nan8._torch.axes import Call, Family, blocks_of, family_of, reduced_axes
from nan8._torch.kernels import KERNELS, Kernel
from nan8._torch.shards import Shards

Results = Sequence[Tensor]


def run_locally(kernel: Kernel, call: Call) -> Results:
    results = autograd.run(kernel, list(call.values()))
    return results if kernel.result_count > 1 else (results,)


def _fold(kernel: Kernel, call: Call, shards: Shards, axes: Sequence[int]) -> Results:
    (winners,) = run_locally(kernel, call | {"keepdims": True})
    for axis in axes:
        winners = shards.gather(winners, axis)
    return run_locally(kernel, call | {"x": winners})


def _select(kernel: Kernel, call: Call, shards: Shards, axis: int, first_run: Call) -> Results:
    """For argmax and top-k, whose results keep `axis`."""
    values, indices = run_locally(kernel, call | first_run | {"index_dtype": "int64"})
    step = math.prod(shards.shape[1:]) if call["axis"] is None else 1
    indices = shards.gather(indices + shards.start(axis) * step, axis)
    winners = {"x": shards.gather(values, axis), "index_dtype": "int64"}
    values, best = run_locally(kernel, call | winners)
    return values, indices.gather(axis, best).to(TORCH_DTYPES[call["index_dtype"]])


def _search(kernel: Kernel, call: Call, shards: Shards, axis: int) -> Results:
    x = call["x"] if kernel.result_count == 2 else call["x"].detach()
    with_values = KERNELS[kernel.name.removesuffix("_with_values") + "_with_values"]
    results = _select(with_values, call | {"x": x, "keepdims": True}, shards, axis, {})
    dropped = [] if call["keepdims"] else reduced_axes(x.ndim, call["axis"])
    return [result.squeeze(dropped) for result in results[-kernel.result_count :]]


def _scan(kernel: Kernel, call: Call, shards: Shards) -> Results:
    (counts,) = run_locally(kernel, call)
    nowhere = math.prod(shards.shape)
    first = counts[2:] + shards.start(0) * math.prod(shards.shape[1:])
    counts = torch.cat([counts[:2], first.where(counts[2:] >= 0, nowhere)])
    counts = shards.gather(counts[None], 0)
    first = counts[:, 2:].amin(0)
    return (torch.cat([counts[:, :2].sum(0), first.where(first < nowhere, -1)]),)


def _quantize(kernel: Kernel, call: Call, shards: Shards, axes: Sequence[int]) -> Results:
    """Each shard gets one more slice, which holds the largest finite magnitudes of all the shards.
    So it measures the scales of the whole, under any rule."""
    x, axis = call["x"], axes[0]
    in_one_block = [i for i, (extent, size) in enumerate(blocks_of(call)) if size == extent]
    magnitudes = x.detach().abs().nan_to_num_(0, 0).amax(in_one_block, keepdim=True)
    extra = shards.largest(magnitudes, axes).expand_as(x.narrow(axis, 0, 1))
    block: Any = call["block"]
    if block is not None:
        block = [-1 if x.ndim - 2 + i in axes else size for i, size in enumerate(block)]
    codes, scale = run_locally(kernel, call | {"x": torch.cat([x, extra], axis), "block": block})
    return codes.narrow(axis, 0, x.shape[axis]).contiguous(), scale


def run_joined(kernel: Kernel, call: Call, shards: Shards, axes: Sequence[int]) -> Results:
    """`call` has this process's shards, and `axes` are the split ones that a result spans."""
    family = family_of(kernel)
    if family is Family.SCALED:
        return _quantize(kernel, call, shards, axes)
    if family is Family.SCAN:
        return _scan(kernel, call, shards)
    if kernel.name == "topk":
        return _select(kernel, call, shards, axes[0], {"order": "index"})
    if "index_dtype" in call:
        return _search(kernel, call, shards, axes[0])
    return _fold(kernel, call, shards, axes)
