"""What the two commands print."""

import re
import sys
import time
from collections import defaultdict
from pathlib import Path

from tqdm import tqdm

from nan8._checkpoints.conversion import Conversion
from nan8._checkpoints.nonfinite import scan
from nan8._checkpoints.source import Source
from nan8._checkpoints.target import check_unused

_WORST_LAYERS = 5


def _progress(elements: int) -> "tqdm[None]":
    """A log gets a line now and then, where a terminal gets a moving bar."""
    seconds = 0.1 if sys.stderr.isatty() else 10
    return tqdm(total=elements, unit=" weights", unit_scale=True, mininterval=seconds)


def _size(nbytes: int) -> str:
    return str(tqdm.format_sizeof(nbytes, "B"))


def _summary(conversion: Conversion) -> list[str]:
    plan, lines = conversion.plan, []
    if plan.format is None:
        return []
    rows, columns = plan.format.block
    scales = "one scale for each row" if columns < 0 else f"blocks of {rows}x{columns}"
    lines.append(f"Quantized {len(plan.quantized)} layers to {plan.format.codes}, with {scales}.")

    lines.append("Left wide, besides norms and biases:")
    alike = defaultdict[tuple[str, str], list[str]](list)
    for name, why in plan.reasons.items():
        alike[re.sub(r"\.\d+\.", ".*.", name), why].append(name)
    for (pattern, why), names in alike.items():
        name = f"{pattern} ({len(names)} layers)" if len(names) > 1 else names[0]
        lines.append(f"  {name}: {why}")

    lines.append("Largest errors, relative to the layer's norm, in a sample of its rows:")
    worst = sorted(conversion.errors.items(), key=lambda item: -item[1])[:_WORST_LAYERS]
    return lines + [f"  {error:6.2%}  {name}" for name, error in worst]


def convert(source: str, target: Path, to: str, skip: list[str], shard_mib: int) -> int:
    check_unused(target)
    conversion = Conversion(Source(source), to, skip)
    start = time.monotonic()
    with _progress(sum(weight.size for weight in conversion.weights)) as bar:
        conversion.run(target, shard_mib << 20, bar.update)
    sizes = f"{_size(conversion.source.nbytes)} -> {_size(conversion.nbytes)}"
    print(f"Wrote {target} in {time.monotonic() - start:.1f} s: {sizes}.")
    if conversion.left_behind:
        print("Not copied, being other weights:", *conversion.left_behind)
    for line in _summary(conversion):
        print(line)
    return 0


def check(source: str) -> int:
    tensors, faulty = Source(source).tensors.values(), 0
    with _progress(sum(tensor.size for tensor in tensors)) as bar:
        for tensor in tensors:
            if findings := scan(tensor):
                faulty += 1
                bar.write(str(findings))
            bar.update(tensor.size)
    print(f"{faulty or 'None'} of {len(tensors)} tensors hold NaN or Inf.")
    return 1 if faulty else 0
