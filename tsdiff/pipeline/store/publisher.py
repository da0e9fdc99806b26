"""Writes cells to the labelled datasets, a slab at a time."""

import json
import time
from bisect import bisect_right
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from zarr.abc.store import Store
from zarr.core.buffer.cpu import Buffer
from zarr.storage import MemoryStore, ObjectStore

from tsdiff.analysis.convergence import diagnose
from tsdiff.model.settings import DEFAULTS
from tsdiff.pipeline.store.encoder import Encoder, Files
from tsdiff.pipeline.store.layout import SAMPLES, Layout, Slab
from tsdiff.pipeline.store.manifest import ROOT, Claim

# A refresh comes this often at most, and takes at most this share of the driver's time.
REFRESH_SECONDS = 2.0
REFRESH_SHARE = 0.03


def open_dataset(store: Store, group: str | None = None) -> xr.Dataset:
    """Lazy: nothing but labels is read until it is used."""
    dataset: xr.Dataset = xr.open_zarr(store, group=group, chunks=None, zarr_format=3)
    return dataset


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


class _Draft:
    """A slab whose cells are coming in."""

    def __init__(self, slab: Slab) -> None:
        self.slab = slab
        self.values: dict[str, NDArray[Any]] = {}
        self.unsettled = len(slab.cells)
        self.is_written = False


class Publisher:
    def __init__(self, layout: Layout, attributes: dict[str, Any], to: Destination) -> None:
        self._layout, self._to = layout, to
        self._encoder = Encoder(layout, attributes)
        self._slabs = list(layout.slabs())
        self._drafts: dict[int, _Draft] = {}
        self._done_before: NDArray[np.bool_] | None = None
        self._is_diagnosed = False
        self._next_refresh = time.monotonic() + REFRESH_SECONDS

    def start(self) -> None:
        self._to.lay_out(self._encoder.skeleton)

    def resume(self) -> None:
        """Write over datasets of this very spec, whose finished cells stay readable meanwhile."""
        self._to.write(self._encoder.skeleton)
        try:
            self._done_before = open_dataset(self._to.store)["status"].values == "done"
        except (RuntimeError, ValueError):  # A damaged chunk.
            self.start()

    def record(self, index: int, values: Mapping[str, Any]) -> None:
        """Settle a cell. Its values go by path, and may be narrower than their arrays."""
        number = bisect_right(self._slabs, index, key=lambda slab: slab.cells.start) - 1
        if (draft := self._drafts.get(number)) is None:
            draft = self._drafts[number] = _Draft(self._slabs[number])
        position = self._layout.grid.position(index)
        within = {dim: i - draft.slab.corner[dim] for dim, i in position.items()}
        places: dict[bool, tuple[Any, ...]] = {
            True: tuple(within.values()),
            False: tuple(i for dim, i in within.items() if dim != "gamma"),
        }
        for path, value in values.items():
            array = self._layout.arrays[path]
            if path not in draft.values:
                draft.values[path] = array.blank(draft.slab.box)
            inner = map(slice, getattr(value, "shape", ()))
            draft.values[path][(*places["gamma" in array.sizes], *inner)] = value
        draft.unsettled -= 1
        draft.is_written = False
        if not draft.unsettled:
            self._write(self._drafts.pop(number))

    def _write(self, draft: _Draft) -> None:
        arrays, slab = self._layout.arrays, draft.slab
        if draft.unsettled and self._done_before is not None:
            before = self._done_before[slab.region(arrays["status"])]
            if np.any(before & (draft.values["status"] != "done")):
                return
        # Failures of an earlier run are cleared.
        values = {"failure": arrays["failure"].blank(slab.box)} | draft.values
        regions = {path: (slab.region(arrays[path]), array) for path, array in values.items()}
        self._to.write(self._encoder.chunks(regions))
        draft.is_written, self._is_diagnosed = True, False

    def refresh_if_due(self) -> None:
        if (began := time.monotonic()) >= self._next_refresh:
            self.refresh()
            ended = time.monotonic()
            self._next_refresh = ended + max(REFRESH_SECONDS, (ended - began) / REFRESH_SHARE)

    def flush(self) -> None:
        for draft in self._drafts.values():
            if not draft.is_written:
                self._write(draft)

    def refresh(self) -> None:
        self.flush()
        if self._is_diagnosed:
            return
        arrays = self._layout.diagnostics
        summary = open_dataset(self._to.store).drop_vars(list(arrays))
        diagnosed = diagnose(summary, self._layout.grid.spec.tolerance)
        values = {name: diagnosed[name].transpose(*arrays[name].sizes).values for name in arrays}
        self._to.write(self._encoder.chunks({name: ((), values[name]) for name in arrays}))
        self._is_diagnosed = True

    def add_attributes(self, attributes: dict[str, Any]) -> None:
        root = json.loads(self._encoder.skeleton[ROOT])
        root["attributes"] |= attributes
        self._to.write({ROOT: json.dumps(root).encode()})
