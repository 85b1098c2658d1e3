"""Scales as checkpoints store them."""

import nan8
import numpy as np
import pytest
from samples import assert_same

E4M3, E8M0 = "float8_e4m3fn", "float8_e8m0fnu"
Q = [[1, 2], [3, 4]]
NAN = np.nan
X = np.random.default_rng(0).normal(size=(8, 64)).astype("float32")


@pytest.mark.parametrize(
    ("q", "scale", "block", "expected"),
    [
        (Q, np.array([[0.5]], "bfloat16"), (128, 128), [[0.5, 1], [1.5, 2]]),
        (Q, np.float16([0.5]), None, [[0.5, 1], [1.5, 2]]),
        (Q, np.uint8([[126], [128]]), (1, 32), [[0.5, 1], [6, 8]]),
        (Q, np.float32([0.5, 2]), (1, -1), [[0.5, 1], [6, 8]]),
        (np.ones((2, 2, 1)), np.float32([[[2], [3]]]), (1, -1), [[[2], [3]]] * 2),
        ([[1], [0]], np.float32([[2], [0]]), (1, -1), [[2], [0]]),
        (Q, np.float32([[-1], [NAN]]), (1, -1), [[-1, -2], [NAN, NAN]]),
        (Q, np.uint8([[0x7F], [0xFF]]).view(E8M0), (1, 32), [[1, 2], [NAN, NAN]]),
        (Q, np.uint8([[0x7F], [0xFF]]), (1, 32), [[1, 2], [NAN, NAN]]),
    ],
)
def test_dequantize_reads_them(library, q, scale, block, expected):
    q = library.to(np.float32(q).astype(E4M3))
    ours = nan8.dequantize(q, library.to(scale), "float32", block)
    assert_same(library.back(ours), np.float32(expected))


def test_uint8_means_e8m0_in_every_call(library):
    x = library.to(X)
    q, scale = nan8.quantize(x, E4M3, (1, 32), scale_dtype=E8M0)
    as_bytes = library.back(scale).view("uint8")
    out = library.to(np.zeros_like(as_bytes))
    nan8.quantize(x, E4M3, (1, 32), scale_dtype="uint8", out=(None, out))
    assert_same(library.back(out), as_bytes)
    assert_same(library.back(nan8.quantize(x, E4M3, (1, 32), scale_dtype="uint8")[1]), as_bytes)
    assert_same(library.back(nan8.quantize(x, E4M3, (1, 32), scale=out)[0]), library.back(q))
    assert_same(library.back(nan8.to_fnuz(q, out)[1]), as_bytes + 1)


def test_codes_follow_a_scale_that_was_rounded_to_bfloat16(library):
    scale = (np.abs(X).max(1, keepdims=True) / np.float32(448)).astype("bfloat16")
    q = (X * (1 / scale.astype("float32"))).clip(-448, 448).astype(E4M3)
    ours = nan8.quantize(library.to(X), E4M3, (1, -1), scale_dtype="bfloat16")
    assert_same(library.back(ours[0]), q)
    assert_same(library.back(ours[1]), scale)


def test_the_reciprocal_rule(library):
    amax = np.abs(X).reshape(8, 16, 4).max(2)
    scale = amax * (1 / np.float32(448))
    assert (scale != amax / np.float32(448)).any()
    ours = nan8.quantize(library.to(X), E4M3, (1, 4), scale_rule="reciprocal")
    assert_same(library.back(ours[1]), scale)


def test_e8m0_is_a_float(library):
    scale = library.to(np.uint8([0x00, 0x80, 0xFF]).view(E8M0))
    assert library.back(nan8.isnan(scale)).tolist() == [False, False, True]
    assert_same(library.back(nan8.cast(scale, "float32")), np.float32([2.0**-127, 2, NAN]))
