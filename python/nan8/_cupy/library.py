"""Takes CuPy's arrays, and promotes them by NumPy's rules, as CuPy does."""

import functools
from collections.abc import Sequence
from typing import Any

import cupy
import numpy as np

from nan8._arguments import name_of
from nan8._cupy.functions import make_functions
from nan8._formats import BITS_OF, as_format
from nan8._library import Library, saturate_to_fp8
from nan8._numpy import NUMPY, as_array
from nan8._types import INDEX, LITERALS, Array, DType, Formatted


def _plain(x: Array) -> Array:
    return x.array if type(x) is Formatted else x


class CuPy(Library):
    def promote(self, operands: Sequence[Array]) -> DType:
        return NUMPY.promote(operands)

    def convert(self, x: Array, dtype: DType) -> Array:
        if x.dtype == dtype:
            return x
        name = name_of(dtype)
        if type(x) is not Formatted and name not in BITS_OF:
            with x.device:
                return x.astype(dtype)
        x = self.with_room_for(x, 0.0)
        if name.startswith("float8"):
            return as_format(saturate_to_fp8(self.functions, x, dtype), name)
        # With "nan", an overflow gives Inf, as in `astype`.
        return self.view(self.functions.cast(None, x, dtype, "nan", "nearest", 0, None), name)

    def with_room_for(self, x: Array, number: Any) -> Array:
        if type(number) is float and x.dtype.kind in "biu":
            return self.convert(x, np.dtype(float))
        return self.convert(x, np.dtype(int)) if type(number) is int and x.dtype == bool else x

    def has_value(self, x: Array) -> bool:
        return not isinstance(_plain(x), cupy.ndarray)

    def view(self, x: Array, name: str) -> Array:
        return _viewed_as(_plain(x), name)


def _viewed_as(x: Array, name: str) -> Array:
    return as_format(x.view(BITS_OF[name]), name) if name in BITS_OF else x.view(name)


@functools.cache
def _library() -> CuPy:
    return CuPy(make_functions())


def _upload(x: Array, device: Any) -> Array:
    name = x.dtype.name
    bits = x.view(BITS_OF.get(name, x.dtype))
    with device:
        # A fill, unlike a copy, needn't wait and can be captured.
        moved = cupy.full((), bits[()], bits.dtype) if x.ndim == 0 else cupy.asarray(bits)
    return _viewed_as(moved, name)


def _as_cupy(x: Any, literal: str | None, device: Any) -> Array:
    if isinstance(x, cupy.ndarray):
        # CuPy can hold ml_dtypes' types, though on ROCm it can't compute with them.
        is_foreign = x.dtype.isbuiltin != 1 and x.dtype.name in BITS_OF
        return _viewed_as(x, x.dtype.name) if is_foreign else x
    is_small_or_index = isinstance(x, np.ndarray) and (x.ndim == 0 or literal == INDEX)
    if is_small_or_index or isinstance(x, (*LITERALS, np.generic)):
        return _upload(as_array(x, literal), device)
    return x


def adopt(
    operands: Sequence[Any], out: Any, literal: str | None
) -> tuple[Library, Sequence[Array]]:
    """Numbers, lists and indices move to the device. The call refuses any other host array."""
    device = next(x.device for x in map(_plain, operands) if isinstance(x, cupy.ndarray))
    return _library(), [
        _as_cupy(x, literal if i > 0 else None, device) for i, x in enumerate(operands)
    ]
