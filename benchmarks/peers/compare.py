"""Times libnan8 beside its peers, after checking that their results agree. Prints Markdown."""

import argparse
import math
import os
import re
import statistics
import time
from collections.abc import Callable
from typing import Any

import torch
from contenders import peers
from library import Library
from workloads import Problem, Workloads

ROUNDS = 7
GPU_CACHE_BYTES = 512 << 20


def agrees(problem: Problem, peer: str, result: Any) -> bool:
    ours = problem.out
    if not isinstance(result, torch.Tensor):
        import numpy as np

        if ours.dtype == torch.int64:
            result = np.asarray(result, np.int64)
        raw = bytearray(result.tobytes() if hasattr(result, "tobytes") else memoryview(result))
        result = torch.frombuffer(raw, dtype=ours.dtype)
    if peer == "torch_scatter":  # absolute indices, and the length for an empty segment
        x, offsets, _ = problem.inputs
        result = torch.where(result == len(x), -1, result - offsets[:-1])
    return bool(torch.equal(result.view(torch.uint8), ours.view(torch.uint8)))


def time_on_cpu(call: Callable[[], object], repeats: int) -> float:
    if repeats > 1:
        call()
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def time_on_gpu(call: Callable[[], object], repeats: int) -> float:
    """Each call queues behind a fill, which empties the cache and hides the host's time."""
    filler = torch.empty(GPU_CACHE_BYTES, dtype=torch.uint8, device="cuda")
    events = [[torch.cuda.Event(enable_timing=True) for _ in "ab"] for _ in range(repeats)]
    for start, stop in events:
        filler.zero_()
        start.record()
        call()
        stop.record()
    torch.cuda.synchronize()
    return statistics.median(float(start.elapsed_time(stop)) for start, stop in events) / 1e3


def race(problem: Problem) -> dict[str, float]:
    """The median rate of each contender, in 10^9 elements a second."""
    contenders = {"nan8": problem.ours}
    for peer, call in peers(problem):
        if not agrees(problem, peer, call()):
            raise RuntimeError(f"{peer}'s result differs")
        contenders[peer] = call
    elements = problem.inputs[0].numel()
    repeats = min(max((8 << 20) // elements, 1), 32)
    timer = time_on_cpu if problem.out.device.type == "cpu" else time_on_gpu
    rounds = [[timer(call, repeats) for call in contenders.values()] for _ in range(ROUNDS)]
    medians = map(statistics.median, zip(*rounds, strict=True))
    return {
        name: elements / seconds / 1e9 for name, seconds in zip(contenders, medians, strict=True)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the path of libnan8.so")
    parser.add_argument(
        "--device", choices=["cpu", "cuda"], default="cpu", help="cuda also means ROCm"
    )
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--only", default="", help="a regular expression for the workloads")
    arguments = parser.parse_args()
    if arguments.device == "cpu":  # JAX has no other way to limit its threads
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.threads])
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(0)

    print("| Workload | nan8 | Fastest peer | Its rate | Ratio |\n|---|--:|---|--:|--:|")
    ratios = []
    for name, make in Workloads(Library(arguments.library, arguments.device), arguments.device):
        if re.search(arguments.only, name):
            rates = race(make())
            ours = rates.pop("nan8")
            peer = max(rates, key=rates.__getitem__)
            ratios.append(ours / rates[peer])
            print(
                f"| {name} | {ours:.3g} | {peer} | {rates[peer]:.3g} | {ratios[-1]:.1f} |",
                flush=True,
            )
    print(f"\nGeometric mean: {math.prod(ratios) ** (1 / len(ratios)):.1f}")


if __name__ == "__main__":
    main()
