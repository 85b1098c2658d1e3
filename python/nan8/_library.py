"""What nan8 needs from an array library."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from nan8._arguments import read_number
from nan8._types import Array, DType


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
