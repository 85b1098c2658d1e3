"""Gradients. The first winner takes the whole of one, and an empty segment's goes nowhere."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

_BITS_OF_SIZE = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


@dataclass
class Call:
    operation: str
    inputs: tuple[Any, ...]
    outputs: tuple[Tensor, ...]


@dataclass
class Gradient:
    """`save(call)` picks what the backward pass needs. `apply(grad, *those)` turns the gradient of
    the first result into those of the first inputs. No other result carries a gradient."""

    save: Callable[[Call], tuple[Any, ...]]
    apply: Callable[..., tuple[Tensor | None, ...]]


def _raise(grad: Tensor, operation: str) -> Tensor:
    name = operation.removesuffix("_static")
    raise RuntimeError(f"nan8.{name} has no gradient; detach its inputs")


# This is an operator so that torch.compile can trace a backward pass that may never run. It never
# looks at the gradient: a small one has already been rounded to fp8's zero when it arrives.
_no_gradient = torch.library.custom_op("nan8::no_gradient", _raise, mutates_args=())
_no_gradient.register_fake(lambda grad, _: grad.new_empty(()))


def _save_refusal(call: Call) -> tuple[Any, ...]:
    wanted = [x.shape if isinstance(x, Tensor) and x.requires_grad else None for x in call.inputs]
    return call.operation, *wanted[:2]


def _refuse(grad: Tensor, operation: str, *shapes: Any) -> tuple[Tensor | None, ...]:
    refusal = _no_gradient(grad, operation)
    return tuple(None if shape is None else refusal.expand(shape) for shape in shapes)


def _is_winner(x: Tensor, result: Tensor) -> Any:
    bits = _BITS_OF_SIZE[x.itemsize]
    x, result = x.detach(), result.detach()
    isnan = torch.ops.nan8.isnan
    return (x.view(bits) == result.view(bits)) | (isnan(x) & isnan(result))


def _save_first_wins(call: Call) -> tuple[Any, ...]:
    return (_is_winner(call.inputs[0], call.outputs[0]),)


def _pick(grad: Tensor, first_wins: Tensor) -> tuple[Tensor, ...]:
    return grad.where(first_wins, 0), grad.where(~first_wins, 0)


def _save_clamp(call: Call) -> tuple[Any, ...]:
    x, lo, hi, nan = call.inputs
    raised = x if lo is None else torch.ops.nan8.maximum(x.detach(), lo.detach(), nan)
    return (
        None if lo is None else _is_winner(x, raised),
        None if hi is None else _is_winner(raised, call.outputs[0]),
    )


def _clamp(grad: Tensor, passes_lo: Any, passes_hi: Any) -> tuple[Tensor | None, ...]:
    """As `minimum(maximum(x, lo), hi)`."""
    grad, for_hi = (grad, None) if passes_hi is None else _pick(grad, passes_hi)
    grad, for_lo = (grad, None) if passes_lo is None else _pick(grad, passes_lo)
    return grad, for_lo, for_hi


def _reduced_last(shape: Sequence[int], axis: Any) -> tuple[list[int], int]:
    """An order of the axes that ends with the reduced ones, and how many others there are."""
    rank = len(shape)
    given = range(rank) if axis is None or rank == 0 else [axis] if type(axis) is int else axis
    reduced = sorted(i % rank for i in given)
    return [i for i in range(rank) if i not in reduced] + reduced, rank - len(reduced)


def _as_rows(x: Tensor, axis: Any) -> Tensor:
    """`x` with its reduced axes joined into one last axis, in row-major order."""
    order, kept = _reduced_last(x.shape, axis)
    return x.permute(order).unsqueeze(-1).flatten(kept)


def _scatter(grad: Tensor, indices: Tensor, shape: torch.Size, axis: Any) -> tuple[Tensor]:
    if type(axis) is int and len(shape) > 0:
        kept = list(shape)
        kept[axis] = 1
        return (
            grad.new_zeros(shape).scatter(axis, indices.long().reshape(kept), grad.reshape(kept)),
        )
    order, _ = _reduced_last(shape, axis)
    rows = _as_rows(grad.new_zeros(shape), axis)
    column = (*rows.shape[:-1], 1)
    rows = rows.scatter(-1, indices.long().reshape(column), grad.reshape(column))
    permuted = rows.reshape([shape[i] for i in order])
    return (permuted.permute([order.index(i) for i in range(len(order))]),)


def _scatter_segments(grad: Tensor, indices: Tensor, shape: torch.Size) -> tuple[Tensor]:
    """An empty segment's index of -1 leads to a spare row."""
    zeros = grad.new_zeros(shape[0] + 1, *shape[1:])
    return (zeros.scatter(0, indices.long() + 1, grad)[1:],)


