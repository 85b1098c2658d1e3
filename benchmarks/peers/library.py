"""Calls libnan8 on PyTorch tensors, with all arguments prepared beforehand."""

import ctypes
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

DTYPES = {
    torch.float32: 2,
    torch.bfloat16: 4,
    torch.float8_e4m3fn: 5,
    torch.float8_e4m3fnuz: 7,
    torch.int64: 12,
    torch.bool: 17,
}
IGNORE_NAN = (ctypes.c_int32 * 2)(8, 1)
WORKSPACE_BYTES = 9 << 20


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


def block(rows: int, columns: int) -> object:
    return (ctypes.c_int64 * 2)(rows, columns)


def _to_c(argument: object) -> object:
    if not isinstance(argument, torch.Tensor):
        return argument
    dims = ctypes.c_int64 * argument.dim()
    dtype = DTYPES[argument.dtype]
    shape, strides = dims(*argument.shape), dims(*argument.stride())
    return ctypes.pointer(_Tensor(argument.data_ptr(), dtype, argument.dim(), shape, strides))


class Library:
    """Runs on the CPU with PyTorch's thread count, or on PyTorch's current GPU stream."""

    def __init__(self, path: Path, device: str, isa: int) -> None:
        self._library = ctypes.CDLL(str(path))
        self._library.nan8_last_error.restype = ctypes.c_char_p
        self._context = _Context(backend=1, threads=torch.get_num_threads(), isa=isa)
        if device != "cpu":
            self._workspace = torch.empty(WORKSPACE_BYTES, dtype=torch.uint8, device=device)
            self._context = _Context(
                backend=2,
                stream=torch.cuda.current_stream().cuda_stream,
                workspace=self._workspace.data_ptr(),
                workspace_size=WORKSPACE_BYTES,
            )

    def bind(self, function: str, *arguments: object) -> Callable[[], object]:
        """Makes the call once, and returns it for repeating. The tensors must outlive it."""
        prepared = [ctypes.byref(self._context), *map(_to_c, arguments)]
        call = partial(getattr(self._library, f"nan8_{function}"), *prepared)
        if call() != 0:
            raise RuntimeError(self._library.nan8_last_error().decode())
        return call


def limit_loops(
    path: Path, inputs: list[torch.Tensor], out: torch.Tensor
) -> list[Callable[[], object]]:
    """Loops with the same reads and writes and no arithmetic; for a reduction, only the reads."""
    x, *others = inputs
    is_elementwise = out.shape == x.shape
    other = others[0].data_ptr() if others and is_elementwise else None
    function = ctypes.CDLL(str(path)).run_limit_loop
    function.restype = ctypes.c_bool
    arguments = (
        ctypes.c_int64(x.numel()),
        x.itemsize,
        out.itemsize if is_elementwise else 0,
        *map(ctypes.c_void_p, (x.data_ptr(), other, out.data_ptr())),
        torch.get_num_threads(),
    )
    loops = (partial(function, ctypes.c_size_t(i), *arguments) for i in range(8))
    return [loop for loop in loops if loop()]
