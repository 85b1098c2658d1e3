"""`torch.vmap`. The batch becomes one more axis of a single call wherever that gives each example
its own bytes. Otherwise, as for batched offsets or stochastic rounding, each example gets a call.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from nan8._torch.axes import Call, Family, aligned_shapes, family_of, is_stochastic, reduced_axes
from nan8._torch.fakes import describe
from nan8._torch.kernels import Kernel

_MOST_AXES = 8

Run = Callable[[Call], Sequence[Tensor]]


def _as_rows(x: Tensor) -> Tensor:
    """One row for each example."""
    return x.unsqueeze(-1).flatten(1)


def _scaled(call: Call, arrays: Sequence[str]) -> Call:
    rank = call[arrays[0]].ndim - 1
    if call["block"] is None or rank == 0:
        return call | {name: _as_rows(call[name]) for name in arrays} | {"block": [1, -1]}
    return call | {"block": [1, call["block"][1]]} if rank == 1 else call


def _reduction(call: Call) -> Call:
    rank, axis = call["x"].ndim - 1, call["axis"]
    if axis is None or rank == 0:
        return call | {"x": _as_rows(call["x"]), "axis": [1] if type(axis) is list else 1}
    axes = [i + 1 for i in reduced_axes(rank, axis)]
    return call | {"axis": axes if type(axis) is list else axes[0]}


def _together(kernel: Kernel, call: Call, arrays: Sequence[str], run: Run) -> Sequence[Tensor]:
    """The `arrays` of `call` have one rank, and start with the batch. So do the results."""
    family = family_of(kernel)
    if family is Family.SEGMENTS:  # for which the batch is more features
        return [x.movedim(-1, 0) for x in run(call | {"x": call["x"].movedim(0, -1)})]
    if family is Family.SCALED:
        return run(_scaled(call, arrays))
    return run(_reduction(call) if family is Family.REDUCTION else call)


def run_batched(
    run_operator: Callable[[Kernel, Sequence[Any]], Any],
    kernel: Kernel,
    info: Any,
    dims: Sequence[Any],
    *spread: Any,
) -> tuple[Any, Any]:
    """The rule, for either of the operation's schemas. `run_operator` keeps track of gradients."""
    size = info.batch_size
    dims = [dim if type(dim) is int else None for dim in dims]
    spread = tuple(x if d is None else x.movedim(d, 0) for x, d in zip(spread, dims, strict=True))
    call = kernel.by_name(kernel.from_schema(spread))
    moved = [x for x, dim in zip(spread, dims, strict=True) if dim is not None]
    batched = {name for name, x in call.items() if any(x is other for other in moved)}

    def run(call: Call) -> Sequence[Tensor]:
        results = run_operator(kernel, list(call.values()))
        return results if kernel.result_count > 1 else (results,)

    def example(i: int) -> Call:
        each = {n: call[n][i] if size else call[n].new_zeros(call[n].shape[1:]) for n in batched}
        return kernel.by_name(kernel.read(list((call | each).values())))

    first = example(0)
    described = describe(kernel, list(first.values()))
    shapes = aligned_shapes(kernel, first)
    if kernel.name == "to_fnuz":
        shapes["scale"] = list(first["scale"].shape)
    if (
        batched <= shapes.keys()
        and all(len(shape) < _MOST_AXES - 1 for shape in shapes.values())
        and family_of(kernel) is not Family.SCAN
        and not is_stochastic(call)
    ):
        arrays = {
            name: call[name].reshape(size if name in batched else 1, *shape).expand(size, *shape)
            for name, shape in shapes.items()
        }
        results = [
            x.expand(size) if x.ndim == 0 else x.reshape(size, *result.shape)
            for x, result in zip(
                _together(kernel, first | arrays, list(arrays), run), described, strict=True
            )
        ]
    elif size == 0:
        results = [moved[0].new_empty((0, *x.shape), dtype=x.dtype) for x in described]
    else:
        results = [
            torch.stack(x) for x in zip(*[run(example(i)) for i in range(size)], strict=True)
        ]
    return (results[0], 0) if kernel.result_count == 1 else (tuple(results), (0,) * len(results))
