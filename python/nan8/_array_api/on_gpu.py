"""On a GPU, the library's own functions allocate, promote and convert."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from nan8._arguments import DTYPES, PACKED_FP4, is_on_gpu, name_of
from nan8._backends import gpu
from nan8._library import Library
from nan8._numpy import as_array
from nan8._types import INDEX, LITERALS, Array, DType, Shape


def _empty(like: Array, number: int, shape: Shape | None = None) -> Array:
    namespace, name = like.__array_namespace__(), DTYPES[number - 1]
    name = "uint8" if name == PACKED_FP4 else name
    if not hasattr(namespace, name):
        raise TypeError(f"the input's library has no {name}")
    shape = like.shape if shape is None else shape
    return namespace.empty(shape, dtype=getattr(namespace, name), device=like.device)


class OnGpu(Library):
    def promote(self, operands: Sequence[Array]) -> DType:
        return operands[0].__array_namespace__().result_type(*operands)

    def convert(self, x: Array, dtype: DType) -> Array:
        return x if x.dtype == dtype else x.__array_namespace__().astype(x, dtype)

    def has_value(self, x: Array) -> bool:
        return not is_on_gpu(x)

    def with_room_for(self, x: Array, number: Any) -> Array:
        name = name_of(x.dtype)
        if type(number) is float and "float" not in name:
            return self.convert(x, self.promote((x, 0.0)))
        if type(number) is int and name == "bool":
            return self.convert(x, self.promote((x, 0)))
        return x


@functools.cache
def _library() -> OnGpu:
    return OnGpu(gpu().functions(empty=_empty))


def adopt_on_gpu(
    operands: Sequence[Any], lender: Any, literal: str | None
) -> tuple[Library, Sequence[Array]]:
    """Numbers and lists move to `lender`'s device. Arrays stay where they are, unless they are
    NumPy's and serve as an INDEX.
    """
    if not hasattr(lender, "__array_namespace__"):
        raise TypeError(
            f"{type(lender).__name__} has no __array_namespace__ to allocate results with"
        )
    arrays, namespace = list(operands), lender.__array_namespace__()
    for i, x in enumerate(operands):
        is_index = i > 0 and literal == INDEX and isinstance(x, np.ndarray)
        if not (is_index or isinstance(x, (*LITERALS, np.generic))):
            continue
        on_host = as_array(x, literal if i > 0 else None)
        if on_host.ndim > 0:
            arrays[i] = namespace.asarray(on_host, device=lender.device)
        else:  # a fill, unlike a copy, needn't wait
            dtype = getattr(namespace, on_host.dtype.name)
            arrays[i] = namespace.full((), on_host.item(), dtype=dtype, device=lender.device)
    return _library(), arrays
