"""The arrays of the labelled datasets, and the slabs of cells in which they are written."""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsdiff.analysis.bounds import BOUNDS
from tsdiff.analysis.convergence import DIAGNOSTICS
from tsdiff.errors import InputError
from tsdiff.model import Settings
from tsdiff.pipeline.axes import is_numeric, label
from tsdiff.pipeline.grid import Grid
from tsdiff.simulation import variables
from tsdiff.simulation.variables import Variable

MAX_DATASET_BYTES = 64 * 2**30
MAX_CELL_BYTES = 2**29
# A slab is one chunk of each array: small enough to read for one cell, and few in a slice.
SLAB_CELLS = 4096
SLAB_BYTES = 2**26

SAMPLES = "samples"
STATE = {
    "failure": Variable((), "why the cell failed", str),
    "status": Variable((), "pending, done or failed", str),
}
# These are there even if no cell has a limit, so that one program can read any sweep.
_BESIDE_A_SAMPLER = (
    *("bias", "bias_se", "bias_method", "wasserstein", "ks"),
    *("limit_regret_mean", "limit_regret_se", "limit_regret_std"),
)
_UNFINISHED = {"status": "pending", "verdict": "incomplete"}
_DTYPES = {float: np.dtype("<f8"), int: np.dtype("<i8"), str: np.dtype(object)}


class Array(NamedTuple):
    # The dimensions in order, the grid's first.
    sizes: dict[str, int]
    chunk_shape: tuple[int, ...]
    # What an unwritten value reads as. Its type is the array's.
    fill: float | str
    attributes: dict[str, str]

    @property
    def dtype(self) -> np.dtype[Any]:
        return _DTYPES[type(self.fill)]

    def blank_chunk(self) -> NDArray[Any]:
        return np.full(self.chunk_shape, self.fill, self.dtype)


class Slab(NamedTuple):
    """Cells with consecutive numbers, which fill a box of the grid."""

    cells: range
    corner: dict[str, int]
    box: dict[str, int]


def _array(name: str, variable: Variable, sizes: dict[str, int], chunk: Mapping[str, int]) -> Array:
    if variable.shared:
        sizes = {dim: size for dim, size in sizes.items() if dim != "gamma"}
    attributes = {"long_name": variable.long_name}
    if name == "regret_mean":
        attributes["coordinates"] = "round"
    fill = _UNFINISHED.get(name, "") if variable.dtype is str else math.nan
    chunk_shape = tuple(chunk.get(dim, size) for dim, size in sizes.items())
    return Array(sizes, chunk_shape, fill, attributes)


class Layout:
    """Arrays go by their path in the store: "regret_mean", "samples/regret"."""

    def __init__(self, grid: Grid, names: Collection[str], arms: int) -> None:
        self.grid = grid
        known, names = variables.VARIABLES | BOUNDS, {*names}
        names.update(_BESIDE_A_SAMPLER if "regret_mean" in names else ())
        self._variables = {"": {name: known[name] for name in known if name in names} | STATE}
        self._inner = {"": variables.coordinates(grid.spec, arms)}
        if grid.spec.keep_samples:
            self._variables[f"{SAMPLES}/"] = variables.SAMPLES
            self._inner[f"{SAMPLES}/"] = variables.sample_coordinates(grid.spec, arms)
        self.bytes = self._chunk_bytes({})
        cell_bytes = self._chunk_bytes(dict.fromkeys(grid.dims, 1))
        _refuse_past(MAX_CELL_BYTES, cell_bytes, "One cell")
        _refuse_past(MAX_DATASET_BYTES, self.bytes, "The dataset")
        self._chunk: dict[str, int] = {}
        room = max(1, min(SLAB_CELLS, SLAB_BYTES // cell_bytes))
        for dim in grid.fastest_first:
            self._chunk[dim] = min(room, grid.sizes[dim])
            room //= self._chunk[dim]
        # What cells write to.
        self.arrays = self._arrays(self._chunk)

    def _arrays(self, chunk: Mapping[str, int]) -> dict[str, Array]:
        arrays = {}
        for group, declared in self._variables.items():
            for name, variable in declared.items():
                inner = {dim: len(self._inner[group][dim]) for dim in variable.dims}
                arrays[group + name] = _array(name, variable, self.grid.sizes | inner, chunk)
        return arrays

    def _chunk_bytes(self, chunk: Mapping[str, int]) -> int:
        return 8 * sum(math.prod(array.chunk_shape) for array in self._arrays(chunk).values())

    @cached_property
    def diagnostics(self) -> dict[str, Array]:
        """These belong to whole ladders, and each is one chunk."""
        arrays = {}
        for name, long_name in DIAGNOSTICS.items():
            dtype = str if name.startswith("verdict") else np.float64
            variable = Variable((), long_name, dtype, shared=True)
            arrays[name] = _array(name, variable, self.grid.sizes, {})
        return arrays

    @cached_property
    def labels(self) -> dict[str, NDArray[Any]]:
        of_grid = {
            name: np.array(axis) if is_numeric(axis) else np.array(list(map(label, axis)), object)
            for name, axis in self.grid.spec.grid.items()
        }
        return {
            group + dim: labels
            for group, inner in self._inner.items()
            for dim, labels in (of_grid | inner).items()
        }

    @cached_property
    def every_array(self) -> dict[str, Array]:
        arrays = self.arrays | self.diagnostics
        no_label: dict[str, float | str] = {"f": math.nan, "i": -1, "O": ""}
        for path, labels in self.labels.items():
            dim = path.rpartition("/")[2]
            about = variables.COORDINATE_NAMES.get(dim) or Settings.model_fields[dim].description
            fill = no_label[labels.dtype.kind]
            arrays[path] = Array({dim: len(labels)}, labels.shape, fill, {"long_name": str(about)})
        return arrays

    def slabs(self) -> Iterator[Slab]:
        first, sizes = 0, self.grid.sizes
        while first < self.grid.spec.cells:
            corner = self.grid.position(first)
            box = {dim: min(self._chunk[dim], sizes[dim] - corner[dim]) for dim in sizes}
            cells = range(first, first + math.prod(box.values()))
            yield Slab(cells, corner, box)
            first = cells.stop


def _refuse_past(limit: int, size: int, what: str) -> None:
    if size > limit:
        raise InputError(
            f"{what} would take {size / 2**30:,.1f} GiB, and the limit is {limit / 2**30:g} GiB: "
            "lower keep_samples or checkpoints, or split the sweep."
        )
