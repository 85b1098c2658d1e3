"""The rules that the families share, in NumPy, down to the bits of each NaN."""

from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from .memory import Array


def is_integer(dtype: Any) -> bool:
    return bool(np.issubdtype(dtype, np.integer))


def largest(dtype: Any) -> float:
    return float(ml_dtypes.finfo(dtype).max)


def with_plain_nans(x: Array) -> Array:
    """Makes each NaN the positive quiet one."""
    return x if is_integer(x.dtype) else np.where(np.isnan(x), np.array(np.nan, x.dtype), x)


def cast(x: Array, to: Any, overflow: str = "saturate") -> Array:
    wide = x.astype(np.float64 if x.itemsize == 8 else np.float32)
    if overflow != "nan":
        saturates = np.isfinite(wide) | (overflow == "saturate_inf")
        limit = min(largest(to), largest(wide.dtype))
        wide = np.where(saturates, np.clip(wide, -limit, limit), wide)
    if (is_nan := np.isnan(wide)).any():
        is_negative = (x.view(f"i{x.itemsize}") < 0) & ("fnuz" not in x.dtype.name)
        wide[is_nan] = np.where(is_negative[is_nan], -np.nan, np.nan)
    return wide.astype(to)


@dataclass(frozen=True)
class Ordering:
    is_maximum: bool
    nan: str

    def keys(self, x: Array, orders_zeros: bool = True) -> Array:
        """Gives integers of which the larger wins."""
        if is_integer(x.dtype):
            return x if self.is_maximum else ~x
        numbers = x.astype(np.float64 if x.itemsize == 8 else np.float32)
        bits = (numbers if orders_zeros else numbers + 0).view(f"i{numbers.itemsize}")
        limits = np.iinfo(bits.dtype)
        keys = bits ^ (bits >> limits.bits - 1 & limits.max)
        keys = keys if self.is_maximum else ~keys
        keys[np.isnan(numbers)] = limits.min if self.nan == "ignore" else limits.max
        return np.asarray(keys)

    def pick(self, a: Array, b: Array) -> Array:
        return with_plain_nans(np.where(self.keys(a) >= self.keys(b), a, b))

    def identity(self, dtype: Any) -> Array:
        if is_integer(dtype):
            return np.array(np.iinfo(dtype).min if self.is_maximum else np.iinfo(dtype).max, dtype)
        if self.nan == "ignore":
            return np.array(np.nan, dtype)
        end = np.inf if np.isinf(np.array(np.inf, dtype)) else largest(dtype)
        return np.array(-end if self.is_maximum else end, dtype)
