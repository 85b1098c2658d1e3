"""GPU arrays of libraries that follow the array API standard."""

from typing import Any

from nan8 import _backends
from nan8._library import Library, Operation
from nan8._types import Array, DType, Shape, name_of, supported_name_of


class OnGpu(Library):
    def __init__(self, x: Array) -> None:
        if not hasattr(x, "__array_namespace__"):
            raise TypeError(
                f"{type(x).__name__} has no __array_namespace__ to allocate results with"
            )
        self._namespace = x.__array_namespace__()
        self.core = _backends.gpu()

    def dtype(self, given: DType) -> DType:
        name = supported_name_of(given)
        if not hasattr(self._namespace, name):
            raise TypeError(f"the input's library has no {name}")
        return getattr(self._namespace, name)

    def empty(self, like: Array, shape: Shape | None, dtype: DType) -> Array:
        shape = like.shape if shape is None else shape
        return self._namespace.empty(shape, dtype=dtype, device=like.device)

    def check_out(self, out: Any) -> Array:
        if not hasattr(out, "__dlpack__"):
            raise TypeError(f"out should be an array like the input, not {type(out).__name__}")
        return out

    def is_integer(self, x: Array) -> bool:
        return "int" in name_of(x.dtype)

    def promote(self, a: Array, b: Array | float) -> DType:
        return self._namespace.result_type(a, b)

    def convert(self, x: Array, dtype: DType) -> Array:
        return x if x.dtype == dtype else self._namespace.astype(x, dtype)

    def run(self, operation: Operation, name: str, out: Any, *arguments: Any) -> Any:
        return operation(self, name, out, *arguments)
