"""What the commands print. Nothing is read as Rich markup, so users' text stays text."""

import os
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Self

from rich import box
from rich import progress as bars
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

from tsdiff.pipeline.watcher import Failure, Progress

if TYPE_CHECKING:
    import xarray as xr

_MOST_ROWS = 24
_MOST_FAILURES = 5
# The columns that a narrow terminal goes without, so that no number is broken in two.
_LEAST_NEEDED = ("Wasserstein", "regret")
_OF_LADDERS = ("limit", "rate", "verdict")

Columns = dict[str, list[str]]


def console(*, stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal and "COLUMNS" not in os.environ:
        made.width = 200  # A log has no edge to wrap at.
    return made


def duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.{0 if seconds >= 10 else 1}f} s"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in header:
        table.add_column(title, overflow="fold")
    for row in rows:
        table.add_row(*row)
    console().print(table)


def print_convergence(dataset: "xr.Dataset") -> None:
    """One table or, on a narrow terminal, one for the cells and one for their ladders."""
    from tsdiff.analysis.tables import convergence_rows

    header, rows, left_out = convergence_rows(dataset, _MOST_ROWS)
    columns = {title: texts for title, *texts in zip(header, *rows, strict=True)}
    if "bias" in columns and not _fits(columns):
        cells = {title: texts for title, texts in columns.items() if title not in _OF_LADDERS}
        _print_columns(cells)
        print()
        found = {title: columns[title] for title in _OF_LADDERS if title in columns}
        axes = {t: texts for t, texts in cells.items() if t in dataset.dims and t != "gamma"}
        told = [any(texts) for texts in zip(*found.values(), strict=True)]
        columns = {title: list(compress(texts, told)) for title, texts in (axes | found).items()}
    _print_columns(columns)
    if left_out:
        print(f"... and {left_out:,} more")


def _fits(columns: Columns) -> bool:
    widths = (max(map(cell_len, [title, *texts])) for title, texts in columns.items())
    return sum(width + 2 for width in widths) - 2 <= console().width


def _print_columns(columns: Columns) -> None:
    for dropped in _LEAST_NEEDED if "bias" in columns else ():
        if not _fits(columns):
            columns = {title: texts for title, texts in columns.items() if title != dropped}
    print_table(list(columns), zip(*columns.values(), strict=True))


def _state(progress: Progress) -> str:
    if progress.compiling:
        return "Compiling kernels (only the first time)"
    if progress.cores or progress.done + progress.failed == progress.cells:
        return "Computing"
    return "Waiting for workers"


def _counts(progress: Progress) -> str:
    parts = [f"{progress.done:,}/{progress.cells:,} cells"]
    if progress.failed:
        parts.append(f"{progress.failed:,} failed")
    if progress.seconds_left:
        parts.append(f"{duration(progress.seconds_left)} left")
    return ", ".join(parts)


class ProgressBar:
    """A bar on a terminal. A log gets a line for each new state and each tenth of the work."""

    def __init__(self) -> None:
        self._console = console(stderr=True)
        self._bar = bars.Progress(
            bars.SpinnerColumn(),
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(bar_width=20),
            bars.TextColumn("{task.percentage:3.0f}% {task.fields[counts]}", markup=False),
            console=self._console,
            transient=True,
            refresh_per_second=5,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("Starting", total=1, counts="")
        self._logged = ("Computing", 0)
        self._failures = 0

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def progress(self, progress: Progress) -> None:
        state, counts = _state(progress), _counts(progress)
        self._bar.update(self._task, description=state, completed=progress.fraction, counts=counts)
        line = (state, max(int(10 * progress.fraction), self._logged[1]))
        if not self._console.is_terminal and line != self._logged:
            self._console.print(f"{state}: {progress.fraction:.0%}, {counts}")
            self._logged = line

    def failure(self, failure: Failure) -> None:
        self._failures += 1
        if self._failures <= _MOST_FAILURES:
            self._console.print(f"Failed: {failure.cell}: {failure.cause}", soft_wrap=True)
