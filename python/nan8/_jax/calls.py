"""A call of an operation, in the form that JAX's transformations take apart and put together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend.core import Primitive

from nan8._arguments import DTYPES, read_dtype
from nan8._backends import cpu
from nan8._types import Array, Number

KINDS: dict[str, dict[str, str]] = {
    operation: dict(parameters) for operation, (parameters, _) in cpu.signatures.items()
}
"""The kind of each parameter of each operation."""

PRIMITIVES = {operation: Primitive(f"nan8_{operation}") for operation in KINDS}

MOST_AXES = 8
_INT64 = read_dtype("dtype", "int64")


@dataclass(frozen=True)
class Exact:
    """A number as part of a cache's key, in which -0.0 must differ from 0.0, and NaN equal NaN."""

    value: Number = field(compare=False)
    text: str

    def __repr__(self) -> str:
        return self.text


class Description(NamedTuple):
    results: list[jax.ShapeDtypeStruct]
    workspace_bytes: int
    words: Sequence[int]
    """The arguments, as src/jax/words.hpp writes them."""


def _outline(name: str, x: Array) -> tuple[int, Sequence[int]]:
    if any(map(jax.export.is_symbolic_dim, x.shape)):
        raise TypeError(f"{name} has the symbolic shape {x.shape}, but nan8 needs fixed extents")
    if name == "seed_array":
        return _INT64, x.shape[:-1]  # it comes in halves
    if x.dtype.name not in DTYPES:
        raise TypeError(f"{name} is {x.dtype.name}, which nan8 doesn't support")
    return read_dtype(name, x.dtype), x.shape


def _in_jax(name: str, shape: tuple[int, ...]) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, np.dtype("uint8" if name == "float4_e2m1fn_x2" else name))


class Call:
    """An operation and its arguments by name. Those that aren't listed are None."""

    def __init__(self, operation: str, /, **arguments: Any) -> None:
        self.operation = operation
        self._arguments = {name: arguments.get(name) for name in KINDS[operation]}
        self.arrays: dict[str, Array] = {
            name: x
            for name, x in self._arguments.items()
            if x is not None and KINDS[operation][name].endswith("array")
        }
        """The primitive's operands, in order."""

    @staticmethod
    def of(operation: str, operands: Sequence[Array], parameters: dict[str, Any]) -> "Call":
        """From what JAX gives a primitive's rule."""
        return Call(
            operation, **parameters, **dict(zip(parameters["given"], operands, strict=True))
        )

    def __getitem__(self, name: str) -> Any:
        return self._arguments.get(name)

    @property
    def first(self) -> Array:
        return next(iter(self.arrays.values()))

    def but(self, operation: str | None = None, /, **changes: Any) -> "Call":
        """Another operation keeps the arguments that it has too."""
        return Call(operation or self.operation, **(self._arguments | changes))

    def bind(self) -> list[Array]:
        """The operation's results, and then the new value of `amax_out`, if that was given."""
        options = {
            name: value
            for name, value in self._arguments.items()
            if value is not None and name not in self.arrays
        }
        primitive = PRIMITIVES[self.operation]
        return list(primitive.bind(*self.arrays.values(), given=tuple(self.arrays), **options))

    def describe(self, module: Any = cpu) -> Description:
        """Checks types and shapes. The workspace is that of the compiled module's device."""
        given = self._arguments | {name: _outline(name, x) for name, x in self.arrays.items()}
        outlines, workspace_bytes, words = module.xla.describe(
            self.operation, tuple(x.value if type(x) is Exact else x for x in given.values())
        )
        results = [_in_jax(DTYPES[number - 1], shape) for number, shape in outlines]
        if self.operation == "scan_nonfinite":
            results = [_in_jax("int32", (3, 2))]  # in halves
        if (updated := self["amax_out"]) is not None:
            results.append(_in_jax(updated.dtype.name, updated.shape))
        return Description(results, workspace_bytes, words)
