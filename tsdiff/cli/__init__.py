"""The command line: a module for each command, which imports what it needs only when it runs."""

import io
import signal
import sys
from typing import Annotated

import typer

from tsdiff import __version__
from tsdiff.cli import export, init, plan, report, run, serve, status
from tsdiff.errors import InputError
from tsdiff.garbage import collect_seldom

app = typer.Typer(
    help="Sweep Thompson sampling against its diffusion limit.",
    no_args_is_help=True,
    add_completion=False,
    # Plain help starts in half the time, and a traceback's locals could hold a secret.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(init.init)
app.command()(plan.plan)
app.command()(run.run)
app.command()(status.status)
app.command()(report.report)
app.command()(export.export)
app.command()(serve.serve)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tsdiff {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main() -> None:
    """Exit with 2 for bad input, and with 1 for a sweep that did not finish."""
    collect_seldom()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # An ASCII locale has no ± or γ.
    try:
        app(prog_name="tsdiff")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
