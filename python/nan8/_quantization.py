"""fp8 with scales."""

from collections.abc import Sequence
from typing import Any

from numpy import ndarray

from nan8._adopt import adopt, adopt_all
from nan8._arguments import name_of, split_out
from nan8._library import Library
from nan8._numpy import as_array, as_floats
from nan8._shortcuts import shortcut
from nan8._types import LITERALS, Array, Block, DType, Number, Overflow, ScaleRule

_FNUZ_OF = {"float8_e4m3fn": "float8_e4m3fnuz", "float8_e5m2": "float8_e5m2fnuz"}


def _adopt_with_scale(x: Any, scale: Any, out: Any) -> tuple[Library, Sequence[Array]]:
    if scale is None:
        raise TypeError("scale should be an array or a number, not None")
    if type(x) is type(scale) is ndarray and scale.ndim == 0:
        scale = as_array(scale, "float32")  # a float64 counts as a number
    return adopt_all((x, scale), out, "float32")


def _is_array(scale: Any) -> bool:
    if isinstance(scale, ndarray):
        return scale.ndim > 0  # torch.compile shows NumPy's scalars as 0-d arrays
    return not isinstance(scale, LITERALS) and hasattr(scale, "__dlpack__")


@shortcut("quantize")
def quantize(
    x: Array,
    dtype: DType,
    block: Block = None,
    *,
    scale: Array = None,
    scale_rule: ScaleRule | None = None,
    scale_dtype: DType = "float32",
    bound: Number | None = None,
    amax_limit: Number | None = None,
    min_scale: Number | None = None,
    divide: bool = False,
    overflow: Overflow = "saturate",
    out: Any = None,
) -> tuple[Array, Array]:
    """Returns `(q, scale)`, with `x` close to `q * scale`. NaN and Inf don't affect a scale.

    Args:
        block: The (rows, columns) of the last two axes that share a scale; -1 means the whole axis.
            (1, -1) is per token. None means one scale for the tensor.
        scale: Given scales, as `dequantize` takes them. `scale_rule`, `scale_dtype`, `amax_limit`
            and `min_scale`, which are for measured ones, then have no effect.
        scale_rule: "exact" is amax / bound, and the default. "pow2_ceil" is the next power of two,
            and the default for e8m0. "pow2_floor" is the OCP MX rule. "reciprocal" is
            amax * (1 / bound).
        scale_dtype: "float32", "bfloat16" or "float8_e8m0fnu". "uint8" gives e8m0's bytes.
        bound: What amax is scaled to; by default the format's largest value.
        amax_limit: The most that a block's amax counts as.
        min_scale: By default 2**-126, or 2**-127 for e8m0.
        divide: Computes x / scale, in place of x * (1 / scale).
        out: An array for `q`, or a pair for both results.
    """
    if scale is not None:
        q, same_scale = split_out(out, 2)
        if same_scale is not None and same_scale is not scale:
            raise ValueError("with a given scale, out is only for q")
        library, (x, adopted) = _adopt_with_scale(as_floats(x), scale, q)
        q = library.functions.quantize_static(q, x, adopted, dtype, block, bound, divide, overflow)
        return q, scale if _is_array(scale) else adopted
    library, x = adopt(x, out, True)
    results: tuple[Array, Array] = library.functions.quantize(
        out,
        x,
        dtype,
        block,
        scale_dtype,
        scale_rule,
        bound,
        amax_limit,
        min_scale,
        divide,
        overflow,
    )
    return results


@shortcut("dequantize")
def dequantize(
    q: Array, scale: Array, dtype: DType, block: Block = None, *, out: Array = None
) -> Array:
    """`q * scale`, in float32 and then in `dtype`. A finite code saturates, and never gives Inf.

    `scale` is float32, bfloat16, float16 or e8m0; uint8 means e8m0, as it does in checkpoints. Its
    shape is the one that `quantize` gives, or that with some axes 1, which broadcast, or that with
    all its 1s left out. It may also be one value.
    """
    library, (q, scale) = _adopt_with_scale(q, scale, out)
    return library.functions.dequantize(out, q, scale, dtype, block)


def to_fnuz(q: Array, scale: Array, *, out: Any = None) -> tuple[Array, Array]:
    """Turns OCP codes and scales into FNUZ ones, as MI300 needs, with the same products.

    `out=q` converts the codes in place, and returns a view of them. The scales are doubled into a
    new array, or into the second of a pair of outputs.
    """
    library, (q, scale) = _adopt_with_scale(q, scale, out)
    name = name_of(q.dtype)
    if name not in _FNUZ_OF:
        raise TypeError(f"q is {name}, but should be one of: {', '.join(_FNUZ_OF)}")
    codes, doubled = split_out(out, 2)
    if getattr(codes, "dtype", None) == q.dtype:
        out = library.view(codes, _FNUZ_OF[name]), doubled
    results: tuple[Array, Array] = library.functions.to_fnuz(out, q, scale, _FNUZ_OF[name])
    return results
