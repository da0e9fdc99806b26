"""Where the files of the datasets go: to the store, or to memory for a mere reader."""

from typing import Any, Protocol

import xarray as xr
from zarr.abc.store import Store
from zarr.core.buffer.cpu import Buffer
from zarr.storage import MemoryStore, ObjectStore

from tsdiff.model.settings import DEFAULTS
from tsdiff.pipeline.store.encoder import Files
from tsdiff.pipeline.store.layout import SAMPLES
from tsdiff.pipeline.store.manifest import ROOT, Claim


def open_dataset(store: Store, group: str | None = None) -> xr.Dataset:
    """Lazy: only labels are read now, and values are read afresh at each use."""
    source: Any = store
    return xr.open_dataset(source, engine="zarr", group=group, cache=False, zarr_format=3)


class Destination(Protocol):
    store: Store

    def lay_out(self, skeleton: Files) -> None: ...

    def write(self, files: Files) -> None: ...


class InMemory:
    def __init__(self) -> None:
        self._files: dict[str, Any] = {}
        self.store: Store = MemoryStore(self._files)

    def lay_out(self, skeleton: Files) -> None:
        self.write(skeleton)

    def write(self, files: Files) -> None:
        self._files.update({path: Buffer.from_bytes(content) for path, content in files.items()})


class InStore:
    """The root's metadata and `status` land last, so that neither vouches for what is missing."""

    def __init__(self, claim: Claim) -> None:
        self._claim = claim
        self.store: Store = ObjectStore(claim.location.objects, read_only=True)

    def lay_out(self, skeleton: Files) -> None:
        location = self._claim.location
        ours = {path.partition("/")[0] for path in skeleton} | {*DEFAULTS, SAMPLES}
        with self._claim.writing():
            self._claim.withdraw_datasets()
            for folder in location.entries() & ours:
                location.delete(*location.paths(folder))
        self.write(skeleton)

    def write(self, files: Files) -> None:
        last = [path for path in files if path.startswith(("status/", "verdict/"))]
        last += [ROOT] * (ROOT in files)
        with self._claim.writing():
            self._claim.location.write_all({p: files[p] for p in files.keys() - last})
            for path in last:
                self._claim.location.write(path, files[path])
