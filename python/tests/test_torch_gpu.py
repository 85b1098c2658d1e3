"""PyTorch's streams, graphs, autograd and devices, on AMD and NVIDIA GPUs alike.

Each test also runs on the CPU, where a stream does nothing and a replay is another call. That shows
little about a GPU, but keeps the tests working until they meet one.
"""

import os
import re
from contextlib import contextmanager

import nan8
import numpy as np
import pytest

torch = pytest.importorskip("torch")
E4M3, FP4 = torch.float8_e4m3fn, torch.float4_e2m1fn_x2

# Between them these pass every kind of number and of device array that a call takes.
CALLS = {
    "cast": lambda t: nan8.cast(t["x"], torch.float8_e4m3fnuz),
    "stochastic cast": lambda t: nan8.cast(t["x"], E4M3, rounding="stochastic", seed=t["seed"]),
    "maximum": lambda t: nan8.maximum(t["x"], 0.5),
    "clamp": lambda t: nan8.clamp(t["x"], -1, t["limit"]),
    "scan_nonfinite": lambda t: nan8.scan_nonfinite(t["x"]),
    "quantize per tensor": lambda t: nan8.quantize(t["x"], E4M3),
    "quantize by a number": lambda t: nan8.quantize(t["x"], E4M3, scale=0.25),
    "quantize by an array": lambda t: nan8.quantize(t["x"], E4M3, scale=t["limit"])[0],
    "amax_limit": lambda t: nan8.quantize(t["x"], E4M3, (1, -1), amax_limit=t["limit"]),
    "MXFP4": lambda t: nan8.quantize(t["x"], FP4, (1, 32)),
    "fake_quantize": lambda t: nan8.fake_quantize(t["x"], E4M3, (1, 128)),
    "dequantize": lambda t: nan8.dequantize(nan8.cast(t["x"], E4M3), 0.25, torch.bfloat16),
    "to_fnuz": lambda t: nan8.to_fnuz(nan8.cast(t["x"], E4M3), 0.25),
    "argmax": lambda t: nan8.argmax(t["x"], 1, return_values=True),
    "amin": lambda t: nan8.amin(t["x"], nan="ignore"),
    "segment_argmax": lambda t: nan8.segment_argmax(t["x"], t["offsets"], empty=0, check=False),
    "gathered": lambda t: nan8.segment_max(t["x"], t["offsets"], rows=t["rows"], check=False),
    "topk": lambda t: nan8.topk(t["x"], 8, end=t["ends"]),
    "segment_topk": lambda t: nan8.segment_topk(t["x"], t["offsets"], 2, check=False),
}
DIFFERENTIABLE = (
    "maximum",
    "fake_quantize",
    "argmax",
    "amin",
    "segment_argmax",
    "gathered",
    "topk",
)
each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        assert "NAN8_REQUIRE_GPU" not in os.environ or "simulator" in nan8.backends()
        pytest.skip("PyTorch has no GPU")
    return request.param


def operands(seed, device="cpu"):
    """Every array differs from seed to seed, so that a stale one shows."""
    draw = {"generator": torch.Generator().manual_seed(seed)}
    x = 8 * torch.randn(64, 256, **draw)
    x[seed, seed] = torch.nan
    tensors = {
        "x": x,
        "limit": torch.tensor(3.0 + seed),
        "seed": torch.tensor([7, seed]),
        "offsets": torch.tensor([0, 5 + seed, 5 + seed, 64]),
        "rows": torch.randint(64, (64,), **draw),
        "ends": torch.randint(256, (64,), **draw),
    }
    return {name: tensor.to(device) for name, tensor in tensors.items()}


def overwrite(tensors, new):
    for name, tensor in tensors.items():
        tensor.detach().copy_(new[name])


def listed(results):
    return list(results) if isinstance(results, tuple | list) else [results]


def check_same(results, expected, device):
    """Bit for bit. A GPU's results are read on the current stream."""
    for actual, wanted in zip(listed(results), listed(expected), strict=True):
        assert actual.device == torch.empty(0, device=device).device
        assert (actual.dtype, actual.shape) == (wanted.dtype, wanted.shape)
        assert torch.equal(
            *(x.detach().reshape(-1).view(torch.uint8).cpu() for x in (actual, wanted))
        )


def gradient(call, tensors):
    """Whole numbers flow back, so that their sums are exact in any order."""
    x = tensors["x"].detach().requires_grad_()
    y = listed(call(tensors | {"x": x}))[0]
    weights = torch.arange(y.numel(), device=x.device).remainder(7).add(1).view(y.shape)
    return torch.autograd.grad(y, x, weights.float())[0]


@contextmanager
def busy_side_stream(device):
    """What is queued here starts late, so a kernel on another stream would read too early."""
    module = torch.get_device_module(device)
    module.synchronize()
    with module.stream(module.Stream()):
        if device != "cpu":
            torch.cuda._sleep(50_000_000)
        yield
    module.synchronize()


def captured(function, device):
    """Gives a function that replays `function`'s work, and returns its results."""
    with busy_side_stream(device):
        function()  # a first call loads modules, which a capture forbids
    if device == "cpu":
        return function
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = function()
    return lambda: (graph.replay(), results)[1]


