"""Times one call on 16 elements, beside NumPy's own function and with eager PyTorch tensors.

Prints Markdown.
"""

import timeit
from typing import Any

import ml_dtypes
import nan8
import numpy as np
import torch

CALLS = {
    "cast(x, fp8)": "x.astype(fp8)",
    "maximum(x, x)": "np.maximum(x, x)",
    "maximum(x, x, out=out)": "np.maximum(x, x, out=out)",
    "maximum(x, 0)": "np.maximum(x, 0)",
    "clamp(x, 0, 6)": "np.clip(x, 0, 6)",
    "isnan(x)": "np.isnan(x)",
    "argmax(x)": "np.argmax(x)",
    "argmax(rows, 1)": "np.argmax(rows, 1)",
    "amax(x)": "np.amax(x)",
    "segment_max(x, offsets)": "np.maximum.reduceat(x, starts)",
    "quantize(rows, fp8, (1, -1))": None,
}
CALLS_PER_ROUND = 2_000
ROUNDS = 25


def names_for(convert: Any) -> dict[str, Any]:
    x = np.linspace(-8, 8, 16, dtype="float32")
    offsets = np.array([0, 5, 16])
    arrays = {"x": x, "rows": x.reshape(2, 8), "out": x.copy(), "offsets": offsets}
    others = {"nan8": nan8, "np": np, "fp8": ml_dtypes.float8_e4m3fn, "starts": offsets[:-1]}
    return others | {name: convert(array) for name, array in arrays.items()}


def microseconds(timers: list[timeit.Timer]) -> list[float]:
    """The contenders take turns, so that a busy moment is no one's alone."""
    rounds = [[timer.timeit(CALLS_PER_ROUND) for timer in timers] for _ in range(ROUNDS)]
    return [min(times) / CALLS_PER_ROUND * 1e6 for times in zip(*rounds, strict=True)]


def main() -> None:
    arrays, tensors = names_for(np.asarray), names_for(torch.from_numpy)
    print("| Call | On tensors, µs | On NumPy's arrays, µs | NumPy's own, µs | Ratio |")
    print("|---|--:|--:|--:|--:|")
    for call, peer in CALLS.items():
        timers = [timeit.Timer(f"nan8.{call}", globals=names) for names in (tensors, arrays)]
        if peer is not None:
            assert eval(f"nan8.{call}", arrays).tobytes() == eval(peer, arrays).tobytes(), call
            timers.append(timeit.Timer(peer, globals=arrays))
        times = microseconds(timers)
        cells = [f"{time:.2f}" for time in times]
        cells += ["", ""] if peer is None else [f"{times[1] / times[2]:.2f}"]
        print(f"| `{call}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
