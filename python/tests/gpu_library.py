"""A tiny GPU array library on the runtime that nan8 was built for: the simulator's, or HIP."""

import ctypes
import functools
import sys
import weakref
from ctypes import POINTER, byref, c_int, c_int32, c_size_t, c_void_p

import nan8
import numpy as np
from nan8._arguments import DTYPES, PACKED_FP4

ROCM = 10
MEMCPY_DEFAULT = 4
globals().update({name: np.dtype(name) for name in DTYPES if name != PACKED_FP4})
result_type = np.result_type


@functools.cache
def _runtime():
    if nan8._cpu.gpu_runtime:
        return ctypes.CDLL(nan8._cpu.gpu_runtime)
    return ctypes.CDLL(nan8._backends.gpu().__file__)


def hip(function, *arguments):
    assert getattr(_runtime(), f"hip{function}")(*arguments) == 0, function


def is_available():
    return (
        nan8.backends()[-1] in ("hip", "simulator")
        and _runtime().hipGetDeviceCount(byref(c_int())) == 0
    )


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("dtype", ctypes.c_uint8 * 4),
        ("shape", c_void_p),
        ("strides", c_void_p),
        ("byte_offset", ctypes.c_uint64),
    )


class Versioned(ctypes.Structure):
    _fields_ = (
        ("version", c_int32 * 2),
        ("unused", c_void_p * 2),
        ("flags", ctypes.c_uint64),
        ("tensor", DLTensor),
    )


_NAMES = {}  # a capsule only borrows its name


def _capsule(address, name):
    make = ctypes.pythonapi.PyCapsule_New
    make.restype, make.argtypes = ctypes.py_object, (c_void_p, ctypes.c_char_p, c_void_p)
    return make(address, _NAMES.setdefault(name, name), None)


def _type_code(dtype):
    codes = {
        "int": 0,
        "uint": 1,
        "float8_e4m3fn": 10,
        "float8_e4m3fnuz": 11,
        "float8_e5m2": 12,
        "float8_e5m2fnuz": 13,
        "float8_e8m0fnu": 14,
        "float": 2,
        "bfloat": 4,
        "bool": 6,
    }
    return codes[dtype.name if dtype.name in codes else dtype.name.rstrip("0123456789")]


class Array:
    """Speaks only `__dlpack__`."""

    device = 0

    def __init__(self, shape, dtype):
        self.shape, self.dtype, self.ndim = tuple(shape), np.dtype(dtype), len(shape)
        self.streams_asked_for = []
        self.size = c_size_t(int(np.prod(shape)) * self.dtype.itemsize)
        self.data = c_void_p()
        hip("Malloc", byref(self.data), c_size_t(self.size.value + 1))
        weakref.finalize(self, hip, "Free", self.data).atexit = False
        self._shape = (ctypes.c_int64 * self.ndim)(*shape)
        kind = _type_code(self.dtype), 8 * self.dtype.itemsize, 1, 0
        self.managed = Versioned(
            (1, 1),
            tensor=DLTensor(self.data, (ROCM, 0), self.ndim, kind, ctypes.addressof(self._shape)),
        )

    @classmethod
    def of(cls, x):
        x = np.array(x, order="C")
        array = cls(x.shape, x.dtype)
        hip("Memcpy", array.data, c_void_p(x.ctypes.data), array.size, MEMCPY_DEFAULT)
        return array

    def numpy(self):
        x = np.empty(self.shape, self.dtype)
        hip("Memcpy", c_void_p(x.ctypes.data), self.data, self.size, MEMCPY_DEFAULT)
        return x

    def __array_namespace__(self):
        return sys.modules[__name__]

    def __dlpack_device__(self):
        return tuple(self.managed.tensor.device)

    def __dlpack__(self, stream, max_version):
        self.streams_asked_for.append(stream)
        return _capsule(ctypes.addressof(self.managed), b"dltensor_versioned")


current_stream = c_void_p()
allocated = []


@ctypes.PYFUNCTYPE(c_int, ctypes.py_object, POINTER(DLTensor))
def _lend(array, out):
    out[0] = array.managed.tensor
    return 0


@ctypes.PYFUNCTYPE(c_int, c_int32, c_int32, POINTER(c_void_p))
def _name_stream(kind, device, out):
    out[0] = current_stream
    return 0


_EXCHANGE_API = (c_void_p * 7)(
    1, 0, 0, 0, 0, ctypes.cast(_lend, c_void_p), ctypes.cast(_name_stream, c_void_p)
)


class StreamedArray(Array):
    """Names its current stream as PyTorch does, through DLPack's exchange API."""

    __dlpack_c_exchange_api__ = _capsule(ctypes.addressof(_EXCHANGE_API), b"dlpack_exchange_api")


reserve = []
"""Arrays that `empty` hands out first, as a caching allocator would during a graph capture."""


def empty(shape, dtype, device):
    fitting = [x for x in reserve if (x.shape, x.dtype) == (shape, dtype)]
    allocated.append(fitting[0] if fitting else Array(shape, dtype))
    return allocated[-1]


def asarray(value, device):
    return Array.of(value)


def full(shape, value, dtype, device):
    return Array.of(np.full(shape, value, dtype))


def astype(x, dtype):
    return Array.of(x.numpy().astype(dtype))
