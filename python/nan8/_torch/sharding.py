"""DTensor. Each split axis gets the cheapest strategy that gives the bytes of the unsharded call.

The kernels only ever see local tensors, so autograd and torch.compile need nothing more. PyTorch's
`register_sharding` can't serve here: its strategies can't depend on where the shards end, nor join
partial results by a NaN policy.
"""

import enum
import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard

from nan8._torch.axes import (
    Call,
    Family,
    Shapes,
    aligned_shapes,
    blocks_of,
    family_of,
    is_fp4,
    is_stochastic,
    reduced_axes,
)
from nan8._torch.fakes import describe
from nan8._torch.joining import run_joined, run_locally
from nan8._torch.kernels import Kernel
from nan8._torch.shards import Shards, as_dtensor, axis_of, from_local, to_local


class Strategy(enum.Enum):
    APART = enum.auto()
    """Each shard has results of its own, and nothing is sent."""
    JOINED = enum.auto()
    """Results span the shards, which exchange a few values for each; see joining.py."""
    GATHERED = enum.auto()
    """Every process gets the whole axis first."""


def _for_blocks(call: Call, shapes: Shapes, shards: Shards, axis: int) -> Strategy:
    extent, size = blocks_of(call)[axis]
    from_end = len(shards.shape) - axis
    is_measured = "scale" not in call
    if is_measured and size == extent > 1:
        return Strategy.GATHERED if is_fp4(call) else Strategy.JOINED
    if not is_measured and ("scale" not in shapes or shapes["scale"][axis] == 1):
        size = 1
    if from_end == 1 and is_fp4(call):
        size = math.lcm(size, 2)
    if call["scale_layout"] != "plain" and from_end <= 2:
        if from_end == 1:  # tiles of 32 x 8 scales lie one after another, so only rows can be cut
            return Strategy.GATHERED
        size = 32
    are_whole = size == 1 or extent % (shards.count(axis) * size) == 0
    return Strategy.APART if are_whole else Strategy.GATHERED


def _for_reduction(call: Call, shards: Shards, axis: int) -> Strategy:
    reduced = reduced_axes(len(shards.shape), call.get("axis"))
    if axis not in reduced:
        return Strategy.APART
    if "k" in call:
        has_bounds = call["begin"] is not None or call["end"] is not None
        can_join = not has_bounds and 0 < call["k"] <= min(shards.lengths(axis))
    else:
        # The shards' winners are in row-major order only along the slowest of the reduced axes.
        needs_positions = "nan" not in call or "index_dtype" in call or call["x"].requires_grad
        can_join = axis == reduced[0] or not needs_positions
    return Strategy.JOINED if can_join else Strategy.GATHERED


def _strategy(kernel: Kernel, call: Call, shapes: Shapes, shards: Shards, axis: int) -> Strategy:
    family = family_of(kernel)
    if is_stochastic(call) or min(shards.lengths(axis)) == 0:
        return Strategy.GATHERED
    if family is Family.ELEMENTWISE:
        return Strategy.APART
    if family is Family.SCALED:
        return _for_blocks(call, shapes, shards, axis)
    if not shards.are_in_order(axis):
        return Strategy.GATHERED
    if family is Family.SEGMENTS:
        return Strategy.APART if axis > 0 else Strategy.GATHERED
    return _for_reduction(call, shards, axis)


def _result_placement(kernel: Kernel, call: Call, rank: int, shape: Any, placement: Any) -> Any:
    """Of a result of this `shape`, where the input has `rank` axes and this `placement`."""
    axis, family = axis_of(placement), family_of(kernel)
    if axis is None or family is Family.ELEMENTWISE or family is Family.SCALED:
        return Replicate() if axis is None or len(shape) == 0 or shape[axis] == 1 else placement
    if family is Family.SEGMENTS:
        return Shard(axis + len(shape) - rank)
    reduced = reduced_axes(rank, call.get("axis"))
    if axis in reduced:
        return Replicate()
    return Shard(axis - sum(i < axis for i in reduced) * (len(shape) < rank))


