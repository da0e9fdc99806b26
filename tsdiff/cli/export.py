"""tsdiff export"""

from typing import Annotated

import typer


def export(
    store: Annotated[str, typer.Argument(help="The results of a sweep.")],
    out: Annotated[str, typer.Option(metavar="FILE.csv", help="The table to write.")],
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="time|arm|probability",
            help="Give the variables along this dimension, a row for each value. May be repeated.",
        ),
    ] = None,
) -> None:
    """Write the summary as CSV, with a row for each cell."""
    from tsdiff.pipeline.api import load
    from tsdiff.report.export import to_csv

    print(f"Wrote {to_csv(load(store), out, by or ())}.")
