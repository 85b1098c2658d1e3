"""Names for annotations, and for the kinds of Python value that can stand for an array."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = Any
DType: TypeAlias = Any
Shape: TypeAlias = Sequence[int]
Block: TypeAlias = Sequence[int] | None
Number: TypeAlias = int | float | np.number[Any]
Overflow: TypeAlias = Literal["saturate", "saturate_inf", "nan"]
Rounding: TypeAlias = Literal["nearest", "stochastic"]
ScaleRule: TypeAlias = Literal["exact", "pow2_ceil", "pow2_floor", "pow2_even", "reciprocal"]
ScaleLayout: TypeAlias = Literal["plain", "32x8"]
Order: TypeAlias = Literal["value", "index"]
ReductionNan: TypeAlias = Literal["propagate", "ignore"]
Nan: TypeAlias = ReductionNan | Literal["assume_none"]

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    A = TypeVar("A", default=NDArray[Any])
else:
    from typing import TypeVar

    A = TypeVar("A")

_Result_co = TypeVar("_Result_co", covariant=True)


class Producer(Protocol[_Result_co]):
    """Names its device with an enum, as the array API asks. That sets it apart from NumPy's."""

    def __dlpack_device__(self) -> tuple[Enum, int]: ...
    def __getitem__(self, key: Any, /) -> _Result_co: ...


class JaxArray(Protocol[_Result_co]):
    def block_until_ready(self) -> _Result_co: ...


Operand: TypeAlias = Producer[A] | JaxArray[A] | NDArray[Any] | np.generic | float | Sequence[Any]
"""A function that takes these returns `A`: the type of a tensor or other DLPack producer among
them, and otherwise NumPy's array."""


@dataclass(frozen=True)
class Formatted:
    """An array of unsigned integers that are the bits of another type; see `as_format`."""

    array: Array
    dtype: DType
    number: int
    """The nan8_dtype."""

    @property
    def shape(self) -> Any:
        return self.array.shape

    @property
    def ndim(self) -> int:
        return len(self.array.shape)


NUMBERS = (int, float, bool)
LITERALS = (*NUMBERS, list, tuple)

INDEX = "index"
"""In place of the dtype for literals: the operands after the first are positions or seeds. They
keep their integer types, and move to the first one's device even if they are NumPy's arrays."""
