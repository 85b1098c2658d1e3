"""The operations, with CuPy's memory and stream."""

from typing import Any

import cupy

from nan8._arguments import DTYPES, PACKED_FP4
from nan8._backends import gpu
from nan8._formats import BITS_OF
from nan8._types import Array, Shape

_in_graphs: dict[int, Array] = {}
"""Scratch arrays of captured calls, by their ids. Back in CuPy's pool, one would become someone
else's array, which each replay would overwrite. Nothing tells when a graph dies, so they stay."""


def _stream_of(x: Array) -> Any:
    return cupy.cuda.get_current_stream(x.device.id)


def _keep_if_captured(x: Array) -> Array:
    if _stream_of(x).is_capturing():
        _in_graphs[id(x)] = x
    return x


def _empty(like: Array, number: int, shape: Shape | None = None) -> Array:
    name = DTYPES[number - 1]
    dtype = "uint8" if name == PACKED_FP4 else BITS_OF.get(name, name)
    with like.device:
        made = cupy.empty_like(like, dtype) if shape is None else cupy.empty(shape, dtype)
        return _keep_if_captured(made)


def _give(result: Array) -> Array:
    """A result is the caller's to keep."""
    return _in_graphs.pop(id(result), result)


def make_functions() -> Any:
    functions = gpu().functions(
        empty=_empty, give=_give, stream=lambda x: _stream_of(x).ptr, stores_bits=True
    )
    fake_quantize = functions.fake_quantize

    def keeping_scale(*arguments: Any) -> tuple[Array, Array]:
        """Its scales are scratch too, since the caller never gets them."""
        result, scale = fake_quantize(*arguments)
        return result, _keep_if_captured(scale)

    functions.fake_quantize = keeping_scale
    return functions
