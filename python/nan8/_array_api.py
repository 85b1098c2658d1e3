"""GPU arrays of libraries that follow the array API standard."""

from typing import Any

from nan8 import _backends
from nan8._library import Library
from nan8._types import DTYPES, Array, DType, Shape, name_of


def _empty(like: Array, number: int, shape: Shape | None = None, strides: Shape = ()) -> Array:
    namespace, name = like.__array_namespace__(), DTYPES[number - 1]
    if not hasattr(namespace, name):
        raise TypeError(f"the input's library has no {name}")
    shape = like.shape if shape is None else shape
    return namespace.empty(shape, dtype=getattr(namespace, name), device=like.device)


class OnGpu(Library):
    def is_integer(self, x: Array) -> bool:
        return "int" in name_of(x.dtype)

    def promote(self, a: Array, b: Array | float) -> DType:
        return a.__array_namespace__().result_type(a, b)

    def convert(self, x: Array, dtype: DType) -> Array:
        return x if x.dtype == dtype else x.__array_namespace__().astype(x, dtype)


def adopt(x: Any, other: Any, moves_other: bool) -> tuple[Library, Array, Array]:
    if not hasattr(x, "__array_namespace__"):
        raise TypeError(f"{type(x).__name__} has no __array_namespace__ to allocate results with")
    if moves_other:
        other = x.__array_namespace__().asarray(other, device=x.device)
    return OnGpu(_backends.gpu().Functions(_empty)), x, other
