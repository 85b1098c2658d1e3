"""The operations as the public functions call them: a small jitted function for each set of
options, which runs at once on concrete arrays and is inlined into any trace."""

import functools
import re
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import jax
import numpy as np

from nan8._arguments import DTYPES, read_block, read_dtype, read_integer, read_number
from nan8._backends import cpu
from nan8._jax.calls import KINDS, Call, Exact
from nan8._jax.primitives import register_rules
from nan8._types import Array

_FAILURE = re.compile(
    r"(TypeError|ValueError) in nan8's \w+: (.*?)( \[executable_name.*)?$", re.MULTILINE
)
_WIDE = {"int64": "int32", "uint64": "uint32", "float64": "float32"}


def _exact(name: str, value: Any) -> Exact:
    number = read_number(name, value)
    return Exact(number, repr(number))


_READERS: dict[str, Callable[[str, Any], Any]] = {
    "number": _exact,
    "integer": read_integer,
    "flag": lambda _, value: bool(value),
    "axis": read_integer,
    "axes": lambda name, axes: tuple(read_integer(name, axis) for axis in axes),
    "block": lambda _, block: read_block(block),
}
"""These turn an option into a cache's key. A choice or a dtype is one as it comes."""


def is_traced(x: Any) -> bool:
    return isinstance(x, jax.core.Tracer)


@functools.cache
def is_on_cpu(sharding: Any) -> bool:
    return all(device.platform == "cpu" for device in sharding.device_set)


def _kept_by_jax(name: str, dtype: Any) -> str:
    spelling = DTYPES[read_dtype(name, dtype) - 1]
    return spelling if jax.config.jax_enable_x64 else _WIDE.get(spelling, spelling)


def _join_halves(counts: Array, x: Array) -> Array:
    if jax.config.jax_enable_x64:
        return jax.lax.bitcast_convert_type(counts, np.int64)
    if x.size >= 2**31:
        raise ValueError(f"x has {x.size} elements, more than int32 can count; enable JAX's x64")
    return counts[:, 0]


@functools.lru_cache(maxsize=1024)
def _jitted(operation: str, *values: Any) -> Any:
    kinds = KINDS[operation]
    arrays = [name for name, kind in kinds.items() if kind.endswith("array")]
    options = dict(zip((name for name in kinds if name not in arrays), values, strict=True))

    def traced(*operands: Array) -> list[Array]:
        dtypes = {
            name: _kept_by_jax(name, value)
            for name, value in options.items()
            if kinds[name].endswith("dtype") and value is not None
        }
        call = Call(operation, **(options | dtypes), **dict(zip(arrays, operands, strict=True)))
        results = call.bind()
        return [_join_halves(results[0], call["x"])] if operation == "scan_nonfinite" else results

    traced.__name__ = f"nan8_{operation}"
    return jax.jit(traced, inline=True)


@functools.lru_cache(maxsize=1024)
def _types_that_ran(jitted: Any) -> set[Any]:
    return set()


def _type_of(x: Array) -> Any:
    return None if x is None else (x.shape, x.dtype)


def _run(jitted: Any, operands: Sequence[Array], waits: bool) -> list[Array]:
    """XLA would keep a refusal in the results until they are used. An eager call raises it.

    On a GPU only a program's first run is waited for, unless it checks its data: any other refusal
    follows from the options and the types.
    """
    try:
        results: list[Array] = jitted(*operands)
        first = results[0]
        if is_traced(first):
            return results
        if waits or is_on_cpu(first.sharding):
            first.block_until_ready()
        elif (types := tuple(map(_type_of, operands))) not in _types_that_ran(jitted):
            first.block_until_ready()
            _types_that_ran(jitted).add(types)
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        if (failure := _FAILURE.search(str(error))) is None:
            raise
        raise (TypeError if failure[1] == "TypeError" else ValueError)(failure[2]) from None
    return results


def _read(reference: Any) -> Array:
    if not isinstance(reference, jax.Ref):
        raise TypeError(
            f"amax_out is {type(reference).__name__}, but JAX can only update a reference; "
            "make one with jax.new_ref"
        )
    return reference[...]


def _function(operation: str) -> Callable[..., Any]:
    kinds = KINDS[operation]
    names, defaults = list(kinds), tuple(map(cpu.defaults[operation].get, kinds))
    arrays = [i for i, name in enumerate(names) if kinds[name].endswith("array")]
    options = [
        (i, name, _READERS.get(kinds[name].removeprefix("optional ")))
        for i, name in enumerate(names)
        if i not in arrays
    ]
    check = names.index("check") if "check" in kinds else None
    updates = "amax_out" in kinds

    def function(_: None, /, *given: Any) -> Any:
        given += defaults[len(given) :]
        values = [
            given[i] if read is None or given[i] is None else read(name, given[i])
            for i, name, read in options
        ]
        operands = [given[i] for i in arrays]
        if (reference := given[-1] if updates else None) is not None:
            operands[-1] = _read(reference)
        results = _run(_jitted(operation, *values), operands, check is not None and given[check])
        if reference is not None:
            reference[...] = results.pop()
        return results[0] if len(results) == 1 else tuple(results)

    return function


register_rules()
FUNCTIONS = SimpleNamespace(**{operation: _function(operation) for operation in KINDS})
