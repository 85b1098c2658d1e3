"""Device memory: buffers far apart, with every access checked against their exact sizes."""

from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import Fault

Array = NDArray[Any]

GARBAGE = 0xA5
SPACING_BITS = 40


class Role(Enum):
    DATA = auto()  # the input that a call is about
    INPUT = auto()  # other input, such as offsets and given scales
    OUTPUT = auto()
    WORKSPACE = auto()
    ARGUMENTS = auto()
    CONSTANTS = auto()


def garbage(size: int) -> Array:
    return np.full(size, GARBAGE, np.uint8)


def cell_type(size: int) -> str:
    """What one lane loads or stores, as a single element."""
    return f"u{size}" if size in (1, 2, 4, 8) else f"V{size}"


def cells(data: Array, size: int) -> Array:
    """A view whose element i is the `size` bytes from byte i on."""
    return np.ndarray((max(data.size - size + 1, 0),), cell_type(size), data.data, strides=(1,))


class Buffer:
    def __init__(self, name: str, role: Role, address: int, data: Array) -> None:
        self.name, self.role, self.address, self.data = name, role, address, data
        self.is_writable = role in (Role.OUTPUT, Role.WORKSPACE)
        self.written = np.zeros(data.size if self.is_writable else 0, np.uint8)

    def mark_written(self, offsets: Array, size: int) -> None:
        if not self.is_writable:
            raise Fault(f"a write to {self.name}, which is read-only")
        cells(self.written, size)[offsets] = cells(np.ones(size, np.uint8), size)

    def are_written(self, offsets: Array, size: int) -> Array:
        return np.asarray(cells(self.written, size)[offsets].view("u1").reshape(-1, size).all(1))


class Memory:
    def __init__(self) -> None:
        self.buffers: dict[int, Buffer] = {}
        self.has_gaps = False  # whether an earlier launch left out some of its workgroups

    def add(self, name: str, role: Role, contents: Array, shift: int = 0) -> Buffer:
        """The buffer starts `shift` bytes past a multiple of 256."""
        # Each buffer straddles a multiple of 2^32, so that a lost carry shows.
        number = len(self.buffers) + 1
        address = (number << SPACING_BITS) + (1 << 36) - contents.nbytes // 512 * 256 + shift
        self.buffers[number] = Buffer(name, role, address, np.ravel(contents).view(np.uint8))
        return self.buffers[number]

    def size(self, *roles: Role) -> int:
        return sum(buffer.data.size for buffer in self.buffers.values() if buffer.role in roles)

    def forget_results(self) -> None:
        self.has_gaps = False
        for buffer in self.buffers.values():
            if buffer.is_writable:
                buffer.data.fill(GARBAGE)
                buffer.written.fill(0)

    def find(self, first: int, end: int) -> Buffer:
        """Gives the buffer that holds all of these addresses."""
        buffer = self.buffers.get(first >> SPACING_BITS)
        if buffer is None:
            raise Fault(f"out of bounds: address {first % 2**64:#x} is in no buffer")
        if first < buffer.address or end > buffer.address + buffer.data.size:
            raise Fault(
                f"out of bounds: an access reaches from byte {first - buffer.address} to "
                f"{end - buffer.address} of {buffer.name}, which has {buffer.data.size}"
            )
        return buffer

    def locate(
        self, addresses: Array, lanes: Array, size: int
    ) -> list[tuple[Buffer, Array, Array]]:
        """Gives each buffer that `lanes` touch, with the lanes that do and their offsets."""
        active = addresses[lanes]
        if not active.size:
            return []
        first, last = int(active.min()), int(active.max())
        if first >> SPACING_BITS == last >> SPACING_BITS:
            buffer = self.find(first, last + size)
            return [(buffer, lanes, active - buffer.address)]
        lowest = addresses >> SPACING_BITS == first >> SPACING_BITS
        found = self.locate(addresses, lanes & lowest, size)
        return found + self.locate(addresses, lanes & ~lowest, size)


class LocalMemory:
    """LDS, with a part for each workgroup, or scratch memory, with a part for each lane."""

    def __init__(self, name: str, owners: int, size: int) -> None:
        self.name, self.size = name, size
        self.data = garbage(owners * size)

    def locate(self, owners: Array, addresses: Array, lanes: Array, size: int) -> Array:
        """Gives the offsets of `lanes` in `data`."""
        end = int((addresses * lanes).max()) + size
        if end > self.size and lanes.any():
            raise Fault(
                f"out of bounds: an access reaches byte {end} of {self.name}, which has {self.size}"
            )
        return np.asarray((owners * self.size + addresses)[lanes])
