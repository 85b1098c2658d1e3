"""Names for annotations, and checks of the arguments that aren't arrays."""

import operator
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

Array: TypeAlias = Any
DType: TypeAlias = Any
Shape: TypeAlias = Sequence[int]
Block: TypeAlias = Sequence[int] | None
Number: TypeAlias = int | float
Overflow: TypeAlias = Literal["saturate", "saturate_inf", "nan"]
ScaleRule: TypeAlias = Literal["exact", "pow2_ceil", "pow2_floor"]
ReductionNan: TypeAlias = Literal["propagate", "ignore"]
Nan: TypeAlias = ReductionNan | Literal["assume_none"]

NUMBERS = (int, float, bool)
LITERALS = (*NUMBERS, list, tuple)
DTYPES = (  # in the order of nan8_dtype, from 1
    *("float64", "float32", "float16", "bfloat16"),
    *(f"float8_{name}" for name in ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz")),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *("bool", "float8_e8m0fnu"),
)


def name_of(dtype: DType) -> str:
    """The name that NumPy, ml_dtypes and PyTorch all give a dtype."""
    if isinstance(dtype, type):
        return dtype.__name__
    return dtype.name if isinstance(dtype, np.dtype) else str(dtype).rpartition(".")[2]


def number_of(dtype: DType) -> int:
    """Its nan8_dtype."""
    name = name_of(dtype)
    if name not in DTYPES:
        raise TypeError(f"dtype is {dtype!r}, but should be one of: {', '.join(DTYPES)}")
    return DTYPES.index(name) + 1


def read_number(name: str, value: Any) -> Any:
    """A Python number from a NumPy scalar or a 0-d array. None stays None."""
    if value is None or type(value) in NUMBERS or type(value).__name__ in ("SymInt", "SymFloat"):
        return value
    if getattr(value, "requires_grad", False):
        raise TypeError(f"{name} requires a gradient, which a number can't get")
    number = value.item() if getattr(value, "ndim", None) == 0 else value
    if not isinstance(number, NUMBERS):
        raise TypeError(f"{name} should be a number, not {type(value).__name__}")
    return number


def read_axis(axis: Any, rank: int) -> int:
    position = operator.index(axis)
    if not -rank <= position < rank:
        raise ValueError(f"axis is {axis}, but x has {rank} axes")
    return position % rank


def split_out(out: Any) -> tuple[Any, Any]:
    """`out` for two results: a pair, or the first alone. None stands for a new array."""
    if not isinstance(out, (tuple, list)):
        return out, None
    if len(out) != 2:
        raise ValueError(f"out has {len(out)} parts, but there are two results")
    return out[0], out[1]


def read_block(block: Any) -> Block:
    if block is None:
        return None
    if not isinstance(block, (tuple, list)) or len(block) != 2:
        raise TypeError(f"block is {block!r}, but should be (rows, columns) or None")
    return operator.index(block[0]), operator.index(block[1])