def _save_search(call: Call) -> tuple[Any, ...]:
    return call.outputs[1], call.inputs[0].shape, call.inputs[1]


def _save_fold(call: Call) -> tuple[Any, ...]:
    x, axis, nan, _ = call.inputs
    find = torch.ops.nan8.argmax if "max" in call.operation else torch.ops.nan8.argmin
    if call.operation.endswith("_axes"):
        return find(_as_rows(x.detach(), axis), -1, nan, False, torch.int64), x.shape, axis
    return find(x.detach(), axis, nan, False, torch.int64), x.shape, axis


def _save_segment_search(call: Call) -> tuple[Any, ...]:
    x, offsets, _, absolute, *_ = call.inputs
    indices = call.outputs[1]
    if not absolute:
        starts = offsets[:-1].view(offsets.shape[0] - 1, *(1,) * (x.ndim - 1))
        indices = torch.where(indices < 0, indices, indices + starts)
    return indices, x.shape


def _save_segment_fold(call: Call) -> tuple[Any, ...]:
    x, offsets, nan, *_ = call.inputs
    operators = torch.ops.nan8
    find = operators.segment_argmax if "max" in call.operation else operators.segment_argmin
    return find(x.detach(), offsets, nan, True, None, torch.int64, False)[1], x.shape


_GRADIENTS = {
    operation: gradient
    for operations, gradient in [
        (["cast"], Gradient(lambda _: (), lambda grad: (grad,))),
        (
            ["quantize", "quantize_static", "dequantize", "to_fnuz"],
            Gradient(_save_refusal, _refuse),
        ),
        (["maximum", "minimum"], Gradient(_save_first_wins, _pick)),
        (
            ["maximum_scalar", "minimum_scalar", "clamp"],
            Gradient(_save_first_wins, lambda grad, unchanged: (grad.where(unchanged, 0),)),
        ),
        (["clamp_arrays"], Gradient(_save_clamp, _clamp)),
        (["argmax_with_values", "argmin_with_values"], Gradient(_save_search, _scatter)),
        (["amax", "amin", "amax_axes", "amin_axes"], Gradient(_save_fold, _scatter)),
        (["segment_argmax", "segment_argmin"], Gradient(_save_segment_search, _scatter_segments)),
        (["segment_max", "segment_min"], Gradient(_save_segment_fold, _scatter_segments)),
    ]
    for operation in operations
}


def register_gradient(definition: Any, operation: str) -> None:
    """An operation that isn't listed above gives only masks, indices or counts."""
    gradient = _GRADIENTS.get(operation)
    if gradient is None:
        return

    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        outputs = output if isinstance(output, tuple) else (output,)
        ctx.mark_non_differentiable(*outputs[1:])
        saved = gradient.save(Call(operation, inputs, outputs))
        ctx.save_for_backward(*(x if isinstance(x, Tensor) else None for x in saved))
        ctx.plain = [None if isinstance(x, Tensor) else x for x in saved]

    def backward(ctx: Any, grad: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        saved = (
            plain if x is None else x for x, plain in zip(ctx.saved_tensors, ctx.plain, strict=True)
        )
        # PyTorch has next to no arithmetic on fp8. Autograd casts back, and sums over broadcasts.
        grads = gradient.apply(grad.float() if grad.itemsize == 1 else grad, *saved)
        return grads + (None,) * (len(ctx.needs_input_grad) - len(grads))

    definition.register_autograd(backward, setup_context=setup_context)
