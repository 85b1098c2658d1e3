"""Calls libnan8 and the limit loops on PyTorch tensors, with all arguments prepared beforehand."""

import ctypes
from pathlib import Path
from typing import Any

import torch

DTYPES = {
    torch.float64: 1,
    torch.float32: 2,
    torch.float16: 3,
    torch.bfloat16: 4,
    torch.float8_e4m3fn: 5,
    torch.float8_e5m2: 6,
    torch.float8_e4m3fnuz: 7,
    torch.int8: 9,
    torch.int32: 11,
    torch.int64: 12,
    torch.bool: 17,
    torch.float8_e8m0fnu: 18,
    torch.float4_e2m1fn_x2: 19,
}
IGNORE_NAN = (ctypes.c_int32 * 2)(8, 1)
WORKSPACE_BYTES = 64 << 20
FEWEST_FOR_A_LIMIT = 4096


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("dtype", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
    )


class _Context(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_uint32),
        ("backend", ctypes.c_int32),
        ("threads", ctypes.c_int32),
        ("isa", ctypes.c_int32),
        ("stream", ctypes.c_void_p),
        ("workspace", ctypes.c_void_p),
        ("workspace_size", ctypes.c_size_t),
    )


class _Traffic(ctypes.Structure):
    _fields_ = (
        ("elements", ctypes.c_int64),
        ("input_bytes", ctypes.c_int),
        ("inputs", ctypes.c_int),
        ("output_bytes", ctypes.c_int),
    )


def c_block(rows: int, columns: int) -> object:
    return (ctypes.c_int64 * 2)(rows, columns)


def c_scalar(value: int) -> object:
    return (ctypes.c_int64 * 2)(DTYPES[torch.int64], value)


def _to_c(argument: object) -> Any:
    if not isinstance(argument, torch.Tensor):
        return argument
    dims = ctypes.c_int64 * argument.dim()
    shape, strides = dims(*argument.shape), dims(*argument.stride())
    return _Tensor(argument.data_ptr(), DTYPES[argument.dtype], argument.dim(), shape, strides)


class NativeCall:
    """A C function of up to seven words. It is repeated in C, so ctypes' own time doesn't count."""

    def __init__(self, repeat: Any, function: Any, *arguments: Any) -> None:
        self._repeat, self._function = repeat, function
        self._owned = arguments, [_to_c(x) for x in arguments]
        words = (x if isinstance(x, int | None) else ctypes.addressof(x) for x in self._owned[1])
        self._words = (ctypes.c_void_p * 7)(*words)

    def __call__(self, times: int = 1) -> int:
        return int(self._repeat(self._function, self._words, times))


class Library:
    """Runs on the CPU with PyTorch's thread count, or on a GPU stream that it makes current."""

    def __init__(self, build: Path, device: str) -> None:
        self._library = ctypes.CDLL(str(build / "libnan8.so"))
        self._library.nan8_last_error.restype = ctypes.c_char_p
        self._harness = ctypes.CDLL(str(build / "benchmarks/libharness.so"))
        self._context = _Context(backend=1, threads=torch.get_num_threads())
        if device != "cpu":
            torch.cuda.set_stream(torch.cuda.Stream())  # the default one can't be captured
            self._workspace = torch.empty(WORKSPACE_BYTES, dtype=torch.uint8, device=device)
            self._context = _Context(
                backend=2,
                stream=torch.cuda.current_stream().cuda_stream,
                workspace=self._workspace.data_ptr(),
                workspace_size=WORKSPACE_BYTES,
            )

    def bind(self, name: str, *arguments: object) -> NativeCall:
        """Makes the call once, and returns it for repeating."""
        function = getattr(self._library, f"nan8_{name}")
        call = NativeCall(self._harness.repeat, function, self._context, *arguments)
        if call() != 0:
            raise RuntimeError(self._library.nan8_last_error().decode())
        return call

    def limit_loops(self, inputs: list[torch.Tensor], out: torch.Tensor) -> list[NativeCall]:
        """The same reads and writes, dense and with no arithmetic; of a reduction, the reads."""
        x = inputs[0]
        if x.numel() < FEWEST_FOR_A_LIMIT:
            return []
        # An input that takes every other element costs as much as two.
        starts = [
            y.data_ptr() + part * y.nbytes
            for y in inputs
            if (y.shape, y.dtype) == (x.shape, x.dtype)
            for part in range(min(y.stride()))
        ]
        written = out.itemsize if out.shape == x.shape else 0
        traffic = _Traffic(x.numel(), x.itemsize, len(starts), written)
        arguments = traffic, (ctypes.c_void_p * 3)(*starts), out.data_ptr()
        run = self._harness.run_numbered_limit_loop
        numbers = range(self._harness.limit_loop_count())
        loops = (
            NativeCall(self._harness.repeat, run, number, *arguments, threads)
            for number in numbers
            for threads in {1, torch.get_num_threads()}
        )
        return [loop for loop in loops if loop()]