def events_of(function, device):
    """The names of PyTorch's operators, and of the runtime's functions, that `function` calls."""
    function()
    with torch.profiler.profile(acc_events=True) as profile:
        function()
    names = {event.name for event in profile.events()}
    assert device == "cpu" or any("LaunchKernel" in name for name in names), names
    return names


def waits_and_copies(names):
    """The profiler itself synchronizes the whole device as it ends."""
    pattern = "(Stream|Event)Synchronize|Memcpy|_local_scalar_dense"
    return [name for name in names if re.search(pattern, name)]


@each_call
def test_a_call_runs_on_the_current_stream(call, device):
    tensors, new = operands(0, device), operands(1, device)
    call(tensors)
    with busy_side_stream(device):
        overwrite(tensors, new)
        results = call(tensors)
    check_same(results, call(operands(1)), device)


@each_call
def test_a_graph_reads_its_arrays_anew(call, device):
    tensors = operands(0, device)
    replay = captured(lambda: call(tensors), device)
    for seed in 1, 2:
        overwrite(tensors, operands(seed))
        check_same(replay(), call(operands(seed)), device)


@each_call
def test_a_call_neither_waits_nor_copies(call, device):
    tensors = operands(0, device)
    if device == "cpu":  # where a 0-d tensor is a number, and is read at once
        tensors["limit"] = tensors["limit"].view(1)
    assert waits_and_copies(events_of(lambda: call(tensors), device)) == []


def test_a_tensor_that_would_have_to_be_read_is_refused(device):
    x, two = operands(0, device)["x"], torch.tensor(2, device=device)
    for call in (lambda n: nan8.topk(x, n), lambda n: nan8.quantize(x, "float8_e5m2", bound=n)):
        if device == "cpu":
            check_same(call(two), call(2), device)
        else:
            with pytest.raises(TypeError, match="is on a GPU, and reading it would wait"):
                call(two)


def test_a_wait_would_be_seen(device):
    tensors = operands(0, device)
    assert waits_and_copies(events_of(lambda: nan8.amax(tensors["x"]).item(), device))
    if device != "cpu":  # this one is nan8's own, and not PyTorch's
        x, offsets = tensors["x"], tensors["offsets"]
        assert waits_and_copies(events_of(lambda: nan8.segment_max(x, offsets, check=True), device))


def test_a_graph_raises_amax_out_at_each_replay(device):
    x, amax = torch.ones(4, 256, device=device), torch.zeros(1, device=device)
    replay = captured(lambda: nan8.quantize(x, E4M3, (1, 128), amax_out=amax), device)
    for value, expected in (-3, 3), (2, 3), (5, 5):
        x[1, 7] = value
        replay()
        assert amax.item() == expected


def test_compiled_to_reduce_overhead(device):
    def everything(tensors):
        return [result for call in CALLS.values() for result in listed(call(tensors))]

    torch.compiler.reset()
    counters = torch._dynamo.utils.counters["inductor"]
    skips = counters["cudagraph_skips"]
    compiled = torch.compile(everything, mode="reduce-overhead", fullgraph=True)
    for seed in range(4):  # it warms up, records, and then replays
        torch.compiler.cudagraph_mark_step_begin()
        check_same(compiled(operands(seed, device)), everything(operands(seed)), device)
    assert device == "cpu" or counters["cudagraph_skips"] == skips


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_gradients_on_a_side_stream_and_in_a_graph(name, device):
    call, tensors, new = CALLS[name], operands(0, device), operands(1, device)
    replay = captured(lambda: gradient(call, tensors), device)
    with busy_side_stream(device):
        overwrite(tensors, new)
        result = gradient(call, tensors)
    check_same(result, gradient(call, operands(1)), device)
    assert result.any()
    overwrite(tensors, operands(2))
    check_same(replay(), gradient(call, operands(2)), device)


@pytest.mark.parametrize("offsets", [[0, 9, 64], np.array([0, 9, 64])], ids=["list", "NumPy"])
def test_offsets_may_come_from_the_host(offsets, device):
    expected = nan8.segment_argmax(operands(0)["x"], torch.tensor([0, 9, 64]))
    check_same(nan8.segment_argmax(operands(0, device)["x"], offsets), expected, device)


def test_bad_offsets_are_refused_when_checked(device):
    x = operands(0, device)["x"]
    with pytest.raises(ValueError, match=r"offsets.* 64"):
        nan8.segment_max(x, torch.tensor([0, 65], device=device), check=True)


def test_a_device_that_isnt_the_current_one(device):
    if device == "cuda" and torch.cuda.device_count() < 2:
        pytest.skip("PyTorch has one GPU")
    module = torch.get_device_module(device)
    current = module.current_device()
    other = "cpu" if device == "cpu" else f"cuda:{int(current == 0)}"
    for name, call in CALLS.items():
        check_same(call(operands(0, other)), call(operands(0)), other)
        if name in DIFFERENTIABLE:
            check_same(gradient(call, operands(0, other)), gradient(call, operands(0)), other)
        assert module.current_device() == current
    if device == "cuda":
        with pytest.raises((ValueError, RuntimeError), match="device"):
            nan8.maximum(operands(0, device)["x"], operands(0, other)["x"])
