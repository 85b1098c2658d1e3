"""Checks that the contenders for a problem agree, and times them in turns."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import torch
from contenders import INTEGERS, peers, through_python
from library import Library, NativeCall
from problems import Problem

Call = Callable[[], object]

ROUNDS = 7
SECONDS_A_TURN = 2e-3
OUTCLASSED = 3  # a peer that takes this many times as long as another gets no further turn
GPU_REPEATS = 16
GPU_CACHE_BYTES = 512 << 20


def _as_ours(problem: Problem, contender: str, result: Any) -> torch.Tensor:
    ours = problem.out
    if isinstance(result, tuple):
        result = result[problem.function == "segment_argmax"]
    if contender == "NumKong":
        result = torch.from_dlpack(result)
    elif not isinstance(result, torch.Tensor):
        import numpy as np

        array = np.array(result, "int64" if ours.dtype == torch.int64 else None)
        result = torch.from_numpy(array.view(f"i{ours.itemsize}")).view(ours.dtype)
    if contender == "torch_scatter":  # absolute indices, and the length for an empty segment
        x, offsets = problem.inputs
        starts = offsets[:-1].view(-1, *(1 for _ in x.shape[1:]))
        result = torch.where(result == len(x), -1, result - starts)
    return torch.as_tensor(result)


def _agrees(problem: Problem, contender: str, result: Any) -> bool:
    """Bit for bit, except that any NaN matches any other."""
    ours, theirs = problem.out, _as_ours(problem, contender, result)
    same = ours.view(INTEGERS[ours.itemsize]) == theirs.view(INTEGERS[ours.itemsize])
    return bool(same.all() or (same | (ours.isnan() & theirs.isnan())).all())


def _check(problem: Problem, calls: dict[str, Call], peers_may_differ: bool) -> None:
    """Where peers may differ, one of them has to agree, but all race."""
    differing = {name for name, call in calls.items() if not _agrees(problem, name, call())}
    theirs = {name for name in calls if not name.startswith("nan8")}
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


def race(problem: Problem, library: Library, has_edge_cases: bool) -> dict[str, float]:
    """Each contender's median seconds."""
    on_cpu = problem.out.device.type == "cpu"
    turn = _turn_on_cpu if on_cpu else _turn_on_gpu
    theirs = dict(peers(problem))
    ours: dict[str, Call] = dict(through_python(problem)) if on_cpu else {}
    # Peers treat NaN and overflow in ways of their own, and Triton's division isn't exact.
    _check(problem, theirs | ours, has_edge_cases or not on_cpu)

    trials = {name: turn(call) for name, call in theirs.items()}
    calls = {k: v for k, v in theirs.items() if trials[k] < OUTCLASSED * min(trials.values())}
    calls |= ours | {"nan8 in C": problem.in_c}
    if on_cpu:
        loops = library.limit_loops(problem.inputs, problem.out)
        calls |= {f"limit {i}": loop for i, loop in enumerate(loops)}
    rounds = [[turn(call) for call in calls.values()] for _ in range(ROUNDS)]
    return dict(zip(calls, map(statistics.median, zip(*rounds, strict=True)), strict=True))
