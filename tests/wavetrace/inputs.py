"""Input data, the same on every run."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from .errors import choice
from .memory import Array
from .reference import is_integer

PERIOD = 1_000_003  # a prime, so that no two rows are alike
SPECIAL_VALUES = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-40, 1e30, -1e30]

Random = np.random.Generator


def any_bits(random: Random, size: int, dtype: Any) -> Array:
    """Signalling NaNs, payloads and subnormals are among them."""
    return np.frombuffer(random.bytes(size * np.dtype(dtype).itemsize), dtype).copy()


def normal(random: Random, size: int, dtype: Any) -> Array:
    if is_integer(dtype):
        return any_bits(random, size, dtype)
    return random.standard_normal(size, np.float32).astype(dtype)


def with_specials(random: Random, size: int, dtype: Any) -> Array:
    """One element in 500 is a NaN, an Inf, a zero or an extreme. Some NaNs are signalling."""
    pool = normal(random, size, dtype)
    if not is_integer(dtype):
        places = random.integers(0, size, size // 500 + 12)
        pool[places] = random.choice(SPECIAL_VALUES, places.size)
        infinite = places[np.isinf(pool[places])]
        pool.view(f"u{pool.itemsize}")[infinite[::3]] += 1
    return pool


def after_relu(random: Random, size: int, dtype: Any) -> Array:
    pool = normal(random, size, dtype)
    return np.where(pool > 0, pool, np.zeros(1, dtype))


KINDS: dict[str, Callable[[Random, int, Any], Array]] = {
    "normal": normal,
    "specials": with_specials,
    "bits": any_bits,
    "relu": after_relu,
    "ascending": lambda random, size, dtype: np.linspace(0, 100, size).astype(dtype),
    "zeros": lambda random, size, dtype: np.zeros(size, dtype),
}


@lru_cache(maxsize=2)  # a table's neighbouring lines tend to share their inputs
def flat_values(size: int, dtype: Any, seed: int, kind: str) -> Array:
    random = np.random.default_rng(seed)
    array = np.resize(KINDS[kind](random, min(size, PERIOD), dtype), size)
    if size > PERIOD:  # a few outliers, so that a long row's answer isn't always early
        places = random.integers(0, size, size // PERIOD)
        array[places] = random.uniform(6, 60, places.size).astype(dtype)
    return array


def values(shape: tuple[int, ...], dtype: Any, seed: int, kind: str) -> Array:
    return flat_values(math.prod(shape), dtype, seed, kind).reshape(shape)


@lru_cache(maxsize=8)
def offsets(items: int, lengths: str, mean: int) -> Array:
    """Cuts the items into segments.

    `random` lengths are about geometric, so some segments are empty. Under `power`, which ignores
    `mean`, most lengths are under 3, many are 0, and a few reach a million.
    """
    random = np.random.default_rng(1)
    if choice("lengths", lengths, "random", "power", "equal") == "equal":
        return np.append(np.arange(0, items, mean), items)
    if lengths == "power":
        ends = np.cumsum(np.minimum(2 * random.pareto(1.1, items // 4 + 1), 1e6).astype(np.int64))
        return np.concatenate([[0], ends[ends < items], [items]])
    ends = np.cumsum(random.standard_exponential(max(items // mean, 1)))
    return np.concatenate([[0], (ends / ends[-1] * items).astype(np.int64)])
