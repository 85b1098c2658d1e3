"""NumPy's arrays, and those that other libraries lend it on the host."""

from typing import Any

import numpy as np

from nan8 import _backends
from nan8._library import Library, Operation, prefer_out
from nan8._types import DTYPES, Array, DType, Shape, supported_name_of

HOST_DEVICES = (1, 3, 11)  # DLPack's CPU, and its pinned memory of CUDA and ROCm

_DTYPES: dict[DType, DType] = {name: np.dtype(name) for name in DTYPES}
_DTYPES |= {key: dtype for dtype in _DTYPES.values() for key in (dtype, dtype.type)}


def is_on_gpu(x: Any) -> bool:
    return hasattr(x, "__dlpack_device__") and x.__dlpack_device__()[0] not in HOST_DEVICES


def _share(x: Any) -> Array:
    if isinstance(x, np.ma.MaskedArray):
        raise TypeError("a masked array can't be served; fill it first")
    if hasattr(x, "nnz"):
        raise TypeError("a sparse array can't be served; make it dense first")
    if isinstance(x, np.ndarray) or not hasattr(x, "__dlpack__"):
        return np.asarray(x)
    if is_on_gpu(x):
        raise ValueError("the operands are on two devices: the CPU and a GPU")
    return _backends.cpu.to_numpy(x)


def as_array(x: Any) -> Array:
    x = _share(x)
    return x if x.dtype.isnative else x.astype(x.dtype.newbyteorder())


def _as_scalar_if_0d(out: Any, result: Array) -> Array:
    if out is not None:
        return out
    return result if result.ndim else result[()]


class NumPy(Library):
    core = _backends.cpu

    def dtype(self, given: DType) -> DType:
        try:
            return _DTYPES[given]
        except KeyError:
            return _DTYPES[supported_name_of(given)]

    def empty(self, like: Array, shape: Shape | None, dtype: DType) -> Array:
        return np.empty_like(like, dtype) if shape is None else np.empty(shape, dtype)

    def check_out(self, out: Any) -> Array:
        if type(out) is np.ndarray:
            return out
        if not hasattr(out, "__dlpack__") or hasattr(out, "requires_grad"):
            raise TypeError(f"out should be an array like the input, not {type(out).__name__}")
        return _share(out)

    def is_integer(self, x: Array) -> bool:
        return x.dtype.kind in "iu"

    def promote(self, a: Array, b: Array | float) -> DType:
        other = float if isinstance(b, float) else b.dtype
        return np.maximum.resolve_dtypes((a.dtype, other, None))[2]

    def convert(self, x: Array, dtype: DType) -> Array:
        return x.astype(dtype, copy=False)

    def run(self, operation: Operation, name: str, out: Any, *arguments: Any) -> Any:
        results = operation(self, name, out, *arguments)
        if out is None and type(results) is np.ndarray and results.ndim:
            return results
        return prefer_out(results, out, _as_scalar_if_0d)


class LentToNumPy(NumPy):
    """Results go back through the lender's array API."""

    def __init__(self, namespace: Any) -> None:
        self._namespace = namespace

    def run(self, operation: Operation, name: str, out: Any, *arguments: Any) -> Any:
        return prefer_out(operation(self, name, out, *arguments), out, self._give_back)

    def _give_back(self, out: Any, result: Array) -> Array:
        return self._namespace.asarray(result) if out is None else out
