"""Stochastic rounding, in NumPy and in real numbers."""

from typing import Any

import ml_dtypes
import numpy as np

from . import abi
from .errors import choice
from .memory import Array
from .problem import Problem

LOW = np.uint64(0xFFFFFFFF)


class Seed:
    """A workload's option `seed`: `none`, a `number`, or an `array` that also has a step."""

    def __init__(self, p: Problem, kind: str) -> None:
        self.value, self.step = 0x1234_5678_9ABC_DEF1, (5 << 32) + 7 if kind == "array" else 0
        self.argument = None
        if choice("seed", kind, "none", "number", "array") == "number":
            self.argument = abi.seed(self.value)
        elif kind == "array":
            self.argument = abi.seed(0, p.input("seed", np.array([self.value, self.step], "i8")))

    def noise(self, at: Array) -> Array:
        """The 16 bits of Philox4x32-10 for each row-major position."""
        numbers, which = np.unique(at.astype(np.uint64) // 8, return_inverse=True)
        steps = np.full_like(numbers, self.step)
        words: list[Array] = [numbers & LOW, numbers >> 32, steps & LOW, steps >> 32]
        a, b, c, d = words
        for i in range(10):
            first, second = a * 0xD2511F53, c * 0xCD9E8D57
            a = (second >> 32 ^ b ^ self.value + i * 0x9E3779B9) & LOW
            c = (first >> 32 ^ d ^ (self.value >> 32) + i * 0xBB67AE85) & LOW
            b, d = second & LOW, first & LOW
        pieces = np.stack([a, b, c, d], axis=1).astype("<u4").view("<u2")
        return np.asarray(pieces[which, at % 8])

    def round(self, x: Array, to: Any, at: Array) -> Array:
        """Moves each finite value to a neighbour in `to`, as if its exponent had no upper limit."""
        if self.argument is None:
            return x
        wide, info = x.astype(np.float64), ml_dtypes.finfo(to)
        spacing = np.ldexp(1.0, np.maximum(np.frexp(wide)[1] - 1, info.minexp) - info.nmant)
        steps = (np.floor(np.abs(wide) / spacing * 2**16) + self.noise(at)) // 2**16
        rounded = np.copysign(np.minimum(steps * spacing, np.finfo(np.float32).max), wide)
        return np.where(np.isfinite(wide), rounded.astype(np.float32), x.astype(np.float32))
