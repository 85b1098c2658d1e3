"""Times nan8 beside its peers and the memory limit, after checking that their results agree."""

import argparse
import os
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from contenders import peers, through_python
from library import Library, limit_loops
from report import Row, draw_chart, format_table
from workloads import Problem, Workloads

ROUNDS = 5
GPU_CACHE_BYTES = 512 << 20
AVX2 = 3


def agrees(problem: Problem, peer: str, result: Any) -> bool:
    ours = problem.out
    if isinstance(result, tuple):
        result = result[problem.operation == "segments"]
    if not isinstance(result, torch.Tensor):
        import numpy as np

        if ours.dtype == torch.int64:
            result = np.asarray(result, np.int64)
        raw = bytearray(result.tobytes() if hasattr(result, "tobytes") else memoryview(result))
        result = torch.frombuffer(raw, dtype=ours.dtype).view(ours.shape)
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


def race(name: str, problem: Problem, build: Path, is_held_to_avx2: bool) -> Row:
    """Gives each contender a turn in every round."""
    on_cpu = problem.out.device.type == "cpu"
    calls = dict(peers(problem, is_held_to_avx2))
    if on_cpu and not is_held_to_avx2:
        calls.update(through_python(problem))
    for contender, call in calls.items():
        if not agrees(problem, contender, call()):
            raise RuntimeError(f"{contender}'s result differs on {name}")
    calls["nan8 in C"] = problem.ours
    if on_cpu:
        loops = limit_loops(build / "benchmarks/libmemory_limit.so", problem.inputs, problem.out)
        calls.update({f"limit {i}": loop for i, loop in enumerate(loops)})

    elements = problem.inputs[0].numel()
    repeats = min(max((32 << 20) // elements, 1), 128 if on_cpu else 32)
    timer = time_on_cpu if on_cpu else time_on_gpu
    rounds = [[timer(call, repeats) for call in calls.values()] for _ in range(ROUNDS)]
    medians = map(statistics.median, zip(*rounds, strict=True))
    return Row(
        name, {key: elements / seconds / 1e9 for key, seconds in zip(calls, medians, strict=True)}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds libnan8.so")
    parser.add_argument(
        "--device", choices=["cpu", "cuda"], default="cpu", help="cuda also means ROCm"
    )
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--avx2", action="store_true", help="hold every contender to AVX2")
    parser.add_argument("--sizes", nargs="+", default=["256Ki", "64Mi"], help="such as 16 or 256Mi")
    parser.add_argument("--only", default="", help="a regular expression for the workloads")
    parser.add_argument("--chart", type=Path, help="where to draw one")
    arguments = parser.parse_args()
    if arguments.device == "cpu":  # JAX has no other way to limit its threads
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.threads])
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(0)

    library = Library(arguments.build / "libnan8.so", arguments.device, AVX2 * arguments.avx2)
    workloads = Workloads(library, arguments.device, arguments.sizes)
    chosen: Any = [(name, make) for name, make in workloads if re.search(arguments.only, name)]
    if arguments.device == "cpu":  # a GPU's machine may have nothing but PyTorch
        from tqdm import tqdm

        chosen = tqdm(chosen, disable=None)
    rows = [race(name, make(), arguments.build, arguments.avx2) for name, make in chosen]
    print(format_table(rows))
    if arguments.chart:
        draw_chart(rows, arguments.chart)


if __name__ == "__main__":
    main()
