"""Times nan8 beside its peers and the memory limit, after checking that their results agree."""

import argparse
import itertools
import os
import re
from pathlib import Path
from typing import Any

import torch
from library import Library
from problems import Problems
from race import race
from report import Row, draw_chart, format_summary, format_table
from suites import suites


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    names = list(suites(0))
    parser.add_argument("build", type=Path, help="the folder that holds libnan8.so")
    parser.add_argument(
        "--device", choices=["cpu", "cuda"], default="cpu", help="cuda also means ROCm"
    )
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--suites", nargs="+", choices=names, default=names)
    parser.add_argument("--only", default="", help="a regular expression for the workloads")
    parser.add_argument("--seed", type=int, default=0, help="of the random shapes")
    parser.add_argument("--chart", type=Path, help="where to draw one of the first suite")
    return parser.parse_args()


def main() -> None:
    arguments = read_arguments()
    workloads = suites(arguments.seed)
    chosen: Any = [
        (suite, workload)
        for suite in arguments.suites
        for workload in workloads[suite]
        if re.search(arguments.only, str(workload))
    ]
    if not chosen:
        raise SystemExit(f"no workload matches {arguments.only!r}")
    if arguments.device == "cpu":
        from tqdm import tqdm  # a GPU's machine may have nothing but PyTorch

        chosen = tqdm(chosen, disable=None)
        # JAX has no other way to limit its threads.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.threads])
    torch.set_num_threads(arguments.threads)
    library = Library(arguments.build, arguments.device)
    problems = Problems(library, arguments.device)

    results: dict[str, list[Row]] = {}
    for suite, group in itertools.groupby(chosen, lambda pair: pair[0]):
        results[suite] = []
        for _, workload in group:
            torch.manual_seed(0)
            (_, make), sample = workload.operation, workload.sample
            try:
                seconds = race(make(problems, sample), library, "NaN" in sample.data)
            except Exception as error:
                raise RuntimeError(f"{workload} failed") from error
            rates = {name: sample.size / time / 1e9 for name, time in seconds.items()}
            results[suite].append(Row(str(workload), sample.size, rates))
        print(f"## {suite}\n\n{format_table(results[suite])}\n", flush=True)
    print(f"## Geometric means of the ratios\n\n{format_summary(results)}")
    if arguments.chart:
        draw_chart(next(iter(results.values())), arguments.chart)


if __name__ == "__main__":
    main()
