"""Input arrays, by type, shape, layout and data."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import Any

import torch
from torch import Tensor

SHORT_NAMES = {"float8_": "", "bfloat": "bf", "float": "f", "int": "i"}

# Each makes values in rows, from ordinary ones. No zeros, whose order libraries disagree on.
DATA: dict[str, Callable[[Tensor], Tensor]] = {
    "ordinary": lambda x: x,
    "sorted": lambda x: x.flatten().sort().values.view(x.shape),
    "ties": torch.sign,
    "NaN and overflow": lambda x: torch.where(x > 4, torch.nan, torch.where(x < -4, x * 1e3, x)),
}

# Each takes a function that makes a dense array, and the shape of the result.
LAYOUTS: dict[str, Callable[[Callable[..., Tensor], Any], Tensor]] = {
    "dense": lambda make, shape: make(*shape),
    "sliced": lambda make, shape: make(shape[0], shape[1] + 80)[:, :-80],
    "every other": lambda make, shape: make(shape[0], 2 * shape[1])[:, ::2],
    "transposed": lambda make, shape: make(shape[1], shape[0]).T,
    "one row": lambda make, shape: make(1, shape[1]),
    "one column": lambda make, shape: make(shape[0], 1),
}


def short_name(dtype: torch.dtype) -> str:
    name = str(dtype).removeprefix("torch.")
    long = next(long for long in SHORT_NAMES if name.startswith(long))
    return SHORT_NAMES[long] + name.removeprefix(long)


def _short_count(count: int) -> str:
    if count % (1 << 20) == 0:
        return f"{count >> 20}Mi"
    return f"{count >> 10}Ki" if count % (1 << 14) == 0 else str(count)


@dataclass(frozen=True)
class Sample:
    dtype: torch.dtype
    shape: tuple[int, ...]
    layout: str = "dense"
    data: str = "ordinary"

    def __str__(self) -> str:
        name = f"{short_name(self.dtype)} [{', '.join(map(_short_count, self.shape))}]"
        return ", ".join(
            x for x in (name, self.layout, self.data) if x not in ("dense", "ordinary")
        )

    @property
    def size(self) -> int:
        return prod(self.shape)

    def make(self, device: str) -> Tensor:
        def dense(*shape: int) -> Tensor:
            x = torch.randn(shape, device=device)
            return DATA[self.data](x.mul_(8).add_(x.sign(), alpha=1 / 16)).to(self.dtype)

        return LAYOUTS[self.layout](dense, self.shape)
