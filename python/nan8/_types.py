"""Names for annotations, and for the kinds of Python value that can stand for an array."""

from collections.abc import Sequence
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

NUMBERS = (int, float, bool)
LITERALS = (*NUMBERS, list, tuple)
