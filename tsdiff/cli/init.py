"""tsdiff init"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from tsdiff.errors import InputError


def init(
    study: Annotated[str, typer.Argument(help="The study to start from.")] = "convergence",
    out: Annotated[Path | None, typer.Option(help="The file; by default, STUDY.toml.")] = None,
    show: Annotated[bool, typer.Option("--list", help="List the studies instead.")] = False,
) -> None:
    """Write a spec to start from."""
    from tsdiff.pipeline.studies import find_study, studies

    if show:
        for name, path in studies().items():
            question = path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
            print(f"{name:24}{question}")
        return
    source = find_study(study)
    out = out or Path(source.name)
    try:
        with out.open("xb") as file:
            file.write(source.read_bytes())
    except FileExistsError:
        raise InputError(f"{out} exists already: name another file with --out.") from None
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from None
    command = ["tsdiff", "run", str(out), "--out", f"{out.stem}.zarr"]
    print(f"Wrote {out}. Run it with:\n  {shlex.join(command)}")
