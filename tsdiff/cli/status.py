"""tsdiff status"""

from typing import Annotated

import typer

_MOST_FAILURES = 10


def status(
    store: Annotated[str, typer.Argument(help="A folder, or s3://BUCKET/PREFIX.")],
) -> None:
    """Show which cells are done, which failed and why, and how many are left."""
    import numpy as np

    from tsdiff.cli.terminal import counted
    from tsdiff.pipeline.axes import describe
    from tsdiff.pipeline.snapshot import PROGRESS, snapshot

    state = snapshot(store, PROGRESS)
    cells = state["status"].values
    counts = {name: int(np.sum(cells == name)) for name in ("done", "failed", "pending")}
    print(f"{state.attrs['name']}: {counted(cells.size, 'cell')}")
    print(", ".join(f"{count:,} {name}" for name, count in counts.items()))
    for position in np.argwhere(cells == "failed")[:_MOST_FAILURES]:
        failure = state["failure"][tuple(position)]
        cell = describe({str(dim): failure[dim].item() for dim in state["failure"].dims})
        print(f"  {cell}: {failure.item()}")
    if counts["failed"] > _MOST_FAILURES:
        print(f"  ... and {counts['failed'] - _MOST_FAILURES:,} more, in the variable `failure`")
    if counts["done"] < cells.size:
        print("If no run is at work on it, `tsdiff run` with the same spec resumes.")
