"""Compiles a per-token quantization and a row argmax with Triton, for gpu_peers.py to count.

Triton gets what its JIT and its autotuner would give it, and more: constant row lengths, aligned
pointers with 32-bit offsets, and several configurations, of which the table shows the best.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

QUANTIZED = [(1, 7168), (32, 7168), (32, 28672), (8192, 7168)]
VOCABULARIES = [(1, 128256), (32, 128256), (256, 128256)]
ROUTERS = [(4096, 64), (4096, 256)]
FP8 = {"gfx942": ("fp8e4b8", 240.0), "gfx950": ("fp8e4nv", 448.0)}


@triton.jit  # type: ignore[untyped-decorator]
def quantize_rows(
    x: tl.tensor,
    q: tl.tensor,
    scale: tl.tensor,
    length: tl.constexpr,
    width: tl.constexpr,
    bound: tl.constexpr,
) -> None:
    """A program holds one row, so it reads the row only once."""
    row, columns = tl.program_id(0), tl.arange(0, width)
    at, is_inside = row * length + columns, columns < length
    values = tl.load(x + at, is_inside, other=0).to(tl.float32)
    chosen = tl.maximum(tl.max(tl.abs(values)) / bound, 2.0**-126)
    scaled = tl.clamp(values * (1 / chosen), -bound, bound)
    tl.store(q + at, scaled.to(q.dtype.element_ty), is_inside)
    tl.store(scale + row, chosen)


@triton.jit  # type: ignore[untyped-decorator]
def argmax_rows(
    x: tl.tensor, indices: tl.tensor, length: tl.constexpr, height: tl.constexpr
) -> None:
    """A program takes several short rows."""
    rows = tl.program_id(0) * height + tl.arange(0, height)
    values = tl.load(x + rows[:, None] * length + tl.arange(0, length)[None, :])
    tl.store(indices + rows, tl.argmax(values, axis=1).to(tl.int64))


@triton.jit  # type: ignore[untyped-decorator]
def argmax_chunks(
    x: tl.tensor, maxima: tl.tensor, places: tl.tensor, length: tl.constexpr, width: tl.constexpr
) -> None:
    """A program takes one chunk of a long row, and leaves its winner to `merge_chunks`."""
    chunk, row = tl.program_id(0), tl.program_id(1)
    columns = chunk * width + tl.arange(0, width)
    values = tl.load(x + row * length + columns, columns < length, other=float("-inf"))
    best, place = tl.max(values, axis=0, return_indices=True)
    at = row * tl.cdiv(length, width) + chunk
    tl.store(maxima + at, best)
    tl.store(places + at, chunk * width + place)


@triton.jit  # type: ignore[untyped-decorator]
def merge_chunks(
    maxima: tl.tensor,
    places: tl.tensor,
    indices: tl.tensor,
    chunks: tl.constexpr,
    width: tl.constexpr,
) -> None:
    row, each = tl.program_id(0), tl.arange(0, width)
    values = tl.load(maxima + row * chunks + each, each < chunks, other=float("-inf"))
    tl.store(indices + row, tl.load(places + row * chunks + tl.argmax(values, axis=0)).to(tl.int64))


class Compiler:
    def __init__(self, chip: str, folder: Path) -> None:
        self.chip, self.folder = chip, folder

    def launch(
        self, kernel: Any, grid: list[int], waves: int, types: list[str], **constants: float
    ) -> dict[str, Any]:
        """`types` are those of the pointers, which come first among the kernel's parameters."""
        pointers = dict(zip(kernel.arg_names, types, strict=False))
        signature = {name: f"*{dtype}" for name, dtype in pointers.items()}
        signature |= dict.fromkeys(constants, "constexpr")
        promises = [["tt.divisibility", 16], ["tt.pointer_range", 32]]
        source = ASTSource(
            kernel, signature, constants, {(i,): promises for i in range(len(types))}
        )
        options = {"num_warps": waves, "enable_fp_fusion": True}
        compiled = triton.compile(source, GPUTarget("hip", self.chip, 64), options)
        file = f"{compiled.hash}.hsaco"
        (self.folder / file).write_bytes(compiled.asm["hsaco"])
        return {
            "file": file,
            "grid": grid,
            "threads": 64 * waves,
            "lds_bytes": compiled.metadata.shared,
            "pointers": list(pointers),
        }

    def calls(self) -> Iterator[tuple[str, list[dict[str, Any]]]]:
        """Yields a workload and its launches, once for each configuration."""
        fp8, bound = FP8[self.chip]
        for rows, length in QUANTIZED:
            types, width = ["bf16", fp8, "fp32"], triton.next_power_of_2(length)
            for waves in (4, 8, 16):
                constants = {"length": length, "width": width, "bound": bound}
                only = self.launch(quantize_rows, [rows, 1, 1], waves, types, **constants)
                yield f"quantize bf16 {rows}x{length} block=token", [only]
        for rows, length in ROUTERS:
            for height in (1, 512 // length, 2048 // length):
                grid, types = [rows // height, 1, 1], ["bf16", "i64"]
                only = self.launch(argmax_rows, grid, 1, types, length=length, height=height)
                yield f"argmax bf16 {rows}x{length}", [only]
        for rows, length in VOCABULARIES:
            for width, waves in ((1024, 1), (2048, 4), (4096, 1), (16384, 4)):
                chunks, types = triton.cdiv(length, width), ["bf16", "fp32", "i32", "i64"]
                grid, lanes = [chunks, rows, 1], triton.next_power_of_2(chunks)
                first = self.launch(
                    argmax_chunks, grid, waves, types[:3], length=length, width=width
                )
                last = self.launch(
                    merge_chunks, [rows, 1, 1], 1, types[1:], chunks=chunks, width=lanes
                )
                yield f"argmax bf16 {rows}x{length}", [first, last]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the code objects, and a list for each chip")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for chip in FP8:
        (folder / f"{chip}.json").write_text(json.dumps(list(Compiler(chip, folder).calls())))


if __name__ == "__main__":
    main()
