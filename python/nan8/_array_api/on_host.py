"""On the host, a call runs on NumPy's views of the operands, and hands its results back."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from nan8._arguments import name_of
from nan8._backends import cpu
from nan8._numpy import NumPy
from nan8._types import Array, DType


def _give(namespace: Any, result: Array) -> Array:
    """Without x64, JAX narrows 64-bit integers to 32 bits, and wraps those that don't fit."""
    given = namespace.asarray(result)
    kept = name_of(given.dtype)
    if result.dtype.kind in "iu" and kept != result.dtype.name and result.size > 0:
        for value in (int(result.min()), int(result.max())):
            if not np.iinfo(kept).min <= value <= np.iinfo(kept).max:
                raise ValueError(
                    f"a result is {value}, but {namespace.__name__} would narrow it to {kept}; "
                    "enable its 64-bit types"
                )
    return given


@functools.cache
def _functions_for(namespace: Any) -> Any:
    return cpu.functions(give=functools.partial(_give, namespace))


class OnHost(NumPy):
    """Serves one call. `lender` is the operand whose library gets the results."""

    def __init__(self, lender: Any, given: Sequence[Any]) -> None:
        self._namespace = lender.__array_namespace__()
        self._given = given if all(type(x) is type(lender) for x in given) else None
        super().__init__(_functions_for(self._namespace))

    def promote(self, operands: Sequence[Array]) -> DType:
        """By the lender's rules if all the operands were its own, and else by NumPy's."""
        if self._given is None:
            return super().promote(operands)
        return np.dtype(name_of(self._namespace.result_type(*self._given)))

    def with_room_for(self, x: Array, number: Any) -> Array:
        """Integers go straight to the lender's float type, in which bounds have to round inward."""
        if type(number) is float and x.dtype.kind in "biu":
            return x.astype(name_of(self._namespace.asarray(0.0).dtype))
        return super().with_room_for(x, number)

    def convert(self, x: Array, dtype: DType) -> Array:
        """JAX's rules can narrow: without x64, int32 and uint32 give int32."""
        converted = super().convert(x, dtype)
        is_lossy = dtype.kind in "iu" and not np.can_cast(x.dtype, dtype)
        if is_lossy and not np.array_equal(converted, x):
            raise ValueError(f"the operands are promoted to {dtype}, which can't hold their values")
        return converted
