"""Defines `torch.ops.nan8`, which is what tracers record and saved programs hold.

Each of these operators is a composite: a kernel, and its gradient if one is needed. So it dissolves
when a graph is compiled, and leaves only native kernels, which never enter Python.
"""

import functools
import json
import sys
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from nan8._backends import cpu
from nan8._torch import autograd
from nan8._torch.arguments import TORCH_DTYPES, varies
from nan8._torch.batching import run_batched
from nan8._torch.fakes import fake_results
from nan8._torch.gradients import GRADIENTS
from nan8._torch.kernels import KERNELS, REGISTRATIONS, Kernel

_SCHEMA_TYPES = {
    "array": "Tensor",
    "optional array": "Tensor?",
    "updated array": "Tensor(a!)?",
    "number": "Scalar?",
    "optional number": "Scalar?",
    "integer": "SymInt",
    "choice": "str",
    "optional choice": "str?",
    "dtype": "ScalarType",
    "optional dtype": "ScalarType?",
    "flag": "bool",
    "axis": "int?",
    "axes": "int[]",
    "block": "int[]?",
}

_LIBRARY: Any = torch.library.Library("nan8", "FRAGMENT")


def is_dtensor(x: Any) -> bool:
    """Without importing `torch.distributed.tensor`, which takes a second."""
    return isinstance(x, getattr(sys.modules.get("torch.distributed.tensor"), "DTensor", ()))


def run_composite(kernel: Kernel, arguments: Sequence[Any]) -> Any:
    if not any(map(is_dtensor, arguments)):
        return autograd.run(kernel, arguments)
    from nan8._torch.sharding import run_on_shards

    return run_on_shards(kernel, arguments)


def _is_constant(number: Any) -> bool:
    """A graph holds a `Scalar` as a constant, and so would be compiled again for each value."""
    return not (isinstance(number, Tensor) or varies(number))


def _is_spelled_out(kernel: Kernel, name: str) -> bool:
    """These dtypes are strings, since `torch.export.save` can't write fp4's ScalarType."""
    return name == "format" or (name == "dtype" and kernel.name.startswith("fake_quantize"))


def run_operator(kernel: Kernel, arguments: Sequence[Any]) -> Any:
    spread = kernel.to_schema(arguments, _is_constant)
    for i in kernel.positions_of("dtype"):
        if spread[i] is not None and not _is_spelled_out(kernel, kernel.names[i]):
            spread[i] = TORCH_DTYPES[spread[i]]
    return getattr(torch.ops.nan8, kernel.name).default(*spread)


def _schema(kernel: Kernel) -> str:
    defaults = {
        name: "=" + (json.dumps(value) if isinstance(value, str) else str(value))
        for name, value in cpu.defaults[kernel.name].items()
    }
    parameters = []
    for name, kind in zip(kernel.names, kernel.kinds, strict=True):
        kind = kind.replace("dtype", "choice") if _is_spelled_out(kernel, name) else kind
        parameters.append(f"{_SCHEMA_TYPES[kind]} {name}{defaults.get(name, '')}")
    parameters += [f"Tensor? {kernel.names[i]}_tensor=None" for i in kernel.numbers]
    results = ", ".join(["Tensor"] * kernel.result_count)
    return f"{kernel.name}({', '.join(parameters)}) -> ({results})"


def _register(kernel: Kernel) -> None:
    def composite(*spread: Any) -> Any:
        return run_composite(kernel, kernel.read(kernel.from_schema(spread)))

    name = kernel.name
    _LIBRARY.define(_schema(kernel), tags=torch.Tag.pt2_compliant_tag)
    _LIBRARY.impl(name, composite, "CompositeImplicitAutograd")
    rule = functools.partial(run_batched, run_operator, kernel)
    torch.library.register_vmap(f"nan8::{name}", rule, lib=_LIBRARY)
    fake = functools.partial(fake_results, kernel)
    for operator in kernel.operators:
        torch.library.register_vmap(operator, rule, lib=REGISTRATIONS)
        torch.library.register_fake(operator, fake, lib=REGISTRATIONS)
    if name not in GRADIENTS:
        REGISTRATIONS.impl(name, torch.library.fallthrough_kernel, "Autograd")


def _refuse_gradient(grad: Tensor, operation: str) -> Tensor:
    """This is an operator so that torch.compile can trace a backward pass that may never run. It
    never looks at the gradient: a small one has been rounded to fp8's zero when it arrives."""
    raise RuntimeError(
        f"nan8.{operation} has no gradient. To train through quantization use nan8.fake_quantize, "
        "whose gradient is the identity; otherwise detach the inputs"
    )


for _kernel in KERNELS.values():
    _register(_kernel)
torch.library.register_fake(
    "nan8_kernels::add_to_rows",
    lambda grad, _indices, _rows, count: grad.new_empty(count, grad.shape[1]),
    lib=REGISTRATIONS,
)
_LIBRARY.define("no_gradient(Tensor grad, str operation) -> Tensor")
_LIBRARY.impl("no_gradient", _refuse_gradient, "CompositeExplicitAutograd")
torch.library.register_fake(
    "nan8::no_gradient", lambda grad, _: grad.new_empty((), dtype=torch.float32), lib=_LIBRARY
)
