"""The operators' results without their values, for PyTorch's tracers and for meta tensors.

A dry run of the operation asks the C library for their types, and for how each extent follows from
the inputs' extents. Those may be symbols, so the arithmetic is done here.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from nan8._arguments import name_of
from nan8._backends import cpu
from nan8._torch.tensors import BY_NUMBER


def _outline(name: str, x: Tensor) -> tuple[int, list[int]]:
    if x.dtype not in BY_NUMBER:
        raise TypeError(f"{name} is {name_of(x.dtype)}, which nan8 doesn't support")
    return BY_NUMBER.index(x.dtype), [n if type(n) is int else cpu.unknown_extent for n in x.shape]


def _extent(inputs: Sequence[Tensor], named: int, axis: int, divisor: int, addend: int) -> Any:
    """Evaluates a nan8_extent_origin."""
    extents = [(x.shape[axis],) for i, x in enumerate(inputs) if named >> i & 1]
    if not extents:
        return addend
    (n,) = torch.broadcast_shapes(*extents) if len(extents) > 1 else extents[0]
    return (n + (divisor - 1)) // divisor + addend


def fake_results(operation: str, *arguments: Any) -> Any:
    parameters, result_count = cpu.signatures[operation]
    first_name, first = parameters[0][0], arguments[0]
    inputs, dry_arguments = [], []
    for (name, kind), value in zip(parameters, arguments, strict=True):
        if kind.endswith("array"):
            inputs.append(value)
        if kind.endswith("array") and value is not None:
            # One meta tensor among real ones is enough for PyTorch to call the fake kernel.
            if value.device != first.device:
                raise ValueError(
                    f"{name} is on {value.device}, but {first_name} is on {first.device}"
                )
            value = _outline(name, value)
        elif kind.endswith("number"):
            if isinstance(value, Tensor) and value.is_meta and not first.is_meta:
                raise ValueError(f"{name} is a meta tensor, which has no value")
            value = 0  # no shape depends on a number
        dry_arguments.append(value)

    results = []
    for number, origins, like in getattr(cpu.dry_run, operation)(None, *dry_arguments):
        shape = [_extent(inputs, *origin) for origin in origins]
        if like is None:
            results.append(first.new_empty(shape, dtype=BY_NUMBER[number]))
        else:
            results.append(torch.empty_like(inputs[like], dtype=BY_NUMBER[number]))
    return results[0] if result_count == 1 else tuple(results)
