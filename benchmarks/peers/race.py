"""Checks that the contenders for a problem agree, and times them in turns."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from contenders import INTEGERS, as_tuple, peers, through_python
from library import Library, NativeCall
from problems import Problem

Call = Callable[[], object]
Turn = Callable[[], float]
"""Times one contender, and gives the seconds of a call."""

ROUNDS = 7
SECONDS_A_TURN = 2e-3
OUTCLASSED = 3  # a peer that takes this many times as long as another gets no further turn
GPU_REPEATS = 16
GPU_CACHE_BYTES = 512 << 20
CALLS_IN_A_GRAPH = 64


def _as_tensor(ours: torch.Tensor, contender: str, result: Any) -> torch.Tensor:
    if contender == "NumKong":
        return torch.from_dlpack(result)
    if isinstance(result, torch.Tensor):
        return result
    import numpy as np

    array = np.array(result, "int64" if ours.dtype == torch.int64 else None)
    return torch.from_numpy(array.view(f"i{ours.itemsize}")).view(ours.dtype)


def _are_same(ours: torch.Tensor, theirs: torch.Tensor) -> torch.Tensor:
    """Bit for bit, except that any NaN matches any other."""
    if theirs.itemsize > ours.itemsize:  # PyTorch has no arithmetic on fp8
        theirs = theirs.to(ours.dtype)
    same = ours.view(INTEGERS[ours.itemsize]) == theirs.view(INTEGERS[ours.itemsize])
    return same if same.all() else same | (ours.isnan() & theirs.isnan())


def _agrees(problem: Problem, contender: str, given: Any) -> bool:
    pairs = zip(problem.results, as_tuple(given), strict=False)
    theirs = [_as_tensor(ours, contender, result) for ours, result in pairs]
    if contender == "torch_scatter":  # absolute indices, and the length for an empty segment
        x, offsets = problem.inputs
        starts = offsets[:-1].view(-1, *(1 for _ in x.shape[1:]))
        theirs[1] = torch.where(theirs[1] == len(x), -1, theirs[1] - starts)
    same = list(map(_are_same, problem.results, theirs))
    if problem.function == "segment_argmax":  # each library has its own value for an empty one
        same[0] |= theirs[1] < 0
    return all(each.all() for each in same)


def _check(agreement: dict[str, bool], peers_may_differ: bool) -> None:
    """Where peers may differ, one of them has to agree, but all race."""
    differing = {name for name, agrees in agreement.items() if not agrees}
    theirs = {name for name in agreement if not name.startswith("nan8")}
    if differing and not (peers_may_differ and differing < theirs):
        raise RuntimeError(f"the results of {sorted(differing)} differ from nan8's in C")


def _seconds(call: Call, repeats: int) -> float:
    start = time.perf_counter()
    if isinstance(call, NativeCall):
        call(repeats)
    else:
        for _ in range(repeats):
            call()
    return (time.perf_counter() - start) / repeats


def _turn_on_cpu(call: Call) -> float:
    """The first call isn't counted: it pays for what the last contender left in the cache."""
    once = _seconds(call, 1)
    if once < SECONDS_A_TURN / 16:
        once = _seconds(call, 16)
    return _seconds(call, max(1, round(SECONDS_A_TURN / once)))


def _turn_on_gpu(call: Call) -> float:
    """Each call queues behind a fill, which empties the cache and hides the host's time."""
    filler = torch.empty(GPU_CACHE_BYTES, dtype=torch.uint8, device="cuda")
    events = [[torch.cuda.Event(enable_timing=True) for _ in "ab"] for _ in range(GPU_REPEATS)]
    for start, stop in events:
        filler.zero_()
        start.record()
        call()
        stop.record()
    torch.cuda.synchronize()
    return statistics.median(float(start.elapsed_time(stop)) for start, stop in events) / 1e3


def _captured(call: Call) -> Turn:
    """Replays a graph of calls in a row, whose data is in the cache as the last layer left it."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        for _ in range(CALLS_IN_A_GRAPH):
            call()

    def turn() -> float:
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in "ab")
        graph.replay()  # which keeps the GPU busy while the host queues the rest
        start.record()
        graph.replay()
        stop.record()
        stop.synchronize()
        return float(start.elapsed_time(stop)) / 1e3 / CALLS_IN_A_GRAPH

    return turn


def race(
    problem: Problem, library: Library, has_edge_cases: bool, is_decode: bool
) -> tuple[dict[str, float], list[str]]:
    """Each contender's median seconds, and the peers that were dropped because they raised."""
    device = problem.out.device.type
    on_cpu, in_graphs = device == "cpu", is_decode and device != "cpu"
    agreement, turns, trials, dropped = dict[str, bool](), dict[str, Turn](), {}, []

    def turn_of(call: Call) -> Turn:
        if in_graphs:
            return _captured(call)
        return partial(_turn_on_cpu if on_cpu else _turn_on_gpu, call)

    @contextmanager
    def dropping(name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Triton, for one, has e4m3fnuz for gfx942 alone
            dropped.append(f"{name} raised {type(error).__name__}")

    theirs: dict[str, Call] = {}
    for peer in peers(device):
        with dropping(peer.__name__):
            theirs.update(peer(problem))
    for name, call in theirs.items():
        with dropping(name):
            agrees, turn = _agrees(problem, name, call()), turn_of(call)
            trials[name] = turn()
            agreement[name], turns[name] = agrees, turn
    if not turns:
        raise RuntimeError(f"no peer is left: {', '.join(dropped)}")
    turns = {k: v for k, v in turns.items() if trials[k] < OUTCLASSED * min(trials.values())}

    ours: dict[str, Call] = dict(through_python(problem)) if on_cpu else {}
    agreement |= {name: _agrees(problem, name, call()) for name, call in ours.items()}
    # Peers treat NaN and overflow in ways of their own, and Triton's division isn't exact.
    _check(agreement, has_edge_cases or not on_cpu)

    ours["nan8 in C"] = problem.in_c
    if on_cpu:
        loops = library.limit_loops(problem.inputs, problem.out)
        ours |= {f"limit {i}": loop for i, loop in enumerate(loops)}
    elif in_graphs:  # the nearest that PyTorch has to an empty launch
        ours["limit"] = torch.zeros(1, device=device).neg_
    turns |= {name: turn_of(call) for name, call in ours.items()}
    rounds = [[turn() for turn in turns.values()] for _ in range(ROUNDS)]
    medians = map(statistics.median, zip(*rounds, strict=True))
    return dict(zip(turns, medians, strict=True)), dropped
