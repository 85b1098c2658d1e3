"""Gradients. The first winner takes the whole of one, and an empty segment's goes nowhere."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

BITS_OF_SIZE = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


@dataclass
class Call:
    name: str
    inputs: tuple[Any, ...]
    outputs: tuple[Tensor, ...]


@dataclass
class Gradient:
    """`save(call)` picks what `apply(grad, *those)` needs for the first inputs' gradients."""

    save: Callable[[Call], tuple[Any, ...]]
    apply: Callable[..., tuple[Tensor | None, ...]]


def register(operator: Any, name: str, gradient: Gradient) -> None:
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        saved = gradient.save(
            Call(name, inputs, output if isinstance(output, tuple) else (output,))
        )
        ctx.save_for_backward(*(x if isinstance(x, Tensor) else None for x in saved))
        ctx.plain = [None if isinstance(x, Tensor) else x for x in saved]

    def backward(ctx: Any, grad: Tensor, *others: Tensor) -> tuple[Tensor | None, ...]:
        if gradient is refuse:
            grad = torch.stack([part.float().abs().sum() for part in (grad, *others)])
        saved = (
            plain if x is None else x for x, plain in zip(ctx.saved_tensors, ctx.plain, strict=True)
        )
        # PyTorch has next to no arithmetic on fp8. Autograd casts back, and sums over broadcasts.
        grads = gradient.apply(grad.float() if grad.itemsize == 1 else grad, *saved)
        return grads + (None,) * (len(ctx.needs_input_grad) - len(grads))

    operator.register_autograd(backward, setup_context=setup_context)


def _raise(grad: Tensor, name: str) -> Tensor:
    if grad.any():  # torch.compile passes zeros for a result that the loss didn't use
        raise RuntimeError(f"nan8.{name} has no gradient; detach its inputs")
    return grad.new_zeros(())


# An operator, so that torch.compile can trace a backward pass that may never run.
_no_gradient = torch.library.custom_op("nan8::no_gradient", _raise, mutates_args=())
_no_gradient.register_fake(lambda grad, _: grad.new_empty(()))


def _refuse(grad: Tensor, name: str, *shapes: torch.Size) -> tuple[Tensor, ...]:
    return tuple(_no_gradient(grad, name).expand(shape) for shape in shapes)


def _is_winner(x: Tensor, result: Tensor) -> Any:
    bits = BITS_OF_SIZE[x.itemsize]
    x, result = x.detach(), result.detach()
    isnan = torch.ops.nan8.isnan
    return (x.view(bits) == result.view(bits)) | (isnan(x) & isnan(result))


def _pick(grad: Tensor, first_wins: Tensor) -> tuple[Tensor, ...]:
    return grad.where(first_wins, 0), grad.where(~first_wins, 0)


def _scatter(grad: Tensor, indices: Tensor, shape: torch.Size, axis: int | None) -> tuple[Tensor]:
    zeros = grad.new_zeros(shape)
    if axis is None:
        zeros, axis = zeros.flatten(), 0
    kept = list(zeros.shape)
    kept[axis] = 1
    return (zeros.scatter(axis, indices.long().reshape(kept), grad.reshape(kept)).view(shape),)


def _scatter_segments(grad: Tensor, indices: Tensor, shape: torch.Size) -> tuple[Tensor]:
    """An empty segment's index of -1 leads to a spare row."""
    zeros = grad.new_zeros(shape[0] + 1, *shape[1:])
    return (zeros.scatter(0, indices.long() + 1, grad)[1:],)


def _save_fold(call: Call) -> tuple[Any, ...]:
    x, axis, nan, _ = call.inputs
    find = torch.ops.nan8.argmax if call.name == "amax" else torch.ops.nan8.argmin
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
    find = getattr(torch.ops.nan8, call.name.replace("_m", "_argm"))
    return find(x.detach(), offsets, nan, True, None, torch.int64, False)[1], x.shape


cast = Gradient(lambda _: (), lambda grad: (grad,))
refuse = Gradient(
    lambda call: (call.name, *(x.shape for x in call.inputs if isinstance(x, Tensor))), _refuse
)
pick = Gradient(lambda call: (_is_winner(call.inputs[0], call.outputs[0]),), _pick)
where_unchanged = Gradient(pick.save, lambda grad, wins: (grad.where(wins, 0),))
search = Gradient(lambda call: (call.outputs[1], call.inputs[0].shape, call.inputs[1]), _scatter)
fold = Gradient(_save_fold, _scatter)
search_segments = Gradient(_save_segment_search, _scatter_segments)
fold_segments = Gradient(_save_segment_fold, _scatter_segments)
