"""How workloads and their limits are spelled, and the tables of them. README.md has examples."""

import re
from dataclasses import dataclass, fields
from pathlib import Path

from .chips import CHIPS
from .counters import CallCounts
from .errors import TraceError, choice

TABLES = {path.stem: path for path in sorted(Path(__file__).with_name("tables").glob("*.txt"))}


@dataclass(frozen=True)
class Limit:
    chip: str | None  # None for all
    count: str
    is_upper: bool
    bound: float

    def breach(self, counts: CallCounts, chip: str) -> str | None:
        value = getattr(counts, self.count)
        holds = value <= self.bound if self.is_upper else value >= self.bound
        if holds or self.chip not in (None, chip):
            return None
        return f"{self.count} is {value:.5g}, {'over' if self.is_upper else 'under'} {self.bound:g}"


@dataclass(frozen=True)
class Workload:
    text: str
    operation: str
    dtype: str
    shape: tuple[int, ...]
    options: dict[str, str]
    limits: tuple[Limit, ...]


def parse_shape(text: str) -> tuple[int, ...]:
    units = {None: 1, "Ki": 1 << 10, "Mi": 1 << 20}
    extents = []
    for extent in text.split("x"):
        if not (match := re.fullmatch(r"([1-9]\d*)(Ki|Mi)?", extent)):
            raise TraceError(f"`{text}` is not a shape such as 7x50257 or 64Mi")
        extents.append(int(match[1]) * units[match[2]])
    return tuple(extents)


def parse_limit(text: str) -> Limit:
    if not (match := re.fullmatch(r"(?:(\w+)\.)?(\w+)([<>])=(\d+\.?\d*)", text)):
        raise TraceError(f"`{text}` is not a limit such as launches<=1 or gfx950.in_flight>=32")
    return Limit(
        chip=match[1] and choice("a chip", match[1], *CHIPS),
        count=choice("a count", match[2], *(field.name for field in fields(CallCounts))),
        is_upper=match[3] == "<",
        bound=float(match[4]),
    )


def expand_braces(text: str) -> list[str]:
    """As a shell does: `{1,2}x8` gives `1x8` and `2x8`."""
    if not (match := re.search(r"\{([^{}]*)\}", text)):
        return [text]
    before, after = text[: match.start()], text[match.end() :]
    return [line for part in match[1].split(",") for line in expand_braces(before + part + after)]


def parse(line: str) -> list[Workload]:
    pattern, _, rest = line.partition(":")
    limits, workloads = tuple(map(parse_limit, rest.split())), []
    for words in map(str.split, expand_braces(pattern)):
        if not re.fullmatch(r"\w+ \w+ \w+( \w+=\S+)*", text := " ".join(words)):
            raise TraceError(f"`{text}` is not OPERATION TYPE SHAPE [OPTION=VALUE...] [: LIMIT...]")
        operation, dtype, shape, *options = words
        pairs = dict(option.partition("=")[::2] for option in options)
        workloads.append(Workload(text, operation, dtype, parse_shape(shape), pairs, limits))
    return workloads


def read_table(family: str, tier: str) -> list[Workload]:
    """The lines before `[slow]` are the quick tier."""
    quick, _, slow = re.sub("#.*", "", TABLES[family].read_text()).partition("[slow]")
    text = {"quick": quick, "slow": slow, "all": quick + slow}[tier]
    return [workload for line in text.splitlines() if line.strip() for workload in parse(line)]
