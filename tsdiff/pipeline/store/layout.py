"""The arrays of the labelled datasets, and the slabs of cells in which they are written."""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsdiff.analysis.bounds import BOUNDS
from tsdiff.errors import InputError
from tsdiff.model import Settings
from tsdiff.pipeline.axes import Axis, is_numeric, label
from tsdiff.pipeline.grid import Grid
from tsdiff.simulation import variables
from tsdiff.simulation.variables import Variable

MAX_DATASET_BYTES = 64 * 2**30
MAX_CELL_BYTES = 2**29
# A slab is one chunk of each array: small enough to read for one cell, and few in a slice.
SLAB_CELLS = 1024
SLAB_BYTES = 2**24

SAMPLES = "samples"
STATE = {
    "failure": Variable((), "why the cell failed", str),
    "status": Variable((), "pending, done or failed", str),
}
_UNFINISHED = {"status": "pending", "verdict": "incomplete"}


class Array(NamedTuple):
    """`sizes` holds the dimensions in order, the grid's first."""

    sizes: dict[str, int]
    long_name: str
    is_text: bool
    fill: float | str

    @classmethod
    def of(cls, name: str, sizes: dict[str, int], long_name: str, *, is_text: bool) -> "Array":
        return cls(sizes, long_name, is_text, _UNFINISHED.get(name, "") if is_text else math.nan)

    def shape(self, box: Mapping[str, int]) -> tuple[int, ...]:
        return tuple(box.get(dim, size) for dim, size in self.sizes.items())

    def blank(self, box: Mapping[str, int]) -> NDArray[Any]:
        return np.full(self.shape(box), self.fill, object if self.is_text else np.float64)


class Slab(NamedTuple):
    """Cells with consecutive numbers, which fill a box of the grid."""

    cells: range
    corner: dict[str, int]
    box: dict[str, int]

    def region(self, array: Array) -> tuple[slice, ...]:
        dims = (dim for dim in array.sizes if dim in self.box)
        return tuple(slice(self.corner[dim], self.corner[dim] + self.box[dim]) for dim in dims)


def _labels(axis: Axis) -> NDArray[Any]:
    return np.array(axis) if is_numeric(axis) else np.array(list(map(label, axis)), object)


class Layout:
    """Arrays go by their path in the store: "regret_mean", "samples/regret"."""

    def __init__(self, grid: Grid, names: Collection[str], arms: int) -> None:
        self.grid = grid
        self.arrays: dict[str, Array] = {}
        self._inner = {"": variables.coordinates(grid.spec, arms)}
        known = variables.VARIABLES | BOUNDS
        self._declare("", {name: known[name] for name in known if name in names} | STATE)
        if grid.spec.keep_samples:
            self._inner[f"{SAMPLES}/"] = variables.sample_coordinates(grid.spec, arms)
            self._declare(f"{SAMPLES}/", variables.SAMPLES)
        one_cell = dict.fromkeys(grid.dims, 1)
        cell_bytes = self._bytes(one_cell)
        self.bytes = self._bytes({})
        for what, size, limit in (
            ("One cell", cell_bytes, MAX_CELL_BYTES),
            ("The dataset", self.bytes, MAX_DATASET_BYTES),
        ):
            if size > limit:
                raise InputError(
                    f"{what} would take {size / 2**30:,.1f} GiB, and the limit is "
                    f"{limit / 2**30:g} GiB: lower keep_samples or checkpoints, or split the sweep."
                )
        self.chunk: dict[str, int] = {}
        room = max(1, min(SLAB_CELLS, SLAB_BYTES // cell_bytes))
        for dim in grid.fastest_first:
            self.chunk[dim] = min(room, grid.sizes[dim])
            room //= self.chunk[dim]

    def _declare(self, group: str, declared: Mapping[str, Variable]) -> None:
        for name, variable in declared.items():
            sizes = self.grid.sizes | {dim: len(self._inner[group][dim]) for dim in variable.dims}
            if variable.shared:
                sizes.pop("gamma", None)
            is_text = variable.dtype is str
            self.arrays[group + name] = Array.of(name, sizes, variable.long_name, is_text=is_text)

    def _bytes(self, box: Mapping[str, int]) -> int:
        return 8 * sum(math.prod(array.shape(box)) for array in self.arrays.values())

    @cached_property
    def diagnostics(self) -> dict[str, Array]:
        """These belong to whole ladders, and each is one chunk."""
        from tsdiff.analysis.convergence import DIAGNOSTICS

        sizes = {dim: size for dim, size in self.grid.sizes.items() if dim != "gamma"}
        return {
            name: Array.of(name, sizes, long_name, is_text=name.startswith("verdict"))
            for name, long_name in DIAGNOSTICS.items()
        }

    def coordinates(self) -> Iterator[tuple[str, NDArray[Any], str]]:
        """Each one's path, labels and long name."""
        for group, inner in self._inner.items():
            for name, axis in self.grid.spec.grid.items():
                yield group + name, _labels(axis), Settings.model_fields[name].description or name
            for name, labels in inner.items():
                yield group + name, labels, variables.COORDINATE_NAMES[name]

    def slabs(self) -> Iterator[Slab]:
        first = 0
        while first < self.grid.spec.cells:
            corner, sizes = self.grid.position(first), self.grid.sizes
            box = {dim: min(self.chunk[dim], sizes[dim] - corner[dim]) for dim in sizes}
            cells = range(first, first + math.prod(box.values()))
            yield Slab(cells, corner, box)
            first = cells.stop
