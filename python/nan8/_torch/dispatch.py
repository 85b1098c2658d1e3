"""Calls `torch.ops.nan8` in the way that the public functions call a compiled module."""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.compiler import is_compiling

from nan8._arguments import name_of, read_axis, read_block, split_out
from nan8._overlap import check_outputs
from nan8._torch.numbers import as_0d_tensor, read_number, varies
from nan8._torch.operators import OPERATORS, Operator
from nan8._torch.tensors import PLAIN_TYPES, Tensors, torch_dtype


def _read(name: str, kind: str, value: Any) -> Any:
    """Turns any spelling that the package takes into the one that PyTorch's schemas do."""
    if kind == "dtype":
        return torch_dtype(name, value)
    if kind == "flag":
        return bool(value)
    if value is None and kind != "choice":
        return None
    if kind.endswith("number"):
        number = read_number(name, value)
        is_too_large = type(number) is int and not -(2**63) <= number < 2**64
        return float(min(max(number, -(2**1023)), 2**1023)) if is_too_large else number
    if kind.endswith("choice") and not isinstance(value, str):
        raise TypeError(f"{name} is {value!r}, but should be a string")
    if kind == "axes":
        return [read_axis(axis) for axis in value]
    return read_axis(value) if kind == "axis" else read_block(value) if kind == "block" else value


def _run(operator: Operator, given: Sequence[Any]) -> Any:
    arguments = [_read(name, kind, given[i]) for i, (name, kind) in enumerate(operator.parameters)]
    if is_compiling():
        numbers = [i for i, (_, kind) in enumerate(operator.parameters) if kind.endswith("number")]
        if any(varies(arguments[i]) for i in numbers):
            for i in numbers:
                arguments[i] = None if arguments[i] is None else as_0d_tensor(arguments[i])
            return operator.with_tensors(*arguments)
    return operator.plain(*arguments)


def _check_out(out: Any, result: Tensor) -> None:
    if not isinstance(out, Tensor):
        raise TypeError(f"out should be a tensor like the input, not {type(out).__name__}")
    if out.dtype != result.dtype:
        raise TypeError(f"out is {name_of(out.dtype)}, but the result is {name_of(result.dtype)}")
    if out.shape != result.shape or out.device != result.device:
        raise ValueError(
            f"out has shape {tuple(out.shape)} on {out.device}, "
            f"but the result has {tuple(result.shape)} on {result.device}"
        )


def _has_memory(x: Tensor) -> bool:
    return type(x) in PLAIN_TYPES and not x.is_meta and torch.func.debug_unwrap(x) is x


def _addresses(x: Tensor) -> Any:
    """A NumPy array with the addresses of `x`'s elements. It must not be read."""
    interface = {
        "version": 3,
        "data": (x.data_ptr(), True),
        "typestr": f"|V{x.itemsize}",
        "shape": tuple(x.shape),
        "strides": tuple(stride * x.itemsize for stride in x.stride()),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))


def _write(outs: Sequence[Any], results: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """Checks every output before it writes any."""
    pairs = list(zip(outs, results, strict=True))
    for out, result in pairs:
        if out is not None:
            _check_out(out, result)
    if not is_compiling():
        check_outputs([_addresses(out) for out in outs if _has_memory(out) and out.numel() > 0])
    return tuple(result if out is None else out.copy_(result) for out, result in pairs)


def _function(operator: Operator) -> Callable[..., Any]:
    def call(out: Any, *arguments: Any) -> Any:
        results = _run(operator, arguments)
        if out is None:
            return results
        if operator.result_count == 1:
            return _write((out,), (results,))[0]
        return _write(split_out(out, operator.result_count), results)

    return call


DISPATCHED = Tensors(SimpleNamespace(**{name: _function(op) for name, op in OPERATORS.items()}))
