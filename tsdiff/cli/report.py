"""tsdiff report"""

from typing import Annotated

import typer


def report(
    store: Annotated[str, typer.Argument(help="The results of a sweep.")],
    out: Annotated[str, typer.Option(metavar="FILE.html", help="The page to write.")],
) -> None:
    """Write one self-contained HTML page of verdicts, plots and tables."""
    from tsdiff.pipeline.api import load
    from tsdiff.report.html import write

    print(f"Wrote {write(load(store), out)}.")
