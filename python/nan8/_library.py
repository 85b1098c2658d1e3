"""What nan8 needs from an array library."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from nan8._arguments import DTYPES, name_of, read_number
from nan8._types import Array, DType


def saturate_to_fp8(functions: Any, doubles: Array, dtype: DType) -> Array:
    """The libraries' own conversions would turn a number past the range of fp8 into NaN."""
    overflow = "nan" if name_of(dtype) == "float8_e5m2" else "saturate_inf"
    return functions.cast(None, doubles, dtype, overflow, "nearest", 0, None)


def _range_of(integer_type: str) -> tuple[int, int]:
    bits = int(integer_type.lstrip("uint"))
    return (0, 2**bits - 1) if integer_type[0] == "u" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


class Library(ABC):
    takes_number_scales = True
    """Whether a scale that is a Python number goes to the operations for those as it is."""

    def __init__(self, functions: Any) -> None:
        self.functions = functions
        """Has each operation of src/operations, as a function of `out` and its parameters."""

    @abstractmethod
    def promote(self, operands: Sequence[Array]) -> DType:
        """The library's type for a result of them all."""

    @abstractmethod
    def convert(self, x: Array, dtype: DType) -> Array:
        """`x` itself if it has that type."""

    @abstractmethod
    def with_room_for(self, x: Array, number: Any) -> Array:
        """Promotes integers beside a float, and bools beside any other number. Else gives `x`."""

    def promoted(self, operands: Sequence[Array]) -> list[Array]:
        for x in operands:
            if name_of(x.dtype) not in DTYPES:
                raise TypeError(f"an operand is {name_of(x.dtype)}, which nan8 doesn't support")
        dtype = self.promote(operands)
        fitting = [self.saturated(x, dtype) if self.is_unread(x) else x for x in operands]
        return [self.convert(x, dtype) for x in fitting]

    def has_value(self, x: Array) -> bool:
        """Whether a 0-d array can be read at once, unlike a tracer or one on a GPU."""
        return True

    def is_unread(self, x: Any) -> bool:
        """Whether `x` is a 0-d array that would count as a number, if it could be read."""
        if getattr(x, "ndim", None) != 0 or isinstance(x, (np.ndarray, np.generic)):
            return False
        return not self.has_value(x)

    def saturated(self, x: Array, dtype: DType) -> Array:
        """Brings integers into the range of an integer `dtype`, so that converting can't wrap."""
        names = name_of(x.dtype), name_of(dtype)
        if not all("int" in name for name in names):
            return x
        (least, most), (lo, hi) = [_range_of(name) for name in names]
        if lo <= least and most <= hi:
            return x
        return self.functions.clamp(None, x, max(lo, least), min(hi, most), "propagate")

    def counts_as_number(self, given: Any, beside: Array) -> bool:
        """Whether an operand of the caller's takes the type of `beside`, as a number would."""
        return False

    def read_number(self, name: str, value: Any) -> Any:
        return read_number(name, value)

    def fresh_seed(self, like: Array) -> Any:
        """An integer, or an int64 array `[seed, step]` beside `like`."""
        return int(np.random.randint(2**63, dtype=np.int64))

    def read_seed(self, seed: Any, like: Array) -> Any:
        """The 64 bits of an integer as a signed one. A pair or an array is left as it is."""
        if isinstance(seed, (list, tuple)) or getattr(seed, "ndim", 0) > 0 or self.is_unread(seed):
            return seed
        try:
            value = operator.index(seed)
        except TypeError:
            raise TypeError(
                f"seed is {seed!r}, but should be an integer or an int64 array [seed, step]"
            ) from None
        if not -(2**63) <= value < 2**64:
            raise ValueError(f"seed is {value}, which doesn't fit in 64 bits")
        return value - 2**64 if value >= 2**63 else value

    def in_place_of(self, x: Array, corrected: Array) -> Array:
        """`corrected`, with the gradient of `x` if the library has gradients."""
        return corrected

    def view(self, x: Array, name: str) -> Array:
        """The same memory as another type of its size."""
        return x.view(name)
