"""What to sweep: one model for the TOML file, the Python argument and Prefect's form."""

import math
import os
import tomllib
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    ValidationError,
    create_model,
    field_serializer,
    field_validator,
    model_validator,
)

from tsdiff.errors import InputError
from tsdiff.model.explain import explain, refuse_unknown
from tsdiff.model.settings import DEFAULTS, Settings
from tsdiff.pipeline.axes import checked_axis, label, takes_a_list, type_of
from tsdiff.pipeline.datafile import DataFile, read_text
from tsdiff.pipeline.ranges import expand
from tsdiff.simulation.options import Options

MAX_CELLS = 10**6
FROM_FILES = ("outcomes", "prior_points", "prior_density")
# These say how long the sampler runs, and the limit is compared with it over the same time.
_NOT_FOR_THE_LIMIT = ("gamma", "duration", "means", "horizon")
_FOR_THE_COMMAND = ("out", "workers", "scheduler", "cluster")
_TOP_LEVEL = dict.fromkeys(("name", *Options.model_fields), "to the top, above the first [table]")
_SPELLING = (
    "Give each key once, numbers in full (0.0625, not 1/16, 2**-4 or .0625; 10000, not 10,000), "
    "text in straight quotes, paths with /, and true or false in lower case."
)


def _names_a_file(setting: str, value: Any) -> bool:
    return setting in FROM_FILES and isinstance(value, str | Mapping)


def _refuse_file(setting: str, value: Any) -> None:
    if _names_a_file(setting, value):
        raise ValueError(f"only a spec in a TOML file can read {setting} from a file: list them")


class _Given(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, Settings):
            return {name: getattr(given, name) for name in given.model_fields_set}
        if isinstance(given, Mapping):
            refuse_unknown(given, DEFAULTS, _TOP_LEVEL)
            for setting, value in given.items():
                _refuse_file(setting, value)
                if isinstance(value, list | Mapping) and not takes_a_list(setting):
                    raise ValueError(f"{setting} takes one value: to sweep it, move it to [grid]")
        return given

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


def _optional(setting: str) -> Any:
    about, default = Settings.model_fields[setting].description, DEFAULTS[setting]
    description = about if default is None else f"{about} (default: {label(default)})"
    return type_of(setting) | None, Field(None, description=description)


# Every setting, with None for "not given": an override to a default must survive JSON and a form.
if TYPE_CHECKING:
    GivenSettings = _Given
else:
    GivenSettings = create_model(
        "GivenSettings", __base__=_Given, **{name: _optional(name) for name in DEFAULTS}
    )


class Spec(Options):
    """A sweep: fixed settings, the axes of a grid, and how each cell is measured."""

    name: Annotated[str, Field(min_length=1, max_length=200)] = Field(
        "sweep", description="What reports and runs are called; by default, the file's name"
    )
    model: GivenSettings = Field(GivenSettings(), description="Settings that all cells share")
    grid: dict[str, Any] = Field({}, description="A list or a range for each setting that varies")
    limit: GivenSettings = Field(GivenSettings(), description="Overrides for the limit alone")

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """The spec in a TOML file, with the data files that it names inlined."""
        path = Path(path)
        try:
            document = tomllib.loads(read_text(path))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{path} is not valid TOML: {error}. {_SPELLING}") from None
        if not document:
            raise InputError(f"{path} is empty: `tsdiff init` writes a spec to start from.")
        try:
            _inline_files(document, path.parent)
            return cls.of({"name": path.stem} | document)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def of(cls, source: "SpecSource") -> Self:
        """A spec from a path, a dict or a spec. Any fault is an InputError."""
        if isinstance(source, str | os.PathLike):
            return cls.read(source)
        try:
            return cls.model_validate(source)
        except ValidationError as error:
            raise InputError(explain(error)) from None

    @property
    def cells(self) -> int:
        return math.prod(map(len, self.grid.values()))

    def values_of(self, setting: str) -> tuple[Any, ...]:
        """Each value that a setting takes, be it an axis, fixed or left at its default."""
        fixed = getattr(self.model, setting)
        return tuple(self.grid.get(setting, [DEFAULTS[setting] if fixed is None else fixed]))

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            homes = dict.fromkeys(DEFAULTS, "under [model] or [grid]")
            homes |= {key: f"to the command line, as --{key}" for key in _FOR_THE_COMMAND}
            refuse_unknown(given, cls.model_fields, homes)
        return given

    @field_validator("name")
    @classmethod
    def _one_line(cls, name: str) -> str:
        if any(unicodedata.category(character) == "Cc" for character in name):
            raise ValueError("holds a line break or a control character: remove it")
        return name

    @field_validator("checkpoints", mode="before")
    @classmethod
    def _expand_checkpoints(cls, given: Any) -> Any:
        return expand(given) if isinstance(given, Mapping) else given

    @field_validator("grid")
    @classmethod
    def _known_axes(cls, grid: dict[str, Any]) -> dict[str, Any]:
        refuse_unknown(grid, DEFAULTS, _TOP_LEVEL)
        for setting, axis in grid.items():
            for value in axis if setting in FROM_FILES and isinstance(axis, list) else ():
                _refuse_file(setting, value)
        return grid

    @model_validator(mode="after")
    def _check(self) -> Self:
        cells = 1
        for setting, given in self.grid.items():
            if getattr(self.model, setting) is not None:
                raise ValueError(f"{setting} is in both [model] and [grid]: keep one")
            self.grid[setting] = checked_axis(setting, given)
            if (cells := cells * len(self.grid[setting])) > MAX_CELLS:
                raise ValueError(
                    f"grid: has over {MAX_CELLS:,} cells: shorten an axis, or split the sweep"
                )
        for setting in _NOT_FOR_THE_LIMIT:
            if getattr(self.limit, setting) is not None:
                raise ValueError(f"limit.{setting}: cannot differ for the limit: remove it")
        return self

    @field_serializer("model", "limit", mode="wrap")
    def _only_given(self, settings: _Given, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        return {name: value for name, value in dump(settings).items() if value is not None}


SpecSource = Spec | Mapping[str, Any] | str | os.PathLike[str]


def _inline_files(document: dict[str, Any], folder: Path) -> None:
    def inlined(field: str, setting: str, value: Any) -> Any:
        if not _names_a_file(setting, value):
            return value
        try:
            source = DataFile.model_validate({"file": value} if isinstance(value, str) else value)
        except ValidationError as error:
            raise InputError(explain(error, within=field)) from None
        return source.read(folder)

    for section in ("model", "limit", "grid"):
        table = document.get(section)
        for setting in table.keys() & FROM_FILES if isinstance(table, dict) else ():
            field, value = f"{section}.{setting}", document[section][setting]
            if section != "grid":
                document[section][setting] = inlined(field, setting, value)
            elif isinstance(value, list):
                document[section][setting] = [inlined(field, setting, item) for item in value]
