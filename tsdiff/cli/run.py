"""tsdiff run"""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer


def run(
    spec: Annotated[Path, typer.Argument(help="The spec, a TOML file.")],
    out: Annotated[str, typer.Option(metavar="STORE", help="A folder, or s3://BUCKET/PREFIX.")],
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use this Dask scheduler.")
    ] = None,
    cluster: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use the cluster in this file.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Workers; by default, one a core.")
    ] = None,
    prefect: Annotated[bool, typer.Option(help="Record a Prefect flow run.")] = True,
) -> None:
    """Run a sweep. The same command resumes it, and a larger spec grows it."""
    from tsdiff.cli.terminal import ProgressBar, print_convergence
    from tsdiff.pipeline.api import sweep
    from tsdiff.pipeline.errors import SweepError

    try:
        with ProgressBar() as bar:
            dataset = sweep(
                spec,
                out,
                scheduler=scheduler,
                cluster=cluster,
                workers=workers,
                prefect=prefect,
                watcher=bar,
            )
    except (SweepError, KeyboardInterrupt) as error:
        print(f"Error: {error}" if isinstance(error, SweepError) else "Stopped.", file=sys.stderr)
        print("What was computed is kept: the same command resumes.", file=sys.stderr)
        raise typer.Exit(1) from None
    print_convergence(dataset)
    print(f"\nResults: {out}")
    print(f"Next: {shlex.join(['tsdiff', 'report', out, '--out', 'report.html'])}")
