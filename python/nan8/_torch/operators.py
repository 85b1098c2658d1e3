"""Registers `torch.ops.nan8`, from the signatures that the compiled module gives."""

import functools
from dataclasses import dataclass
from typing import Any

import torch

from nan8._backends import cpu
from nan8._torch.fakes import fake_results
from nan8._torch.gradients import register_gradient
from nan8._torch.tensors import ON_CPU, on_gpu

_SCHEMA_TYPES = {
    "array": "Tensor",
    "optional array": "Tensor?",
    "number": "Scalar",
    "optional number": "Scalar?",
    "choice": "str",
    "optional choice": "str?",
    "dtype": "ScalarType",
    "flag": "bool",
    "axis": "int?",
    "axes": "int[]",
    "block": "int[]?",
}
_WITH_TENSORS = _SCHEMA_TYPES | {"number": "Tensor", "optional number": "Tensor?"}


@dataclass(frozen=True)
class Operator:
    parameters: tuple[tuple[str, str], ...]
    """The name and the kind of each."""
    result_count: int
    plain: Any
    with_tensors: Any
    """Its twin that takes numbers as 0-d tensors, or None if it has no numbers."""


def _kernel(name: str, x: torch.Tensor, *arguments: Any) -> Any:
    return getattr((ON_CPU if x.is_cpu else on_gpu()).functions, name)(None, x, *arguments)


def _define(operation: str, name: str, types: dict[str, str]) -> Any:
    parameters, result_count = cpu.signatures[operation]
    inputs = ", ".join(f"{types[kind]} {parameter}" for parameter, kind in parameters)
    results = "Tensor" if result_count == 1 else f"({', '.join(['Tensor'] * result_count)})"
    definition = torch.library.custom_op(
        f"nan8::{name}",
        lambda *arguments: _kernel(operation, *arguments),
        mutates_args=(),
        schema=f"({inputs}) -> {results}",
    )
    definition.register_fake(functools.partial(fake_results, operation))
    register_gradient(definition, operation)
    return getattr(torch.ops.nan8, name).default


def _register(operation: str) -> Operator:
    parameters, result_count = cpu.signatures[operation]
    has_numbers = any(kind.endswith("number") for _, kind in parameters)
    return Operator(
        parameters,
        result_count,
        _define(operation, operation, _SCHEMA_TYPES),
        _define(operation, f"{operation}_with_tensors", _WITH_TENSORS) if has_numbers else None,
    )


OPERATORS = {operation: _register(operation) for operation in cpu.signatures}
