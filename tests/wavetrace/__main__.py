"""The command line."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from . import instructions, report, workloads
from .chips import CHIPS
from .errors import TraceError, UnknownInstruction
from .runtime import Runtime
from .trace import Trace, trace

FORMATS = {"table": report.markdown, "json": report.as_json, "listing": report.listing}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "wavetrace", description="Interprets nan8's AMD machine code, and counts what it does."
    )
    add = parser.add_argument
    add("library", type=Path, help="a HIP build of libnan8.so")
    add("--chip", choices=CHIPS, default="gfx942")
    add("--table", action="append", choices=workloads.TABLES, help="by default, all of them")
    add("--tier", choices=("quick", "slow", "all"), default="quick", help="of the tables")
    add("--only", default="", metavar="REGEX", help="run the workloads that match")
    add("--workload", action="append", help='such as "argmax bf16 7x50257"; replaces the tables')
    add("--full", action="store_true", help="run every workgroup, however long that takes")
    add("--format", choices=FORMATS, default="table", help="`listing` shows the code that ran")
    add("--decode", action="store_true", help="only list the instructions that can't be decoded")
    return parser.parse_args()


def decode_everything(runtime: Runtime) -> bool:
    kernels, unknown = runtime.kernels(), {}
    distinct = {i.text: i for kernel in kernels for i in kernel.instructions}
    for instruction in distinct.values():
        try:
            instructions.decode(instruction, runtime.chip)
        except UnknownInstruction as error:
            unknown[instruction.opcode] = str(error)
    opcodes = {instruction.opcode for instruction in distinct.values()}
    summary = f"{len(kernels)} kernels, {len(opcodes)} opcodes, {len(unknown)} unknown"
    print(*unknown.values(), summary, sep="\n")
    return not unknown


def choose_workloads(options: argparse.Namespace) -> list[workloads.Workload]:
    if options.workload:
        groups = [workloads.parse(line) for line in options.workload]
    else:
        families = options.table or workloads.TABLES
        groups = [workloads.read_table(family, options.tier) for family in families]
    chosen = [each for group in groups for each in group if re.search(options.only, each.text)]
    if not chosen:
        raise TraceError(f"no workload matches `{options.only}`")
    return chosen


def run_workloads(runtime: Runtime, options: argparse.Namespace) -> bool:
    chosen, passed = choose_workloads(options), []

    def results() -> Iterator[tuple[str, Trace | TraceError]]:
        for workload in chosen:
            try:
                result = trace(workload, runtime, options.full)
            except TraceError as error:
                yield workload.text, error
            else:
                passed.append(not result.breaches)
                yield workload.text, result

    for line in FORMATS[options.format](results()):
        print(line, flush=True)
    print(f"{sum(passed)} passed, {len(chosen) - sum(passed)} failed", file=sys.stderr)
    return sum(passed) == len(chosen)


def main() -> int:
    options = parse_arguments()
    np.seterr(all="ignore")  # overflow and NaN are ordinary here
    try:
        runtime = Runtime(options.library, CHIPS[options.chip])
        passed = decode_everything(runtime) if options.decode else run_workloads(runtime, options)
    except (TraceError, re.error) as error:
        print(f"wavetrace: {error}", file=sys.stderr)
        return 2
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
