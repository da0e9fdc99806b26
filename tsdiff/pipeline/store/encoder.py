"""Zarr files, made in memory so that the caller decides when and in what order they land."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
import zarr
from numpy.typing import NDArray
from zarr.errors import ZarrUserWarning
from zarr.storage import MemoryStore

from tsdiff.analysis.convergence import diagnose
from tsdiff.pipeline.store.layout import SAMPLES, Array, Layout

Files = dict[str, bytes]


def _diagnostics(layout: Layout) -> dict[str, Array]:
    """What `diagnose` adds to a dataset like this, found by giving it one pending cell."""
    one_cell = dict.fromkeys(layout.grid.dims, 1)
    arrays = {path: array for path, array in layout.arrays.items() if "/" not in path}
    empty = xr.Dataset(
        {path: (list(array.sizes), array.blank(one_cell)) for path, array in arrays.items()},
        {
            path: labels[: one_cell.get(path)]
            for path, labels, _ in layout.coordinates()
            if "/" not in path
        },
    )
    added = diagnose(empty, layout.grid.spec.tolerance).drop_vars(list(arrays))
    return {
        str(name): Array.of(
            str(name),
            {dim: size for dim, size in layout.grid.sizes.items() if dim in values.dims},
            values.attrs["long_name"],
            is_text=values.dtype.kind in "OTU",
        )
        for name, values in added.items()
    }


class Encoder:
    def __init__(self, layout: Layout, attributes: dict[str, Any]) -> None:
        self.diagnostics = _diagnostics(layout)
        self._files: dict[str, Any] = {}
        self._store = MemoryStore(self._files)
        self._arrays: dict[str, Any] = {}
        self._root = zarr.create_group(self._store, attributes=attributes, zarr_format=3)
        if layout.grid.spec.keep_samples:
            self._root.create_group(SAMPLES, attributes=attributes)
        for path, array in (layout.arrays | self.diagnostics).items():
            about = {"long_name": array.long_name}
            if "round" in layout.arrays and path == "regret_mean":
                about["coordinates"] = "round"
            chunks = array.shape({} if path in self.diagnostics else layout.chunk)
            self._create(path, array.sizes, chunks, array.fill, about)
        for path, labels, long_name in layout.coordinates():
            fill = {"O": "", "f": np.nan, "i": -1}[labels.dtype.kind]
            sizes = {path.rpartition("/")[2]: len(labels)}
            self._create(path, sizes, labels.shape, fill, {"long_name": long_name})
            self._arrays[path][:] = labels
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Consolidated metadata", ZarrUserWarning)
            if layout.grid.spec.keep_samples:
                zarr.consolidate_metadata(self._store, SAMPLES)
            zarr.consolidate_metadata(self._store)
        # The datasets with no cell in them.
        self.skeleton = self._take()

    def _create(
        self,
        path: str,
        sizes: dict[str, int],
        chunks: tuple[int, ...],
        fill: float | str,
        attributes: dict[str, Any],
    ) -> None:
        self._arrays[path] = zarr.create_array(
            self._store,
            name=path,
            shape=tuple(sizes.values()),
            dimension_names=tuple(sizes),
            chunks=chunks,
            dtype=type(fill),
            fill_value=fill,
            attributes=attributes,
            # One folder an array, and a file for every chunk, so that writing never has to delete.
            chunk_key_encoding={"name": "default", "separator": "."},
            config={"write_empty_chunks": True},
        )

    def _take(self) -> Files:
        files = {path: buffer.to_bytes() for path, buffer in self._files.items()}
        self._files.clear()
        return files

    def chunks(self, values: Mapping[str, tuple[tuple[slice, ...], NDArray[Any]]]) -> Files:
        """The files for whole chunks, given as a region and its values for each array."""
        for path, (region, array) in values.items():
            self._arrays[path][region] = array
        return self._take()
