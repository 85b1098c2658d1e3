"""The comparison as a Markdown table, and as a chart."""

from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

FEWEST_JUDGED_IN_C = 1 << 16


@dataclass
class Row:
    name: str
    elements: int
    rates: dict[str, float]
    """In 10^9 elements a second."""
    dropped: list[str]

    @property
    def peer(self) -> str:
        peers = (key for key in self.rates if not key.startswith(("nan8", "limit")))
        return max(peers, key=self.rates.__getitem__)

    @property
    def judged(self) -> str:
        """Peers are called from Python. Where that cost shows, nan8 has to bear it too."""
        is_small = self.elements < FEWEST_JUDGED_IN_C and "nan8 on NumPy" in self.rates
        return "nan8 on NumPy" if is_small else "nan8 in C"

    def ratio(self, ours: str | None = None) -> float:
        return self.rates[ours or self.judged] / self.rates[self.peer]

    @property
    def limit(self) -> float | None:
        return max(
            (rate for key, rate in self.rates.items() if key.startswith("limit")), default=None
        )

    @property
    def share(self) -> float:
        return self.rates[self.judged] / self.limit if self.limit else 0

    @property
    def meets_target(self) -> bool:
        return self.ratio() >= 2 or self.share >= 0.85

    @property
    def interfaces(self) -> list[str]:
        return sorted(key for key in self.rates if key.startswith("nan8"))


def _shown(row: Row) -> list[str]:
    return [key for key in row.interfaces if not key.endswith("no out")]


def format_header(row: Row) -> str:
    shown = _shown(row)
    names = ["Workload", *shown, "µs", "Fastest peer", "Its rate", "Ratio", "Of the limit"]
    return f"| {' | '.join(names)} |\n|---|{'--:|' * len(shown)}--:|---|--:|--:|--:|"


def format_row(row: Row) -> str:
    """A row that has neither twice its peer's rate nor 85% of the limit is in bold."""
    name = row.name if row.meets_target else f"**{row.name}**"
    ours = " | ".join(f"{row.rates[key]:.3g}" for key in _shown(row))
    microseconds = row.elements / row.rates[row.judged] / 1e3
    peer = f"{row.peer} ({'; '.join(row.dropped)})" if row.dropped else row.peer
    share = f"{row.share:.0%}" if row.limit else ""
    theirs = f"{peer} | {row.rates[row.peer]:.3g}"
    return f"| {name} | {ours} | {microseconds:.1f} | {theirs} | {row.ratio():.1f} | {share} |"


def format_summary(suites: dict[str, list[Row]]) -> str:
    interfaces = next(iter(suites.values()))[0].interfaces
    lines = [
        f"| Suite | On target | {' | '.join(interfaces)} |",
        f"|---|--:|{'--:|' * len(interfaces)}",
    ]
    for name, rows in suites.items():
        means = (f"{geometric_mean(row.ratio(key) for row in rows):.1f}" for key in interfaces)
        on_target = sum(row.meets_target for row in rows)
        lines.append(f"| {name} | {on_target} of {len(rows)} | {' | '.join(means)} |")
    return "\n".join(lines)


def draw_chart(rows: list[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((8, 1 + len(rows) / 4.5), layout="constrained")
    axes = figure.subplots()
    names = [row.name for row in rows]
    axes.barh(names, [row.ratio() for row in rows], label="nan8")
    limits = [(row.limit or 0) / row.rates[row.peer] for row in rows]
    axes.plot(limits, names, "k|", label="memory limit")
    axes.axvline(1, color="grey", linewidth=1)
    axes.set(
        xscale="log",
        xlim=(0.5, None),
        ylim=(len(rows) - 0.5, -0.5),
        xlabel="times the fastest peer's rate",
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=100)
