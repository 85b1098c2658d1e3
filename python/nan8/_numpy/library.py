"""Promotes NumPy's arrays. The compiled module allocates them itself."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nan8._backends import cpu
from nan8._library import Library, saturate_to_fp8
from nan8._types import Array, DType


class NumPy(Library):
    def promote(self, operands: Sequence[Array]) -> DType:
        dtype = operands[0].dtype
        for x in operands[1:]:
            # Unlike `result_type`, this finds a type for every pair of ml_dtypes' types.
            dtype = np.maximum.resolve_dtypes((dtype, x.dtype, None))[2]
        return dtype

    def convert(self, x: Array, dtype: DType) -> Array:
        if x.dtype != dtype and dtype.name.startswith("float8"):
            return np.asarray(saturate_to_fp8(NUMPY.functions, x.astype(float), dtype))
        return x.astype(dtype, copy=False)

    def with_room_for(self, x: Array, number: Any) -> Array:
        if type(number) is float:
            return x.astype(float) if x.dtype.kind in "biu" else x
        return x.astype(int) if type(number) is int and x.dtype.kind == "b" else x


NUMPY = NumPy(cpu.functions())
