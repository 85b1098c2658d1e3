"""Loads and calls the native kernels, `torch.ops.nan8_kernels`. They know nothing of gradients.

A call's arguments are a list with one value for each parameter of its operation. In a schema each
number has a second place, at the end, for when it is a tensor, and None stands for a first choice;
see src/torch/arguments.hpp.
"""

import ctypes
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.autograd.graph import increment_version

from nan8._arguments import PACKED_FP4, read_integer
from nan8._backends import check_gpu_runtime, cpu, share_thread_limit
from nan8._torch.arguments import READERS, as_0d_tensor, check_dtype

if torch.__version__ < "2.10.0.dev":  # PyTorch's version compares as a version, not as text
    raise RuntimeError(f"nan8 needs PyTorch 2.10 or newer, and found {torch.__version__}")

_FOLDER = Path(cpu.__file__).parent
share_thread_limit(ctypes.CDLL(str(_FOLDER / "libnan8_torch.so")))

_ERRORS = {kind.__name__: kind for kind in (ValueError, TypeError, torch.OutOfMemoryError)}
_OPTIONAL = ("optional", "axis", "block")


def check_dense(x: Tensor) -> None:
    if x.layout != torch.strided or x.is_nested:
        raise TypeError("a sparse or nested tensor can't be served; make it dense first")


def _is_float(number: Any) -> bool:
    return type(number) is float


class Kernel:
    def __init__(self, name: str) -> None:
        parameters, self.result_count = cpu.signatures[name]
        self.name = name
        self.names: list[str] = [name for name, _ in parameters]
        self.kinds: list[str] = [kind for _, kind in parameters]
        self.defaults = [cpu.defaults[name].get(parameter) for parameter in self.names]
        self.arrays = self.positions_of("array")
        self.numbers = self.positions_of("number")
        self.first_choices = [
            (i, cpu.choices[name][self.names[i]][0])
            for i, kind in enumerate(self.kinds)
            if kind == "choice"
        ]
        self.updates = self.kinds[-1] == "updated array"
        self.readers = [
            (i, parameter, kind.startswith(_OPTIONAL), *READERS[kind.split()[-1]])
            for i, (parameter, kind) in enumerate(parameters)
            if i not in self.arrays
        ]
        overloads = getattr(torch.ops.nan8_kernels, name)
        self.operators = [overloads.default, *([overloads.updating] if self.updates else [])]
        self.call, self._call_with_out = overloads.default.op, overloads.out.op

    def positions_of(self, kind: str) -> list[int]:
        return [i for i, its in enumerate(self.kinds) if its.endswith(kind)]

    def read(self, given: Sequence[Any]) -> list[Any]:
        """The arguments, from any spelling. Those that have a default may be left out."""
        arguments = [*given, *self.defaults[len(given) :]]
        for i, name, is_optional, plain_type, read in self.readers:
            value = arguments[i]
            if type(value) is not plain_type and not (value is None and is_optional):
                arguments[i] = read(name, value)
        return arguments

    def by_name(self, arguments: Sequence[Any]) -> dict[str, Any]:
        return dict(zip(self.names, arguments, strict=True))

    def to_schema(self, arguments: Sequence[Any], stays: Callable[[Any], bool]) -> list[Any]:
        """Moves each number for which `stays` is false to its second place."""
        spread = list(arguments)
        for i in self.numbers:
            moves = spread[i] is not None and not stays(spread[i])
            spread.append(as_0d_tensor(spread[i]) if moves else None)
            spread[i] = None if moves else spread[i]
        return spread

    def from_schema(self, spread: Sequence[Any]) -> list[Any]:
        """Undoes that, and spells out first choices. PyTorch leaves out the last arguments if they
        equal their defaults."""
        arguments = [*spread[: len(self.names)], *self.defaults[len(spread) :]]
        for i, first in self.first_choices:
            arguments[i] = first if arguments[i] is None else arguments[i]
        for i, tensor in zip(self.numbers, spread[len(self.names) :], strict=False):
            arguments[i] = arguments[i] if tensor is None else tensor
        return arguments

    def run(self, arguments: Sequence[Any], outs: Sequence[Tensor | None] = ()) -> Any:
        """With `outs`, gives a list of the results for which that has None."""
        spread = list(arguments)
        for i in self.numbers:
            if not (arguments[i] is None or type(arguments[i]) is float):
                spread = self.to_schema(arguments, _is_float)
                break
        for i, first in self.first_choices:
            if spread[i] == first:
                spread[i] = None
        updates = self.updates and arguments[-1] is not None
        try:
            if outs:
                results = self._call_with_out(*outs, *spread)
            else:
                results = self._update(spread) if updates else self.call(*spread)
        except RuntimeError as error:
            self._explain(error, arguments)
            raise
        if updates:
            increment_version(arguments[-1])
        return results

    def _update(self, spread: list[Any]) -> Any:
        """PyTorch 2.10's Inductor can't lower a mutation that touches e8m0, so it gets bytes."""
        e8m0, updating = torch.float8_e8m0fnu, self.operators[1]
        if "scale_dtype" not in self.names:
            if isinstance(spread[1], Tensor) and spread[1].dtype == e8m0:
                spread[1] = spread[1].view(torch.uint8)
            return updating(*spread)
        i = self.names.index("scale_dtype")
        if spread[i] != "float8_e8m0fnu" and (spread[i], spread[1]) != (None, PACKED_FP4):
            return updating(*spread)
        spread[i] = "uint8"
        first, scale = updating(*spread)
        return first, scale.view(e8m0)

    def _explain(self, error: RuntimeError, arguments: Sequence[Any]) -> None:
        """Raises a better error if there is one."""
        for i in self.arrays:
            x = arguments[i]
            if isinstance(x, Tensor):
                check_dense(x)
                check_dtype(self.names[i], x)
            elif x is not None:
                raise TypeError(f"{self.names[i]} should be a tensor, not {type(x).__name__}")
        for name, kind, value in zip(self.names, self.kinds, arguments, strict=True):
            if kind in ("integer", "axis") and type(value) is int:
                read_integer(name, value)
        kind, _, message = str(error).partition(": ")
        if kind in _ERRORS:
            raise _ERRORS[kind](message) from None


KERNELS = {name: Kernel(name) for name in cpu.signatures}
REGISTRATIONS: Any = torch.library.Library("nan8_kernels", "IMPL")
"""What Python adds to the kernels. It lasts as long as this object."""


def _load_gpu_kernels() -> None:
    """If they can't be loaded, that matters only to a call with a GPU tensor."""
    try:
        check_gpu_runtime()
        ctypes.CDLL(str(_FOLDER / "libnan8_torch_gpu.so"))
    except (RuntimeError, OSError) as error:
        reason = str(error)

        def refuse(*_: Any) -> None:
            raise RuntimeError(reason)

        for kernel in KERNELS.values():
            for operator in kernel.operators:
                REGISTRATIONS.impl(operator, refuse, "CUDA")


_load_gpu_kernels()
