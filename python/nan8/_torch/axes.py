"""How each operation's arrays line up along their axes, for `vmap` and for DTensor."""

import enum
import math
from typing import Any, TypeAlias

from nan8._torch.kernels import Kernel

Call: TypeAlias = dict[str, Any]
"""An operation's arguments, by name and in order."""
Shapes: TypeAlias = dict[str, list[int]]


class Family(enum.Enum):
    ELEMENTWISE = enum.auto()
    SCALED = enum.auto()
    REDUCTION = enum.auto()
    SEGMENTS = enum.auto()
    SCAN = enum.auto()


def family_of(kernel: Kernel) -> Family:
    if kernel.name == "scan_nonfinite":
        return Family.SCAN
    if "offsets" in kernel.names:
        return Family.SEGMENTS
    if "axis" in kernel.names:
        return Family.REDUCTION
    return Family.SCALED if "block" in kernel.names else Family.ELEMENTWISE


def is_stochastic(call: Call) -> bool:
    """If so, a code depends on its position in the array, which must then stay as it is."""
    return bool(call.get("rounding") == "stochastic")


def is_fp4(call: Call) -> bool:
    codes = call["dtype"] if "x" in call else call["format"] or str(call["q"].dtype)
    return "float4" in codes


def reduced_axes(rank: int, axis: Any) -> list[int]:
    given = range(rank) if axis is None or rank == 0 else axis if type(axis) is list else [axis]
    return sorted(i % rank for i in given)


def blocks_of(call: Call) -> list[tuple[int, int]]:
    """For each axis, how many elements there are, and how many of them share a scale."""
    extents = list(call["x" if "x" in call else "q"].shape)
    if extents and "q" in call and is_fp4(call):
        extents[-1] *= 2
    if call["block"] is None:
        return [(n, n) for n in extents]
    sizes = [*[1] * len(extents), *call["block"]][2:]
    return [(n, n if size == -1 else min(n, size)) for n, size in zip(extents, sizes, strict=True)]


def _padded(shape: Any, rank: int) -> list[int]:
    return [1] * (rank - len(shape)) + list(shape)


def _scale_shape(call: Call, rank: int) -> list[int]:
    """A valid scale has the full rank, or one value, or is the whole grid without its 1s."""
    shape = call["scale"].shape
    if math.prod(shape) == 1:
        return [1] * rank
    if len(shape) == rank:
        return list(shape)
    pairs = zip(blocks_of(call), [*[1] * rank, *call["block"]][2:], strict=True)
    return [1 if side == -1 else -(-n // side) for (n, _), side in pairs]


def aligned_shapes(kernel: Kernel, call: Call) -> Shapes:
    """The arrays that run along the axes of the first, each with 1s added to give them one rank.

    For x of shape [6, 8] in blocks of (1, -1), a scale of shape [6] becomes [6, 1]. The call must
    be a valid one.
    """
    first = kernel.names[0]
    rank = call[first].ndim
    shapes = {first: list(call[first].shape)}
    if "nan" in call and family_of(kernel) is Family.ELEMENTWISE:
        arrays = {kernel.names[i]: call[kernel.names[i]] for i in kernel.arrays}
        rank = max(x.ndim for x in arrays.values() if x is not None)
        return {name: _padded(x.shape, rank) for name, x in arrays.items() if x is not None}
    if family_of(kernel) is Family.SCALED and kernel.kinds[1] == "array":
        shapes["scale"] = _scale_shape(call, rank)
    for name in ("begin", "end"):
        if call.get(name) is not None:
            shapes[name] = _padded(call[name].shape, rank - 1)
            if len(shapes[name]) < rank:
                shapes[name].insert(call["axis"] % rank, 1)
    return shapes
