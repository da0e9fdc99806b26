"""Zarr files, made in memory so that the caller decides when and in what order they land."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.errors import ZarrUserWarning
from zarr.storage import MemoryStore

from tsdiff.pipeline.store.layout import SAMPLES, Layout

Files = dict[str, bytes]

_NO_LABEL: dict[str, float | str] = {"O": "", "f": np.nan, "i": -1}


class Encoder:
    def __init__(self, layout: Layout, attributes: dict[str, Any]) -> None:
        self._files: dict[str, Any] = {}
        self._store = MemoryStore(self._files)
        self._arrays: dict[str, Any] = {}
        self._root = zarr.create_group(self._store, attributes=attributes, zarr_format=3)
        if layout.grid.spec.keep_samples:
            self._root.create_group(SAMPLES, attributes=attributes)
        for path, array in (layout.arrays | layout.diagnostics).items():
            about = {"long_name": array.long_name}
            if "round" in layout.arrays and path == "regret_mean":
                about["coordinates"] = "round"
            chunks = array.shape({} if path in layout.diagnostics else layout.chunk)
            self._create(path, array.sizes, chunks, array.fill, about)
        for path, labels, long_name in layout.coordinates():
            fill = _NO_LABEL[labels.dtype.kind]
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
