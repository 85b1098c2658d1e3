"""The kernels' results without their values, for PyTorch's tracers and for meta tensors.

A dry run of the operation asks the C library for their types, and for how each extent follows from
the inputs' extents. Those may be symbols, so the arithmetic is done here.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from nan8._arguments import DTYPES, name_of
from nan8._backends import cpu
from nan8._torch.arguments import TORCH_DTYPES, check_dtype
from nan8._torch.kernels import Kernel


class Result(NamedTuple):
    dtype: torch.dtype
    shape: list[Any]
    like: Tensor | None
    """The input whose order in memory it has. None means row-major."""


def _outline(name: str, x: Tensor) -> tuple[int, list[int]]:
    check_dtype(name, x)
    extents = [n if type(n) is int else cpu.unknown_extent for n in x.shape]
    return DTYPES.index(name_of(x.dtype)) + 1, extents


def _extent(inputs: Sequence[Tensor], origin: Sequence[int]) -> Any:
    """Evaluates a nan8_extent_origin."""
    named, axis, divisor, addend, multiplier = origin
    extents = [(x.shape[axis],) for i, x in enumerate(inputs) if named >> i & 1]
    if not extents:
        return addend
    (n,) = torch.broadcast_shapes(*extents) if len(extents) > 1 else extents[0]
    return (n + (divisor - 1)) // divisor * multiplier + addend


def describe(kernel: Kernel, arguments: Sequence[Any]) -> list[Result]:
    """Raises what the call would for these types and shapes."""
    dry_arguments = []
    for name, kind, value in zip(kernel.names, kernel.kinds, arguments, strict=True):
        if kind.endswith("array") and value is not None:
            value = _outline(name, value)
        elif kind.endswith("number") or name == "seed":
            value = 0  # no shape depends on these, so a graph needn't either
        dry_arguments.append(value)
    inputs = [arguments[i] for i in kernel.arrays]
    return [
        Result(
            TORCH_DTYPES[DTYPES[number - 1]],
            [_extent(inputs, origin) for origin in origins],
            None if like is None else inputs[like],
        )
        for number, origins, like in getattr(cpu.dry_run, kernel.name)(None, *dry_arguments)
    ]


def _check_devices(kernel: Kernel, arguments: Sequence[Any]) -> None:
    """One meta tensor among real ones is enough for PyTorch to call the fake kernel."""
    first_name, first = kernel.names[0], arguments[0]
    for i, (name, x) in enumerate(zip(kernel.names, arguments, strict=True)):
        if not isinstance(x, Tensor) or x.device == first.device:
            continue
        if i in kernel.arrays:
            raise ValueError(f"{name} is on {x.device}, but {first_name} is on {first.device}")
        if x.is_meta:
            raise ValueError(f"{name} is a meta tensor, which has no value")


def fake_results(kernel: Kernel, *spread: Any) -> Any:
    arguments = kernel.from_schema(spread)
    _check_devices(kernel, arguments)
    results = [
        arguments[0].new_empty(shape, dtype=dtype)
        if like is None
        else torch.empty_like(like, dtype=dtype)
        for dtype, shape, like in describe(kernel, arguments)
    ]
    return results[0] if kernel.result_count == 1 else tuple(results)
