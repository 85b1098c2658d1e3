"""Loads a library over the stand-in for libamdhip64, and records the work that it queues."""

import ctypes
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_size_t, c_uint, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import tools
from .chips import Chip
from .code_objects import Kernel, read_kernels, unbundle
from .dispatch import Launch
from .errors import TraceError

HIP_SUCCESS, HIP_ERROR_NOT_SUPPORTED = 0, 801

Dim3 = POINTER(c_uint * 3)
CALLBACKS = {
    "add_kernel": CFUNCTYPE(None, c_void_p, c_void_p, c_char_p),
    "launch": CFUNCTYPE(c_int, c_void_p, Dim3, Dim3, POINTER(c_void_p), c_size_t),
    "fill": CFUNCTYPE(c_int, c_void_p, c_uint, c_size_t, c_size_t),
    "occupancy": CFUNCTYPE(c_int, c_void_p, c_int, c_size_t),
    "missing": CFUNCTYPE(c_int, c_char_p),
}


class Host(ctypes.Structure):
    """`host` in hip_stub.c."""

    _fields_ = (
        ("chip", c_char_p),
        ("compute_units", c_int),
        ("lds_bytes", c_int),
        *CALLBACKS.items(),
    )


@dataclass(frozen=True)
class Fill:
    """A memset."""

    address: int
    pattern: bytes
    count: int


def load_stub(*libraries: Path) -> ctypes.CDLL:
    """Builds the stub with the soname and the symbol versions that `libraries` ask for."""
    text = tools.run("llvm-readelf", "--dynamic", "--dyn-syms", *libraries)
    soname = re.search(r"\[(libamdhip64\.so[.\d]*)\]", text)
    if not soname:
        raise TraceError(f"{libraries[0]} is not a HIP build")
    versions = defaultdict(list)
    fallbacks = "int missing(const char*);\n"
    for name, version in sorted(set(re.findall(r"UND (\w+)@+(hip_[\d.]+)", text))):
        versions[version].append(name)
        fallbacks += f'__attribute__((weak)) int {name}(void) {{ return missing("{name}"); }}\n'
    script = "".join(f"{node} {{ {'; '.join(names)}; }};\n" for node, names in versions.items())
    with tempfile.TemporaryDirectory(prefix="wavetrace-") as temporary:
        folder = Path(temporary)
        (folder / "fallbacks.c").write_text(fallbacks)
        (folder / "versions.map").write_text(script)
        tools.run(
            "cc",
            *("-shared", "-fPIC", "-D__HIP_PLATFORM_AMD__", f"-I{tools.ROCM}/include"),
            f"-Wl,-Bsymbolic,-soname,{soname[1]},--version-script,{folder}/versions.map",
            *(Path(__file__).with_name("hip_stub.c"), folder / "fallbacks.c"),
            *("-o", folder / "stub.so"),
        )
        return ctypes.CDLL(str(folder / "stub.so"))


class Runtime:
    """A process can hold only one, since a library is loaded only once."""

    def __init__(self, library: Path, chip: Chip, peers: Sequence[Path] = ()) -> None:
        self.chip = chip
        self._functions: dict[int, tuple[int, str]] = {}
        self._bundles: dict[int, dict[str, Kernel]] = {}
        self._queue: list[Launch | Fill] = []
        self._error: Exception | None = None
        self._host = Host.in_dll(load_stub(library, *peers), "host")
        self._host.chip = chip.name.encode()
        self._host.compute_units = chip.compute_units
        self._host.lds_bytes = chip.lds_bytes
        for name, prototype in CALLBACKS.items():
            setattr(self._host, name, prototype(self._guarded(getattr(self, f"_{name}"))))
        try:
            self.library, *self.peers = (
                ctypes.CDLL(str(path.resolve())) for path in (library, *peers)
            )
        except OSError as error:
            raise TraceError(str(error)) from error

    def kernels(self) -> list[Kernel]:
        return [self._kernel(function) for function in self._functions]

    def take_queue(self) -> list[Launch | Fill]:
        """Gives what was queued since the last time, or raises what went wrong in a HIP call."""
        queue, error = self._queue, self._error
        self._queue, self._error = [], None
        if error:
            raise error
        return queue

    def _guarded(self, callback: Callable[..., int]) -> Callable[..., int]:
        def call(*arguments: Any) -> int:
            try:
                return callback(*arguments)
            except Exception as error:  # it can't pass through C
                self._error = error
                return HIP_ERROR_NOT_SUPPORTED

        return call

    def _kernel(self, function: int) -> Kernel:
        bundle, name = self._functions[function]
        if bundle not in self._bundles:
            files = unbundle(lambda at, size: ctypes.string_at(bundle + at, size))
            if self.chip.name not in files:
                raise TraceError(f"the library has no code for {self.chip.name}")
            self._bundles[bundle] = read_kernels(files[self.chip.name])
        if name not in self._bundles[bundle]:
            raise TraceError(f"the library has no {name} for {self.chip.name}")
        return self._bundles[bundle][name]

    def _add_kernel(self, bundle: int, function: int, name: bytes) -> int:
        self._functions[function] = bundle, name.decode()
        return HIP_SUCCESS

    def _launch(self, function: int, grid: Any, block: Any, pointers: Any, lds_bytes: int) -> int:
        kernel = self._kernel(function)
        sizes = [argument.size for argument in kernel.arguments if "hidden" not in argument.kind]
        values = [ctypes.string_at(pointers[i], size) for i, size in enumerate(sizes)]
        launch = Launch(kernel, tuple(grid.contents), tuple(block.contents), values, lds_bytes)
        if not (
            launch.workgroups > 0
            and all(n * size < 2**32 for n, size in zip(launch.grid, launch.block, strict=True))
            and 0 < launch.threads <= kernel.largest_workgroup
            and launch.lds_bytes <= self.chip.lds_bytes
        ):
            raise TraceError(
                f"HIP would refuse to launch {kernel.name} in {launch.grid} workgroups "
                f"of {launch.block} threads, with {launch.lds_bytes} bytes of LDS"
            )
        self._queue.append(launch)
        return HIP_SUCCESS

    def _fill(self, address: int, value: int, width: int, count: int) -> int:
        self._queue.append(Fill(address, value.to_bytes(width, "little"), count))
        return HIP_SUCCESS

    def _occupancy(self, function: int, threads: int, lds_bytes: int) -> int:
        return self._kernel(function).resident_workgroups(self.chip, threads, lds_bytes)

    def _missing(self, name: bytes) -> int:
        raise TraceError(f"hip_stub.c lacks {name.decode()}")
