"""Runs a kernel, and tells autograd of it if an input needs a gradient."""

from collections.abc import Sequence
from typing import Any, NoReturn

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
    gradient = GRADIENTS[kernel.name]
    tensors, plain = gradient.save(kernel.name, kernel.by_name(arguments), results)
    ctx.save_for_backward(*tensors)
    ctx.saved = gradient.apply, plain


def _backward(ctx: Any, grad: Tensor | None, *_: Any) -> tuple[Tensor | None, ...]:
    wanted = ctx.needs_input_grad[1:]
    grads = ()
    if grad is not None:
        apply, plain = ctx.saved
        # PyTorch has next to no arithmetic on fp8. Autograd casts back, and sums over broadcasts.
        is_fp8 = grad.itemsize == 1 and grad.dtype != torch.float4_e2m1fn_x2
        grads = apply(grad.float() if is_fp8 else grad, wanted, *ctx.saved_tensors, *plain)
    return None, *grads, *(None,) * (len(wanted) - len(grads))


def _refuse_tangents(*_: Any) -> NoReturn:
    raise NotImplementedError("nan8 has no forward-mode derivatives")


class Nan8(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, kernel: Kernel, *arguments: Any) -> Any:
        output = kernel.run(arguments)
        _save(ctx, kernel, arguments, output)
        return output

    backward = staticmethod(_backward)
    jvp = staticmethod(_refuse_tangents)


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
    jvp = staticmethod(_refuse_tangents)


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
            is_needed = is_needed or (is_enabled and _requires_grad(x))
            # Autograd refuses a tangent at no cost, but only after `amax_out` has been raised.
            if (not is_needed or kernel.updates) and unpack_dual(x).tangent is not None:
                _refuse_tangents()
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
