"""Reducers turn an engine's chunks into Statistics, in memory that does not grow with them."""

import math
from collections.abc import Iterable
from functools import reduce

import numpy as np

from tsdiff.kernels.lanes import WIDTH, scratch
from tsdiff.kernels.reductions.moments import add_counts, add_moments
from tsdiff.kernels.reductions.paths import (
    fill_controls,
    fill_decisions,
    fill_intervals,
    fill_outcomes,
)
from tsdiff.model.numerics import Floats, Integers
from tsdiff.simulation.binning import Binning
from tsdiff.simulation.engines.paths import LEAF, PROBES, Differences, Paths
from tsdiff.simulation.frame import Frame, Measures
from tsdiff.simulation.statistics import Histogram, Kept, Moments, Part, Statistics

# The arms' controls are summed within at most this many groups.
_CONTROL_GROUPS = 4
# Sample means this close, in deviations of one reward, differ only by the rounding of their sums.
_TIE = 1e-6


class _MomentStacks:
    """Named moments of one block, each a stack of the subtrees that wait for a sibling."""

    def __init__(self, replicates: int) -> None:
        self._levels = (replicates // WIDTH + 1).bit_length() + 1
        self._stacks: dict[str, tuple[Floats, Integers]] = {}
        self._depths: dict[str, int] = {}

    def add(self, name: str, values: Floats, size: int = 1, leaf: int = LEAF) -> None:
        """Each `size` consecutive rows of `values` are a group, which gets its cross-moments."""
        values = np.ascontiguousarray(values).reshape(-1, size, values.shape[-1])
        if name not in self._stacks:
            tables = np.empty((self._levels, len(values), size, size + 1))
            self._stacks[name], self._depths[name] = (tables, np.empty(self._levels, np.int64)), 0
        self._depths[name] = add_moments(values, leaf, *self._stacks[name], self._depths[name])

    def results(self) -> dict[str, Part]:
        results: dict[str, Part] = {}
        for name, (tables, counts) in self._stacks.items():
            levels = reversed(range(self._depths[name]))
            latest_first = (Moments(int(counts[level]), tables[level].copy()) for level in levels)
            results[name] = reduce(lambda later, earlier: earlier + later, latest_first)
        return results


class _Counter:
    def __init__(self, binning: Binning) -> None:
        self._windows = binning.windows
        self._counts = np.zeros(binning.size, np.int64)
        self._ranges = np.repeat([[np.inf], [0.0]], binning.rows, axis=1).view(np.int64)

    def add(self, values: Floats, room: "_Room") -> None:
        add_counts(values, self._windows, self._counts, self._ranges, room.places)

    def result(self) -> Histogram:
        bins = np.flatnonzero(self._counts != 0)
        return Histogram(bins, self._counts[bins], *self._ranges.view(np.float64))


def _aligned(*shape: int) -> Floats:
    """An array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    return scratch(-(-size // WIDTH), np.float64)[:size].reshape(shape)


class _Room:
    """The arrays that every chunk of one width is measured into."""

    def __init__(self, frame: Frame, controls: int, width: int) -> None:
        checkpoints, arms = len(frame.times), frame.arms
        self.width = width
        self.binned = _aligned(checkpoints + arms + 1, width)
        self.regret, self.end = self.binned[:checkpoints], self.binned[checkpoints:-1]
        self.reward = _aligned(checkpoints, arms, width)
        self.inference = _aligned(4 * arms + 3, width)
        self.intervals = self.inference[:-3].reshape(4, arms, width)
        self.decisions = self.inference[-3:]
        self.controls = _aligned(checkpoints, 1 + controls if controls else 0, width)
        self.places = np.empty(width, np.uint32)


def _control_groups(gaps: Floats) -> Integers:
    """Each arm's group. The best arm is alone, and the rest go by their gaps."""
    count, ranks = min(len(gaps), _CONTROL_GROUPS), np.argsort(np.argsort(gaps, kind="stable"))
    return -(-ranks * (count - 1) // (len(gaps) - 1))


def _infer(frame: Frame, paths: Paths, room: _Room, tie: float) -> None:
    """Leaves each arm's error, pulled and covered in `room.inference`, then the decisions."""
    centred = np.ascontiguousarray(paths.centred_sum[-1])
    squares = centred if paths.centred_squares is None else paths.centred_squares
    squares = np.ascontiguousarray(squares)
    fill_intervals(room.end, centred, squares, frame.marginal, frame.gamma, room.intervals)
    fill_decisions(room.intervals, frame.gaps, frame.drift, tie, room.decisions)
    room.binned[-1] = room.decisions[-1]


def reduce_paths(
    chunks: Iterable[Paths], frame: Frame, measures: Measures, start: int, stop: int
) -> Statistics:
    moments, counter = _MomentStacks(stop - start), _Counter(Binning(frame))
    controls = 2 * min(frame.arms, _CONTROL_GROUPS) if measures.controls else 0
    grouping = (frame.times, _control_groups(frame.gaps), frame.per_sigma) if controls else ()
    tie = _TIE * frame.marginal.max() / frame.gamma**0.5 if frame.gamma else 0.0
    times = slice(None if measures.keep_paths else -1, None)
    wanted = max(min(measures.keep_samples, stop) - start, 0)
    kept = np.empty((wanted, 2, len(frame.times[times]), frame.arms))
    room, done = None, 0
    for paths in chunks:
        # Only a short last chunk is copied.
        occupation, centred = map(np.ascontiguousarray, paths[:2])
        width = occupation.shape[-1]
        if room is None or room.width != width:
            room = _Room(frame, controls, width)
        fill_outcomes(occupation, centred, frame.gaps, frame.drift, room.regret, room.reward)
        room.end[:] = occupation[-1]
        _infer(frame, paths, room, tie)
        counter.add(room.binned, room)
        moments.add("regret", room.regret)
        moments.add("occupation", occupation)
        moments.add("reward", room.reward)
        moments.add("inference", room.inference[frame.arms : -1])
        if grouping:
            fill_controls(centred, room.regret, *grouping, room.controls)
            moments.add("controlled", room.controls, size=1 + controls)
        if paths.selection is not None and paths.innovation is not None:
            moments.add("selection", paths.selection)
            moments.add("innovation", paths.innovation)
        if paths.step_difference is not None and paths.step_difference.size:
            moments.add("step", paths.step_difference, leaf=PROBES)
        if done < wanted:
            into = kept[done : done + width].transpose(1, 2, 3, 0)
            into[0] = occupation[times, :, : wanted - done]
            into[1] = centred[times, :, : wanted - done]
        done += width
    samples = {"kept": Kept(kept)} if measures.keep_samples else {}
    return Statistics({**moments.results(), "histogram": counter.result(), **samples})


def reduce_differences(chunks: Iterable[Differences], start: int, stop: int) -> Statistics:
    moments, room = _MomentStacks(stop - start), np.empty(0)
    for differences in chunks:
        checkpoints, controls, width = differences.controls.shape
        if room.shape[-1] != width:
            room = np.empty((checkpoints, 1 + controls, width))
        room[:, 0], room[:, 1:] = differences.regret, differences.controls
        moments.add("controlled", room, size=1 + controls)
        moments.add("step", differences.step_error)
    return Statistics(moments.results())
