"""Writing an output file whole or not at all, and never over somebody's other work."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TextIO

from tsdiff.errors import InputError

_HEAD_BYTES = 2**16
# Under such a name, the file would only look corrupt to the program that opens it.
_OTHER_FORMATS = {".pdf", ".png", ".svg", ".docx", ".xls", ".xlsx", ".json", ".nc", ".parquet"}


def _may_replace(path: Path, signature: re.Pattern[bytes]) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return not head or bool(signature.match(head))


@contextmanager
def replacing(
    path: str | PathLike[str], kind: str, signature: re.Pattern[bytes], encoding: str
) -> Iterator[TextIO]:
    """A file that becomes `path` on success. What it replaces must start with `signature`."""
    if re.match(r"\w{2,}:/", str(path)):
        raise InputError(f"The {kind} is written to a local file, not to an address: give a path.")
    if (suffix := Path(path).suffix.lower()) in _OTHER_FORMATS:
        raise InputError(
            f"A {suffix} file cannot be written: a report is .html, and an export is .csv."
        )
    try:
        target = Path(path).expanduser().resolve()
        if target.exists() and not _may_replace(target, signature):
            raise InputError(
                f"{path} exists and is not a tsdiff {kind}: choose another name, or remove it."
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            with draft.open("x", encoding=encoding, errors="replace", newline="") as file:
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
