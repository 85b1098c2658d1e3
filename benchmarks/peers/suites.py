"""The workloads, in suites that each vary one thing."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import torch
from problems import E8M0, FNUZ, FP8, Problem, Problems
from samples import DATA, Sample, short_name

F64, F32, F16, BF16 = torch.float64, torch.float32, torch.float16, torch.bfloat16
WIDTHS = (F64, F32, BF16, FP8)
KI, MI = 1 << 10, 1 << 20

Operation = tuple[str, Callable[[Problems, Sample], Problem]]


@dataclass
class Workload:
    operation: Operation
    sample: Sample

    def __str__(self) -> str:
        return f"{self.operation[0]}: {self.sample}"


def cast(to: torch.dtype) -> Operation:
    return f"cast to {short_name(to)}", partial(Problems.cast, to=to)


def quantize(name: str, rows: int, columns: int, scale_type: torch.dtype = F32) -> Operation:
    make = partial(Problems.quantize, block=(rows, columns), scale_type=scale_type)
    return f"quantize {name}", make


def dequantize(to: torch.dtype) -> Operation:
    name = f"dequantize per 128 to {short_name(to)}"
    return name, partial(Problems.dequantize, block=(1, 128), to=to)


def segments(mean: int | None) -> Operation:
    name = f"segments of mean {mean}" if mean else "segments by power law"
    return name, partial(Problems.segment_argmax, mean=mean)


def top(k: int) -> Operation:
    return f"top {k}", partial(Problems.topk, k=k)


MAXIMUM: Operation = "maximum", Problems.maximum
MAXIMUM_NUMBER: Operation = "maximum ignoring NaN", partial(Problems.maximum, ignore=True)
CLAMP: Operation = "clamp", Problems.clamp
ISNAN: Operation = "isnan", Problems.isnan
SCAN: Operation = "scan_nonfinite", Problems.scan_nonfinite
ARGMAX: Operation = "argmax of rows", Problems.argmax
ARGMAX_NUMBER: Operation = "argmax ignoring NaN", partial(Problems.argmax, ignore=True)
ARGMAX_DOWN: Operation = "argmax of columns", partial(Problems.argmax, axis=0)
AMAX: Operation = "amax of rows", Problems.amax
PER_ROW = quantize("per row", 1, -1)
PER_128 = quantize("per 128", 1, 128)
MXFP4: Operation = "quantize to MXFP4", Problems.quantize_to_mxfp4
FAKE_PER_128: Operation = "fake_quantize per 128", partial(Problems.fake_quantize, block=(1, 128))
TO_FNUZ: Operation = "to_fnuz", Problems.to_fnuz

# One operation for each loop, in its most used type.
CORE: list[tuple[Operation, torch.dtype]] = [
    (cast(FP8), F32),
    (cast(BF16), FP8),
    (MAXIMUM, F32),
    (ISNAN, BF16),
    (ARGMAX, F32),
    (PER_ROW, BF16),
]


def headline() -> Iterator[Workload]:
    flat: list[tuple[Operation, torch.dtype]] = [
        (cast(FP8), F32),
        (cast(FNUZ), F32),
        (cast(FP8), BF16),
        (cast(BF16), FP8),
        (MAXIMUM, F32),
        (MAXIMUM_NUMBER, BF16),
        (MAXIMUM, FP8),
        (ISNAN, F32),
        *((segments(mean), F32) for mean in (8, 100, None)),
    ]
    for n in (256 * KI, 64 * MI):
        yield from (Workload(operation, Sample(dtype, (n,))) for operation, dtype in flat)
    yield Workload(PER_ROW, Sample(BF16, (4096, 4096)))
    yield Workload(PER_128, Sample(BF16, (4096, 4096)))
    yield Workload(ARGMAX, Sample(F32, (1, 128256)))
    yield Workload(ARGMAX, Sample(BF16, (64, 128256)))
    yield Workload(ARGMAX_NUMBER, Sample(F32, (64, 128256)))
    yield Workload(ARGMAX, Sample(F32, (MI, 8)))
    yield Workload(ARGMAX_DOWN, Sample(F32, (4096, 4096)))


def logits() -> Iterator[Workload]:
    for shape in ((1, 128256), (1, 262144), (32, 128256), (32, 262144)):
        yield Workload(ARGMAX, Sample(BF16, shape))


def decode() -> Iterator[Workload]:
    """What a model calls for each new token. A GPU replays these in graphs, as serving does."""
    for tokens in (32, 1):
        for operation in (PER_ROW, PER_128, MXFP4):
            yield Workload(operation, Sample(BF16, (tokens, 7168)))
        yield Workload(ARGMAX, Sample(BF16, (tokens, 128256)))
        yield Workload(top(8), Sample(F32, (tokens, 256)))
        yield Workload(top(50), Sample(BF16, (tokens, 128256)))


def prefill() -> Iterator[Workload]:
    yield Workload(MXFP4, Sample(BF16, (4096, 4096)))
    yield Workload(FAKE_PER_128, Sample(BF16, (4096, 4096)))
    yield Workload(top(8), Sample(F32, (4096, 256)))
    yield Workload(top(2048), Sample(F32, (64, 65536)))


def sizes() -> Iterator[Workload]:
    for shape in ((1, 16), (4, KI), (64, KI), (KI, 4 * KI), (16 * KI, 16 * KI)):
        yield from (Workload(operation, Sample(dtype, shape)) for operation, dtype in CORE)
        yield Workload(segments(8), Sample(F32, (shape[0] * shape[1],)))


def _every_operation() -> Iterator[tuple[Operation, torch.dtype]]:
    for dtype in (F64, F32, F16, BF16):
        yield from ((cast(FP8), dtype), (cast(dtype), FP8), (PER_128, dtype))
    yield from ((cast(torch.float8_e5m2), F32), (cast(FNUZ), FP8), (TO_FNUZ, FP8))
    yield from ((dequantize(dtype), FP8) for dtype in (F32, F16, BF16))
    yield quantize("per tensor", -1, -1), BF16
    yield quantize("per column", -1, 1), BF16
    yield quantize("per 128 by 128", 128, 128), BF16
    yield quantize("to MXFP8", 1, 32, E8M0), BF16
    for operation in (MAXIMUM, CLAMP, ISNAN, SCAN, ARGMAX, ARGMAX_DOWN, AMAX, segments(8)):
        yield from ((operation, dtype) for dtype in WIDTHS)
    for operation in (MAXIMUM, ARGMAX):
        yield from ((operation, dtype) for dtype in (F16, torch.int32, torch.int8))


def operations() -> Iterator[Workload]:
    for operation, dtype in _every_operation():
        yield Workload(operation, Sample(dtype, (256, KI)))
    yield from (Workload(segments(8), Sample(dtype, (256 * KI,))) for dtype in (F64, BF16, FP8))


def layouts() -> Iterator[Workload]:
    for shape in ((256, KI), (4 * KI, 4 * KI)):
        for layout in ("sliced", "every other", "transposed"):
            for operation, dtype in ((cast(FP8), BF16), (MAXIMUM, F32), (ARGMAX, F32)):
                yield Workload(operation, Sample(dtype, shape, layout))
        for layout in ("one row", "one column"):
            yield Workload(MAXIMUM, Sample(F32, shape, layout))


def data() -> Iterator[Workload]:
    samples = [(operation, Sample(dtype, (256, KI))) for operation, dtype in CORE]
    samples += [(ARGMAX_NUMBER, Sample(F32, (256, KI))), (segments(8), Sample(F32, (256 * KI,)))]
    for operation, sample in samples:
        for pattern in list(DATA)[1:]:
            yield Workload(operation, replace(sample, data=pattern))


def at_random(seed: int) -> Iterator[Workload]:
    """From 16Ki to 32Mi elements, in rows of 2 to 32Ki."""
    draw = random.Random(seed)
    for operation, dtype in draw.sample(list(_every_operation()), 24):
        unit = 128 if "quantize" in operation[0] else 1  # PyTorch's formula needs whole blocks
        columns = int(2 ** draw.uniform(1, 15))
        rows = int(2 ** draw.uniform(14, 25)) // columns + 1
        yield Workload(operation, Sample(dtype, (rows + -rows % unit, columns + -columns % unit)))


def suites(seed: int) -> dict[str, list[Workload]]:
    fixed = (headline, logits, decode, prefill, sizes, operations, layouts, data)
    return {suite.__name__: list(suite()) for suite in fixed} | {"random": list(at_random(seed))}
