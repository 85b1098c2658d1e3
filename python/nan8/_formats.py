"""fp8 and bfloat16 for libraries that lack them."""

import sys

import numpy as np

from nan8._arguments import DTYPES, name_of, read_dtype
from nan8._types import Array, DType, Formatted

BITS_OF = {"bfloat16": "uint16"} | {name: "uint8" for name in DTYPES if name.startswith("float8")}


def as_format(array: Array, dtype: DType) -> Array:
    """Names the fp8 format that a uint8 array holds, or says that a uint16 one holds bfloat16.

    This is for libraries without those types, such as CuPy. Nothing is copied, and every function
    takes the result in place of an array. A library that has the type gives its own view.

    >>> codes = np.uint8([0x38, 0x7F])
    >>> nan8.isnan(nan8.as_format(codes, "float8_e4m3fn"))
    array([False,  True])
    """
    number = read_dtype("dtype", dtype)
    name = DTYPES[number - 1]
    if name not in BITS_OF:
        raise TypeError(f"dtype is {name}, but should be one of: {', '.join(BITS_OF)}")
    held = name_of(getattr(array, "dtype", type(array)))
    if held != BITS_OF[name]:
        raise TypeError(f"array is {held}, but the bits of {name} are {BITS_OF[name]}")
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(array, torch.Tensor):
        return array.view(getattr(torch, name))
    jax = sys.modules.get("jax")
    if isinstance(array, (np.ndarray, np.generic)) or (jax and isinstance(array, jax.Array)):
        return array.view(np.dtype(name))
    if array.__dlpack_device__()[0] == 1:
        return np.from_dlpack(array).view(name)
    return Formatted(array, np.dtype(name), number)
