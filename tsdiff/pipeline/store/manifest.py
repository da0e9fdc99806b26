"""What a store is for, and which run may write to it."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from tsdiff import __version__
from tsdiff.errors import InputError
from tsdiff.kernels import REVISION
from tsdiff.pipeline.errors import SweepError
from tsdiff.pipeline.spec import Spec
from tsdiff.pipeline.store.location import Location, StoreError

FORMAT_VERSION = 1
RECORD = "_tsdiff"
ROOT = "zarr.json"
_MANIFEST = f"{RECORD}/manifest.json"
# Present when a run that had lost the store may have written to its datasets.
_STALE = f"{RECORD}/stale"


class Manifest(BaseModel):
    # First in the file, so that checking it reads only a few bytes.
    owner: str = ""
    format_version: int
    kernel_revision: int
    tsdiff_version: str
    spec: str

    @classmethod
    def read(cls, location: Location) -> Self | None:
        """None where there is no store yet. Refuses a location that holds something else."""
        try:
            entries = location.entries() - {".DS_Store"}
            if not entries:
                return None
            # A dataset that a user saved has our attributes too, but no record.
            if RECORD not in entries:
                raise InputError(
                    f"{location.name} holds something that is not a tsdiff store: give another "
                    "path."
                )
            manifest = cls._parse(location)
        except StoreError as error:
            raise InputError(str(error)) from None
        if manifest and manifest.format_version != FORMAT_VERSION:
            raise InputError(
                f"{location.name} has format {manifest.format_version}, and this tsdiff reads "
                f"format {FORMAT_VERSION}: use tsdiff {manifest.tsdiff_version}."
            )
        return manifest

    @classmethod
    def _parse(cls, location: Location) -> Self | None:
        """The dataset's attributes are a second copy."""
        with suppress(ValidationError):
            return cls.model_validate_json(location.read(_MANIFEST))
        with suppress(ValueError, KeyError, TypeError):
            return cls.model_validate(json.loads(location.read(ROOT))["attributes"])
        return None

    def stored_spec(self) -> Spec:
        return Spec.of(json.loads(self.spec))

    def attributes(self) -> dict[str, Any]:
        spec = json.loads(self.spec)
        described = {"name": spec["name"], "seed": spec["seed"], "grid": list(spec["grid"])}
        return described | self.model_dump(exclude={"owner"})

    @classmethod
    def of(cls, spec: Spec) -> Self:
        return cls(
            owner=uuid.uuid4().hex,
            format_version=FORMAT_VERSION,
            kernel_revision=REVISION,
            tsdiff_version=__version__,
            spec=spec.model_dump_json(),
        )


def published_stamp(location: Location) -> str | None:
    """None unless the datasets can be trusted. It changes whenever they are laid out again."""
    return None if location.stamp(_STALE) else location.stamp(ROOT)


def published_spec(location: Location) -> str | None:
    """The spec that the datasets are laid out for. The manifest's may be newer."""
    with suppress(ValueError, KeyError, TypeError):
        if published_stamp(location):
            return str(json.loads(location.read(ROOT))["attributes"]["spec"])
    return None


class Claim:
    """The newest run owns the store. Nothing is locked, so a dead run blocks no other."""

    def __init__(self, location: Location, manifest: Manifest) -> None:
        self.location = location
        content = manifest.model_dump_json().encode()
        self._token = content[: content.index(b",")]
        location.create()
        location.write(_MANIFEST, content)

    def check(self) -> None:
        if self.location.read(_MANIFEST, first=len(self._token)) != self._token:
            raise SweepError(f"A newer run has taken over {self.location.name}, so this one stops.")

    def withdraw_datasets(self) -> None:
        self.location.delete(ROOT)
        self.location.delete(_STALE)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Writes that overlap a newer run's claim spoil the datasets, which are then rebuilt."""
        self.check()
        try:
            yield
        finally:
            try:
                self.check()
            except StoreError:
                raise
            except SweepError:
                self.location.write(_STALE, b"")
                self.location.delete(ROOT)
                raise
