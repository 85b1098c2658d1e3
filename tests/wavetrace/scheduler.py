"""Runs a batch of workgroups to their end."""

from collections import Counter
from dataclasses import dataclass
from functools import cache

import numpy as np

from . import instructions
from .chips import Chip
from .code_objects import Kernel
from .errors import Fault
from .instructions.global_memory import MissingData
from .listing import Instruction
from .memory import Array
from .waves import AT_BARRIER, ENDED, Step, Waves

LONGEST_WAVE = 2_000_000


@dataclass(frozen=True)
class Stretch:
    """Instructions with no way in but the first, and no way out but the last."""

    instructions: list[Instruction]
    steps: list[Step]
    vector: int
    scalar: int


class Program:
    """A kernel, decoded as its code is reached."""

    def __init__(self, kernel: Kernel, chip: Chip) -> None:
        self.name, self.chip = kernel.name, chip
        self.code = {instruction.address: instruction for instruction in kernel.instructions}
        self.targets = {instruction.target for instruction in kernel.instructions}
        self.stretches: dict[int, Stretch] = {}

    def stretch_at(self, address: int) -> Stretch:
        if address not in self.stretches:
            code = [self.instruction_at(address)]
            while not (instructions.is_control(code[-1]) or code[-1].next_address in self.targets):
                code.append(self.instruction_at(code[-1].next_address))
            steps = [instructions.decode(instruction, self.chip) for instruction in code]
            self.stretches[address] = Stretch(code, steps, *instructions.count_work(code))
        return self.stretches[address]

    def instruction_at(self, address: int) -> Instruction:
        if address not in self.code:
            raise Fault(f"{self.name} runs into {address:#x}, which is none of its instructions")
        return self.code[address]


@cache
def program_of(kernel: Kernel, chip: Chip) -> Program:
    return Program(kernel, chip)


def run_stretch(program: Program, waves: Waves, stretch: Stretch, dropped: Array) -> None:
    tally, rows = waves.tally, waves.rows
    vector, scalar = stretch.vector, stretch.scalar
    waves.pc[rows] = stretch.instructions[-1].next_address
    try:
        for step in stretch.steps:
            tally.uncounted += 1
            step(waves)
    except MissingData as missing:
        # The other workgroups will try this instruction again.
        tally.uncounted -= 1
        vector, scalar = instructions.count_work(stretch.instructions[: tally.uncounted])
        waves.pc[rows] = stretch.instructions[tally.uncounted].address
        dropped |= np.isin(waves.workgroup, waves.workgroup[missing.ids])
        waves.pc[dropped] = ENDED
    except Fault as fault:
        at = stretch.instructions[tally.uncounted - 1]
        raise Fault(f"{fault}; at {at.address:#x}, `{at.text}`, in {program.name}") from None
    tally.instructions[rows] += tally.uncounted
    tally.vector[rows] += vector
    tally.scalar[rows] += scalar
    tally.uncounted = 0


def run(program: Program, waves: Waves, visits: Counter[int]) -> Array:
    """Gives a mask of the waves that finished: a sample drops workgroups that miss their data.

    The waves that are furthest behind go first, so that those that parted meet again. `visits`
    counts the waves that enter each stretch, by its address.
    """
    dropped = np.zeros(waves.pc.size, bool)
    while (pc := int(waves.pc.min())) < ENDED:
        ids = np.flatnonzero(waves.pc == pc)
        if pc >= AT_BARRIER:  # then every wave has ended or is at a barrier
            released = np.zeros(waves.pc.size, bool)
            released[waves.workgroup[ids]] = True
            waves.pc[released[waves.workgroup] & (waves.pc < ENDED)] -= AT_BARRIER
        elif waves.tally.instructions[ids[0]] > LONGEST_WAVE:
            raise Fault(f"a wave is still at {pc:#x} of {program.name} after {LONGEST_WAVE} steps")
        else:
            waves.select(ids)
            visits[pc] += ids.size
            run_stretch(program, waves, program.stretch_at(pc), dropped)
    return ~dropped
