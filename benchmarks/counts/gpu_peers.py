"""Runs a workload through a peer's machine code, with the inputs and the checks that nan8 gets."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from wavetrace import families, inputs
from wavetrace.code_objects import read_kernels
from wavetrace.dispatch import Launch
from wavetrace.errors import TraceError
from wavetrace.families.reduce import first_winners
from wavetrace.memory import Array, Role, garbage
from wavetrace.problem import Problem
from wavetrace.reference import Ordering, largest
from wavetrace.runtime import Fill, Runtime
from wavetrace.trace import Trace, run_call, run_queue
from wavetrace.workloads import Workload

ROCPRIM_SAMPLE = 1024  # workgroups, since it launches one for each of up to 16 million segments


def rocprim(workload: Workload, runtime: Runtime) -> Iterator[Trace]:
    """Rows are segments of equal length to it. It has nothing for columns or features."""
    shape, options = workload.shape, workload.options
    if workload.operation == "argmax" and "axis" not in options:
        offsets = inputs.offsets(math.prod(shape), "equal", shape[-1])
    elif workload.operation == "segment_argmax" and len(shape) == 1:
        lengths, mean = options.get("lengths", "random"), int(options.get("mean", 0))
        offsets = inputs.offsets(shape[0], lengths, mean)
    else:
        return
    problem, segments = Problem(workload, runtime), offsets.size - 1
    values, tensor = problem.data()
    x = values.reshape(-1, 1)

    def winners(at: Array) -> Array:
        """Each is an index and then a float32. An empty segment gives 1, and the lowest number."""
        cuts = offsets[at[0] : at[-1] + 2]
        index = first_winners(x, cuts, Ordering(True, "propagate"), False)[at - at[0], 0]
        value = x[np.where(index < 0, 0, offsets[at] + index), 0].astype(np.float32)
        value[index < 0] = -largest(x.dtype)
        return np.asarray(value.view(np.uint32).astype(np.int64) << 32 | np.abs(index))

    given, out = (
        problem.input("offsets", offsets),
        problem.output("out", "i8", (segments,), winners),
    )
    status = runtime.peers[0].segmented_argmax(tensor, given, out)
    queue = runtime.take_queue()
    if status:
        raise TraceError(f"rocPRIM gave status {status}")
    yield run_queue(problem, queue, runtime.chip, min(ROCPRIM_SAMPLE / segments, 1))


class Uncalled(Problem):
    """nan8's arrays and expected results, without its call or its workspace."""

    def add_workspace(self, *arguments: Any, query: str = "") -> None:
        pass

    def call(self, *arguments: Any) -> None:
        pass


def triton(workload: Workload, runtime: Runtime, folder: Path) -> Iterator[Trace]:
    """Yields a trace for each configuration that triton_kernels.py compiled for this workload."""
    for text, launches in json.loads((folder / f"{runtime.chip.name}.json").read_text()):
        if text != workload.text:
            continue
        problem = Uncalled(workload, runtime)
        families.build(problem)
        for name in ("maxima", "places"):
            problem.place(name, Role.WORKSPACE, garbage(4 * math.prod(launches[0]["grid"])))
        addresses = {buffer.name: buffer.address for buffer in problem.memory.buffers.values()}
        queue: list[Launch | Fill] = []
        for launch in launches:
            (kernel,) = read_kernels((folder / launch["file"]).read_bytes()).values()
            pointers = [addresses[name] for name in launch["pointers"]]
            pointers += [0, 0]  # Triton's own scratch buffers, which these kernels don't use
            arguments = [pointer.to_bytes(8, "little") for pointer in pointers]
            grid, threads = tuple(launch["grid"]), (launch["threads"], 1, 1)
            queue.append(Launch(kernel, grid, threads, arguments, launch["lds_bytes"]))
        yield run_call(problem, queue, runtime.chip, in_full=False)
