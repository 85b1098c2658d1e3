"""Refuses overlapping outputs where the C library can't, because it writes to a copy of them."""

import itertools
from collections.abc import Sequence

import numpy as np

from nan8._types import Array


def _overlaps_itself(x: Array) -> bool:
    """Two elements that meet first differ along some axis. Moving both so that the lower one has
    index 0 up to that axis keeps their distance, so only those pairs need a test."""
    while x.ndim > 0 and x.size > 0:
        if np.shares_memory(x[:1], x[1:]):
            return True
        x = x[0, ...]
    return False


def check_outputs(outs: Sequence[Array]) -> None:
    """Takes NumPy arrays, of which only the addresses are read."""
    if any(_overlaps_itself(out) for out in outs):
        raise ValueError("out overlaps itself")
    if any(np.shares_memory(a, b) for a, b in itertools.combinations(outs, 2)):
        raise ValueError("one part of out overlaps another")
