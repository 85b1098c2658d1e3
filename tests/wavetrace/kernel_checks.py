"""Checks every kernel in a library, for every chip, without running it."""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from . import tools
from .chips import CHIPS
from .code_objects import Kernel, read_library
from .errors import TraceError
from .instructions.operands import registers

# With 64 vector registers a SIMD has room for all of its 8 waves. A kernel that holds its data in
# registers has as many bytes on the way from half as many waves, so it may take twice that.
MOST_REGISTERS = 64
MOST_REGISTERS_HOLDING_DATA = 128
FEWEST_HELD = 16  # registers that wait for loads at one time, in a kernel that holds data

CHIPS_WITH_CONVERSIONS = (*CHIPS, "gfx1200", "gfx1201")
# The fp8 values of nan8::DType, and the name that the instructions have for each.
FP8_NAMES = {"5": "fp8", "6": "bf8", "7": "fp8", "8": "bf8"}


def registers_loading(kernel: Kernel) -> int:
    """The most registers that wait for loads at one time, reading the code from top to bottom."""
    pending, most = list[int](), 0
    for instruction in kernel.instructions:
        if instruction.text.startswith(("global_load", "buffer_load", "flat_load")):
            pending.append(registers(instruction.operands[0]).count)
            most = max(most, sum(pending))
        elif wait := re.match(r"s_waitcnt vmcnt\((\d+)\)", instruction.text):
            pending = pending[max(len(pending) - int(wait[1]), 0) :]
    return most


def resource_faults(chip: str, kernel: Kernel) -> Iterator[str]:
    if kernel.descriptor.scratch_bytes:
        yield f"uses {kernel.descriptor.scratch_bytes} bytes of scratch memory"
    if chip in CHIPS and (used := kernel.descriptor.vector_registers) > MOST_REGISTERS:
        # Top-k holds each element as an entry, which is wider than what it loaded.
        holds_data = registers_loading(kernel) >= FEWEST_HELD or "topk" in kernel.name
        limit = MOST_REGISTERS_HOLDING_DATA if holds_data else MOST_REGISTERS
        if used > limit:
            yield f"uses {used} vector registers, and may use {limit}"


def conversion_faults(named: dict[str, Kernel]) -> Iterator[str]:
    """Of the casting or quantizing kernels for the same types, one must convert natively.

    The others may only measure. float64 takes the portable rule, since it must round only once.
    """
    by_types = defaultdict[tuple[str, ...], dict[str, Kernel]](dict)
    for name, kernel in named.items():
        if re.search("cast|quantiz", name, re.IGNORECASE) and "double" not in name:
            by_types[tuple(re.findall(r"(?<=DType\))\d+|\bfloat\b", name))][name] = kernel
    for types, kernels in by_types.items():
        for needed in {FP8_NAMES[each] for each in types if each in FP8_NAMES}:
            conversion = re.compile(rf"v_cvt_\w*{needed}")
            if not any(conversion.search(kernel.listing) for kernel in kernels.values()):
                yield f"{min(kernels)} has no v_cvt instruction for {needed}"
    if missing := FP8_NAMES.keys() - {each for types in by_types for each in types}:
        yield f"no kernel's name says that it converts DType {min(missing)}"


def lost_signs(name: str, kernel: Kernel) -> Iterator[str]:
    """Only the interpreted chips would show this in their results, and LLVM does it on others."""
    adds_zero = re.compile(r"v_fma_mix(lo|hi)_f16 (\S+, ){3}0\b")
    if "scaling_kernel" in name and any(adds_zero.match(each.text) for each in kernel.instructions):
        yield "rounds a product to float16 by adding 0 to it, which loses the sign of -0"


def faults(chip: str, kernels: list[Kernel]) -> Iterator[str]:
    names = tools.run("llvm-cxxfilt", *(kernel.name for kernel in kernels)).splitlines()
    named = dict(zip(names, kernels, strict=True))
    for name, kernel in named.items():
        yield from (f"{name} {fault}" for fault in resource_faults(chip, kernel))
        yield from (f"{name} {fault}" for fault in lost_signs(name, kernel))
    if chip in CHIPS_WITH_CONVERSIONS:
        yield from conversion_faults(named)


def main() -> int:
    parser = argparse.ArgumentParser("wavetrace.kernel_checks", description=__doc__)
    parser.add_argument("library", type=Path, help="a HIP build of libnan8.so")
    try:
        by_chip = read_library(parser.parse_args().library)
    except TraceError as error:
        parser.error(str(error))
    found = [f"{chip}: {fault}" for chip in by_chip for fault in faults(chip, by_chip[chip])]
    print(*found, f"{sum(map(len, by_chip.values()))} kernels, {len(found)} faults", sep="\n")
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
