"""nan8's C ABI, as include/nan8/nan8.h declares it."""

import ctypes
import math
from collections.abc import Sequence
from ctypes import POINTER, byref, c_double, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from typing import Any

import ml_dtypes
import numpy as np

from .errors import TraceError, choice

BACKEND_CPU, BACKEND_GPU = 1, 2
DTYPES: dict[str, tuple[int, type]] = {
    "f64": (1, np.float64),
    "f32": (2, np.float32),
    "f16": (3, np.float16),
    "bf16": (4, ml_dtypes.bfloat16),
    "e4m3fn": (5, ml_dtypes.float8_e4m3fn),
    "e5m2": (6, ml_dtypes.float8_e5m2),
    "e4m3fnuz": (7, ml_dtypes.float8_e4m3fnuz),
    "e5m2fnuz": (8, ml_dtypes.float8_e5m2fnuz),
    "i8": (9, np.int8),
    "i16": (10, np.int16),
    "i32": (11, np.int32),
    "i64": (12, np.int64),
    "u8": (13, np.uint8),
    "u16": (14, np.uint16),
    "u32": (15, np.uint32),
    "u64": (16, np.uint64),
    "bool": (17, np.bool_),
    "e8m0": (18, ml_dtypes.float8_e8m0fnu),
    "e2m1": (19, ml_dtypes.float4_e2m1fn),  # in an array, only a label for bytes of two codes
}
CODES = {np.dtype(dtype): code for code, dtype in DTYPES.values()}

# The options that are enumerations, each with its values in order.
ENUMERATIONS = {
    "overflow": ("saturate", "saturate_inf", "nan"),
    "nan": ("propagate", "ignore", "assume_none"),
    "scale_rule": ("default", "exact", "pow2_ceil", "pow2_floor", "reciprocal", "pow2_even"),
}


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("dtype", c_int32),
        ("rank", c_int32),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
    )


class Scalar(ctypes.Structure):
    _fields_ = (("dtype", c_int32), ("value", c_double))


class Seed(ctypes.Structure):
    _fields_ = (("value", ctypes.c_uint64), ("array", POINTER(Tensor)))


class Context(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("backend", c_int32),
        ("threads", c_int32),
        ("isa", c_int32),
        ("stream", c_void_p),
        ("workspace", c_void_p),
        ("workspace_size", c_size_t),
    )


class CastOptions(ctypes.Structure):
    _fields_ = (("size", c_uint32), ("overflow", c_int32))


class MinMaxOptions(ctypes.Structure):
    _fields_ = (("size", c_uint32), ("nan", c_int32))


class QuantizeOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("overflow", c_int32),
        ("scale_rule", c_int32),
        ("divide", c_int32),
        ("bound", POINTER(Scalar)),
        ("amax_limit", POINTER(Scalar)),
        ("min_scale", POINTER(Scalar)),
        ("seed", POINTER(Seed)),
        ("amax_out", POINTER(Tensor)),
        ("amax_limit_array", POINTER(Tensor)),
        ("scale_layout", c_int64),
    )


class SegmentOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("nan", c_int32),
        ("empty", POINTER(Scalar)),
        ("bad_offsets", c_void_p),
        ("absolute", c_int64),
        ("rows", POINTER(Tensor)),
    )


def options(kind: type[ctypes.Structure], **fields: Any) -> Any:
    """An enumeration's value is given by its name."""
    for field in fields.keys() & ENUMERATIONS.keys():
        names = ENUMERATIONS[field]
        fields[field] = names.index(choice(field, fields[field], *names))
    return byref(kind(size=ctypes.sizeof(kind), **fields))


def integers(values: Sequence[int]) -> Any:
    """A shape, strides, or a nan8_block."""
    return (c_int64 * len(values))(*values)


def strides(shape: Sequence[int], order: str) -> list[int]:
    """`order` is C for row-major, and F for column-major."""
    return [math.prod(shape[i + 1 :] if order == "C" else shape[:i]) for i in range(len(shape))]


def tensor(address: int, dtype: Any, shape: Sequence[int], steps: Sequence[int]) -> Any:
    code = CODES[np.dtype(dtype)]
    return ctypes.pointer(Tensor(address, code, len(shape), integers(shape), integers(steps)))


def scalar(value: float) -> Any:
    return byref(Scalar(DTYPES["f64"][0], value))


def seed(value: int, array: Any = None) -> Any:
    return ctypes.pointer(Seed(value, array))


def call(
    library: ctypes.CDLL,
    function: str,
    *arguments: Any,
    backend: int = BACKEND_GPU,
    workspace: tuple[int, int] = (0, 0),
) -> None:
    """`arguments` are those after the context. `workspace` is an address and a size."""
    context = Context(ctypes.sizeof(Context), backend, 0, 0, None, *workspace)
    if getattr(library, f"nan8_{function}")(byref(context), *arguments):
        library.nan8_last_error.restype = ctypes.c_char_p
        raise TraceError(library.nan8_last_error().decode())


def workspace_size(library: ctypes.CDLL, query: str, *arguments: Any) -> int:
    size = c_size_t()
    call(library, query, *arguments, byref(size))
    return size.value
