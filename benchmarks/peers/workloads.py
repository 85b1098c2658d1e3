"""Each workload as nan8 and as PyTorch spell it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import torch
from library import IGNORE_NAN, Library, block
from torch import Tensor

FP8 = torch.float8_e4m3fn
FNUZ = torch.float8_e4m3fnuz


@dataclass
class Problem:
    """`ours` writes `out`. `formula(*inputs)` is the same in PyTorch."""

    operation: str
    inputs: list[Tensor]
    out: Tensor
    ours: Callable[[], object]
    formula: Callable[..., Tensor]
    axis: int = 0
    ignore_nan: bool = False
    scales: Tensor | None = None
    group: int = 0


def _count(size: str) -> int:
    return int(size.rstrip("KMi")) << {"Ki": 10, "Mi": 20}.get(size[-2:], 0)


def _segment_argmax(x: Tensor, offsets: Tensor, owners: Tensor) -> Tensor:
    best = torch.segment_reduce(x, "max", offsets=offsets, unsafe=True)
    positions = torch.where(x == best[owners], torch.arange(len(x), device=x.device), len(x))
    first = torch.full_like(offsets[1:], len(x)).scatter_reduce(0, owners, positions, "amin")
    return torch.where(first == len(x), -1, first - offsets[:-1])


class Workloads:
    """Makes problems on one device."""

    def __init__(self, library: Library, device: str, sizes: list[str]) -> None:
        self._sizes = [(size, _count(size)) for size in sizes]
        self._bind = library.bind
        self._device = device

    def _values(self, dtype: torch.dtype, *shape: int) -> Tensor:
        # No zeros, whose order libraries disagree on.
        x = torch.randn(shape, device=self._device)
        return (x * 8 + x.sign() / 16).to(dtype)

    def _empty(self, dtype: torch.dtype, *shape: int) -> Tensor:
        return torch.empty(shape, dtype=dtype, device=self._device)

    def cast(self, source: torch.dtype, target: torch.dtype, n: int) -> Problem:
        x, out = self._values(source, n), self._empty(target, n)
        largest = torch.finfo(target).max
        ours = self._bind("cast", x, out, None)
        if target == FNUZ:
            return Problem(
                "saturate", [x], out, ours, lambda x: x.clamp(-largest, largest).to(FNUZ)
            )
        return Problem("cast", [x], out, ours, lambda x: x.to(target))

    def quantize(self, rows: int, columns: int, group: int) -> Problem:
        x, out = self._values(torch.bfloat16, rows, columns), self._empty(FP8, rows, columns)
        scales = self._empty(torch.float32, rows, columns // group)
        ours = self._bind("quantize", x, block(1, group), out, scales, None)
        their_scales = torch.empty_like(scales)

        def formula(x: Tensor) -> Tensor:
            groups = x.view(rows, -1, group).float()
            scale = (groups.abs().amax(2, keepdim=True) / 448).clamp(min=2.0**-126)
            their_scales.copy_(scale.squeeze(2))
            return (groups * (1 / scale)).clamp(-448, 448).to(FP8).view(rows, columns)

        return Problem("quantize", [x], out, ours, formula, scales=scales, group=group)

    def maximum(self, dtype: torch.dtype, n: int) -> Problem:
        a, b, out = self._values(dtype, n), self._values(dtype, n), self._empty(dtype, n)
        ignore = dtype == torch.bfloat16
        ours = self._bind("maximum", a, b, out, IGNORE_NAN if ignore else None)

        def formula(a: Tensor, b: Tensor) -> Tensor:
            if dtype == FP8:
                return torch.maximum(a.float(), b.float()).to(FP8)
            return torch.fmax(a, b) if ignore else torch.maximum(a, b)

        return Problem("maximum", [a, b], out, ours, formula, ignore_nan=ignore)

    def isnan(self, n: int) -> Problem:
        x, out = self._values(torch.float32, n), self._empty(torch.bool, n)
        x[::1001] = torch.nan
        return Problem("isnan", [x], out, self._bind("isnan", x, out), torch.isnan)

    def argmax(
        self, dtype: torch.dtype, shape: tuple[int, int], axis: int, ignore: bool
    ) -> Problem:
        x, out = self._values(dtype, *shape), self._empty(torch.int64, shape[1 - axis])
        ours = self._bind("argmax", x, axis, None, out, IGNORE_NAN if ignore else None)

        def formula(x: Tensor) -> Tensor:
            return (x.nan_to_num(-torch.inf) if ignore else x).argmax(axis)

        return Problem("argmax", [x], out, ours, formula, axis, ignore)

    def segments(self, mean: int | None, n: int) -> Problem:
        """Geometric lengths, or power-law ones where there is no mean."""
        if mean is None:
            lengths = (2 * (1 - torch.rand(n // 4, dtype=torch.float64)) ** (-1 / 1.1) - 2).clamp(
                max=1e6
            )
        else:
            lengths = torch.empty(2 * n // mean + 1).geometric_(1 / (mean + 1)) - 1
        ends = lengths.long().cumsum(0)
        offsets = torch.cat([torch.tensor([0]), ends[ends < n], torch.tensor([n])]).to(self._device)
        x, out = self._values(torch.float32, n), self._empty(torch.int64, len(offsets) - 1)
        ours = self._bind("segment_argmax", x, offsets, None, out, None)
        owners = torch.repeat_interleave(offsets.diff())
        return Problem("segments", [x, offsets, owners], out, ours, _segment_argmax)

    def __iter__(self) -> Iterator[tuple[str, Callable[[], Problem]]]:
        f32, bf16 = torch.float32, torch.bfloat16
        for size, n in self._sizes:
            yield f"f32 → e4m3fn, {size}", partial(self.cast, f32, FP8, n)
            yield f"f32 → e4m3fnuz, {size}", partial(self.cast, f32, FNUZ, n)
            yield f"bf16 → e4m3fn, {size}", partial(self.cast, bf16, FP8, n)
            yield f"e4m3fn → bf16, {size}", partial(self.cast, FP8, bf16, n)
            yield f"maximum f32, {size}", partial(self.maximum, f32, n)
            yield f"maximum bf16 ignoring NaN, {size}", partial(self.maximum, bf16, n)
            yield f"maximum e4m3fn, {size}", partial(self.maximum, FP8, n)
            yield f"isnan f32, {size}", partial(self.isnan, n)
            yield f"segments of mean 8, {size}", partial(self.segments, 8, n)
            yield f"segments of mean 100, {size}", partial(self.segments, 100, n)
            yield f"segments by power law, {size}", partial(self.segments, None, n)
        yield "quantize bf16 [4096, 4096] per row", partial(self.quantize, 4096, 4096, 4096)
        yield "quantize bf16 [4096, 4096] per 128", partial(self.quantize, 4096, 4096, 128)
        yield "argmax f32 [1, 128256]", partial(self.argmax, f32, (1, 128256), 1, False)
        yield "argmax bf16 [64, 128256]", partial(self.argmax, bf16, (64, 128256), 1, False)
        yield (
            "argmax f32 [64, 128256] ignoring NaN",
            partial(self.argmax, f32, (64, 128256), 1, True),
        )
        yield "argmax f32 [1Mi, 8]", partial(self.argmax, f32, (1 << 20, 8), 1, False)
        yield "argmax f32 [4096, 4096] axis 0", partial(self.argmax, f32, (4096, 4096), 0, False)
        if self._device != "cpu":
            for rows in (1, 32):
                yield (
                    f"argmax bf16 [{rows}, 262144]",
                    partial(self.argmax, bf16, (rows, 262144), 1, False),
                )
