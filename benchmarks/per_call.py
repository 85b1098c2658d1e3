"""Times one call on 16 elements, with NumPy arrays and eager PyTorch tensors. Prints Markdown."""

import timeit
from typing import Any

import nan8
import numpy as np
import torch

CALLS = (
    'cast(x, "float8_e4m3fn")',
    "maximum(x, x)",
    "maximum(x, x, out=out)",
    "clamp(x, 0, 6)",
    "isnan(x)",
    "argmax(x)",
    "argmax(rows, 1)",
    "segment_argmax(x, offsets)",
    'quantize(rows, "float8_e4m3fn", (1, -1))',
)
REPEATS = 20_000


def microseconds(call: str, convert: Any) -> float:
    x = np.linspace(-8, 8, 16, dtype="float32")
    arrays = {"x": x, "rows": x.reshape(2, 8), "out": x.copy(), "offsets": np.array([0, 5, 16])}
    names = {"nan8": nan8} | {name: convert(array) for name, array in arrays.items()}
    return (
        min(timeit.repeat(f"nan8.{call}", number=REPEATS, repeat=7, globals=names)) / REPEATS * 1e6
    )


def main() -> None:
    print("| Call | NumPy, µs | PyTorch, µs |\n|---|--:|--:|")
    for call in CALLS:
        times = (microseconds(call, convert) for convert in (np.asarray, torch.from_numpy))
        print(f"| `{call}` |" + "".join(f" {time:.2f} |" for time in times))


if __name__ == "__main__":
    main()
