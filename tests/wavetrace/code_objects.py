"""Reads kernels out of Clang's offload bundles."""

import re
import struct
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from . import tools
from .chips import WAVE_SIZE, Chip
from .errors import TraceError
from .listing import Instruction, parse

BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"


@dataclass(frozen=True)
class Argument:
    offset: int
    size: int
    kind: str


@dataclass(frozen=True)
class Descriptor:
    """The parts of a kernel descriptor that matter here. See LLVM's AMDGPUUsage."""

    lds_bytes: int
    scratch_bytes: int
    argument_bytes: int
    vector_registers: int
    first_accumulator: int
    user_registers: int
    user_register_flags: int
    workgroup_id_axes: list[int]
    preloaded_words: range

    @staticmethod
    def unpack(image: bytes, address: int) -> "Descriptor":
        fields = struct.unpack_from("<III32xIIIHH", image, address)
        lds, scratch, arguments, resources3, resources1, resources2, flags, preload = fields
        return Descriptor(
            lds_bytes=lds,
            scratch_bytes=scratch,
            argument_bytes=arguments,
            vector_registers=8 * (resources1 % 64 + 1),
            first_accumulator=4 * (resources3 % 64 + 1),
            user_registers=resources2 >> 1 & 31,
            user_register_flags=flags,
            workgroup_id_axes=[axis for axis in range(3) if resources2 >> (7 + axis) & 1],
            preloaded_words=range(preload >> 7, (preload >> 7) + preload % 128),
        )


@dataclass(eq=False)
class Kernel:
    name: str
    elf: bytes
    image: bytes  # the code object as loaded, which holds constant tables too
    descriptor: Descriptor
    arguments: list[Argument]
    scalar_registers: int
    largest_workgroup: int

    @cached_property
    def listing(self) -> str:
        return inspect(self.elf, "llvm-objdump", f"--disassemble-symbols={self.name}")

    @cached_property
    def instructions(self) -> list[Instruction]:
        return parse(self.listing, self.descriptor.first_accumulator)

    def resident_workgroups(self, chip: Chip, threads: int, dynamic_lds_bytes: int) -> int:
        """A compute unit has 4 SIMDs, each with 512 vector and 800 scalar registers for 8 waves."""
        waves = min(8, 512 // self.descriptor.vector_registers, 800 // self.scalar_registers)
        by_lds = chip.lds_bytes // max(self.descriptor.lds_bytes + dynamic_lds_bytes, 1)
        return min(4 * waves // -(-threads // WAVE_SIZE), by_lds)


def inspect(elf: bytes, tool: str, *options: str) -> str:
    with tempfile.NamedTemporaryFile() as file:
        file.write(elf)
        file.flush()
        return tools.run(tool, *options, file.name)


def unbundle(read: Callable[[int, int], bytes]) -> dict[str, bytes]:
    """Gives each chip's ELF file. `read` takes an offset into the bundle, and a size."""
    if read(0, len(BUNDLE)) != BUNDLE:
        raise TraceError("the library's offload bundles are compressed, or not Clang's")
    (count,) = struct.unpack("<Q", read(len(BUNDLE), 8))
    at, files = len(BUNDLE) + 8, {}
    for _ in range(count):
        offset, size, name_size = struct.unpack("<QQQ", read(at, 24))
        if chip := re.search(r"gfx\w+", read(at + 24, name_size).decode()):
            files[chip[0]] = read(offset, size)
        at += 24 + name_size
    return files


def load_segments(elf: bytes) -> bytes:
    table, entry_size, count = struct.unpack_from("<32xQ14xHH", elf)
    image = bytearray()
    for entry in range(table, table + count * entry_size, entry_size):
        kind, offset, address, size, loaded_size = struct.unpack_from("<I4xQQ8xQQ", elf, entry)
        if kind == 1:  # PT_LOAD
            image = image.ljust(address + loaded_size, b"\0")
            image[address : address + size] = elf[offset : offset + size]
    return bytes(image)


def read_kernels(elf: bytes) -> dict[str, Kernel]:
    text = inspect(elf, "llvm-readelf", "--dyn-syms", "--notes")
    image = load_segments(elf)
    symbols = re.findall(r"^ *\d+: (\w+) .* (\S+\.kd)$", text, re.MULTILINE)
    addresses = {symbol: int(address, 16) for address, symbol in symbols}
    kernels = {}
    for entry in re.split(r"^  - \.", text, flags=re.MULTILINE)[1:]:
        fields = dict(re.findall(r"^    \.(\w+): +(\S+)$", entry, re.MULTILINE))
        arguments = re.findall(r"\.offset: +(\d+)\s+\.size: +(\d+)\s+\.value_kind: +(\w+)", entry)
        kernels[fields["name"]] = Kernel(
            name=fields["name"],
            elf=elf,
            image=image,
            descriptor=Descriptor.unpack(image, addresses[fields["symbol"]]),
            arguments=[Argument(int(offset), int(size), kind) for offset, size, kind in arguments],
            scalar_registers=int(fields["sgpr_count"]),
            largest_workgroup=int(fields["max_flat_workgroup_size"]),
        )
    return kernels


def read_library(library: Path) -> dict[str, list[Kernel]]:
    """Gives the kernels for each chip."""
    contents, kernels = library.read_bytes(), defaultdict[str, list[Kernel]](list)
    for bundle in re.finditer(BUNDLE, contents):
        rest = memoryview(contents)[bundle.start() :]
        for chip, elf in unbundle(partial(slice_of, rest)).items():
            kernels[chip] += read_kernels(elf).values()
    if not kernels:
        raise TraceError(f"{library} has no AMD code, or only compressed code")
    return kernels


def slice_of(data: memoryview, at: int, size: int) -> bytes:
    return bytes(data[at : at + size])
