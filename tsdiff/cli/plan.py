"""tsdiff plan"""

from pathlib import Path
from typing import Annotated

import typer


def plan(
    spec: Annotated[Path, typer.Argument(help="The spec, a TOML file.")],
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Workers; by default, one a core.")
    ] = None,
) -> None:
    """Check a spec, and show the work, time and space that it needs."""
    from dask.system import CPU_COUNT
    from rich.filesize import decimal

    from tsdiff.cli.terminal import counted, duration, print_table
    from tsdiff.pipeline.plan import Plan
    from tsdiff.pipeline.spec import Spec

    checked = Spec.read(spec)
    work, cores = Plan(checked), workers or CPU_COUNT
    axes = " × ".join(f"{size:,} {name}" for name, size in work.grid.sizes.items())
    at_most = "at most " if checked.target_se else ""
    print(f"{checked.name}: {counted(work.cells, 'cell')}" + (f" ({axes})" if axes else ""))
    print(f"{at_most}{checked.replicates:,} replicates a cell\n")
    print_table(
        ("kind", "jobs", "CPU time", "share"),
        (
            (kind, f"{work.jobs[kind]:,}", duration(seconds), f"{seconds / work.seconds:.0%}")
            for kind, seconds in sorted(work.seconds_by_kind.items(), key=lambda item: -item[1])
        ),
    )
    recorded, alone = (duration(work.wall_seconds(cores, prefect=used)) for used in (True, False))
    unrecorded = f" ({alone} with --no-prefect)" if alone != recorded else ""
    print(f"\nTime: {at_most}about {recorded} on {counted(cores, 'core')}{unrecorded}")
    print(
        f"      plus a few seconds for each of {counted(len(work.kernels), 'kernel')} on first use"
    )
    summary, blocks = work.layout.bytes, work.block_bytes
    print(f"Store: about {decimal(summary + blocks)}, of which {decimal(summary)} is the dataset")
