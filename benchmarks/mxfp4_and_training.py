"""Races MXFP4 and fake_quantize on the CPU against torchao and PyTorch, eager and compiled.

Every contender allocates its results, and must give nan8's bytes. Prints Markdown.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import nan8
import torch
from torch import Tensor
from torchao.prototype.mx_formats.config import ScaleCalculationMode
from torchao.prototype.mx_formats.mx_tensor import to_dtype, to_mx

Call = Callable[..., Any]

FP4 = torch.float4_e2m1fn_x2
FP8 = torch.float8_e4m3fn
MX = (1, 32)
ROUNDS = 9


def to_mxfp4(x: Tensor) -> tuple[Tensor, Tensor]:
    scale, q = to_mx(x, FP4, 32, ScaleCalculationMode.EVEN)
    return q, scale


def from_mxfp4(q: Tensor, scale: Tensor) -> Any:
    return to_dtype(q, scale, FP4, 32, torch.bfloat16)


def through_fp8(x: Tensor) -> Tensor:
    scale = x.float().abs().amax(-1, keepdim=True) * (1 / 448)
    q = (x.float() * scale.reciprocal()).clamp(-448, 448).to(FP8)
    return (q.float() * scale).to(x.dtype)


def workloads(x: Tensor) -> Iterator[tuple[str, Call, Call, tuple[Tensor, ...]]]:
    """Each as its name, nan8's call, the peer's, and their arguments."""
    yield "MXFP4 quantize", lambda x: nan8.quantize(x, FP4, MX), to_mxfp4, (x,)
    yield (
        "MXFP4 dequantize",
        lambda q, scale: nan8.dequantize(q, scale, x.dtype, MX, format=FP4),
        from_mxfp4,
        to_mxfp4(x),
    )
    yield (
        "MXFP4 fake_quantize",
        lambda x: nan8.fake_quantize(x, FP4, MX),
        lambda x: from_mxfp4(*to_mxfp4(x)),
        (x,),
    )
    yield (
        "e4m3fn fake_quantize, per token",
        lambda x: nan8.fake_quantize(x, FP8, (1, -1), scale_rule="reciprocal"),
        through_fp8,
        (x,),
    )


def bytes_of(results: Tensor | tuple[Tensor, ...]) -> Tensor:
    tensors = results if isinstance(results, tuple) else (results,)
    return torch.cat([tensor.view(torch.uint8).flatten() for tensor in tensors])


def milliseconds(calls: list[Call], arguments: tuple[Tensor, ...]) -> list[float]:
    """The median of each call's turns."""

    def turn(call: Call) -> float:
        start = time.perf_counter()
        call(*arguments)
        return (time.perf_counter() - start) * 1e3

    rounds = [[turn(call) for call in calls] for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    torch.set_num_threads(parser.parse_args().threads)
    x = torch.randn(1024, 4096, generator=torch.Generator().manual_seed(0)).bfloat16()

    print("| bfloat16 [1024, 4096] | nan8, ms | Eager, ms | Compiled, ms | Ratio to the faster |")
    print("|---|--:|--:|--:|--:|")
    for name, ours, peer, arguments in workloads(x):
        calls = [ours, peer, torch.compile(peer, fullgraph=True, dynamic=False)]
        expected, *theirs = (bytes_of(call(*arguments)) for call in calls)
        if not all(torch.equal(result, expected) for result in theirs):
            raise RuntimeError(f"{name}: a peer's bytes differ from nan8's")
        times = milliseconds(calls, arguments)
        cells = "".join(f" {each:.2f} |" for each in times)
        print(f"| {name} |{cells} {min(times[1:]) / times[0]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
