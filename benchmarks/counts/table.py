"""Counts nan8's calls and its peers' on both chips, and writes the table of the docs."""

import argparse
import re
from functools import partial
from itertools import groupby
from multiprocessing import Pool
from operator import itemgetter
from pathlib import Path

import gpu_peers
import numpy as np
from wavetrace import workloads
from wavetrace.chips import CHIPS
from wavetrace.report import row
from wavetrace.runtime import Runtime
from wavetrace.trace import Trace, trace

# Each group of calls follows the count that bounds their time, by which Triton's best is chosen.
GROUPS = {
    "longest_wave": [
        "cast bf16 4Ki",
        "quantize bf16 {1x7168,32x7168,32x28672} block=token",
        "quantize bf16 32x7168 block=1x128",
        "argmax bf16 {1x128256,32x128256,4096x64,4096x256}",
        "segment_argmax f32 1Mi mean=32",
        "topk f32 {4096x256 k=8,32x128256 k=50,64x65536 k=2048}",
    ],
    "vector": [
        "{cast,maximum,isnan} bf16 64Mi",
        "quantize bf16 8192x7168 block={token,1x128,128x128}",
        "quantize bf16 8192x7168 {block=1x32 scale=e8m0,block=1x128 out=transposed}",
        "quantize bf16 8192x7168 {block=1x32 to=e2m1,block=1x128 seed=number}",
        "fake_quantize bf16 8192x7168 block=1x128",
        "cast f32 64Mi to=bf16 seed=number",
        "dequantize fp8 8192x7168 block=128x128",
        "argmax bf16 {256x128256,4096x4096 axis=0}",
        "segment_argmax f32 48Mi {mean=4,mean=32,mean=1000,lengths=power}",
        "segment_argmax bf16 48Mi mean=32",
        "segment_argmax f32 1Mix64 mean=16",
        "segment_argmax f32 64Kix64 gather=1Mi mean=16",
    ],
}
TITLES = {"longest_wave": "**Small calls**", "vector": "**Large calls**"}
COLUMNS = {
    "launches": ("Launches", ",.0f"),
    "waves": ("Waves", ",.0f"),
    "longest_wave": ("Longest wave", ",.0f"),
    "vector": ("Vector per byte", ".1f"),
    "in_flight": ("KiB in flight", ".0f"),
}
TABLE = re.compile(r"^\| Call \|.*\n(\|.*\n)*", re.MULTILINE)

Figures = dict[str, float]
Key = tuple[str, str, str]  # the group, the workload and the library


def figures(result: Trace, useful_bytes: int) -> Figures:
    """Every library's work is divided by nan8's bytes, although its outputs may be narrower."""
    counts = result.counts
    return {name: getattr(counts, name) for name in COLUMNS} | {
        "vector": counts.vector * counts.useful_bytes / useful_bytes
    }


def count_chip(options: argparse.Namespace, chip: str) -> dict[Key, Figures]:
    np.seterr(all="ignore")
    runtime, found = Runtime(options.nan8, CHIPS[chip], peers=[options.rocprim]), {}
    for count, lines in GROUPS.items():
        for workload in (each for line in lines for each in workloads.parse(line)):
            if not re.search(options.only, workload.text):
                continue
            ours = trace(workload, runtime)
            for library, results in (
                ("nan8", iter([ours])),
                ("Triton", gpu_peers.triton(workload, runtime, options.triton)),
                ("rocPRIM", gpu_peers.rocprim(workload, runtime)),
            ):
                if tried := [figures(result, ours.counts.useful_bytes) for result in results]:
                    found[count, workload.text, library] = min(tried, key=itemgetter(count))
    return found


def markdown(chips: list[dict[Key, Figures]]) -> str:
    lines = [row("Call", "Library", *(title for title, _ in COLUMNS.values()))]
    lines.append("|---|---|" + "--:|" * len(COLUMNS))
    for group, keys in groupby(chips[0], itemgetter(0)):
        lines.append(row(TITLES[group], *[""] * (len(COLUMNS) + 1)))
        for key in keys:
            _, call, library = key
            cells = (
                " / ".join(dict.fromkeys(format(chip[key][name], how) for chip in chips))
                for name, (_, how) in COLUMNS.items()
            )
            lines.append(row(f"`{call}`" if library == "nan8" else "", library, *cells))
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("nan8", "rocprim", "triton", "page"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", default="", metavar="REGEX")
    options = parser.parse_args()
    # A process can stand in for only one chip.
    with Pool(len(CHIPS), maxtasksperchild=1) as pool:
        table = markdown(pool.map(partial(count_chip, options), CHIPS, chunksize=1))
    print(table, end="")
    if not options.only:
        options.page.write_text(TABLE.sub(table, options.page.read_text(), count=1))


if __name__ == "__main__":
    main()
