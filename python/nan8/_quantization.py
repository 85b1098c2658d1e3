"""fp8 and fp4 with scales."""

# The compiled functions have no annotations.
# mypy: warn-return-any=false

from typing import Any

from numpy import ndarray

from nan8._adopt import adopt, adopt_all, read_noise
from nan8._arguments import name_of, split_out
from nan8._library import Library
from nan8._numpy import as_array, as_floats
from nan8._shortcuts import shortcut
from nan8._types import (
    LITERALS,
    NUMBERS,
    A,
    Array,
    Block,
    DType,
    Number,
    Operand,
    Overflow,
    Rounding,
    ScaleLayout,
    ScaleRule,
)

_FNUZ_OF = {"float8_e4m3fn": "float8_e4m3fnuz", "float8_e5m2": "float8_e5m2fnuz"}


def _adopt_with_scale(x: Any, scale: Any, out: Any) -> tuple[Library, Array, Any]:
    """A number stays one if the library can pass it on, so that nothing is copied to a GPU."""
    if scale is None:
        raise TypeError("scale should be an array or a number, not None")
    if type(scale) in NUMBERS:
        library, adopted = adopt(x, out)
        if library.takes_number_scales:
            return library, adopted, scale
    if type(x) is type(scale) is ndarray and scale.ndim == 0:
        scale = as_array(scale, "float32")  # a float64 counts as a number
    library, (x, scale) = adopt_all((x, scale), out, "float32")
    return library, x, scale


def _is_array(scale: Any) -> bool:
    if isinstance(scale, ndarray):
        return scale.ndim > 0  # torch.compile shows NumPy's scalars as 0-d arrays
    return not isinstance(scale, LITERALS) and hasattr(scale, "__dlpack__")


def _read_limit(library: Library, x: Array, limit: Any) -> tuple[Any, Array]:
    """`amax_limit` as a number, or else as an array of float32 that stays on its device."""
    if not _is_array(limit) or (getattr(limit, "ndim", None) == 0 and library.has_value(limit)):
        return limit, None
    limit = library.with_room_for(adopt_all((x, limit), None)[1][1], 0.0)
    if name_of(limit.dtype) != "float32":
        limit = library.functions.cast(None, limit, "float32", "saturate", "nearest", 0, None)
    return None, limit


@shortcut("quantize")
def quantize(
    x: Operand[A],
    dtype: DType,
    block: Block = None,
    *,
    scale: Operand[A] | None = None,
    scale_rule: ScaleRule | None = None,
    scale_dtype: DType = None,
    scale_layout: ScaleLayout = "plain",
    bound: Number | None = None,
    amax_limit: Number | Array = None,
    min_scale: Number | None = None,
    divide: bool = False,
    overflow: Overflow = "saturate",
    rounding: Rounding = "nearest",
    seed: int | Array = None,
    amax_out: Array = None,
    out: Any = None,
) -> tuple[A, A]:
    """Returns `(q, scale)`, with `x` close to `q * scale`. NaN and Inf don't affect a scale.

    Args:
        dtype: An fp8 type, or "float4_e2m1fn_x2". That packs two codes in a byte, so `q` has half
            of `x`'s columns, and is uint8 outside PyTorch. A NaN makes its block's scale NaN.
        block: The (rows, columns) of the last two axes that share a scale; -1 means the whole axis.
            (1, -1) is per token, and (1, 32) is MX. None means one scale for the tensor.
        scale: Given scales, as `dequantize` takes them. `scale_rule`, `scale_dtype`, `amax_limit`
            and `min_scale`, which are for measured ones, then have no effect.
        scale_rule: "exact" is amax / bound, and the default. "pow2_ceil" is the next power of two,
            and the default for e8m0. "pow2_floor" is the OCP MX rule. "pow2_even" is that after
            rounding amax to the codes' precision, and the default for fp4. "reciprocal" is
            amax * (1 / bound).
        scale_dtype: "float32", "bfloat16" or "float8_e8m0fnu"; "uint8" gives e8m0's bytes. By
            default float32, or e8m0 for fp4.
        scale_layout: "32x8" is the padded order that hipBLASLt's and AITER's GEMMs take.
        bound: What amax is scaled to; by default the format's largest value.
        amax_limit: The most that a block's amax counts as: a number, or an array of one.
        min_scale: By default 2**-126, or 2**-127 for e8m0.
        divide: Computes x / scale, in place of x * (1 / scale).
        overflow, rounding, seed: As in `cast`.
        amax_out: One float32 beside `x`, which is raised to `x`'s largest finite magnitude.
        out: An array for `q`, or a pair for both results.

    >>> q, scale = nan8.quantize(np.float32([[1, -7], [56, 28]]), "float8_e4m3fn", (1, -1))
    >>> q.tolist(), scale.tolist()
    ([[64.0, -448.0], [448.0, 224.0]], [[0.015625], [0.125]])
    """
    encoding = (divide, overflow, scale_layout)
    if scale is None:
        library, x = adopt(x, out, True)
        limit, limit_array = _read_limit(library, x, amax_limit)
        measuring = (scale_dtype, scale_rule, bound, limit, min_scale, *encoding, limit_array)
        noise = read_noise(library, x, rounding, seed)
        return library.functions.quantize(out, x, dtype, block, *measuring, *noise, amax_out)

    q, same_scale = split_out(out, 2)
    if same_scale is not None and same_scale is not scale:
        raise ValueError("with a given scale, out is only for q")
    library, x, adopted = _adopt_with_scale(as_floats(x), scale, q)
    noise = read_noise(library, x, rounding, seed)
    arguments = (x, adopted, dtype, block, bound, *encoding, *noise, amax_out)
    if type(adopted) in NUMBERS:
        return library.functions.quantize_scalar(q, *arguments)
    given: Array = scale if _is_array(scale) else adopted
    return library.functions.quantize_static(q, *arguments), given


