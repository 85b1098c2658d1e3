"""The two compiled modules: one for the CPU, and one that is loaded with the first GPU array."""

import ctypes
import functools
import importlib
import operator
import os
from typing import Any

cpu: Any = importlib.import_module("nan8._cpu")
version: str = cpu.version

_thread_limit = 0
_libraries = [ctypes.CDLL(cpu.__file__)]
"""Each holds its own copy of the operations."""


def check_gpu_runtime() -> None:
    """Refuses to load a library for the GPU unless its runtime is in the process already."""
    if not cpu.gpu_backend:
        raise RuntimeError(
            "this build of nan8 has no GPU back end; docs/install.md says how to build it"
        )
    try:
        ctypes.CDLL(cpu.gpu_runtime or None, os.RTLD_NOLOAD)
    except OSError:
        raise RuntimeError(
            f"nan8 was built for {cpu.gpu_runtime}, which isn't the runtime that this process "
            "uses; build it with the same major version"
        ) from None


@functools.cache
def gpu() -> Any:
    """Loads the GPU module, but never a runtime for it: the array's library has loaded its own."""
    check_gpu_runtime()
    return importlib.import_module("nan8._gpu")


def backends() -> tuple[str, ...]:
    """The back ends of this build: "cpu", and "hip" if ROCm was found when it was installed.

    >>> nan8.backends()[0]
    'cpu'
    """
    return ("cpu", cpu.gpu_backend) if cpu.gpu_backend else ("cpu",)


def share_thread_limit(library: ctypes.CDLL) -> None:
    """Makes a framework's native library follow `set_num_threads`."""
    _libraries.append(library)
    library.nan8_limit_threads(_thread_limit)


def set_num_threads(n: int | None) -> None:
    """Limits the CPU's threads. None, the default, follows OpenMP and `torch.set_num_threads`.

    >>> nan8.set_num_threads(1)
    >>> nan8.set_num_threads(None)
    """
    if n is not None and not 0 < operator.index(n) < 2**31:
        raise ValueError(f"n is {n}, but should be above 0, or None")
    global _thread_limit
    _thread_limit = operator.index(n or 0)
    for library in _libraries:
        library.nan8_limit_threads(_thread_limit)
