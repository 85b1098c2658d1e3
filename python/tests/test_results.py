"""Every function, in every library, beside NumPy with ml_dtypes."""

import itertools

import nan8
import numpy as np
import pytest
from samples import FP8, INTEGERS, WIDE, assert_same, largest, sample

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
every_type = pytest.mark.parametrize("dtype", WIDE + FP8 + INTEGERS)


def widened(x):
    return x if x.dtype.name in INTEGERS else x.astype("float64")


@pytest.mark.parametrize("fp8", FP8)
@pytest.mark.parametrize("wide", WIDE)
def test_cast(library, wide, fp8):
    x = np.arange(0, 2**16, 3, dtype="uint16").view("bfloat16").astype(wide)
    assert_same(library.back(nan8.cast(library.to(x), fp8, overflow="nan")), x.astype(fp8))
    clipped = np.clip(widened(x), -largest(fp8), largest(fp8))
    assert_same(
        library.back(nan8.cast(library.to(x), fp8, overflow="saturate_inf")), clipped.astype(fp8)
    )
    assert_same(
        library.back(nan8.cast(library.to(x), fp8)),
        np.where(np.isinf(x), widened(x), clipped).astype(fp8),
    )
    codes = np.arange(256, dtype="uint8").view(fp8)
    assert_same(
        library.back(nan8.cast(library.to(codes), wide)), codes.astype("float32").astype(wide)
    )


@every_type
def test_maximum_minimum_and_clamp(library, dtype):
    a, b = sample(dtype, 5, 1, 70), sample(dtype, 3, 70, seed=1)
    for ours, nan, theirs in [
        (nan8.maximum, "propagate", np.maximum),
        (nan8.minimum, "propagate", np.minimum),
        (nan8.maximum, "ignore", np.fmax),
        (nan8.minimum, "ignore", np.fmin),
    ]:
        assert_same(
            library.back(ours(library.to(a), library.to(b), nan=nan)),
            theirs(widened(a), widened(b)).astype(dtype),
        )
        assert_same(
            library.back(ours(3, library.to(a), nan=nan)), theirs(3, widened(a)).astype(dtype)
        )
    for lo, hi in [(2, 6), (None, 6), (2, None)]:
        assert_same(
            library.back(nan8.clamp(library.to(a), lo, hi)),
            np.clip(widened(a), lo, hi).astype(dtype),
        )


@every_type
def test_classes(library, dtype):
    x = sample(dtype, 9, 50)
    for name in ["isnan", "isinf", "isfinite"]:
        assert_same(library.back(getattr(nan8, name)(library.to(x))), getattr(np, name)(x))
    first = next(iter(np.flatnonzero(~np.isfinite(x))), -1)
    assert_same(
        library.back(nan8.scan_nonfinite(library.to(x))),
        [np.isnan(x).sum(), np.isinf(x).sum(), first],
    )


@every_type
@pytest.mark.parametrize("side", ["max", "min"])
def test_axes(library, dtype, side):
    x = sample(dtype, 6, 7, 30, special=0.02)
    search, fold = getattr(nan8, f"arg{side}"), getattr(nan8, f"a{side}")
    for axis, keepdims, (nan, prefix) in itertools.product(
        [None, 0, -2, 2], [False, True], [("propagate", ""), ("ignore", "nan")]
    ):
        indices = getattr(np, f"{prefix}arg{side}")(widened(x), axis, keepdims=keepdims)
        values = getattr(np, f"{prefix}{side}")(widened(x), axis, keepdims=keepdims).astype(dtype)
        options = {"nan": nan, "keepdims": keepdims}
        assert_same(library.back(search(library.to(x), axis, **options)), indices)
        assert_same(library.back(fold(library.to(x), axis, **options)), values)
        both = search(library.to(x), axis, return_values=True, index_dtype="int32", **options)
        assert_same(library.back(both[0]), values)
        assert_same(library.back(both[1]), indices.astype("int32"))


