"""PyTorch's tensors. Importing this loads the native kernels, and defines `torch.ops.nan8`.

Every call reaches a kernel through PyTorch's dispatcher. An eager one goes straight there, and one
that a tracer or a subclass has to see goes through `torch.ops.nan8` first.
"""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

from torch import Tensor
from torch.compiler import is_compiling
from torch.jit import is_tracing

from nan8._arguments import split_out
from nan8._backends import cpu
from nan8._library import Library
from nan8._torch import autograd
from nan8._torch.gradients import GRADIENTS
from nan8._torch.kernels import KERNELS, Kernel
from nan8._torch.operands import as_tensors, check_servable
from nan8._torch.operators import is_dtensor, run_composite, run_operator
from nan8._torch.outputs import PLAIN_TYPES, copy_results, pad_scales, write_directly
from nan8._torch.tensors import Tensors

__all__ = ["as_tensors", "library_for"]

Run = Callable[[Kernel, Sequence[Any]], Any]


def _run_with_out(run: Run, kernel: Kernel, arguments: Sequence[Any], out: Any) -> Any:
    is_single = kernel.result_count == 1
    outs: Sequence[Any] = (out,) if is_single else split_out(out, kernel.result_count)
    results: Any = None
    if run is autograd.run and not autograd.needs_gradient(kernel, arguments):
        results = write_directly(kernel, arguments, outs)
    if results is None:
        results = [run(kernel, arguments)] if is_single else run(kernel, arguments)
        if kernel.name == "quantize" and kernel.by_name(arguments)["scale_layout"] != "plain":
            results = results[0], pad_scales(results[1], outs[1])
        results = copy_results(outs, results)
    return results[0] if is_single else results


def _function(run: Run, kernel: Kernel) -> Callable[..., Any]:
    def call(out: Any, *given: Any) -> Any:
        if out is None:
            return run(kernel, kernel.read(given))
        return _run_with_out(run, kernel, kernel.read(given), out)

    return call


def _delegate(kernel: Kernel) -> Callable[..., Any]:
    """The compiled module calls this in place of a public function, if it finds one plain tensor
    and arguments that need no reading. That halves the Python in a small call."""
    call_kernel, has_gradient = kernel.call, kernel.name in GRADIENTS

    def call(*given: Any) -> Any:
        if is_compiling() or is_tracing():
            return NotImplemented
        try:
            if has_gradient:
                return autograd.run(kernel, [*given, *kernel.defaults[len(given) :]])
            return call_kernel(*given)
        except (RuntimeError, TypeError):
            return NotImplemented  # the long way knows more spellings, and has better messages

    return call


def _library(run: Run) -> Library:
    return Tensors(SimpleNamespace(**{name: _function(run, k) for name, k in KERNELS.items()}))


_EAGER = _library(autograd.run)
_SHARDED = _library(run_composite)
_TRACED = _library(run_operator)
cpu.delegates |= dict.fromkeys(PLAIN_TYPES, tuple(map(_delegate, KERNELS.values())))


def library_for(operands: Sequence[Tensor], out: Any) -> Library:
    is_traced = is_compiling() or is_tracing()
    if not is_traced:
        for x in operands:
            if type(x) not in PLAIN_TYPES:
                break
        else:
            return _EAGER
    for x in operands:
        check_servable(x)
    return _TRACED if is_traced or not any(map(is_dtensor, operands)) else _SHARDED
