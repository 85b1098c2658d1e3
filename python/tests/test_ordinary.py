"""Arguments in every form that NumPy's users would expect to work."""

import itertools

import ml_dtypes
import nan8
import numpy as np
import pytest
from samples import assert_same, sample


def test_bool_works_wherever_integers_do(library):
    a, b = sample("int8", 5, 70) > 30, sample("int8", 70, seed=1) > 0
    x, y = library.to(a), library.to(b)
    for ours, expected in [
        (nan8.maximum(x, y), a | b),
        (nan8.minimum(x, y), a & b),
        (nan8.maximum(x, True), np.ones_like(a)),
        (nan8.maximum(x, -3), a.astype("int64")),
        (nan8.minimum(x, library.to(np.int8([-1]))), np.full(a.shape, -1, "int8")),
        (nan8.clamp(x, False, False), np.zeros_like(a)),
        (nan8.clamp(x, 2, 5), np.full(a.shape, 2)),
        (nan8.isfinite(x), np.ones_like(a)),
        (nan8.scan_nonfinite(x), [0, 0, -1]),
        (nan8.argmax(x, 1), a.argmax(1)),
        (nan8.amax(x, 0), a.any(0)),
        (nan8.segment_min(x, [0, 0, 5]), [np.ones(70, bool), a.all(0)]),
    ]:
        assert_same(library.back(ours), expected)
    assert library.back(nan8.maximum(x, 0.5)).tolist() == np.maximum(a, 0.5).tolist()


@pytest.mark.parametrize("keepdims", [False, True])
def test_tuples_of_axes(library, keepdims):
    x = sample("float32", 3, 4, 5, 6, special=0.01)
    every = [axes for n in range(5) for axes in itertools.combinations((2, -1, 0, 1), n)]
    for axes in every:
        ours = nan8.amax(library.to(x), axes, keepdims=keepdims)
        assert_same(library.back(ours), x.max(axes, keepdims=keepdims))
    assert_same(library.back(nan8.amin(library.to(x), [3, 0], nan="ignore")), np.nanmin(x, (3, 0)))


@pytest.mark.parametrize("axis", [None, 0, -1])
def test_a_0d_array_is_its_own_axis(library, axis):
    x = library.to(np.array(2.5, "float32"))
    for keepdims in (False, True):
        assert_same(library.back(nan8.amin(x, axis, keepdims=keepdims)), np.float32(2.5))
        assert_same(library.back(nan8.argmax(x, axis, keepdims=keepdims)), 0)


def test_lists_of_integers_can_be_cast_and_quantized():
    assert nan8.cast([[1, 17], [True, 10**6]], "float8_e4m3fn").tolist() == [[1, 16], [1, 448]]
    assert nan8.cast(3, "float8_e5m2") == 3
    assert nan8.quantize((1, 896), "float8_e4m3fn")[1] == 2


@pytest.mark.parametrize("nan", ["propagate", "ignore"])
def test_clamp_takes_arrays_and_numbers_in_any_mix(library, nan):
    x, lo, hi = (sample("float32", *shape, seed=len(shape)) for shape in [(4, 9), (9,), (2, 4, 1)])
    larger, smaller = (np.maximum, np.minimum) if nan == "propagate" else (np.fmax, np.fmin)
    for low, high in itertools.product([lo, -2, None], [hi, 3.5, None]):
        expected = x if low is None else larger(x, low)
        expected = expected if high is None else smaller(expected, high)
        bounds = [library.to(b) if isinstance(b, np.ndarray) else b for b in (low, high)]
        assert_same(library.back(nan8.clamp(library.to(x), *bounds, nan=nan)), expected)


def test_clamps_bounds_may_be_left_out_or_promote():
    assert_same(nan8.clamp([1, 5], hi=4), [1, 4])
    assert_same(nan8.clamp([1, 5], 2), [2, 5])
    assert_same(nan8.clamp([1, 5]), [1, 5])
    assert_same(nan8.clamp(np.uint8([1, 200]), np.int8([-1, -1]), [300, 100]), [1, 100])
    assert_same(nan8.clamp(np.float16([0]), 0.3, np.float64([1])), [0.3])
    assert_same(nan8.clamp(np.float16([0]), 0.1, np.float16([1])), np.float16([0.10004]))


@pytest.mark.parametrize(
    "dtype", ["f4", "<f2", "double", "e", float, np.single, np.dtype("f8"), ml_dtypes.bfloat16]
)
def test_a_dtype_is_anything_that_numpy_takes(library, dtype):
    q = library.to(np.float32([1.5]).astype("float8_e5m2"))
    assert_same(library.back(nan8.cast(q, dtype)), np.array([1.5], dtype))


@pytest.mark.parametrize("dtype", [int, "i4", np.intc, np.longlong, "intp"])
def test_so_is_an_index_dtype(dtype):
    assert nan8.argmax([1, 3], index_dtype=dtype).dtype == dtype


def test_a_block_longer_than_any_axis_is_the_whole_axis(library):
    x = library.to(np.float32([[448, 1], [896, 1]]))
    for block in [(1, 2**63), [np.int8(1), 2**100]]:
        assert library.back(nan8.quantize(x, "float8_e4m3fn", block)[1]).tolist() == [[1], [2]]


@pytest.mark.parametrize("library", ["numpy", "torch"], indirect=True)
def test_the_items_of_a_list_keep_their_own_type(library):
    q = library.to(np.array([[1, 2], [3, 4]], ml_dtypes.float8_e4m3fn))
    rows = [np.uint8([126]), np.uint8([128])]
    assert nan8.dequantize(q, rows, "float32", (1, 32)).tolist() == [[0.5, 1], [6, 8]]
    for bad in ([1, None], ["1", "2"], [1j, 1], [np.ma.masked_array([1.0], [True])] * 2):
        with pytest.raises((TypeError, ValueError)):
            nan8.dequantize(q, bad, "float32", (1, 32))


def test_a_0d_float64_scale_and_an_array_as_the_block():
    q = np.array([[1, 2], [3, 4]], ml_dtypes.float8_e4m3fn)
    halves = nan8.dequantize(q, np.array(0.5), "float32", np.array([1, -1]))
    assert halves.tolist() == [[0.5, 1], [1.5, 2]]


def test_promotion_to_fp8_makes_no_nan():
    q = np.array([1, 240], ml_dtypes.float8_e4m3fnuz)
    assert nan8.minimum(q, np.uint8([255])).tolist() == [1, 240]
    jnp = pytest.importorskip("jax.numpy")
    q = jnp.array([1, 448], jnp.float8_e4m3fn)
    assert nan8.minimum(q, jnp.array(1000.0)).tolist() == [1, 448]
    assert nan8.clamp(q, None, jnp.array([1000])).tolist() == [1, 448]


def test_bounds_round_inward_in_the_type_that_jax_keeps():
    jnp = pytest.importorskip("jax.numpy")
    low, high = nan8.clamp(jnp.int32([0, 5]), 0.7, 0.8).tolist()
    assert 0.7 <= low < high <= 0.8
