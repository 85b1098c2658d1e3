"""Which workgroups of a large launch run, and how many each of them stands for."""

import math

import numpy as np

from .errors import TraceError
from .memory import Array

FEWEST_WORKGROUPS = 64


class Sample:
    """Half is a leading run, since a later launch tends to need what neighbours wrote.

    The others are one from each of equal parts of the rest, and the very last.
    """

    def __init__(self, total: int, fraction: float) -> None:
        count = max(math.ceil(fraction * total), FEWEST_WORKGROUPS)
        self.total = total
        self.leading = total if count >= total else count // 2
        self.workgroups: Array = np.arange(total)
        self.part_sizes: Array = np.ones(total, np.int64)
        if count < total:
            cuts = np.linspace(self.leading, total - 1, count - self.leading).astype(np.int64)
            cuts = np.concatenate([np.arange(self.leading), cuts, [total]])
            self.workgroups = np.random.default_rng(1).integers(cuts[:-1], cuts[1:])
            self.part_sizes = np.diff(cuts)

    def weights(self, finished: Array) -> Array:
        """If some were dropped for want of their neighbours, only the leading run is fair."""
        if finished.all():
            return self.part_sizes
        counted = finished & (self.workgroups < self.leading)
        if counted.sum() < self.leading / 2:
            raise TraceError("most of the sample needs the results of other workgroups")
        return np.asarray(counted * self.total / counted.sum())
