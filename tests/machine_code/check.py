"""Checks a library's machine code against its budget, and against the published table."""

import argparse
import re
import sys
from pathlib import Path

from common_path import streamed_bytes, vector_operations
from disassembly import read_kernels
from expectations import expect

TABLED_CHIPS = ("gfx942", "gfx950")
TABLE_START = "| Kernel |"
TOLERANCE = 1.1  # compilers differ a little


def inspect(kernel, expected):
    """Returns the kernel's faults, and its vector operations per byte if it has a budget table."""
    faults = [
        f"lacks {opcode}"
        for opcode in expected.opcodes
        if not any(i.opcode.startswith(opcode) for i in kernel.instructions)
    ]
    if kernel.scratch_bytes:
        faults.append(f"uses {kernel.scratch_bytes} bytes of scratch")
    if kernel.chip not in TABLED_CHIPS or expected.find_path is None:
        return faults, None

    path = expected.find_path(kernel.instructions)
    accesses = [streamed_bytes(i) for i in path]
    if 16 not in accesses:
        return [*faults, "makes no 16-byte access on its common path"], None
    if expected.stores and not any(streamed_bytes(i) and "store" in i.opcode for i in path):
        return [*faults, "makes no non-temporal store on its common path"], None
    cost = vector_operations(path) / sum(accesses)
    if expected.budget and cost > expected.budget:
        faults.append(
            f"takes {cost:.2f} vector operations per byte; the budget is {expected.budget}"
        )
    if kernel.vector_registers > expected.registers:
        faults.append(f"uses {kernel.vector_registers} vector registers")
    return faults, cost


def read_table(page):
    rows = re.findall(
        r"^\| (.+?) \| ([\d.]+) .*?\| \d+ \| ([\d.]+) .*?\| \d+ \|$", page, re.MULTILINE
    )
    return {
        (name, chip): float(cost)
        for name, *costs in rows
        for chip, cost in zip(TABLED_CHIPS, costs, strict=True)
    }


def format_table(cells):
    lines = [
        TABLE_START + "".join(f" {chip} | Registers |" for chip in TABLED_CHIPS),
        "|---|--:|--:|--:|--:|",
    ]
    for name in sorted({name for name, _ in cells}):
        lines.append(f"| {name} |" + "".join(cells[name, chip] for chip in TABLED_CHIPS))
    return "\n".join(lines) + "\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("llvm", type=Path, help="the folder that holds llvm-objdump")
    parser.add_argument("page", type=Path, help="the Markdown page that ends with the table")
    parser.add_argument("--update", action="store_true", help="rewrite the table")
    arguments = parser.parse_args()
    page = arguments.page.read_text()
    published = read_table(page)

    passed, failed, cells = 0, 0, {}
    for kernel in read_kernels(arguments.library, arguments.llvm):
        expected = expect(kernel)
        faults, cost = inspect(kernel, expected)
        if cost is not None:
            key = expected.name, kernel.chip
            of_budget = f" of {expected.budget}" if expected.budget else ""
            cells[key] = f" {cost:.2f}{of_budget} | {kernel.vector_registers} |"
            if not arguments.update and cost > published.get(key, 0) * TOLERANCE:
                faults.append(f"takes {cost:.2f} per byte, but the table says {published.get(key)}")
        for fault in faults:
            print(f"{kernel.chip}: {expected.name} {fault}")
        passed, failed = passed + (not faults), failed + bool(faults)

    if arguments.update:
        arguments.page.write_text(page.partition(TABLE_START)[0] + format_table(cells))
    print(f"{passed} passed, {failed} failed")
    return failed > 0 or passed == 0


if __name__ == "__main__":
    sys.exit(main())