def _local_operand(x: DTensor, shape: Sequence[int], shards: Shards) -> Tensor:
    """An operand that broadcasts along a split axis is whole on each process, and its gradient is
    the sum of theirs."""
    broadcasts = [(axis := axis_of(p)) is not None and shape[axis] == 1 for p in shards.placements]
    pairs = list(zip(shards.placements, broadcasts, strict=True))
    return to_local(
        x,
        [Replicate() if is_whole else p for p, is_whole in pairs],
        [Partial() if is_whole else p for p, is_whole in pairs],
    )


def _run(kernel: Kernel, call: Call, shards: Shards, joined: Sequence[int]) -> Sequence[Tensor]:
    """Takes local tensors."""
    results = run_joined(kernel, call, shards, joined) if joined else run_locally(kernel, call)
    if (amax := call.get("amax_out")) is not None:
        with torch.no_grad():
            amax.copy_(shards.largest(amax, range(len(shards.shape))))
    return results


def run_on_shards(kernel: Kernel, arguments: Sequence[Any]) -> Any:
    described = describe(kernel, arguments)
    call = kernel.by_name(arguments)
    mesh = next(x for x in arguments if isinstance(x, DTensor)).device_mesh
    whole = [Replicate()] * mesh.ndim
    shapes = aligned_shapes(kernel, call)
    arrays: dict[str, Any] = {
        name: as_dtensor(x, mesh) for name, x in call.items() if isinstance(x, Tensor)
    }
    for name, x in arrays.items():
        if x.device_mesh != mesh:
            raise ValueError(f"{name} is on another device mesh than the call's first DTensor")
    if "amax_out" in arrays and list(arrays["amax_out"].placements) != whole:
        raise ValueError("amax_out should be a plain tensor, or a replicated DTensor")
    arrays |= {n: arrays[n].reshape(s) for n, s in shapes.items() if arrays[n].ndim != len(s)}

    # The operands are cut as the first is. Among equals, the largest that is split decides.
    lead = arrays[kernel.names[0]]
    if family_of(kernel) is Family.ELEMENTWISE:
        split = [arrays[name] for name in shapes if list(arrays[name].placements) != whole]
        lead = max(split, key=lambda x: x.numel(), default=lead)
    given = Shards(mesh, lead.placements, lead.shape)
    axes = sorted({axis for p in lead.placements if (axis := axis_of(p)) is not None})
    strategies = {axis: _strategy(kernel, call, shapes, given, axis) for axis in axes}
    kept = [axis for axis in axes if strategies[axis] is not Strategy.GATHERED]
    placements = [p if axis_of(p) in kept else Replicate() for p in lead.placements]
    shards = Shards(mesh, placements, lead.shape)

    local = {name: _local_operand(arrays[name], shapes[name], shards) for name in shapes}
    if kernel.name == "to_fnuz":  # which converts its scales by themselves
        of_scale = [Replicate() if p.is_partial() else p for p in arrays["scale"].placements]
        local["scale"] = to_local(arrays["scale"], of_scale)
    local |= {name: to_local(x, whole) for name, x in arrays.items() if name not in local}
    joined = [axis for axis in axes if strategies[axis] is Strategy.JOINED]

    results = []
    for k, x in enumerate(_run(kernel, call | local, shards, joined)):
        shape = described[k].shape
        if kernel.name == "to_fnuz" and k == 1:
            its = of_scale
        else:
            its = [_result_placement(kernel, call, lead.ndim, shape, p) for p in placements]
        results.append(from_local(x, mesh, its, shape))
    return results[0] if kernel.result_count == 1 else tuple(results)


def shared_seed(seed: Tensor, like: DTensor) -> Tensor:
    """The first process's seed, so that all round alike."""
    mesh = like.device_mesh
    return DTensor.from_local(seed, mesh, [Replicate()] * mesh.ndim, run_check=True).to_local()
