"""Statistics of a range of replicates. `a + b` gives those of a's replicates followed by b's."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from tsdiff.model.numerics import Floats, Integers


@dataclass(frozen=True)
class Moments:
    """Of groups of variables. `table[group, i]` holds Σ(x_i − mean_i)·(x_j − mean_j) for each j
    of the group, and then mean_i."""

    count: int
    table: Floats

    def __add__(self, later: "Moments") -> "Moments":
        from tsdiff.kernels.reductions.moments import merge_moments

        table = self.table.copy()
        merge_moments(table, self.count, later.table, later.count)
        return Moments(self.count + later.count, table)

    @property
    def mean(self) -> Floats:
        """Of each group's first variable, like `std` and `se`."""
        return self.table[:, 0, -1]

    @property
    def std(self) -> Floats:
        return np.sqrt(np.maximum(self.table[:, 0, 0], 0) / max(self.count - 1, 1))

    @property
    def se(self) -> Floats:
        return self.std / math.sqrt(self.count)


@dataclass(frozen=True)
class Histogram:
    """The occupied `bins` of a `Binning`, ascending, and the range of each of its rows."""

    bins: Integers
    counts: Integers
    low: Floats
    high: Floats

    def __add__(self, later: "Histogram") -> "Histogram":
        bins = np.concatenate((self.bins, later.bins))
        order = np.argsort(bins, kind="stable")
        bins, counts = bins[order], np.concatenate((self.counts, later.counts))[order]
        firsts = np.flatnonzero(np.diff(bins, prepend=-1))
        low, high = np.minimum(self.low, later.low), np.maximum(self.high, later.high)
        return Histogram(bins[firsts], np.add.reduceat(counts, firsts), low, high)


@dataclass(frozen=True)
class Kept:
    """Replicates one by one, along the first axis."""

    values: Floats

    def __add__(self, later: "Kept") -> "Kept":
        return Kept(np.concatenate((self.values, later.values))) if len(later.values) else self


@dataclass(frozen=True)
class Solved:
    """A lattice's answer, which is whole as it is."""

    values: Floats


Part = Moments | Histogram | Kept | Solved
_Kind = TypeVar("_Kind", bound=Part)
# These names are part of the store's format.
_KINDS = {"moments": Moments, "histogram": Histogram, "kept": Kept, "solved": Solved}
_KIND_NAMES = {kind: name for name, kind in _KINDS.items()}
_LENGTH_BYTES = 4


def _narrowed(array: NDArray[Any]) -> NDArray[Any]:
    """Little-endian, with whole numbers, which are never negative, in as few bytes as fit."""
    dtype = np.min_scalar_type(array.max(initial=0)) if array.dtype.kind == "i" else array.dtype
    return array.astype(dtype.newbyteorder("<"), copy=False)


@dataclass(frozen=True, eq=False)
class Statistics:
    parts: Mapping[str, Part]

    def __add__(self, later: "Statistics") -> "Statistics":
        ours: Mapping[str, Any] = self.parts
        return Statistics({name: part + later.parts[name] for name, part in ours.items()})

    def __contains__(self, name: str) -> bool:
        return name in self.parts

    def get(self, name: str, kind: type[_Kind]) -> _Kind:
        part = self.parts[name]
        assert isinstance(part, kind)
        return part

    def to_bytes(self) -> bytes:
        """A header's length, the header as JSON, and then the arrays that it lists."""
        header, contents = [], []
        for name, part in self.parts.items():
            arrays = [_narrowed(np.asarray(field)) for field in vars(part).values()]
            header.append((name, _KIND_NAMES[type(part)], [(a.dtype.str, a.shape) for a in arrays]))
            contents += [array.tobytes() for array in arrays]
        text = json.dumps(header, separators=(",", ":")).encode()
        return b"".join((len(text).to_bytes(_LENGTH_BYTES, "little"), text, *contents))

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> Self:
        position = _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES], "little")
        parts = {}
        for name, kind, layouts in json.loads(bytes(data[_LENGTH_BYTES:position])):
            fields = []
            for dtype, shape in layouts:
                stored = np.frombuffer(data, dtype, math.prod(shape), position).reshape(shape)
                position += stored.nbytes
                array = stored.astype(np.float64 if stored.dtype.kind == "f" else np.int64)
                fields.append(array if shape else array.item())
            parts[name] = _KINDS[kind](*fields)
        return cls(parts)
