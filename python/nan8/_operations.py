"""Each call's outputs, and its way into a compiled module.

The same functions run a call, and give PyTorch's tracers its shapes. Each takes the library, the
name of the compiled function, and the caller's `out`; the rest is a PyTorch operator's signature.
"""

from typing import Any

from nan8._library import Library, split_out
from nan8._types import Array, Block, DType, Number, Shape


def _broadcast(a: Shape, b: Shape) -> Shape:
    rank = max(len(a), len(b))
    pairs = list(
        zip((1,) * (rank - len(a)) + tuple(a), (1,) * (rank - len(b)) + tuple(b), strict=True)
    )
    if any(m != 1 and n != 1 and m != n for m, n in pairs):
        raise ValueError(f"shapes {tuple(a)} and {tuple(b)} don't broadcast")
    return tuple(n if m == 1 else m for m, n in pairs)


def _reduced(x: Array, axis: int | None, keepdims: bool) -> Shape:
    if axis is None:
        return (1,) * x.ndim if keepdims else ()
    shape = list(x.shape)
    shape[axis : axis + 1] = (1,) if keepdims else ()
    return tuple(shape)


def _segmented(x: Array, offsets: Array) -> Shape:
    cuts = offsets.shape
    if len(cuts) != 1 or cuts[0] == 0:
        raise ValueError(
            f"offsets has shape {tuple(cuts)}, but should have one axis that isn't empty"
        )
    return (cuts[0] - 1, *x.shape[1:])


def _scale_shape(x: Array, block: Block) -> Shape:
    if block is None:
        return ()
    shape = list(x.shape)
    for axis in (-1, -2)[: len(shape)]:
        shape[axis] = (shape[axis] + block[axis] - 1) // block[axis] if block[axis] > 0 else 1
    return tuple(shape)


def cast(library: Library, name: str, out: Any, x: Array, dtype: DType, overflow: str) -> Array:
    out = library.output(out, x, None, dtype)
    library.core.cast(x, out, overflow)
    return out


def quantize(
    library: Library,
    name: str,
    out: Any,
    x: Array,
    dtype: DType,
    block: Block,
    scale_dtype: DType,
    *options: Any,
) -> tuple[Array, Array]:
    q, scale = split_out(out)
    q = library.output(q, x, None, dtype)
    scale = library.output(scale, x, _scale_shape(x, block), scale_dtype)
    library.core.quantize(x, block, q, scale, *options)
    return q, scale


def quantize_static(
    library: Library,
    name: str,
    out: Any,
    x: Array,
    scale: Array,
    dtype: DType,
    block: Block,
    *options: Any,
) -> Array:
    out = library.output(out, x, None, dtype)
    library.core.quantize_static(x, scale, block, out, *options)
    return out


def dequantize(
    library: Library, name: str, out: Any, q: Array, scale: Array, dtype: DType, block: Block
) -> Array:
    out = library.output(out, q, None, dtype)
    library.core.dequantize(q, scale, block, out)
    return out


def to_fnuz(
    library: Library, name: str, out: Any, q: Array, scale: Array, dtype: DType
) -> tuple[Array, Array]:
    codes, doubled = split_out(out)
    codes = library.output(codes, q, None, dtype)
    doubled = library.output(doubled, scale, None, scale.dtype)
    library.core.to_fnuz(q, scale, codes, doubled)
    return codes, doubled


def pick(library: Library, name: str, out: Any, a: Array, b: Array, nan: str) -> Array:
    shape = None if a.shape == b.shape else _broadcast(a.shape, b.shape)
    out = library.output(out, a, shape, a.dtype)
    getattr(library.core, name)(a, b, out, nan)
    return out


def pick_scalar(library: Library, name: str, out: Any, a: Array, b: Number, nan: str) -> Array:
    out = library.output(out, a, None, a.dtype)
    getattr(library.core, name)(a, b, out, nan)
    return out


def clamp(
    library: Library, name: str, out: Any, x: Array, lo: Number | None, hi: Number | None, nan: str
) -> Array:
    out = library.output(out, x, None, x.dtype)
    library.core.clamp(x, lo, hi, out, nan)
    return out


def classify(library: Library, name: str, out: Any, x: Array) -> Array:
    out = library.output(out, x, None, library.dtype("bool"))
    getattr(library.core, name)(x, out)
    return out


def scan_nonfinite(library: Library, name: str, out: Any, x: Array) -> Array:
    out = library.empty(x, (3,), library.dtype("int64"))
    library.core.scan_nonfinite(x, out)
    return out


def search(
    library: Library,
    name: str,
    out: Any,
    x: Array,
    axis: int | None,
    nan: str,
    keepdims: bool,
    index_dtype: DType,
) -> Array:
    out = library.output(out, x, _reduced(x, axis, keepdims), index_dtype)
    getattr(library.core, name)(x, axis, nan, library.workspace, None, out)
    return out


def search_with_values(
    library: Library,
    name: str,
    out: Any,
    x: Array,
    axis: int | None,
    nan: str,
    keepdims: bool,
    index_dtype: DType,
) -> tuple[Array, Array]:
    values, indices = split_out(out)
    shape = _reduced(x, axis, keepdims)
    values = library.output(values, x, shape, x.dtype)
    indices = library.output(indices, x, shape, index_dtype)
    getattr(library.core, name.removesuffix("_with_values"))(
        x, axis, nan, library.workspace, values, indices
    )
    return values, indices


def fold(
    library: Library, name: str, out: Any, x: Array, axis: int | None, nan: str, keepdims: bool
) -> Array:
    out = library.output(out, x, _reduced(x, axis, keepdims), x.dtype)
    getattr(library.core, name)(x, axis, nan, library.workspace, out)
    return out


def search_segments(
    library: Library,
    name: str,
    out: Any,
    x: Array,
    offsets: Array,
    nan: str,
    absolute: bool,
    empty: Number | None,
    index_dtype: DType,
    check: bool,
) -> tuple[Array, Array]:
    values, indices = split_out(out)
    shape = _segmented(x, offsets)
    values = library.output(values, x, shape, x.dtype)
    indices = library.output(indices, x, shape, index_dtype)
    getattr(library.core, name)(
        x, offsets, nan, absolute, empty, check, library.workspace, values, indices
    )
    return values, indices


def fold_segments(
    library: Library,
    name: str,
    out: Any,
    x: Array,
    offsets: Array,
    nan: str,
    empty: Number | None,
    check: bool,
) -> Array:
    out = library.output(out, x, _segmented(x, offsets), x.dtype)
    getattr(library.core, name)(x, offsets, nan, False, empty, check, library.workspace, out)
    return out
