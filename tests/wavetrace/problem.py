"""One call: its arrays in memory, and the results to expect."""

import ctypes
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import abi, inputs
from .errors import choice
from .memory import Array, Buffer, Memory, Role, garbage
from .runtime import Runtime
from .workloads import Workload

# From ascending row-major positions in an output to the values there.
Expectation = Callable[[Array], Array]

# The options that every operation takes, each with its default first.
COMMON_OPTIONS = {
    "data": tuple(inputs.KINDS),
    "x": ("plain", "transposed", "padded"),
    "misalign": ("none", "inputs", "outputs", "all"),
}
PADDING = 32  # elements after each row of a padded input


@dataclass(frozen=True)
class Output:
    buffer: Buffer
    dtype: np.dtype[Any]
    expected: Expectation


def is_transposed(layout: str) -> bool:
    return choice("a layout", layout, "plain", "transposed") == "transposed"


class Problem:
    """A builder in families/ gives one its arrays, and then makes the call, which queues work."""

    backend = abi.BACKEND_GPU

    def __init__(self, workload: Workload, runtime: Runtime) -> None:
        self.workload, self.operation, self.shape = workload, workload.operation, workload.shape
        self.options = {
            name: choice(name, workload.options.get(name, allowed[0]), *allowed)
            for name, allowed in COMMON_OPTIONS.items()
        }
        self.library: ctypes.CDLL = runtime.library
        self.types = {name: dtype for name, (_, dtype) in abi.DTYPES.items()}
        self.types |= {"fp8": runtime.chip.e4m3, "bf8": runtime.chip.e5m2}
        self.dtype = self.type(workload.dtype)
        self.memory = Memory()
        self.outputs: list[Output] = []
        self.input_bytes = 0
        self.workspace = (0, 0)

    def type(self, name: str) -> Any:
        return self.types[choice("a type", name, *self.types)]

    def values(self, name: str, shape: tuple[int, ...]) -> Array:
        return inputs.values(shape, self.dtype, ord(name[0]), self.options["data"])

    def place(self, name: str, role: Role, array: Array) -> Buffer:
        side = "outputs" if role is Role.OUTPUT else "inputs"
        is_misaligned = role is not Role.WORKSPACE and self.options["misalign"] in (side, "all")
        return self.memory.add(name, role, array, shift=array.itemsize * is_misaligned)

    def data(self, name: str = "x") -> tuple[Array, Any]:
        """Adds an input of the workload's type, shape and layout. Gives its values and tensor."""
        x, layout = self.values(name, self.shape), self.options["x"]
        if layout == "transposed":
            stored = np.ascontiguousarray(x.T)
            strides = stored.T.strides
        else:
            padding = [(0, 0)] * (x.ndim - 1) + [(0, PADDING)]
            stored = np.pad(x, padding) if layout == "padded" else x
            strides = stored.strides
        address = self.place(name, Role.DATA, stored).address
        self.input_bytes += x.nbytes
        return x, abi.tensor(address, x.dtype, x.shape, [step // x.itemsize for step in strides])

    def input(self, name: str, array: Array, layout: str = "plain") -> Any:
        """Adds an input that describes the data, such as offsets or scales."""
        order = "F" if is_transposed(layout) else "C"
        address = self.place(name, Role.INPUT, array.T if order == "F" else array).address
        self.input_bytes += array.nbytes
        return abi.tensor(address, array.dtype, array.shape, abi.strides(array.shape, order))

    def output(
        self,
        name: str,
        dtype: Any,
        shape: tuple[int, ...],
        expected: Expectation,
        layout: str = "plain",
    ) -> Any:
        def transposed(at: Array) -> Array:
            return expected(np.ravel_multi_index(np.unravel_index(at, shape, "F"), shape))

        dtype, order = np.dtype(dtype), "F" if is_transposed(layout) and shape else "C"
        contents = garbage(math.prod(shape) * dtype.itemsize).view(dtype)
        buffer = self.place(name, Role.OUTPUT, contents)
        self.outputs.append(Output(buffer, dtype, transposed if order == "F" else expected))
        return abi.tensor(buffer.address, dtype, shape, abi.strides(shape, order))

    def add_workspace(self, *arguments: Any, query: str = "workspace_size") -> None:
        size = abi.workspace_size(self.library, query, *arguments)
        self.workspace = self.place("workspace", Role.WORKSPACE, garbage(size)).address, size

    def call(self, *arguments: Any) -> None:
        abi.call(
            self.library, self.operation, *arguments, backend=self.backend, workspace=self.workspace
        )
