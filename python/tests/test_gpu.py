"""Streams, graphs and devices."""

from ctypes import byref, c_uint64, c_void_p

import nan8
import numpy as np
import pytest

X = np.float32([1, 5, 2, 9, 3])


@pytest.fixture
def stream(gpu):
    gpu.hip("StreamCreate", byref(gpu.current_stream))
    yield gpu.current_stream
    gpu.hip("StreamDestroy", gpu.current_stream)
    gpu.current_stream.value = None


def test_a_plain_producer_is_told_the_stream(gpu, stream):
    a, b = gpu.Array.of(X), gpu.Array.of(X)
    nan8.maximum(a, a)
    nan8.maximum(gpu.StreamedArray.of(X), b)
    assert (a.streams_asked_for, b.streams_asked_for) == ([0, 0], [stream.value])


def test_the_workspace_comes_from_the_library(gpu):
    assert nan8.argmax(gpu.Array.of(X)).numpy() == 3
    assert [x.dtype for x in gpu.allocated] == ["int64", "uint8"]


def test_an_array_that_would_have_to_be_read_is_refused(gpu):
    x, two = gpu.Array.of(X), gpu.Array.of(np.array(2))
    for name, call in {
        "k": lambda: nan8.topk(x, two),
        "bound": lambda: nan8.quantize(x, "float8_e5m2", bound=two),
        "empty": lambda: nan8.segment_max(x, gpu.Array.of([0, 5]), empty=two),
    }.items():
        with pytest.raises(TypeError, match=f"{name} is on a GPU, and reading it would wait"):
            call()


def captured(gpu, stream, call):
    """Records `call` in a graph, in which it may neither wait nor copy. Gives what replays it."""
    call()
    gpu.reserve[:] = gpu.allocated
    graph, executable = c_void_p(), c_void_p()
    gpu.hip("StreamBeginCapture", stream, 0)
    try:
        call()
    finally:
        gpu.hip("StreamEndCapture", stream, byref(graph))
    gpu.hip("StreamSynchronize", stream)
    gpu.hip("GraphInstantiateWithFlags", byref(executable), graph, c_uint64())

    def replay():
        gpu.hip("GraphLaunch", executable, stream)
        gpu.hip("StreamSynchronize", stream)
        gpu.reserve.clear()

    return replay


def test_a_call_joins_a_graph_on_the_current_stream(gpu, stream):
    x, offsets = gpu.StreamedArray.of(X), gpu.Array.of([0, 3, 5])
    first, out = (gpu.Array.of(np.float32([0, 0])) for _ in range(2))
    outs = iter([first, out])
    replay = captured(gpu, stream, lambda: nan8.segment_max(x, offsets, out=next(outs)))
    assert out.numpy().tolist() == [0, 0]
    replay()
    assert out.numpy().tolist() == [5, 9]


@pytest.mark.parametrize(
    "call",
    [
        lambda x, q, two, out: nan8.dequantize(q, 0.5, "float32", out=out),
        lambda x, q, two, out: nan8.fake_quantize(x, "float8_e5m2", scale=0.3, out=out),
        lambda x, q, two, out: nan8.fake_quantize(x, "float8_e5m2", amax_limit=two, out=out),
        lambda x, q, two, out: nan8.clamp(x, two, out=out),
    ],
)
def test_numbers_and_0d_arrays_are_neither_copied_nor_read(gpu, stream, call):
    operands = X, X.astype("float8_e5m2"), np.array(2, "float32")
    on_gpu = [gpu.StreamedArray.of(x) for x in operands]
    first, out = (gpu.Array.of(0 * X) for _ in range(2))
    outs = iter([first, out])
    captured(gpu, stream, lambda: call(*on_gpu, next(outs)))()
    assert out.numpy().tolist() == call(*operands, None).tolist()


def test_numpys_offsets_move_to_the_gpu(gpu):
    assert nan8.segment_max(gpu.Array.of(X), np.int32([0, 3, 5])).numpy().tolist() == [5, 9]


def test_a_named_format(gpu):
    codes = nan8.as_format(gpu.Array.of(np.uint8([0x38, 0x7F])), "float8_e4m3fn")
    assert nan8.isnan(codes).numpy().tolist() == [False, True]


def test_bad_offsets_raise_unless_unchecked(gpu, stream):
    x = gpu.StreamedArray.of(X)
    with pytest.raises(ValueError, match=r"lie in \[0, 5\]"):
        nan8.segment_max(x, [0, 6])
    offsets = gpu.Array.of([0, 6])
    assert nan8.segment_max(x, offsets, check=False).shape == (1,)
    gpu.hip("StreamSynchronize", stream)
    assert nan8.segment_max(x, [0, 2]).numpy() == 5


def test_operands_on_two_devices(gpu):
    x, elsewhere = gpu.Array.of(X), gpu.Array.of(X)
    elsewhere.managed.tensor.device[1] = 1
    for a, b, message in [
        (x, X, "b is on the CPU, but a is on ROCm device 0"),
        (X, x, "two devices"),
        (x, elsewhere, "b is on ROCm device 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            nan8.maximum(a, b)


def test_a_read_only_output(gpu):
    x = gpu.Array.of(X)
    x.managed.flags = 1
    with pytest.raises(ValueError, match="read-only"):
        nan8.maximum(x, 2, out=x)


def test_a_device_that_cant_be_served(gpu):
    x = gpu.Array.of(X)
    x.managed.tensor.device[:] = 2, 0
    with pytest.raises(ValueError, match="CUDA device 0, for which this build of nan8 has no back"):
        nan8.isnan(x)
    x.managed.tensor.device[:] = gpu.ROCM, 99
    with pytest.raises(RuntimeError, match="the GPU failed: invalid device"):
        nan8.isnan(x)


def test_a_library_that_cant_hold_the_result(gpu, monkeypatch):
    monkeypatch.delattr(gpu, "float8_e5m2")
    with pytest.raises(TypeError, match="library has no float8_e5m2"):
        nan8.cast(gpu.Array.of(X), "float8_e5m2")
    monkeypatch.delattr(gpu.Array, "__array_namespace__")
    with pytest.raises(TypeError, match="no __array_namespace__"):
        nan8.isnan(gpu.Array.of(X))
