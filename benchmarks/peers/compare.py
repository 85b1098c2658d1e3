"""Times nan8 beside its peers and the memory limit, after checking that their results agree."""

import argparse
import itertools
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

import torch
from library import Library
from problems import Problems
from race import race
from report import Row, draw_chart, format_header, format_row, format_summary
from suites import Workload, suites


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


def run_suite(
    suite: str, workloads: Iterable[Workload], library: Library, device: str
) -> tuple[list[Row], list[str]]:
    """Prints each row as it finishes, and then the failures, none of which ends the run."""
    problems, rows, failures = Problems(library, device), list[Row](), []
    print(f"## {suite}\n", flush=True)
    for workload in workloads:
        torch.manual_seed(0)
        (_, make), sample = workload.operation, workload.sample
        try:
            problem = make(problems, sample)
            seconds, dropped = race(problem, library, "NaN" in sample.data, suite == "decode")
        except Exception as error:
            failures.append(f"- **{workload} failed**: {error!r}")
            continue
        rates = {name: sample.size / time / 1e9 for name, time in seconds.items()}
        rows.append(Row(str(workload), sample.size, rates, dropped))
        if len(rows) == 1:
            print(format_header(rows[0]))
        print(format_row(rows[-1]), flush=True)
    print("", *failures, *([""] if failures else []), sep="\n", flush=True)
    return rows, failures


def main() -> int:
    arguments = read_arguments()
    workloads = suites(arguments.seed)
    chosen = [
        (suite, workload)
        for suite in arguments.suites
        for workload in workloads[suite]
        if re.search(arguments.only, str(workload))
    ]
    if not chosen:
        raise SystemExit(f"no workload matches {arguments.only!r}")
    if arguments.device == "cpu":
        # JAX has no other way to limit its threads.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.threads])
    torch.set_num_threads(arguments.threads)
    library = Library(arguments.build, arguments.device)

    results, status = dict[str, list[Row]](), 0
    for suite, pairs in itertools.groupby(chosen, lambda pair: pair[0]):
        rows, failures = run_suite(suite, (pair[1] for pair in pairs), library, arguments.device)
        status |= bool(failures)
        if rows:
            results[suite] = rows
    if results:
        print(f"## Geometric means of the ratios\n\n{format_summary(results)}")
        if arguments.chart:
            draw_chart(next(iter(results.values())), arguments.chart)
    return status


if __name__ == "__main__":
    sys.exit(main())
