"""The files of the datasets, as the Zarr 3 specification lays them out.

They are made here rather than by zarr-python so that the caller decides in what order they land,
and so that the store's format does not move with that library's defaults.
"""

import json
from typing import Any

import numpy as np
from numcodecs import VLenUTF8, Zstd
from numpy.typing import NDArray

from tsdiff.pipeline.store.layout import SAMPLES, Array, Layout, Slab
from tsdiff.pipeline.store.manifest import ROOT

Files = dict[str, bytes]

_ZSTD = {"level": 1, "checksum": True}
_LITTLE_ENDIAN = {"name": "bytes", "configuration": {"endian": "little"}}
# By NumPy's kind: Zarr's name for the type, and how its values become bytes.
_TYPES = {
    "f": ("float64", _LITTLE_ENDIAN),
    "i": ("int64", _LITTLE_ENDIAN),
    "O": ("string", {"name": "vlen-utf8", "configuration": {}}),
}


def _json(document: dict[str, Any]) -> bytes:
    return json.dumps(document).encode()


def _array_metadata(array: Array) -> dict[str, Any]:
    data_type, codec = _TYPES[array.dtype.kind]
    return {
        "zarr_format": 3,
        "node_type": "array",
        "shape": list(array.sizes.values()),
        "dimension_names": list(array.sizes),
        "data_type": data_type,
        "fill_value": "NaN" if data_type == "float64" else array.fill,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": array.chunk_shape}},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
        "codecs": [codec, {"name": "zstd", "configuration": _ZSTD}],
        "attributes": array.attributes,
    }


def _group_metadata(attributes: dict[str, Any], members: dict[str, Any]) -> dict[str, Any]:
    consolidated = {"kind": "inline", "must_understand": False, "metadata": members}
    return {
        "zarr_format": 3,
        "node_type": "group",
        "attributes": attributes,
        "consolidated_metadata": consolidated,
    }


def _members(layout: Layout) -> dict[str, Any]:
    members = {path: _array_metadata(array) for path, array in layout.every_array.items()}
    if layout.grid.spec.keep_samples:
        members[SAMPLES] = _group_metadata({}, {})
    return members


def root(layout: Layout, attributes: dict[str, Any]) -> Files:
    return {ROOT: _json(_group_metadata(attributes, _members(layout)))}


def has_layout(root_file: bytes, layout: Layout) -> bool:
    return _json(_members(layout)) in root_file


def skeleton(layout: Layout, attributes: dict[str, Any]) -> Files:
    """The datasets with no cell in them."""
    members = _members(layout)
    if SAMPLES in members:
        inside = {
            path.removeprefix(f"{SAMPLES}/"): metadata
            for path, metadata in members.items()
            if path.startswith(f"{SAMPLES}/")
        }
        members[SAMPLES] = _group_metadata({}, inside)
    files = {f"{path}/{ROOT}": _json(metadata) for path, metadata in members.items()}
    for path, labels in layout.labels.items():
        files |= chunk(path, layout.every_array[path], labels)
    return files | root(layout, attributes)


def chunk(path: str, array: Array, values: NDArray[Any], slab: Slab | None = None) -> Files:
    """The file for a slab's values, or for those of an array that is one chunk."""
    corner = slab.corner if slab else {}
    index = (
        str(corner.get(dim, 0) // size)
        for dim, size in zip(array.sizes, array.chunk_shape, strict=True)
    )
    flat = np.asarray(values, array.dtype).reshape(array.chunk_shape).ravel()
    content = VLenUTF8().encode(flat) if array.dtype.kind == "O" else flat.tobytes()
    return {f"{path}/{'.'.join(['c', *index])}": Zstd(**_ZSTD).encode(content)}
