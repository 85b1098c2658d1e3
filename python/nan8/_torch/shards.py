"""A DTensor as this process sees it: its own shard, and ways to reach the others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard


def axis_of(placement: Any) -> int | None:
    """The axis that it splits. FSDP over tensor parallelism has a placement that isn't a Shard."""
    return getattr(placement, "dim", None)


def as_dtensor(x: Tensor, mesh: DeviceMesh) -> DTensor:
    """A plain tensor beside a DTensor is taken to be the same on every process."""
    return x if isinstance(x, DTensor) else DTensor.from_local(x, mesh, [Replicate()] * mesh.ndim)


def from_local(local: Tensor, mesh: DeviceMesh, placements: Sequence[Any], shape: Any) -> DTensor:
    order = range(local.ndim) if local.is_contiguous() else local.dim_order()
    whole = torch.empty_permuted(list(shape), list(order), device="meta")
    return DTensor.from_local(local, mesh, placements, shape=whole.shape, stride=whole.stride())


def to_local(x: DTensor, placements: Sequence[Any], grad_placements: Any = None) -> Tensor:
    if tuple(placements) == x.placements:
        return x.to_local(grad_placements=grad_placements)
    if x.is_floating_point() and x.itemsize == 1 and not x.requires_grad:
        # Collectives don't know every type of one byte.
        codes = from_local(x.to_local().view(torch.uint8), x.device_mesh, x.placements, x.shape)
        return to_local(codes, placements).view(x.dtype)
    return x.redistribute(placements=placements).to_local(grad_placements=grad_placements)


@dataclass
class Shards:
    """How an array of this shape is split."""

    mesh: DeviceMesh
    placements: Sequence[Any]
    shape: Sequence[int]

    def splitting(self, axis: int) -> list[int]:
        """The dimensions of the mesh that split `axis`."""
        return [i for i, placement in enumerate(self.placements) if axis_of(placement) == axis]

    def are_in_order(self, axis: int) -> bool:
        """Whether each process has one run of `axis`, and they follow each other."""
        return all(type(self.placements[i]) is Shard for i in self.splitting(axis))

    def count(self, axis: int) -> int:
        """The number of runs that `axis` is cut into."""
        sizes = [self.mesh.size(i) for i in self.splitting(axis)]
        strided = [getattr(self.placements[i], "split_factor", 1) for i in self.splitting(axis)]
        return max(math.prod(sizes), *map(math.prod, zip(sizes, strided, strict=True)))

    def lengths(self, axis: int) -> list[int]:
        """Of all the shards, if they are in order. DTensor cuts as `torch.chunk` does."""
        lengths = [self.shape[axis]]
        for size in map(self.mesh.size, self.splitting(axis)):
            lengths = [
                max(0, min(-(-n // size), n - i * -(-n // size)))
                for n in lengths
                for i in range(size)
            ]
        return lengths

    def start(self, axis: int) -> int:
        """Where this process's shard starts."""
        position = 0
        for i in self.splitting(axis):
            position = position * self.mesh.size(i) + self.mesh.get_local_rank(i)
        return sum(self.lengths(axis)[:position])

    def gather(self, part: Tensor, axis: int) -> Tensor:
        """Joins equal parts from the processes among which `axis` is split, along that axis."""
        placements = [Shard(axis) if axis_of(p) == axis else Replicate() for p in self.placements]
        return self._replicated(part, placements)

    def largest(self, part: Tensor, axes: Sequence[int]) -> Tensor:
        """The maximum over the processes among which `axes` are split. It mustn't meet a NaN."""
        placements = [
            Partial("max") if axis_of(p) in axes else Replicate() for p in self.placements
        ]
        return self._replicated(part, placements)

    def _replicated(self, part: Tensor, placements: Sequence[Any]) -> Tensor:
        parts = DTensor.from_local(part, self.mesh, placements)
        return to_local(parts, [Replicate()] * self.mesh.ndim)
