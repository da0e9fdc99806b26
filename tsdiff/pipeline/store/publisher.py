"""Writes cells to the labelled datasets, a slab at a time."""

import time
from bisect import bisect_right
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from tsdiff.analysis.convergence import diagnose
from tsdiff.model.numerics import Flags
from tsdiff.pipeline.store import encoder
from tsdiff.pipeline.store.destinations import Destination, open_dataset
from tsdiff.pipeline.store.layout import Layout, Slab

# A refresh comes this often at most, and takes at most this share of the driver's time.
REFRESH_SECONDS = 2.0
REFRESH_SHARE = 0.03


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
        self._attributes = attributes
        self._slabs = list(layout.slabs())
        self._drafts: dict[int, _Draft] = {}
        self._done_before: Flags | None = None
        self._is_diagnosed = False
        self._next_refresh = time.monotonic() + REFRESH_SECONDS

    @cached_property
    def _summary(self) -> xr.Dataset:
        return open_dataset(self._to.store)

    def start(self) -> None:
        self._to.lay_out(encoder.skeleton(self._layout, self._attributes))

    def resume(self) -> None:
        """Write over datasets of this very spec, whose finished cells stay readable meanwhile."""
        self._to.write(encoder.skeleton(self._layout, self._attributes))
        try:
            self._done_before = self._summary["status"].values == "done"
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
                draft.values[path] = array.blank_chunk()
            inner = map(slice, getattr(value, "shape", ()))
            draft.values[path][(*places["gamma" in array.sizes], *inner)] = value
        draft.unsettled -= 1
        draft.is_written = False
        if not draft.unsettled:
            self._write(self._drafts.pop(number))

    def _write(self, draft: _Draft) -> None:
        if draft.unsettled and self._would_hide_cells(draft):
            return
        arrays, files = self._layout.arrays, encoder.Files()
        # The failures of an earlier run are cleared.
        for path, values in ({"failure": arrays["failure"].blank_chunk()} | draft.values).items():
            files |= encoder.chunk(path, arrays[path], values, draft.slab)
        self._to.write(files)
        draft.is_written, self._is_diagnosed = True, False

    def _would_hide_cells(self, draft: _Draft) -> bool:
        if self._done_before is None:
            return False
        corner, box = draft.slab.corner, draft.slab.box
        before = self._done_before[tuple(slice(corner[d], corner[d] + box[d]) for d in box)]
        now = draft.values["status"][tuple(map(slice, box.values()))] == "done"
        return bool(np.any(before & np.logical_not(now)))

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
        diagnosed = diagnose(self._summary, self._layout.grid.spec.tolerance)
        files = encoder.Files()
        for name, array in self._layout.diagnostics.items():
            files |= encoder.chunk(name, array, diagnosed[name].transpose(*array.sizes).values)
        self._to.write(files)
        self._is_diagnosed = True

    def finish(self, attributes: dict[str, Any]) -> xr.Dataset:
        """The summary, unread, with some attributes brought up to date."""
        self.refresh()
        self._to.write(encoder.root(self._layout, self._attributes | attributes))
        return self._summary.assign_attrs(attributes)
