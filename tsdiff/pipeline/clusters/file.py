"""The cluster file. It may hold secrets, so no message repeats one of its values."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from tsdiff.errors import InputError
from tsdiff.model.fields import Flag, Positive, Whole
from tsdiff.pipeline.datafile import read_text

MAX_BYTES = 2**20
MAX_WORKERS = 100_000


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class Certificates(_Table):
    """PEM files. A relative path starts at the cluster file's folder."""

    ca_file: Path
    cert: Path
    key: Path


class ClusterFile(_Table):
    """With neither `scheduler` nor `class`, the cluster is this machine."""

    scheduler: Annotated[str, Field(min_length=1)] | None = None
    cluster_class: str | None = Field(None, alias="class")
    workers: Annotated[Whole, Field(ge=1, le=MAX_WORKERS)] | None = None
    patience: Positive = 600.0
    encrypt: Flag = True
    tls: Certificates | None = None
    options: dict[str, Any] = Field({}, repr=False)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.scheduler and self.cluster_class:
            raise ValueError("give either scheduler (an existing cluster) or class (a new one)")
        if self.scheduler and self.workers:
            raise ValueError("an existing scheduler brings its own workers: leave out workers")
        if self.options and not self.cluster_class:
            raise ValueError('[options] go to a class: add class = "dask_jobqueue.SLURMCluster"')
        if (self.tls or not self.encrypt) and not (self.scheduler or self.cluster_class):
            raise ValueError("the local cluster makes its own keys: leave out [tls] and encrypt")
        if self.tls and not self.encrypt:
            raise ValueError("[tls] contradicts encrypt = false: remove one")
        if misplaced := sorted(self.options.keys() & {"workers", "patience", "encrypt"}):
            raise ValueError(f"{misplaced[0]} is under [options]: move it above that line")
        return self

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        path = Path(path).expanduser()
        try:
            values = tomllib.loads(read_text(path, MAX_BYTES))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{path} is not valid TOML: {error}") from None
        if not values:
            raise InputError(f"{path} has no settings: give class, scheduler or workers")
        settings = cls._validated(values, str(path))
        if settings.tls is None:
            return settings
        files = {name: path.parent / file.expanduser() for name, file in settings.tls}
        for name, file in files.items():
            # Unlike Path.is_file, this takes a pasted key for what it is: no file's name.
            if not os.path.isfile(file):  # noqa: PTH113
                raise InputError(f"{path}: tls.{name} must be the path of an existing PEM file")
        absolute = {name: file.absolute() for name, file in files.items()}
        return settings.model_copy(update={"tls": Certificates(**absolute)})

    @classmethod
    def choose(
        cls,
        scheduler: str | None = None,
        cluster: str | os.PathLike[str] | None = None,
        workers: int | None = None,
    ) -> Self:
        """The settings that a command's three options amount to."""
        if scheduler is not None and cluster is not None:
            raise InputError("Give either a scheduler's address or a cluster file, not both")
        values = {"scheduler": scheduler}
        if cluster is not None:
            values = cls.read(cluster).model_dump(by_alias=True)
        override = {} if workers is None else {"workers": workers}
        return cls._validated(values | override, "The cluster")

    @classmethod
    def _validated(cls, values: dict[str, Any], source: str) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = "; ".join(_explain(problem) for problem in error.errors()[:5])
            raise InputError(f"{source}: {problems}") from None


def _explain(problem: Any) -> str:
    place = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        table = Certificates if len(problem["loc"]) > 1 else ClusterFile
        known = ", ".join(field.alias or name for name, field in table.model_fields.items())
        return f"unknown key {place} (known: {known}; a class's own go under [options])"
    message: str = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message
