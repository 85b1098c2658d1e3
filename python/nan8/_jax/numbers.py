"""Numbers beside concrete arrays.

XLA compiles a number into its program, so an eager loop whose bound keeps changing would compile at
every turn. Here nan8 rounds the number on the host, and passes it on as an array.
"""

import functools
from types import SimpleNamespace
from typing import Any

import numpy as np

from nan8._jax.functions import FUNCTIONS, is_traced
from nan8._numpy import NUMPY
from nan8._types import Array, DType


@functools.cache
def _loser(dtype: DType, to_larger: bool) -> Array:
    """An element that any bound replaces, when NaN is ignored."""
    if dtype.kind == "b":
        return np.array(not to_larger)
    if dtype.kind in "iu":
        return np.array(np.iinfo(dtype).min if to_larger else np.iinfo(dtype).max, dtype)
    return np.array(np.nan, dtype)


def _pick(operation: str, _: None, a: Array, b: Any, nan: str) -> Array:
    with_number = f"{operation}_scalar"
    if is_traced(a):
        return getattr(FUNCTIONS, with_number)(None, a, b, nan)
    loser = _loser(a.dtype, operation == "maximum")
    rounded = getattr(NUMPY.functions, with_number)(None, loser, b, "ignore")
    return getattr(FUNCTIONS, operation)(None, a, np.asarray(rounded), nan)


def _clamp(_: None, x: Array, lo: Any, hi: Any, nan: str) -> Array:
    if is_traced(x) or lo is hi is None:
        return FUNCTIONS.clamp(None, x, lo, hi, nan)
    on_host = NUMPY.functions.clamp
    lo = None if lo is None else np.asarray(on_host(None, _loser(x.dtype, True), lo, hi, "ignore"))
    if hi is not None:
        hi = np.asarray(on_host(None, _loser(x.dtype, False), None, hi, "ignore"))
    return FUNCTIONS.clamp_arrays(None, x, lo, hi, nan)


def with_eager_numbers() -> Any:
    functions = SimpleNamespace(**vars(FUNCTIONS))
    functions.maximum_scalar = functools.partial(_pick, "maximum")
    functions.minimum_scalar = functools.partial(_pick, "minimum")
    functions.clamp = _clamp
    return functions
