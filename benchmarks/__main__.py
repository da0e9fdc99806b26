"""Run the benchmarks, and print their tables."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from benchmarks import machine

SUITES = ("headline", "floor", "policies", "rewards", "limits", "sizes", "coupling", "pipeline")


def main(
    quick: Annotated[
        bool, typer.Option("--quick", help="Tiny sizes: only shows it works.")
    ] = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help=f"One of: {', '.join(SUITES)}.")
    ] = None,
    avx2: Annotated[bool, typer.Option("--avx2", help="Compile for AVX2.")] = False,
    markdown: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Also write the tables here.")
    ] = None,
) -> None:
    """Time tsdiff beside its baselines. Exits with 1 if a baseline's regret disagrees."""
    if unknown := set(only or ()) - set(SUITES):
        raise typer.BadParameter(f"there is no {min(unknown)!r}: choose from {', '.join(SUITES)}.")
    if markdown and not markdown.parent.is_dir():
        raise typer.BadParameter(f"there is no folder {markdown.parent}: create it.")
    # numba, JAX and BLAS read their settings on import, so the suites are imported after this.
    machine.prepare(avx2=avx2)
    console, heading = Console(), machine.describe(avx2=avx2)
    if quick:
        heading += " These sizes are too small for the times to mean anything."
    console.print(heading, highlight=False)
    sections, agreed = [heading], True
    for name in only or SUITES:
        with console.status(name):
            report = import_module(f"benchmarks.suites.{name}").run(quick)
        console.print("", report.table())
        sections.append(report.markdown())
        agreed &= report.agreed
        if markdown:
            markdown.write_text("\n\n".join(sections) + "\n", encoding="utf-8")
    if not agreed:
        console.print("A baseline's mean regret differs from tsdiff's: one of the two is wrong.")
        raise typer.Exit(1)


if __name__ == "__main__":
    typer.run(main)
