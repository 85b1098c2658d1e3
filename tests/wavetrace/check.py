"""Compares what the kernels wrote with the reference."""

from collections.abc import Iterator

import numpy as np

from .errors import TraceError
from .memory import Array
from .problem import Output

CHUNK = 1 << 18
MOST_CUTS = 128  # of a chunk, at its widest gaps


class WrongResult(TraceError):
    pass


def written_positions(output: Output, is_complete: bool) -> Iterator[Array]:
    """Yields short runs, so that the reference is worked out only near what was written."""
    size = output.dtype.itemsize
    flags = output.buffer.written.view(f"u{size}")
    for start in range(0, flags.size, CHUNK):
        is_written = flags[start : start + CHUNK] == int.from_bytes(b"\1" * size, "little")
        if is_complete and not is_written.all():
            raise WrongResult(f"{output.buffer.name}[{start + is_written.argmin()}] is not written")
        if is_written.any():
            at = start + np.flatnonzero(is_written)
            steps = np.diff(at, prepend=at[0])
            gaps = np.flatnonzero(steps > 1)
            yield from np.split(at, np.sort(gaps[np.argsort(-steps[gaps])[:MOST_CUTS]]))


def check(output: Output, is_complete: bool) -> int:
    """Gives the number of elements compared. Their bits must agree, even in a NaN."""
    results, bits = output.buffer.data.view(output.dtype), f"u{output.dtype.itemsize}"
    compared = 0
    for at in written_positions(output, is_complete):
        actual, expected = results[at], output.expected(at).astype(output.dtype, copy=False)
        wrong = np.flatnonzero(actual.view(bits) != expected.view(bits))
        if wrong.size:
            i = wrong[0]
            raise WrongResult(
                f"{output.buffer.name}[{at[i]}] is {actual[i]} ({actual.view(bits)[i]:#x}), "
                f"but should be {expected[i]} ({expected.view(bits)[i]:#x})"
            )
        compared += at.size
    return compared
