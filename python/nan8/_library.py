"""What nan8 needs from an array library."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from nan8._arguments import DTYPES, name_of, read_number
from nan8._types import Array, DType


def saturate_to_fp8(functions: Any, doubles: Array, dtype: DType) -> Array:
    """The libraries' own conversions would turn a number past the range of fp8 into NaN."""
    overflow = "nan" if name_of(dtype) == "float8_e5m2" else "saturate_inf"
    return functions.cast(None, doubles, dtype, overflow)


class Library(ABC):
    def __init__(self, functions: Any) -> None:
        self.functions = functions
        """Has each operation of src/operations.cpp, as a function of `out` and its parameters."""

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
        return [self.convert(x, dtype) for x in operands]

    def counts_as_number(self, given: Any, beside: Array) -> bool:
        """Whether an operand of the caller's takes the type of `beside`, as a number would."""
        return False

    def read_number(self, name: str, value: Any) -> Any:
        return read_number(name, value)

    def view(self, x: Array, name: str) -> Array:
        """The same memory as another type of its size."""
        return x.view(name)
