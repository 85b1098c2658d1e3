"""Finds the library that serves a call. The common cases come first."""

import importlib
from collections.abc import Callable, Sequence
from sys import modules
from typing import Any, TypeAlias

from numpy import generic, ndarray

from nan8 import _array_api, _numpy
from nan8._arguments import is_on_gpu
from nan8._library import Library
from nan8._numpy import NUMPY
from nan8._types import INDEX, LITERALS, Array, Formatted

_Adopt: TypeAlias = Callable[..., tuple[Library, Sequence[Array]] | None]
_with_torch: Any = None

_FRAMEWORKS: tuple[tuple[str, str, str], ...] = (
    ("jax", "Array", "nan8._jax"),
    ("cupy", "ndarray", "nan8._cupy"),
)
"""A framework's module, its type of array, and our module whose `adopt` serves those."""


def register_torch_operators() -> None:
    """Defines `torch.ops.nan8`, as the first tensor would. Loading an exported program needs it.

    >>> import torch
    >>> nan8.register_torch_operators()
    >>> torch.ops.nan8.isnan(torch.tensor([1, torch.nan]))
    tensor([False,  True])
    """
    importlib.import_module("nan8._torch")


def _torch_side(torch: Any) -> Any:
    """An import statement would be a tenth of a small call, so the module is remembered. But
    torch.compile must not see that global, or it would compile again when it changed."""
    global _with_torch
    is_compiling = torch.compiler.is_dynamo_compiling()
    if not is_compiling and _with_torch is not None:
        return _with_torch
    import nan8._torch

    if not is_compiling:
        _with_torch = nan8._torch
    return nan8._torch


def _is_pair_of_arrays(out: Any) -> bool:
    return type(out) is tuple and len(out) == 2 and type(out[0]) is type(out[1]) is ndarray


def adopt(x: Any, out: Any, wants_floats: bool = False) -> tuple[Library, Array]:
    """The library of a call with one operand, and that operand as its array.

    With `wants_floats`, Python's integers count as floats.
    """
    if type(x) is ndarray and (out is None or type(out) is ndarray or _is_pair_of_arrays(out)):
        return NUMPY, x
    torch = modules.get("torch")
    if torch is not None and isinstance(x, torch.Tensor):
        return _torch_side(torch).library_for((x,), out), x
    library, (x,) = adopt_all((_numpy.as_floats(x) if wants_floats else x,), out)
    return library, x


def adopt_all(
    operands: Sequence[Any], out: Any, literal: str | None = None
) -> tuple[Library, Sequence[Array]]:
    """The library, and the operands as its arrays.

    `literal` is the dtype for Python numbers and lists, other than the first operand, or INDEX.
    """
    for x in operands:
        if type(x) is not ndarray:
            break
    else:
        if out is None or type(out) is ndarray or _is_pair_of_arrays(out):
            return NUMPY, operands

    torch = modules.get("torch")
    if torch is not None:
        tensor, has_others = None, False
        for x in operands:
            if not isinstance(x, torch.Tensor):
                has_others = True
            elif tensor is None:
                tensor = x
        if tensor is not None:
            with_torch = _torch_side(torch)
            if has_others:
                operands = with_torch.as_tensors(operands, tensor, literal)
            return with_torch.library_for(operands, out), operands

    for framework, array_type, adapter in _FRAMEWORKS:
        kind = getattr(modules.get(framework), array_type, ())
        if any(isinstance(x.array if type(x) is Formatted else x, kind) for x in operands):
            serve: _Adopt = importlib.import_module(adapter).adopt
            adopted = serve(operands, out, literal)
            if adopted is not None:
                return adopted

    # The first operand that is an array decides the library of the results.
    lender = next((x for x in operands if not isinstance(x, LITERALS)), None)
    lender = lender.array if type(lender) is Formatted else lender
    if is_on_gpu(lender):
        return _array_api.adopt_on_gpu(operands, lender, literal)
    arrays = _numpy.as_arrays(operands, out, literal)
    if hasattr(lender, "__array_namespace__") and not isinstance(lender, (ndarray, generic)):
        return _array_api.OnHost(lender, operands), arrays
    return NUMPY, arrays


def adopt_with_indices(
    x: Any, indices: Sequence[Any], out: Any
) -> tuple[Library, Array, Sequence[Array]]:
    """`indices` move to `x`'s device if they are NumPy's or Python's. Any may be None."""
    library, arrays = adopt_all((x, *[i for i in indices if i is not None]), out, INDEX)
    rest = list(arrays[1:])
    return library, arrays[0], [None if i is None else rest.pop(0) for i in indices]


def read_noise(library: Library, x: Array, rounding: str, seed: Any) -> tuple[str, int, Array]:
    """An operation's `rounding`, `seed` and `seed_array`."""
    if rounding != "stochastic":
        return rounding, 0, None
    seed = library.fresh_seed(x) if seed is None else library.read_seed(seed, x)
    if isinstance(seed, int):
        return rounding, seed, None
    return rounding, 0, adopt_with_indices(x, (seed,), None)[2][0]
