"""CuPy's arrays. These tests run wherever CuPy has a GPU."""

import nan8
import numpy as np
import pytest
from framework_calls import CALLS, FP8, MX, OFFSETS, floats, listed
from samples import assert_same

cupy = pytest.importorskip("cupy")
if not cupy.is_available() or not {"hip", "cuda"} & set(nan8.backends()):
    pytest.skip("CuPy or nan8 has no GPU", allow_module_level=True)


def bits_for(dtype):
    return np.dtype(dtype if dtype.isbuiltin == 1 else f"u{dtype.itemsize}")


def upload(x):
    bits = cupy.asarray(x.view(bits_for(x.dtype)))
    return bits if bits.dtype == x.dtype else nan8.as_format(bits, x.dtype)


def assert_like_numpys(results, expected):
    for result, wanted in zip(listed(results), listed(expected), strict=True):
        assert (type(result), result.dtype) == (cupy.ndarray, bits_for(wanted.dtype))
        assert_same(result.get().view(wanted.dtype), wanted)


@pytest.mark.parametrize("name", CALLS)
def test_a_call_gives_numpys_bytes(name):
    function, make = CALLS[name]
    assert_like_numpys(function(*map(upload, make(0))), function(*make(0)))


def test_views_and_outputs():
    x = floats(6, 64)
    on_gpu = cupy.asarray(x)
    assert_like_numpys(nan8.cast(on_gpu.T[::-2], FP8), nan8.cast(x.T[::-2], FP8))
    assert nan8.isnan(on_gpu.T).flags.f_contiguous
    assert_like_numpys(nan8.isnan(on_gpu[:0]), nan8.isnan(x[:0]))

    codes = cupy.empty(x.shape, "uint8")
    assert nan8.cast(on_gpu, FP8, out=codes) is codes
    q = nan8.as_format(codes, FP8)
    nan8.to_fnuz(q, 1.0, out=q)
    assert_like_numpys(codes, nan8.to_fnuz(nan8.cast(x, FP8), 1.0)[0])

    nan8.maximum(on_gpu[::-1], 1, out=on_gpu)
    assert_like_numpys(on_gpu, nan8.maximum(x[::-1], 1))


@pytest.mark.parametrize(
    "types", [("int8", "float32"), ("bfloat16", "float32"), (FP8, "bfloat16"), (FP8, "int8")]
)
def test_promotion_is_numpys(types):
    a, b = (floats(40, seed=i, dtype=dtype) for i, dtype in enumerate(types))
    assert_like_numpys(nan8.maximum(upload(a), upload(b)), nan8.maximum(a, b))
    assert_like_numpys(nan8.clamp(upload(a), None, 2.5), nan8.clamp(a, None, 2.5))


def test_other_ways_to_name_a_format():
    x = floats(40, dtype="bfloat16")
    own = upload(x).array.view(x.dtype)
    assert_like_numpys(nan8.clamp(own, upload(-x), 2.3), nan8.clamp(x, -x, 2.3))
    q, scale = nan8.quantize(own, FP8, MX, scale_dtype="float8_e8m0fnu")
    expected = nan8.fake_quantize(x, FP8, MX, scale_dtype="float8_e8m0fnu")
    assert_like_numpys(nan8.dequantize(q, scale, "bfloat16", MX, format=FP8), expected)


def test_a_bound_on_the_gpu_rounds_inward():
    x = floats(40, dtype="bfloat16")
    lo, hi = np.array(-1.001), np.array(2.31)
    assert_like_numpys(nan8.clamp(*map(upload, (x, lo, hi))), nan8.clamp(x, lo, hi))


def test_refusals_name_their_cause():
    x = cupy.asarray(floats(6, 64))
    with pytest.raises(TypeError, match="x is uint8"):
        nan8.cast(nan8.cast(x, FP8), "float32")
    with pytest.raises(ValueError, match="b is on the CPU, but a is on"):
        nan8.maximum(x, np.ones(64, "float32"))
    with pytest.raises(ValueError, match="offsets must not decrease"):
        nan8.segment_max(x, [0, 7])


def test_calls_are_captured_from_the_current_stream():
    """A launch on another stream, or a wait, would break the capture or miss the replays."""

    def function(x, offsets, seed, amax):
        q, scale = nan8.quantize(x, FP8, MX, rounding="stochastic", seed=seed, amax_out=amax)
        y = nan8.dequantize(q, scale, "float32", MX, format=FP8)
        pooled = nan8.segment_argmax(y, offsets)
        return y, *pooled, nan8.fake_quantize(x, FP8, scale=0.1), *nan8.topk(x, 3), amax

    def inputs(step):
        return floats(6, 64, seed=step), np.int64(OFFSETS), np.int64([9, step]), np.float32([0])

    with cupy.cuda.Stream(non_blocking=True) as stream:
        arrays = list(map(upload, inputs(0)))
        stream.begin_capture()
        results = function(*arrays)
        graph = stream.end_capture()
        for step in (1, 2):
            for array, values in zip(arrays, inputs(step), strict=True):
                array.set(values)
            graph.launch(stream)
            assert_like_numpys(results, function(*inputs(step)))


def test_a_graph_keeps_its_scratch_memory_but_not_its_results():
    pool = cupy.cuda.MemoryPool()
    x = cupy.asarray(floats(6, 64))
    with cupy.cuda.Stream(non_blocking=True) as stream, cupy.cuda.using_allocator(pool.malloc):
        nan8.argmax(x), nan8.fake_quantize(x, FP8)
        assert pool.used_bytes() == 0
        for call, has_scratch in [
            (nan8.isnan, False),
            (nan8.argmax, True),
            (lambda x: nan8.fake_quantize(x, FP8), True),
        ]:
            before = pool.used_bytes()
            stream.begin_capture()
            call(x)
            stream.end_capture()
            assert (pool.used_bytes() > before) == has_scratch
