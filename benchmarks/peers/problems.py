"""Each operation as nan8 and as PyTorch spell it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from library import DTYPES, IGNORE_NAN, Library, NativeCall, c_block, c_scalar
from samples import Sample
from torch import Tensor

FP8 = torch.float8_e4m3fn
FNUZ = torch.float8_e4m3fnuz
E8M0 = torch.float8_e8m0fnu
FP4 = torch.float4_e2m1fn_x2

NAN_SPACING = 10007

Block = tuple[int, int]


@dataclass
class Problem:
    """`in_c` writes `results`, as `nan8.<function>(*inputs, **options)` gives them.

    So does `formula(*inputs)`.
    """

    function: str
    inputs: list[Tensor]
    out: Tensor
    in_c: NativeCall
    formula: Callable[..., Any]
    options: dict[str, Any] = field(default_factory=dict)
    second: Tensor | None = None
    """The scales or the indices that go with `out`."""

    @property
    def results(self) -> tuple[Tensor, ...]:
        return (self.out,) if self.second is None else (self.out, self.second)

    @property
    def ignores_nan(self) -> bool:
        return self.options.get("nan") == "ignore"


def is_fp8(dtype: torch.dtype) -> bool:
    return bool(dtype.is_floating_point and dtype.itemsize == 1)


def _computable(x: Tensor) -> Tensor:
    """PyTorch has no arithmetic on fp8."""
    return x.float() if is_fp8(x.dtype) else x


def _tiles(x: Tensor, scales: Tensor) -> Tensor:
    down, across = scales.shape
    return x.reshape(down, len(x) // down, across, -1).float()


def _scales_of(tiles: Tensor, largest: Tensor) -> Tensor:
    return (tiles.abs().amax((1, 3), keepdim=True) / largest).clamp(min=2.0**-126)


def _codes_of(tiles: Tensor, scales: Tensor) -> Tensor:
    return (tiles * (1 / scales)).clamp(-448, 448).to(FP8)


def _nan_option(ignore: bool) -> tuple[object, dict[str, Any]]:
    return (IGNORE_NAN, {"nan": "ignore"}) if ignore else (None, {})


def _segment_ends(mean: int | None, n: int) -> Tensor:
    """Of geometric lengths, or of power-law ones where there is no mean."""
    if mean is None:
        uniform = 1 - torch.rand(n // 4, dtype=torch.float64)
        return (2 * uniform ** (-1 / 1.1) - 2).clamp(max=1e6).long().cumsum(0)
    return (torch.empty(2 * n // mean + 1).geometric_(1 / (mean + 1)) - 1).long().cumsum(0)


class Problems:
    """Makes problems on one device."""

    def __init__(self, library: Library, device: str) -> None:
        self._bind = library.bind
        self._device = device

    def _empty(self, dtype: torch.dtype, *shape: int) -> Tensor:
        return torch.empty(shape, dtype=dtype, device=self._device)

    def _scales(self, dtype: torch.dtype, shape: tuple[int, ...], block: Block) -> Tensor:
        counts = (1 if side == -1 else n // side for n, side in zip(shape, block, strict=True))
        return self._empty(dtype, *counts)

    def cast(self, sample: Sample, to: torch.dtype) -> Problem:
        x, out = sample.make(self._device), self._empty(to, *sample.shape)
        largest = torch.finfo(to).max

        def formula(x: Tensor) -> Tensor:
            return (_computable(x).clamp(-largest, largest) if to == FNUZ else x).to(to)

        return Problem("cast", [x], out, self._bind("cast", x, out, None), formula, {"dtype": to})

    def quantize(self, sample: Sample, block: Block, scale_type: Any = torch.float32) -> Problem:
        x, out = sample.make(self._device), self._empty(FP8, *sample.shape)
        scales = self._scales(scale_type, sample.shape, block)
        largest = torch.tensor(448.0, device=x.device)  # a GPU would multiply by 1 / a number

        def formula(x: Tensor) -> tuple[Tensor, Tensor]:
            tiles = _tiles(x, scales)
            finite = tiles.nan_to_num(0) if "NaN" in sample.data else tiles
            scale = _scales_of(finite, largest)
            if scale_type == E8M0:
                scale = ((scale.view(torch.int32) + 0x7FFFFF) & ~0x7FFFFF).view(torch.float32)
            return _codes_of(tiles, scale).view(x.shape), scale.view(scales.shape).to(scale_type)

        in_c = self._bind("quantize", x, c_block(*block), out, scales, None)
        options = {"dtype": FP8, "block": block, "scale_dtype": scale_type}
        return Problem("quantize", [x], out, in_c, formula, options, scales)

    def quantize_to_mxfp4(self, sample: Sample) -> Problem:
        x, (rows, columns) = sample.make(self._device), sample.shape
        out, scales = (
            self._empty(torch.uint8, rows, columns // 2),
            self._empty(E8M0, rows, columns // 32),
        )

        def formula(x: Tensor) -> tuple[Tensor, Tensor]:
            blocks = x.float().view(rows, -1, 32)
            amax = blocks.abs().amax(2, keepdim=True)
            exponent = (((amax.view(torch.int32) + (1 << 21)) >> 23) - 2).clamp(min=1)
            y = blocks.abs() * ((254 - exponent) << 23).view(torch.float32)
            # A code is the number of midpoints below the value. Ties go to the even code.
            passed = y > 0.25, y >= 0.75, y > 1.25, y >= 1.75, y > 2.5, y >= 3.5, y > 5
            codes = sum(passed, 8 * (blocks < 0).to(torch.uint8)).view(rows, -1, 2)
            return codes[..., 0] | codes[..., 1] << 4, exponent.squeeze(2).to(torch.uint8)

        in_c = self._bind("quantize", x, c_block(1, 32), out.view(FP4), scales, None)
        options = {"dtype": FP4, "block": (1, 32)}
        return Problem("quantize", [x], out, in_c, formula, options, scales.view(torch.uint8))

    def fake_quantize(self, sample: Sample, block: Block) -> Problem:
        x, out = sample.make(self._device), self._empty(sample.dtype, *sample.shape)
        scales = self._scales(torch.float32, sample.shape, block)
        largest = torch.tensor(448.0, device=x.device)

        def formula(x: Tensor) -> Tensor:
            tiles = _tiles(x, scales)
            scale = _scales_of(tiles, largest)
            return (_codes_of(tiles, scale).float() * scale).to(x.dtype).view(x.shape)

        in_c = self._bind("fake_quantize", x, c_block(*block), DTYPES[FP8], out, scales, None)
        return Problem("fake_quantize", [x], out, in_c, formula, {"dtype": FP8, "block": block})

    def dequantize(self, sample: Sample, block: Block, to: torch.dtype) -> Problem:
        q, out = sample.make(self._device), self._empty(to, *sample.shape)
        scales = self._scales(torch.float32, sample.shape, block).uniform_(1, 2)

        def formula(q: Tensor, scales: Tensor) -> Tensor:
            return (_tiles(q, scales) * scales[:, None, :, None]).to(to).view(q.shape)

        in_c = self._bind("dequantize", q, scales, c_block(*block), out)
        return Problem("dequantize", [q, scales], out, in_c, formula, {"dtype": to, "block": block})

    def to_fnuz(self, sample: Sample) -> Problem:
        q, out = sample.make(self._device), self._empty(FNUZ, *sample.shape)
        scale, doubled = self._empty(torch.float32, 1).fill_(3), self._empty(torch.float32, 1)

        def formula(q: Tensor, scale: Tensor) -> tuple[Tensor, Tensor]:
            codes = q.view(torch.uint8)
            without_negative_zero = codes.masked_fill(codes == 0x80, 0)
            is_nan = codes & 0x7F == 0x7F
            return without_negative_zero.masked_fill(is_nan, 0x80).view(FNUZ), 2 * scale

        in_c = self._bind("to_fnuz", q, scale, out, doubled)
        return Problem("to_fnuz", [q, scale], out, in_c, formula, second=doubled)

    def maximum(self, sample: Sample, ignore: bool = False) -> Problem:
        """The layout is the second operand's."""
        a, b = replace(sample, layout="dense").make(self._device), sample.make(self._device)
        out = torch.empty_like(a)
        if ignore:
            a[..., ::NAN_SPACING] = torch.nan
        policy, options = _nan_option(ignore)

        def formula(a: Tensor, b: Tensor) -> Tensor:
            larger = torch.fmax if ignore else torch.maximum
            return larger(_computable(a), _computable(b)).to(a.dtype)

        in_c = self._bind("maximum", a, b, out, policy)
        return Problem("maximum", [a, b], out, in_c, formula, options)

    def clamp(self, sample: Sample) -> Problem:
        x, out = sample.make(self._device), self._empty(sample.dtype, *sample.shape)

        def formula(x: Tensor) -> Tensor:
            return _computable(x).clamp(-1, 6).to(x.dtype)

        in_c = self._bind("clamp", x, c_scalar(-1), c_scalar(6), out, None)
        return Problem("clamp", [x], out, in_c, formula, {"lo": -1, "hi": 6})

    def isnan(self, sample: Sample) -> Problem:
        x, out = sample.make(self._device), self._empty(torch.bool, *sample.shape)
        x[..., ::NAN_SPACING] = torch.nan
        return Problem("isnan", [x], out, self._bind("isnan", x, out), torch.isnan)

    def scan_nonfinite(self, sample: Sample) -> Problem:
        x, out = sample.make(self._device), self._empty(torch.int64, 3)
        x.view(-1)[1::NAN_SPACING] = torch.nan

        def formula(x: Tensor) -> Tensor:
            x = _computable(x).flatten()
            nans, infs = x.isnan(), x.isinf()
            first = torch.where(nans | infs, torch.arange(len(x), device=x.device), len(x)).amin()
            return torch.stack([nans.sum(), infs.sum(), torch.where(first < len(x), first, -1)])

        return Problem("scan_nonfinite", [x], out, self._bind("scan_nonfinite", x, out), formula)

    def argmax(self, sample: Sample, axis: int = 1, ignore: bool = False) -> Problem:
        x, out = sample.make(self._device), self._empty(torch.int64, sample.shape[1 - axis])
        if ignore:
            x[..., ::NAN_SPACING] = torch.nan
        policy, options = _nan_option(ignore)

        def formula(x: Tensor) -> Tensor:
            return (x.nan_to_num(-torch.inf) if ignore else _computable(x)).argmax(axis)

        in_c = self._bind("argmax", x, axis, None, out, policy)
        return Problem("argmax", [x], out, in_c, formula, {"axis": axis} | options)

    def amax(self, sample: Sample, axis: int = 1) -> Problem:
        x, out = sample.make(self._device), self._empty(sample.dtype, sample.shape[1 - axis])

        def formula(x: Tensor) -> Tensor:
            return _computable(x).amax(axis).to(x.dtype)

        in_c = self._bind("amax", x, axis, out, None)
        return Problem("amax", [x], out, in_c, formula, {"axis": axis})

    def topk(self, sample: Sample, k: int) -> Problem:
        """PyTorch gives only values to compare, since it breaks ties as it likes."""
        x, shape = sample.make(self._device), (sample.shape[0], k)
        out, indices = self._empty(sample.dtype, *shape), self._empty(torch.int64, *shape)
        in_c = self._bind("topk", x, k, 1, out, indices, None)
        return Problem("topk", [x], out, in_c, lambda x: x.topk(k).values, {"k": k}, indices)

    def segment_argmax(self, sample: Sample, mean: int | None) -> Problem:
        x, (n, *features) = sample.make(self._device), sample.shape
        ends = _segment_ends(mean, n)
        offsets = torch.cat([torch.tensor([0]), ends[ends < n], torch.tensor([n])]).to(x.device)
        out = self._empty(torch.int64, len(offsets) - 1, *features)
        column = (-1, *(1 for _ in features))
        owners = torch.repeat_interleave(offsets.diff())

        def formula(x: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
            x = _computable(x)
            best = torch.segment_reduce(x, "max", offsets=offsets, unsafe=True)
            wins = (x == best[owners]) | x.isnan()
            positions = torch.where(wins, torch.arange(n, device=x.device).view(column), n)
            slots = owners.view(column).expand(x.shape)
            first = torch.full_like(out, n).scatter_reduce(0, slots, positions, "amin")
            return best, torch.where(first == n, -1, first - offsets[:-1].view(column))

        values = self._empty(x.dtype, *out.shape)
        in_c = self._bind("segment_argmax", x, offsets, values, out, None)
        return Problem("segment_argmax", [x, offsets], values, in_c, formula, second=out)
