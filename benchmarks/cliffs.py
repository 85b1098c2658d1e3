"""Looks for inputs that run at under half the speed of their neighbours. Prints Markdown.

Each sweep changes one thing: the length, the alignment, the data, a row's length, the layout or
the threads. A second table has shapes that are drawn at random, so that no tuning is fitted to a
list.
"""

import argparse
import itertools
import math
import re
import statistics
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import nan8
import numpy as np
from tqdm import tqdm

Call = Callable[[], Any]
Sweep = Iterator[tuple[object, int, Call]]  # the setting, the elements, and the call

FP8 = "float8_e4m3fn"
TYPES = (FP8, "bfloat16", "float32", "float64")
USUAL = 1 << 18
ROW_LENGTHS = (
    *range(1, 10),
    12,
    15,
    16,
    17,
    24,
    31,
    32,
    33,
    48,
    63,
    64,
    65,
    96,
    127,
    128,
    129,
    192,
    255,
    256,
    257,
    500,
    1000,
    1024,
    1025,
    2000,
    4096,
    4097,
)
random = np.random.default_rng(0)
NOISE = random.standard_normal(1 << 20, "float32") * 8

PATTERNS: dict[str, Callable[[Any], Any]] = {
    "ordinary": lambda x: x,
    "rising": np.sort,
    "falling": lambda x: np.sort(x)[::-1],
    "ties": np.sign,
    "zeros": np.zeros_like,
    "subnormal": lambda x: x * np.float32(1e-40),
    "NaN and overflow": lambda x: np.where(x > 4, np.nan, np.where(x < -4, np.inf, x * 1e30)),
}


def aligned(dtype: Any, count: int, skew: int = 0) -> Any:
    size = np.dtype(dtype).itemsize
    memory = np.zeros((count + skew) * size + 64, "uint8")
    return memory[-memory.ctypes.data % 64 + skew * size :][: count * size].view(dtype)


def values(dtype: str, count: int, pattern: str = "ordinary", skew: int = 0) -> Any:
    x = aligned(dtype, count, skew)
    with np.errstate(all="ignore"):
        x[:] = np.resize(PATTERNS[pattern](NOISE[:count]).astype(dtype), count)
    return x


def with_out(call: Callable[..., Any], skew: int = 0) -> Call:
    def like(x: Any) -> Any:
        return aligned(x.dtype, x.size, skew).reshape(x.shape)

    results = call()
    return partial(
        call, out=tuple(map(like, results)) if isinstance(results, tuple) else like(results)
    )


def scaled(x: Any, block: tuple[int, int]) -> Callable[..., Any]:
    if x.itemsize > 1:
        return partial(nan8.quantize, x, FP8, block)
    scale = nan8.quantize(np.ones(x.shape, "float32"), FP8, block)[1]
    return partial(nan8.dequantize, x, scale, "bfloat16", block)


def segments(x: Any, mean: float) -> Callable[..., Any]:
    ends = (random.geometric(1 / (mean + 1), int(2 * len(x) / mean) + 9) - 1).cumsum()
    return partial(nan8.segment_argmax, x, np.r_[0, ends[ends < len(x)], len(x)])


FLAT: dict[str, Callable[[Any], Callable[..., Any]]] = {
    "cast": lambda x: partial(nan8.cast, x, FP8 if x.itemsize > 1 else "bfloat16"),
    "quantize per 128": lambda x: scaled(x, (1, 128)),
    "maximum": lambda x: partial(nan8.maximum, x, np.roll(x, 1)),
    "clamp": lambda x: partial(nan8.clamp, x, -1, 6),
    "isnan": lambda x: partial(nan8.isnan, x),
    "scan_nonfinite": lambda x: lambda out=None: nan8.scan_nonfinite(x),
    "argmax": lambda x: partial(nan8.argmax, x, keepdims=True),
    "segments of mean 8": lambda x: segments(x, 8),
    "segments of mean 1000": lambda x: segments(x, 1000),
}
ROWS: dict[str, Callable[[Any], Callable[..., Any]]] = {
    "argmax of rows": lambda x: partial(nan8.argmax, x, 1),
    "argmax of columns": lambda x: partial(nan8.argmax, x, 0),
    "segments of rows": lambda x: segments(x, 20),
    "segments of that mean": lambda x: segments(x.ravel(), x.shape[1]),
    "quantize per token": lambda x: scaled(x, (1, -1)),
    "maximum with a row": lambda x: partial(nan8.maximum, x, x[0].copy()),
    "cast of a slice": lambda x: FLAT["cast"](np.pad(x, ((0, 0), (0, 3)))[:, :-3]),
}
ANY_RANK: dict[str, Callable[[Any], Callable[..., Any]]] = {
    **{name: FLAT[name] for name in ("cast", "isnan", "scan_nonfinite")},
    "maximum": lambda x: partial(nan8.maximum, x, x.copy("K")),
    "amax": lambda x: partial(nan8.amax, x),
    "argmax": lambda x: partial(nan8.argmax, x),
    "argmax of the last axis": lambda x: partial(nan8.argmax, x, -1),
    "argmax of axis 0": lambda x: partial(nan8.argmax, x, 0),
    "quantize per matrix": lambda x: scaled(x, (-1, -1)),
    "quantize per token": ROWS["quantize per token"],
}
SHAPES = ((1024, 1024), (1 << 19, 2), (8, 3, 224, 224), (256, 512, 3, 3), (4, 5, 4, 6, 4, 7, 4, 16))


