"""Names for annotations, and for the kinds of Python value that can stand for an array."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

Array: TypeAlias = Any
DType: TypeAlias = Any
Shape: TypeAlias = Sequence[int]
Block: TypeAlias = Sequence[int] | None
Number: TypeAlias = int | float
Overflow: TypeAlias = Literal["saturate", "saturate_inf", "nan"]
ScaleRule: TypeAlias = Literal["exact", "pow2_ceil", "pow2_floor", "reciprocal"]
ReductionNan: TypeAlias = Literal["propagate", "ignore"]
Nan: TypeAlias = ReductionNan | Literal["assume_none"]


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
