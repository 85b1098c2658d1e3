"""NumPy's arrays, and those that other libraries lend it on the host."""

from typing import Any

import numpy as np

from nan8 import _backends
from nan8._library import Finishing, Library
from nan8._types import LITERALS, Array, DType, name_of, split_out

HOST_DEVICES = (1, 3, 11)  # DLPack's CPU, and its pinned memory of CUDA and ROCm


class NumPy(Library):
    def is_integer(self, x: Array) -> bool:
        return x.dtype.kind in "iu"

    def promote(self, a: Array, b: Array | float) -> DType:
        other = float if isinstance(b, float) else b.dtype
        return np.maximum.resolve_dtypes((a.dtype, other, None))[2]

    def convert(self, x: Array, dtype: DType) -> Array:
        return x.astype(dtype, copy=False)


NUMPY = NumPy(_backends.cpu.Functions(None))


def is_on_gpu(x: Any) -> bool:
    return hasattr(x, "__dlpack_device__") and x.__dlpack_device__()[0] not in HOST_DEVICES


def _check_servable(x: Any) -> None:
    if isinstance(x, np.ma.MaskedArray):
        raise TypeError("a masked array can't be served; fill it first")
    if hasattr(x, "nnz"):
        raise TypeError("a sparse array can't be served; make it dense first")
    if hasattr(x, "requires_grad"):
        raise TypeError("out is a tensor, but no input is")


def as_array(x: Any) -> Array:
    _check_servable(x)
    if isinstance(x, np.ndarray) or not hasattr(x, "__dlpack__"):
        return np.asarray(x)
    if is_on_gpu(x):
        raise ValueError("the operands are on two devices: the CPU and a GPU")
    return _backends.cpu.to_numpy(x)


class _Lent(NumPy):
    """Leaves promotion and results to the array API of the library that lent the operands."""

    def __init__(self, lender: Any, x: Any, other: Any) -> None:
        super().__init__(Finishing(NUMPY.functions, self._give_back))
        self._namespace = lender.__array_namespace__()
        self._operands = (x, other) if type(x) is type(other) else None

    def promote(self, a: Array, b: Array | float) -> DType:
        if self._operands is None:
            return super().promote(a, b)
        return np.dtype(name_of(self._namespace.result_type(*self._operands)))

    def _give_back(self, out: Any, result: Array) -> Array:
        return self._namespace.asarray(result) if out is None else out


def adopt(x: Any, other: Any, out: Any) -> tuple[Library, Array, Array]:
    for part in split_out(out):
        _check_servable(part)
    lender = other if isinstance(x, LITERALS) else x
    is_lent = hasattr(lender, "__array_namespace__") and not isinstance(
        lender, (np.ndarray, np.generic)
    )
    library = _Lent(lender, x, other) if is_lent else NUMPY
    return library, as_array(x), None if other is None else as_array(other)