def by_length(make: Any, dtype: str) -> Sweep:
    for power in range(12, 25, 2):
        for count in (2**power - 1, 2**power, 2**power + 1, 2 * 2**power):
            yield count, count, with_out(make(values(dtype, count)))


def by_alignment(make: Any, dtype: str) -> Sweep:
    for skews in ((0, 0), (1, 0), (0, 1), (1, 1), (3, 5)):
        yield skews, USUAL, with_out(make(values(dtype, USUAL, skew=skews[0])), skews[1])


def by_data(make: Any, dtype: str) -> Sweep:
    for pattern in PATTERNS:
        yield pattern, USUAL, with_out(make(values(dtype, USUAL, pattern)))


def by_row_length(make: Any, dtype: str) -> Sweep:
    for length in ROW_LENGTHS:
        x = values(dtype, USUAL // length * length).reshape(-1, length)
        yield length, x.size, with_out(make(x))


def by_layout(make: Any, dtype: str, shape: tuple[int, ...]) -> Sweep:
    """The same shape, with its axes in other orders in memory, and repeated along each."""
    x = values(dtype, math.prod(shape))
    rank = len(shape)
    orders = [np.roll(range(rank), shift).tolist() for shift in range(rank)]
    for order in [*orders, [*range(rank)][::-1], [0, *range(2, rank), 1]]:
        permuted = x.reshape([shape[i] for i in order]).transpose(np.argsort(order))
        yield f"order {order}", x.size, make(permuted)
    for axis in range(rank):
        repeated = np.broadcast_to(x.reshape(shape).take([0], axis), shape)
        yield f"a broadcast axis {axis}", x.size, make(repeated)


def rate(elements: int, call: Call) -> float:
    """In 10^9 elements a second."""
    number = max(1, (1 << 21) // elements)
    return elements * number / min(timeit.repeat(call, number=number, repeat=5)) / 1e9


def cliffs(sweep: Sweep, is_ordered: bool) -> Iterator[str]:
    """Compares neighbours, or else each setting with the first."""
    rates = [(rate(elements, call), str(setting)) for setting, elements, call in sweep]
    for pair in itertools.pairwise(rates) if is_ordered else ((rates[0], x) for x in rates):
        slow, fast = sorted(pair)
        if slow[0] < fast[0] / 2 and (is_ordered or fast == rates[0]):
            yield f"{slow[0]:.2g} at {slow[1]} | {fast[0]:.2g} at {fast[1]}"


def slower_on_two_threads(make: Any, dtype: str) -> Iterator[str]:
    for power in range(15, 24):
        call, rates = with_out(make(values(dtype, 2**power))), [0.0, 0.0]
        for threads in (2, 1) * 4:  # ending on one, for the next sweep
            nan8.set_num_threads(threads)
            rates[threads - 1] = max(rates[threads - 1], rate(2**power, call))
        if rates[1] < 0.9 * rates[0]:
            yield f"{rates[1]:.2g} at {2**power} on two | {rates[0]:.2g} on one"


def searches() -> Iterator[tuple[str, Iterator[str]]]:
    for (name, make), dtype in itertools.product(FLAT.items(), TYPES):
        for sweep in (by_length, by_alignment, by_data):
            yield (
                f"{name}, {dtype}, {sweep.__name__}",
                cliffs(sweep(make, dtype), sweep is by_length),
            )
        yield f"{name}, {dtype}, by_threads", slower_on_two_threads(make, dtype)
    for (name, make), dtype in itertools.product(ROWS.items(), TYPES):
        yield f"{name}, {dtype}, by_row_length", cliffs(by_row_length(make, dtype), True)
    for (name, make), shape in itertools.product(ANY_RANK.items(), SHAPES):
        yield f"{name}, {list(shape)}, by_layout", cliffs(by_layout(make, "float32", shape), False)


def print_random_shapes() -> None:
    print("\n| float32, 40 random shapes | Slowest | Its shape | Median |\n|---|--:|---|--:|")
    for name, make in ROWS.items():
        rates = []
        for _ in range(40):
            columns = int(2 ** random.uniform(1, 14))
            rows = int(2 ** random.uniform(16, 22)) // columns
            x = values("float32", rows * columns).reshape(rows, columns)
            rates.append((rate(x.size, with_out(make(x))), x.shape))
        slowest, shape = min(rates)
        print(
            f"| {name} | {slowest:.2g} | {shape} | {statistics.median(r for r, _ in rates):.2g} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the sweeps")
    only = parser.parse_args().only
    nan8.set_num_threads(1)
    print("| Sweep | 10^9 elements a second | Its neighbour |\n|---|---|---|")
    for name, search in tqdm([x for x in searches() if re.search(only, x[0])], disable=None):
        for cliff in search:
            tqdm.write(f"| {name} | {cliff} |")
    if not only:
        print_random_shapes()


if __name__ == "__main__":
    main()
