"""Reads the GPU kernels out of a library, as it ships."""

import re
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"


@dataclass
class Instruction:
    address: int
    opcode: str
    operands: str
    target: int | None


@dataclass
class Kernel:
    chip: str
    symbol: str
    instructions: list[Instruction]
    vector_registers: int
    scratch_bytes: int


def code_objects(library):
    """Yields the chip and the ELF file of each entry in each of Clang's offload bundles."""
    for bundle in re.finditer(BUNDLE, library):
        (count,) = struct.unpack_from("<Q", library, bundle.end())
        at = bundle.end() + 8
        for _ in range(count):
            offset, size, name_size = struct.unpack_from("<QQQ", library, at)
            name = library[at + 24 : at + 24 + name_size].decode()
            at += 24 + name_size
            if chip := re.search(r"gfx\w+", name):
                yield chip[0], library[bundle.start() + offset :][:size]


def parse_instructions(text):
    lines = re.findall(r"^\t(\w+) *(.*?) *// (\w+):(?:.*\+0x(\w+)>)?", text, re.MULTILINE)
    start = int(lines[0][2], 16)
    return [
        Instruction(int(address, 16), opcode, operands, start + int(target, 16) if target else None)
        for opcode, operands, address, target in lines
    ]


def read_kernels(library: Path, llvm: Path):
    def run(tool, *arguments):
        return subprocess.check_output([llvm / tool, *arguments], text=True)

    for chip, elf in code_objects(library.read_bytes()):
        with tempfile.NamedTemporaryFile() as file:
            file.write(elf)
            file.flush()
            notes = run("llvm-readelf", "--notes", file.name)
            listing = run("llvm-objdump", "--disassemble", file.name)
        functions = dict(re.findall(r"^\w+ <(\S+)>:\n((?:\t.*\n)+)", listing, re.MULTILINE))
        for entry in re.split(r"^  - \.", notes, flags=re.MULTILINE)[1:]:
            fields = dict(re.findall(r"^    \.(\w+): +(\S+)$", entry, re.MULTILINE))
            yield Kernel(
                chip,
                run("llvm-cxxfilt", fields["name"]).strip(),
                parse_instructions(functions[fields["name"]]),
                int(fields["vgpr_count"]),
                int(fields["private_segment_fixed_size"]),
            )
