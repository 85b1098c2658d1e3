"""An error names its cause, in the caller's words."""

import re

import nan8
import numpy as np
import pytest

X = np.float32([[1, 2], [3, 4]])
Q = X.astype("float8_e4m3fn")
BYTES = np.uint8([1, 2])
E5M2, FP4 = "float8_e5m2", "float4_e2m1fn_x2"
HUGE = np.broadcast_to(np.int8(1), (2**56 + 1,))
LONG = np.broadcast_to(np.int8(1), (2**31 + 1,))
READ_ONLY = np.broadcast_to(X, X.shape)
WORDS_OF_C = re.compile(r"nan8_|NAN8_|->|NULL|std::|_static|_scalar|_array|out_scale")

TYPE_ERRORS = [
    ("masked", lambda: nan8.argmax(np.ma.masked_less(X, 2))),
    ("lo is masked", lambda: nan8.clamp(X, np.ma.masked, None)),
    ("masked", lambda: nan8.maximum(X, np.ma.masked)),
    ("sparse", lambda: nan8.argmax(pytest.importorskip("scipy.sparse").csr_array(X))),
    ("x is complex64", lambda: nan8.isnan(X.astype("complex64"))),
    ("b is complex64", lambda: nan8.maximum(3, X.astype("complex64"))),
    ("hi is complex128", lambda: nan8.clamp(X, 0, np.array(1j))),
    (r"hi is timedelta64\[ns\]", lambda: nan8.clamp(X, 0, np.timedelta64(1, "ns"))),
    ("lo should be a number, not str", lambda: nan8.clamp(X, "0")),
    ("x should be an array, not NoneType", lambda: nan8.isnan(None)),
    ("b should be an array or a number, not None", lambda: nan8.maximum(X, None)),
    ("scale should be an array or a number", lambda: nan8.dequantize(Q, None, "float32")),
    ("offsets should be an array", lambda: nan8.segment_max(X, None)),
    ("out should be an array", lambda: nan8.isnan(X, out=0)),
    ("^dtype is 'fp8'", lambda: nan8.cast(X, "fp8")),
    ("^dtype is None", lambda: nan8.cast(Q, None)),
    (r"^dtype is \[\]", lambda: nan8.cast(X, [])),
    ("x is float32 and dtype is int8", lambda: nan8.cast(X, "int8")),
    ("dtype is float4_e2m1fn_x2", lambda: nan8.cast(X, FP4)),
    ("scale_dtype is float32", lambda: nan8.quantize(X, FP4, scale_dtype="float32")),
    ("q is uint8, so format has to say", lambda: nan8.dequantize(BYTES, 1, "float32")),
    ("format is int8, but should be fp8", lambda: nan8.dequantize(BYTES, 1, "f4", format="i1")),
    ("q is float8_e4m3fn, but format is", lambda: nan8.dequantize(Q, 1, "f4", format=E5M2)),
    ("seed is 1.5", lambda: nan8.cast(X, E5M2, rounding="stochastic", seed=1.5)),
    ("^seed is an array of float", lambda: nan8.cast(X, E5M2, rounding="stochastic", seed=X[0])),
    ("x is float64, but stochastic", lambda: nan8.cast([1.0], E5M2, rounding="stochastic")),
    ("^amax_out is float64", lambda: nan8.quantize(X, E5M2, amax_out=np.zeros(1))),
    ("amax_out should be an array", lambda: nan8.quantize(X, E5M2, amax_out=0.0)),
    ("out should be an array, not tuple", lambda: nan8.fake_quantize(X, E5M2, out=(X, X))),
    ("k is 1.5, but should be an integer", lambda: nan8.topk(X, 1.5)),
    ("^begin is float", lambda: nan8.topk(X, 1, begin=[0.5, 0])),
    ("^rows is float", lambda: nan8.segment_max(X, [0], rows=X[0])),
    ("bits of bfloat16 are uint16", lambda: nan8.as_format(BYTES, "bfloat16")),
    ("dtype is float32, but should be one of", lambda: nan8.as_format(BYTES, "float32")),
    ("x is uint8 and dtype is float8_e5m2", lambda: nan8.cast(np.uint8([1]), E5M2)),
    ("x is float32 and dtype is int8", lambda: nan8.quantize(X, "int8", scale=1)),
    ("q is float32 and dtype is float32", lambda: nan8.dequantize(X, 1, "float32")),
    ("index_dtype is float32", lambda: nan8.argmax(X, index_dtype="float32")),
    ("index_dtype is 'long int'", lambda: nan8.segment_argmin(X, [0], index_dtype="long int")),
    ("scale_dtype is float16", lambda: nan8.quantize(X, E5M2, scale_dtype="float16")),
    ("scale is int32", lambda: nan8.dequantize(Q, np.int32([1]), "float32")),
    ("block is 128", lambda: nan8.quantize(X, E5M2, 128)),
    (r"block\[1\] is 1.5", lambda: nan8.quantize(X, E5M2, (1, 1.5))),
    ("q is float32", lambda: nan8.to_fnuz(X, 1.0)),
    (r"axis is \(0, 1\), but should be an integer", lambda: nan8.argmax(X, (0, 1))),
]
VALUE_ERRORS = [
    ("nan is 'omit', but should be one of: propagate, ignore$", lambda: nan8.amax(X, nan="omit")),
    ("one of: propagate, ignore$", lambda: nan8.segment_max(X, [0], nan="assume_none")),
    ("one of: propagate, ignore, assume_none$", lambda: nan8.maximum(X, X, nan="omit")),
    ("axis is -3", lambda: nan8.argmax(X, -3)),
    ("axis is -2147483648", lambda: nan8.argmax(X, -(2**31))),
    (f"axis is {2**64}", lambda: nan8.amax(X, 2**64)),
    ("axis", lambda: nan8.amax(X, (0, -2))),
    ("more axes than x has", lambda: nan8.amax(X, (0,) * 9)),
    ("nothing to reduce", lambda: nan8.argmax(X[:0])),
    ("b is 300, which int8", lambda: nan8.maximum(np.int8([1]), 300)),
    ("a is 300, which int8", lambda: nan8.maximum(300, np.int8([1]))),
    ("^empty is 0.5", lambda: nan8.segment_max(np.int8([1]), [0], empty=0.5)),
    ("broadcast", lambda: nan8.maximum(X, np.float32([1, 2, 3]))),
    ("rank 9", lambda: nan8.isnan(np.ones((1,) * 9))),
    (r"more than 2\^56 elements", lambda: nan8.isnan(HUGE)),
    (r"more than 2\^56 elements", lambda: nan8.maximum(LONG, LONG[:, None])),
    ("^index_dtype is int32", lambda: nan8.argmax(LONG, index_dtype="int32")),
    ("out is read-only", lambda: nan8.maximum(X, 1, out=READ_ONLY)),
    (r"block is \(0, 1\)", lambda: nan8.quantize(X, E5M2, (0, 1))),
    ("doesn't fit in 64 bits", lambda: nan8.quantize(X, E5M2, (1, -(2**63) - 1))),
    ("^scale is 0", lambda: nan8.quantize(X, E5M2, scale=0)),
    ("^bound is 9", lambda: nan8.quantize(X, E5M2, bound=9)),
    ("^min_scale is 0", lambda: nan8.quantize(X, E5M2, min_scale=0)),
    ("^scale_rule is exact", lambda: nan8.quantize(X, E5M2, scale_dtype="u1", scale_rule="exact")),
    (r"scale has shape \[3\].*\[2, 1\]", lambda: nan8.dequantize(Q, [1, 2, 3], "f4", (1, -1))),
    ("offsets has shape", lambda: nan8.segment_max(X, np.int64([]))),
    ("out has 3 parts", lambda: nan8.segment_argmax(X, [0, 2], out=(None,) * 3)),
    ("out is only for q", lambda: nan8.quantize(X, E5M2, scale=1, out=(None, X))),
    ("^scale is given, but float4", lambda: nan8.quantize(X, FP4, scale=1)),
    ("even", lambda: nan8.quantize(X[:, :1], FP4, (1, 32))),
    ("^overflow is nan", lambda: nan8.quantize(X, FP4, (1, 32), overflow="nan")),
    ("one of: nearest, stochastic$", lambda: nan8.cast(X, E5M2, rounding="up")),
    ("seed is .* 64 bits", lambda: nan8.cast(X, E5M2, rounding="stochastic", seed=2**64)),
    ("^seed has shape", lambda: nan8.cast(X, E5M2, rounding="stochastic", seed=[1, 2, 3])),
    ("^amax_limit has shape", lambda: nan8.quantize(X, E5M2, amax_limit=X)),
    ("amax_out is read-only", lambda: nan8.quantize(X, E5M2, amax_out=READ_ONLY[0, :1])),
    ("^k is 3", lambda: nan8.topk(X, 3)),
    ("^k is 4097.*4096", lambda: nan8.topk(np.ones(5000), 4097)),
    ("n is 0", lambda: nan8.set_num_threads(0)),
]


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [(TypeError, *row) for row in TYPE_ERRORS] + [(ValueError, *row) for row in VALUE_ERRORS],
)
def test_an_error_names_its_cause(error, message, call):
    with pytest.raises(error, match=message) as caught:
        call()
    assert not WORDS_OF_C.search(str(caught.value))
    assert "out" in message or not re.search(r"\bout (is|has)", str(caught.value))
