"""Runs a kernel, and tells autograd of it if an input needs a gradient."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, is_grad_enabled
from torch.autograd.forward_ad import unpack_dual
from torch.func import debug_unwrap

from nan8._torch.gradients import GRADIENTS
from nan8._torch.kernels import Kernel


def _save(ctx: Any, kernel: Kernel, arguments: Sequence[Any], output: Any) -> None:
    results = output if kernel.result_count > 1 else (output,)
    if kernel.result_count > 1:
        ctx.mark_non_differentiable(*results[1:])
        ctx.set_materialize_grads(False)
    ctx.gradient = GRADIENTS[kernel.name]
    saved = ctx.gradient.save(kernel.name, kernel.by_name(arguments), results)
    ctx.save_for_backward(*[x if isinstance(x, Tensor) else None for x in saved])
    ctx.plain = [None if isinstance(x, Tensor) else x for x in saved]


def _backward(ctx: Any, grad: Tensor | None, *_: Any) -> tuple[Tensor | None, ...]:
    wanted = ctx.needs_input_grad[1:]
    grads = ()
    if grad is not None:
        pairs = zip(ctx.saved_tensors, ctx.plain, strict=True)
        saved = [plain if x is None else x for x, plain in pairs]
        # PyTorch has next to no arithmetic on fp8. Autograd casts back, and sums over broadcasts.
        is_fp8 = grad.itemsize == 1 and grad.dtype != torch.float4_e2m1fn_x2
        grads = ctx.gradient.apply(grad.float() if is_fp8 else grad, wanted, *saved)
    return None, *grads, *(None,) * (len(wanted) - len(grads))


class Nan8(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, kernel: Kernel, *arguments: Any) -> Any:
        output = kernel.run(arguments)
        _save(ctx, kernel, arguments, output)
        return output

    backward = staticmethod(_backward)


class Nan8Transformed(torch.autograd.Function):  # type: ignore[misc]
    """The same in the form that `torch.func` needs, which costs several times as much to call."""

    generate_vmap_rule = True

    @staticmethod
    def forward(kernel: Kernel, *arguments: Any) -> Any:
        return kernel.run(arguments)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        _save(ctx, inputs[0], inputs[1:], output)

    backward = staticmethod(_backward)


def _requires_grad(x: Tensor) -> bool:
    """`vmap` wraps a tensor in one that doesn't say so."""
    while not x.requires_grad and (inner := debug_unwrap(x, recurse=False)) is not x:
        x = inner
    return bool(x.requires_grad)


def needs_gradient(kernel: Kernel, arguments: Sequence[Any]) -> bool:
    if kernel.name not in GRADIENTS:
        return False
    is_enabled, is_needed = is_grad_enabled(), False
    for i in kernel.arrays:
        x = arguments[i]
        if isinstance(x, Tensor):
            if unpack_dual(x).tangent is not None:
                raise NotImplementedError("nan8 has no forward-mode derivatives")
            is_needed = is_needed or (is_enabled and _requires_grad(x))
    return is_needed


def run(kernel: Kernel, arguments: Sequence[Any]) -> Any:
    if not needs_gradient(kernel, arguments):
        return kernel.run(arguments)
    try:
        return Nan8.apply(kernel, *arguments)
    except RuntimeError as error:
        # This refusal is PyTorch's only public sign that a `torch.func` transform is running.
        if "setup_context" not in str(error):
            raise
    return Nan8Transformed.apply(kernel, *arguments)