def fake_quantize(
    x: Operand[A],
    dtype: DType,
    block: Block = None,
    *,
    scale: Operand[A] | None = None,
    scale_rule: ScaleRule | None = None,
    scale_dtype: DType = None,
    bound: Number | None = None,
    amax_limit: Number | Array = None,
    min_scale: Number | None = None,
    divide: bool = False,
    overflow: Overflow = "saturate",
    rounding: Rounding = "nearest",
    seed: int | Array = None,
    amax_out: Array = None,
    out: Array = None,
) -> A:
    """`dequantize(quantize(x))` in `x`'s type, in one pass. Its gradient is the identity.

    The keywords are `quantize`'s. Nothing is packed, so fp4 takes any length.

    >>> nan8.fake_quantize(np.float32([0.3, 1.3, 2.4, 6]), "float4_e2m1fn_x2", (1, 32))
    array([0.5, 1.5, 2. , 6. ], dtype=float32)
    """
    if isinstance(out, (tuple, list)):
        raise TypeError(f"out should be an array, not {type(out).__name__}")
    encoding = (divide, overflow, "plain")
    if scale is None:
        library, x = adopt(x, out, True)
        limit, limit_array = _read_limit(library, x, amax_limit)
        measuring = (scale_dtype, scale_rule, bound, limit, min_scale, *encoding, limit_array)
        noise = read_noise(library, x, rounding, seed)
        return library.functions.fake_quantize(out, x, dtype, block, *measuring, *noise, amax_out)[
            0
        ]

    library, x, scale = _adopt_with_scale(as_floats(x), scale, out)
    functions, noise = library.functions, read_noise(library, x, rounding, seed)
    run = (
        functions.fake_quantize_scalar if type(scale) in NUMBERS else functions.fake_quantize_static
    )
    return run(out, x, scale, dtype, block, bound, *encoding, *noise, amax_out)


@shortcut("dequantize", "dequantize_scalar")
def dequantize(
    q: Operand[A],
    scale: Operand[A],
    dtype: DType,
    block: Block = None,
    *,
    format: DType = None,
    scale_layout: ScaleLayout = "plain",
    out: Array = None,
) -> A:
    """`q * scale`, in float32 and then in `dtype`. A finite code saturates, and never gives Inf.

    Args:
        scale: float32, bfloat16, float16, float8_e4m3fn or e8m0; uint8 means e8m0, as it does in
            checkpoints. Its shape is the one that `quantize` gives, or that with some axes 1, which
            broadcast, or that with all its 1s left out. It may also be one value.
        format: What a uint8 `q` holds: an fp8 type, or "float4_e2m1fn_x2".
        scale_layout: As in `quantize`.

    >>> nan8.dequantize(np.uint8([0x71, 0x0A]), 2.0, "float32", format="float4_e2m1fn_x2")
    array([ 1., 12., -2.,  0.], dtype=float32)
    """
    library, q, scale = _adopt_with_scale(q, scale, out)
    functions = library.functions
    run = functions.dequantize_scalar if type(scale) in NUMBERS else functions.dequantize
    return run(out, q, scale, dtype, block, format, scale_layout)


def to_fnuz(q: Operand[A], scale: Operand[A], *, out: Any = None) -> tuple[A, A]:
    """Turns OCP codes and scales into FNUZ ones, as MI300 needs, with the same products.

    `out=q` converts the codes in place, and returns a view of them. The scales are doubled into a
    new array, or into the second of a pair of outputs.

    >>> q, scale = nan8.to_fnuz(nan8.cast([448, -1], "float8_e4m3fn"), 0.25)
    >>> q.dtype.name, q.tolist(), scale.tolist()
    ('float8_e4m3fnuz', [224.0, -0.5], 0.5)
    """
    library, ocp, scale = _adopt_with_scale(q, scale, out)
    name = name_of(ocp.dtype)
    if name not in _FNUZ_OF:
        raise TypeError(f"q is {name}, but should be one of: {', '.join(_FNUZ_OF)}")
    codes, doubled = split_out(out, 2)
    if getattr(codes, "dtype", None) == ocp.dtype:
        out = library.view(codes, _FNUZ_OF[name]), doubled
    run = library.functions.to_fnuz_scalar if type(scale) in NUMBERS else library.functions.to_fnuz
    return run(out, ocp, scale, _FNUZ_OF[name])
