"""Takes a model's tensors through the GPU's machine code, which must give the CPU path's bytes."""

import argparse
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
from wavetrace import abi, workloads
from wavetrace.chips import CHIPS
from wavetrace.errors import TraceError
from wavetrace.memory import Array, Buffer, Role
from wavetrace.problem import Problem
from wavetrace.runtime import Runtime
from wavetrace.trace import queue_call, run_call

# SHAPE is the tensor's, and SIZE is its number of elements.
CALLS = [
    "cast {bf16,f32} SHAPE to={e4m3fn,e4m3fnuz,e5m2}",
    "quantize bf16 SHAPE block={tensor,token,1x128,128x128}",
    "quantize bf16 SHAPE block=token divide=yes",
    "quantize bf16 SHAPE block=1x32 scale=e8m0",
    "maximum {bf16,f32} SHAPE",
    "argmax {bf16,f32} SHAPE axis={0,1} values=yes",
    "segment_argmax bf16 SIZE {mean=4,mean=1000,lengths=power}",
    "segment_argmax bf16 SHAPE mean=8",
]


class OnGpu(Problem):
    def __init__(self, workload: workloads.Workload, runtime: Runtime, tensor: Array) -> None:
        super().__init__(workload, runtime)
        self.tensor = tensor

    def values(self, name: str, shape: tuple[int, ...]) -> Array:
        """A second operand is the tensor with its rows in reverse."""
        rows = self.tensor[::-1] if name == "b" else self.tensor
        return rows.astype(self.dtype).reshape(shape)


class OnCpu(OnGpu):
    backend = abi.BACKEND_CPU

    def place(self, name: str, role: Role, array: Array) -> Buffer:
        buffer = super().place(name, role, array)
        buffer.address = buffer.data.ctypes.data
        return buffer


def compare(workload: workloads.Workload, runtime: Runtime, tensor: Array) -> None:
    on_cpu, on_gpu = OnCpu(workload, runtime, tensor), OnGpu(workload, runtime, tensor)
    queue_call(on_cpu, runtime)  # the CPU has no queue, so this runs the call
    run_call(on_gpu, queue_call(on_gpu, runtime), runtime.chip, in_full=True)
    for cpu, gpu in zip(on_cpu.outputs, on_gpu.outputs, strict=True):
        if (differing := np.flatnonzero(cpu.buffer.data != gpu.buffer.data)).size:
            raise TraceError(f"byte {differing[0]} of {gpu.buffer.name} differs from the CPU's")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="a HIP build of libnan8.so")
    parser.add_argument("tensors", type=Path, help="what export.py saved")
    parser.add_argument("--chip", choices=CHIPS, required=True)
    options = parser.parse_args()
    np.seterr(all="ignore")
    runtime, passed, failed = Runtime(options.library, CHIPS[options.chip]), 0, 0
    for name, codes in np.load(options.tensors).items():
        shape, size = "x".join(map(str, codes.shape)), str(codes.size)
        for line in CALLS:
            for workload in workloads.parse(line.replace("SHAPE", shape).replace("SIZE", size)):
                try:
                    compare(workload, runtime, codes.view(ml_dtypes.bfloat16))
                    passed += 1
                except TraceError as error:
                    print(f"{name}: {workload.text}: {error}")
                    failed += 1
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main())
