"""Runs a workload's launches, in full or as a sample, and checks the results."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from . import families, scheduler
from .check import check
from .chips import Chip
from .counters import CallCounts, LaunchCounts, count_call, count_launch
from .dispatch import Dispatch, Launch
from .errors import TraceError, UnknownInstruction
from .listing import Instruction
from .memory import Memory, Role
from .problem import Problem
from .runtime import Fill, Runtime
from .sampling import Sample
from .workloads import Workload

SAMPLE_BYTES = 8 << 20  # a call over twice this large runs only about this much
WAVES_PER_BATCH = 512

# Each instruction that ran in a launch, after the number of times that an average wave ran it.
Profile = list[tuple[float, Instruction]]


@dataclass(frozen=True)
class Trace:
    counts: CallCounts
    launches: list[LaunchCounts]
    profiles: list[Profile]
    breaches: list[str]  # of the workload's limits


def run_launch(
    launch: Launch, chip: Chip, memory: Memory, fraction: float
) -> tuple[LaunchCounts, Profile]:
    kernel = launch.kernel
    program, dispatch = scheduler.program_of(kernel, chip), Dispatch(launch, memory)
    sample, size = Sample(launch.workgroups, fraction), launch.waves_per_workgroup
    wave_count = sample.workgroups.size * size
    tallies, finished, visits = [], [], Counter[int]()
    for batch in np.array_split(sample.workgroups, math.ceil(wave_count / WAVES_PER_BATCH)):
        waves = dispatch.start(batch)
        finished.append(scheduler.run(program, waves, visits)[::size])
        tallies.append(waves.tally)

    room = kernel.resident_workgroups(chip, launch.threads, launch.dynamic_lds_bytes)
    counts = count_launch(
        kernel.name,
        launch.threads,
        kernel.descriptor.vector_registers,
        resident=min(room, launch.workgroups / chip.compute_units),
        tallies=tallies,
        weights=sample.weights(np.concatenate(finished)),
    )
    memory.has_gaps |= counts.workgroups_run < launch.workgroups
    return counts, [
        (visits[address] / wave_count, instruction)
        for address in sorted(visits)
        for instruction in program.stretch_at(address).instructions
    ]


def run_fill(fill: Fill, memory: Memory) -> tuple[LaunchCounts, Profile]:
    """It counts as a launch, and as nothing else."""
    data = np.frombuffer(fill.pattern * fill.count, np.uint8)
    buffer = memory.find(fill.address, fill.address + data.size)
    offsets = fill.address - buffer.address + np.arange(data.size)
    buffer.mark_written(offsets, 1)
    buffer.data[offsets] = data
    return LaunchCounts("memset", workgroups=0, workgroups_run=0), []


def run_queue(problem: Problem, queue: list[Launch | Fill], chip: Chip, fraction: float) -> Trace:
    memory = problem.memory
    runs = [
        run_fill(work, memory)
        if isinstance(work, Fill)
        else run_launch(work, chip, memory, fraction)
        for work in queue
    ]
    checked = [check(output, is_complete=not memory.has_gaps) for output in problem.outputs]
    if not all(checked):
        raise TraceError("the sample leaves an output unchecked")
    launches = [counts for counts, _ in runs]
    counts = count_call(launches, problem.input_bytes, memory.size(Role.OUTPUT))
    breaches = [limit.breach(counts, chip.name) for limit in problem.workload.limits]
    return Trace(counts, launches, [profile for _, profile in runs], list(filter(None, breaches)))


def run_call(problem: Problem, queue: list[Launch | Fill], chip: Chip, in_full: bool) -> Trace:
    fraction = SAMPLE_BYTES / problem.memory.size(Role.DATA, Role.INPUT, Role.OUTPUT)
    if fraction < 0.5 and not in_full:
        try:
            return run_queue(problem, queue, chip, fraction)
        except UnknownInstruction:
            raise
        except TraceError:
            # The sample may be to blame, as when all workgroups contribute to one scale.
            problem.memory.forget_results()
    return run_queue(problem, queue, chip, fraction=1)


def queue_call(problem: Problem, runtime: Runtime) -> list[Launch | Fill]:
    try:
        families.build(problem)
    finally:
        queue = runtime.take_queue()
    return queue


def trace(workload: Workload, runtime: Runtime, in_full: bool = False) -> Trace:
    problem = Problem(workload, runtime)
    return run_call(problem, queue_call(problem, runtime), runtime.chip, in_full)
