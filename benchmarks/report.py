"""A table of results, for the terminal or as Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rich import box
from rich.table import Column, Table

from benchmarks.measure import Measured

# A run makes about 60 comparisons, and one of them passes this by chance once in 2,000 runs.
MOST_ERRORS = 4.5


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def verdict(target: str, met: bool) -> str:
    return f"{target} {'met' if met else 'MISSED'}"


@dataclass
class Report:
    title: str
    header: Sequence[str]
    rows: list[Sequence[str]] = field(default_factory=list)
    agreed: bool = True

    @classmethod
    def race(cls, title: str, rivals: Sequence[str], unit: str = "round") -> "Report":
        header = ("", "tsdiff", *rivals, "ratio", "target", "regret gap, SE")
        return cls(f"{title}: ns for one {unit} of one replicate", header)

    def add_race(
        self, name: str, ours: Measured, rivals: Sequence[Sequence[Measured]], target: float
    ) -> None:
        """A rival may have several variants: the quickest is shown, and all are checked."""
        times = [min((each.nanoseconds for each in rival), default=None) for rival in rivals]
        ratio = min(filter(None, times)) / ours.nanoseconds
        apart = [abs(each.errors_from(ours)) for rival in rivals for each in rival]
        agreed = all(errors < MOST_ERRORS for errors in apart)
        self.agreed &= agreed
        self.rows.append(
            (
                name,
                *(number(time) if time else "" for time in (ours.nanoseconds, *times)),
                f"{number(ratio)}×",
                verdict(f"{target:g}×", ratio >= target),
                f"{max(apart):.1f}" + ("" if agreed else " WRONG"),
            )
        )

    def table(self) -> Table:
        first, *rest = self.header
        columns = (Column(name, justify="right") for name in rest)
        table = Table(first, *columns, title=self.title, title_justify="left", box=box.SIMPLE_HEAD)
        for row in self.rows:
            table.add_row(*row)
        return table

    def markdown(self) -> str:
        rule = ("---", *["--:"] * (len(self.header) - 1))
        lines = (f"| {' | '.join(row)} |" for row in (self.header, rule, *self.rows))
        return f"### {self.title}\n\n" + "\n".join(lines)
