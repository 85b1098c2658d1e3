"""The results as a Markdown table, as JSON, or as a listing of the code that ran."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict

from . import tools
from .errors import TraceError
from .trace import Trace

Results = Iterable[tuple[str, Trace | TraceError]]

# The fields of CallCounts that are shown, and their formats.
COLUMNS = {
    "launches": "d",
    "workgroups": "d",
    "vector": ".2f",
    "scalar": ".1f",
    "longest_wave": "d",
    "first_load": "d",
    "trips": "d",
    "barriers": "d",
    "reads": ".2f",
    "line_bytes": ".0f",
    "store_waits": "d",
    "in_flight": ".1f",
    "registers": "d",
}


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def verdict(trace: Trace) -> str:
    if trace.breaches:
        return f"FAILED: {'; '.join(trace.breaches)}"
    fraction = trace.counts.workgroups_run / trace.counts.workgroups
    return "ok" if fraction == 1 else f"ok, {fraction:.0%} sample"


def markdown(results: Results) -> Iterator[str]:
    """Yields each line as soon as its workload has run."""
    yield row("Workload", *COLUMNS, "Check")
    yield "|---|" + "--:|" * len(COLUMNS) + "---|"
    for name, result in results:
        if isinstance(result, TraceError):
            yield row(name, *[""] * len(COLUMNS), f"FAILED: {result}".replace("|", r"\|"))
        else:
            cells = (format(getattr(result.counts, count), how) for count, how in COLUMNS.items())
            yield row(name, *cells, verdict(result))


def as_json(results: Results) -> Iterator[str]:
    def entry(result: Trace | TraceError) -> dict[str, object]:
        if isinstance(result, TraceError):
            return {"error": str(result)}
        launches = [asdict(launch) for launch in result.launches]
        return {"counts": asdict(result.counts), "launches": launches, "breaches": result.breaches}

    yield json.dumps([{"workload": name, **entry(result)} for name, result in results], indent=2)


def listing(results: Results) -> Iterator[str]:
    """Each instruction that ran, after the number of times that an average wave ran it."""
    for name, result in results:
        yield from markdown([(name, result)])
        if isinstance(result, Trace):
            for launch, profile in zip(result.launches, result.profiles, strict=True):
                yield "\n" + tools.run("llvm-cxxfilt", launch.kernel).strip()
                yield f"{launch.workgroups} workgroups of {launch.threads} threads"
                yield from (f"{runs:8.2f} {i.address:6x}  {i.text}" for runs, i in profile)