@every_type
@pytest.mark.parametrize("side", ["max", "min"])
def test_segments(library, dtype, side):
    x, offsets = sample(dtype, 90, 3), np.array([2, 3, 3, 20, 20, 85])
    parts = [widened(x[a:b]) for a, b in itertools.pairwise(offsets)]
    indices = np.array([getattr(p, f"arg{side}")(0) if len(p) else [-1] * 3 for p in parts])
    values = np.array(
        [getattr(p, side)(0) if len(p) else np.full(3, 7, p.dtype) for p in parts]
    ).astype(dtype)
    search = getattr(nan8, f"segment_arg{side}")

    both = search(library.to(x), library.to(offsets), empty=7)
    assert_same(library.back(both[0]), values)
    assert_same(library.back(both[1]), indices)
    absolute = search(library.to(x), offsets.tolist(), absolute=True)[1]
    assert_same(library.back(absolute), np.where(indices < 0, -1, indices + offsets[:-1, None]))
    assert_same(
        library.back(getattr(nan8, f"segment_{side}")(library.to(x), library.to(offsets), empty=7)),
        values,
    )
    with pytest.raises(ValueError, match="offsets"):
        search(library.to(x), [0, 5, 4])


@pytest.mark.parametrize("fp8", FP8)
@pytest.mark.parametrize(
    ("block", "groups"), [(None, (1, 1)), ((1, -1), (8, 1)), ((-1, 1), (1, 64)), ((4, 32), (2, 2))]
)
def test_quantize_and_back(library, fp8, block, groups):
    x = np.random.default_rng(0).normal(size=(8, 64)).astype("bfloat16")
    tiles = x.astype("float32").reshape(groups[0], 8 // groups[0], groups[1], -1)
    scale = np.abs(tiles).max((1, 3), keepdims=True) / np.float32(largest(fp8))
    q = (tiles * (1 / scale)).astype(fp8)

    ours, our_scale = nan8.quantize(library.to(x), fp8, block)
    assert_same(library.back(our_scale), scale.reshape(groups if block else ()))
    assert_same(library.back(ours), q.reshape(x.shape))
    assert_same(
        library.back(nan8.quantize(library.to(x), fp8, block, scale=our_scale)[0]),
        q.reshape(x.shape),
    )
    restored = (q.astype("float32") * scale).reshape(x.shape).astype("float16")
    assert_same(library.back(nan8.dequantize(ours, our_scale, "float16", block)), restored)
    if not fp8.endswith("uz"):
        fnuz = nan8.to_fnuz(ours, our_scale)
        np.testing.assert_array_equal(
            library.back(nan8.dequantize(*fnuz, "float16", block)), restored
        )


def test_each_option_of_quantize(library):
    def quantize(**options):
        q, scale = nan8.quantize(
            library.to(np.float32([3, 896, np.inf])), "float8_e4m3fn", **options
        )
        return str(library.back(q).astype("float32").tolist()), float(
            library.back(scale).astype("float32")
        )

    assert quantize() == ("[1.5, 448.0, nan]", 2)
    assert quantize(bound=224, overflow="saturate_inf") == ("[0.75, 224.0, 224.0]", 4)
    assert quantize(amax_limit=448) == ("[3.0, 448.0, nan]", 1)
    assert quantize(min_scale=8.0) == ("[0.375, 112.0, nan]", 8)
    assert quantize(bound=256, scale_dtype="float8_e8m0fnu") == ("[0.75, 224.0, nan]", 4)
    assert quantize(bound=256, scale_rule="pow2_floor") == ("[1.5, 256.0, nan]", 2)
    assert quantize(scale=0.5) == ("[6.0, 448.0, nan]", 0.5)


def test_out(library):
    x = sample("float32", 4, 9)
    values, indices = library.to(np.zeros(4, "float32")), library.to(np.zeros(4, "int64"))
    results = nan8.argmax(library.to(x), 1, return_values=True, out=(values, indices))
    assert results[0] is values and results[1] is indices
    assert_same(library.back(indices), x.argmax(1))

    in_place = library.to(x)
    assert nan8.maximum(in_place, 1, out=in_place) is in_place
    assert_same(library.back(in_place), np.maximum(x, 1))

    with pytest.raises(TypeError, match="out is int64, but the result is float32"):
        nan8.amax(library.to(x), 1, out=indices)
    with pytest.raises(ValueError, match=r"out has shape \(4,\).*, but the result has \(9,\)"):
        nan8.argmin(library.to(x), 0, out=indices)
    assert_same(library.back(indices), x.argmax(1))
