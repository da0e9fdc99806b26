"""The specs that come with tsdiff."""

from pathlib import Path

from tsdiff.errors import InputError

_PACKAGE = Path(__file__).parents[1]


def studies() -> dict[str, Path]:
    """A wheel carries them inside the package; a checkout has them beside the flows."""
    packaged = _PACKAGE / "studies"
    folder = packaged if packaged.is_dir() else _PACKAGE.parent / "flows" / "specs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find_study(name: str) -> Path:
    known = studies()
    if (path := known.get(name.removesuffix(".toml"))) is None:
        raise InputError(f"There is no study {name!r}: choose one of {', '.join(known)}.")
    return path
