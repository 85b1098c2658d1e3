"""Reads the arguments that aren't arrays, for the compiled modules and for PyTorch's operators."""

import contextlib
import operator
from typing import Any

import numpy as np

# NumPy would import this on first use, which within a call could overflow a small stack.
from numpy.ma import MaskedArray

from nan8._backends import cpu
from nan8._types import NUMBERS, Block, DType

DTYPES: tuple[str, ...] = cpu.dtypes
"""The name of each nan8_dtype, from 1."""

PACKED_FP4 = "float4_e2m1fn_x2"

_HOST_DEVICES = (1, 3, 11)  # DLPack's CPU, and its pinned memory of CUDA and ROCm


def name_of(dtype: DType) -> str:
    """The name that NumPy, ml_dtypes and PyTorch all give a dtype."""
    if isinstance(dtype, type):
        return dtype.__name__
    return dtype.name if isinstance(dtype, np.dtype) else str(dtype).rpartition(".")[2]


def read_dtype(name: str, dtype: DType) -> int:
    """The nan8_dtype of another library's dtype, or of anything that `numpy.dtype` takes."""
    spelling = name_of(dtype)
    if spelling == "float4_e2m1fn":  # ml_dtypes' name for one code
        spelling = PACKED_FP4
    if spelling not in DTYPES and dtype is not None:  # NumPy would take None for float64
        with contextlib.suppress(TypeError, ValueError, SyntaxError):
            spelling = np.dtype(dtype).name
    if spelling not in DTYPES:
        raise TypeError(f"{name} is {dtype!r}, but should be one of: {', '.join(DTYPES)}")
    return DTYPES.index(spelling) + 1


def is_on_gpu(x: Any) -> bool:
    # torch.compile can't trace DLPack's way to ask, and shows NumPy's values as tensors too.
    if isinstance(x, (np.ndarray, np.generic)):
        return False
    if hasattr(x, "is_cuda"):
        return bool(x.is_cuda)
    return hasattr(x, "__dlpack_device__") and x.__dlpack_device__()[0] not in _HOST_DEVICES


def check_on_host(name: str, value: Any) -> None:
    """JAX's arrays pass: a number in its programs is a constant, which is read before they run."""
    if not hasattr(value, "aval") and is_on_gpu(value):
        raise TypeError(f"{name} is on a GPU, and reading it would wait; pass a Python number")


def read_number(name: str, value: Any) -> Any:
    """A Python number from a NumPy scalar or a 0-d array. PyTorch's symbolic ones pass too."""
    if type(value) in NUMBERS or type(value).__name__ in ("SymInt", "SymFloat"):
        return value
    if isinstance(value, MaskedArray):
        raise TypeError(f"{name} is masked; fill it first")
    if getattr(value, "requires_grad", False):
        raise TypeError(f"{name} requires a gradient, which a number can't get")
    if getattr(value, "is_meta", False):
        raise ValueError(f"{name} is a meta tensor, which has no value")
    if getattr(value, "ndim", None) == 0:
        dtype = name_of(value.dtype)
        if dtype not in DTYPES:
            raise TypeError(f"{name} is {dtype}, which nan8 doesn't support")
        check_on_host(name, value)
        if hasattr(value, "item"):
            return value.item()
        return (float if "float" in dtype else bool if dtype == "bool" else int)(value)
    if not isinstance(value, NUMBERS):
        raise TypeError(f"{name} should be a number, not {type(value).__name__}")
    return float(value) if isinstance(value, float) else int(value)


def read_integer(name: str, value: Any, most: int | None = None) -> int:
    if type(value) is not int:
        check_on_host(name, value)
    try:
        integer = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but should be an integer") from None
    integer = integer if most is None else min(integer, most)
    if not -(2**63) <= integer < 2**63:
        raise ValueError(f"{name} is {integer}, which doesn't fit in 64 bits")
    return integer


def read_axis(axis: Any) -> int:
    return read_integer("axis", axis)


def read_block(block: Any) -> Block:
    if not (isinstance(block, (tuple, list)) or getattr(block, "ndim", 0) == 1) or len(block) != 2:
        raise TypeError(f"block is {block!r}, but should be (rows, columns) or None")
    most = 2**63 - 1  # any block that is longer than its axis means the whole axis
    return read_integer("block[0]", block[0], most), read_integer("block[1]", block[1], most)


def parts_of(out: Any) -> tuple[Any, ...]:
    """The arrays in an `out`, however many results it is for."""
    if isinstance(out, (tuple, list)):
        return tuple(part for part in out if part is not None)
    return () if out is None else (out,)


def split_out(out: Any, count: int) -> tuple[Any, ...]:
    """An array or None for each of `count` results. `out` has them all, or is the first alone."""
    if not isinstance(out, (tuple, list)):
        return (out,) + (None,) * (count - 1)
    if len(out) != count:
        raise ValueError(f"out has {len(out)} parts, but there are {count} results")
    return tuple(out)
