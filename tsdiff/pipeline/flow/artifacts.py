"""What a run shows in Prefect's UI, as Markdown. Text that a user wrote stays text."""

import base64
import io
import re
import string
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

import xarray as xr

from tsdiff.analysis.tables import convergence_rows
from tsdiff.pipeline.watcher import Failure, Progress

MOST_ROWS = 200
MOST_FAILURES = 50
MOST_CHARACTERS = 1000

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")


class Artifact(NamedTuple):
    key: str
    type: str
    # A run's list of artifacts shows only key and description, so that carries the gist.
    description: str
    data: str | float


def as_text(text: str) -> str:
    """CommonMark reads any punctuation after a backslash as itself."""
    return _PUNCTUATION.sub(r"\\\g<0>", " ".join(text[:MOST_CHARACTERS].split()))


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], left_out: int) -> str:
    lines = [map(as_text, header), ["---"] * len(header), *(map(as_text, row) for row in rows)]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return table + (f"\n\nThe store has {left_out:,} more." if left_out else "")


def progress(now: Progress) -> Artifact:
    parts = [f"{now.done:,} of {now.cells:,} cells done"]
    if now.failed:
        parts.append(f"{now.failed:,} failed")
    if now.done + now.failed < now.cells:
        parts.append(f"{now.cores:,} core{'s' * (now.cores != 1)}" if now.cores else "no workers")
        if now.compiling:
            parts.append("compiling")
        elif now.seconds_left is not None:
            parts.append(f"{timedelta(seconds=round(now.seconds_left))} left")
    return Artifact("progress", "progress", ", ".join(parts), round(100 * now.fraction, 1))


def failures(first: Sequence[Failure], count: int) -> Artifact:
    table = _table(("cell", "cause"), first, count - len(first))
    return Artifact("failures", "markdown", f"Cells that failed: {count:,}", table)


def dashboard(link: str) -> Artifact:
    markdown = f"[Dask's dashboard]({link}), while the run lasts"
    return Artifact("dask-dashboard", "markdown", markdown, markdown)


def results(dataset: xr.Dataset, store: str) -> Iterator[Artifact]:
    from tsdiff.report.plots import bias

    table = _table(*convergence_rows(dataset, MOST_ROWS))
    yield Artifact(
        "convergence", "markdown", "The convergence table", f"{as_text(store)}\n\n{table}"
    )
    figure = bias(dataset)
    if figure.axes:
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=100)
        # An image artifact would print the whole of this address.
        address = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
        yield Artifact("bias", "markdown", "The bias against γ", f"![Bias against γ]({address})")
