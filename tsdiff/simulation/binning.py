"""Fixed logarithmic bins, and the quantiles and laws that counts in them give."""

import math

import numpy as np

from tsdiff.model.numerics import Floats, Integers
from tsdiff.simulation.frame import Frame
from tsdiff.simulation.laws import Law
from tsdiff.simulation.statistics import Histogram

# A bin is a float32 with this many of its 23 mantissa bits: at most 0.1% wide, or 0.8%.
FINE_BITS, COARSE_BITS = 10, 7
# What is this far below the greatest possible value shares the bin of zero.
_DEPTH = 2.0**-32
_Z_RANGE = (2.0**-4, 2.0**10)
# A law has a step at each possible value, unless there are more of them to a bin than this.
_MOST_STEPS = 16
_ROUNDING = 1e-9


def common_step(values: list[float]) -> float:
    """The greatest number of which all are multiples, or 0 if it is below 10⁻⁴ of the largest."""
    largest, step = max(values), 0.0
    for value in values:
        while value > _ROUNDING * largest:
            step, value = value, abs(math.remainder(step, value))
    if step <= 1e-4 * largest:
        return 0.0
    step = largest / round(largest / step)
    return step if all(abs(math.remainder(v, step)) <= 1e-10 * v for v in values) else 0.0


class Binning:
    """Its rows are the regret at each checkpoint, each arm's occupation at the end, and |Z|.

    Each row has a window of consecutive bins in one flat table. The first of them holds zero.
    """

    def __init__(self, frame: Frame) -> None:
        checkpoints, gaps = len(frame.times), frame.gaps.tolist()
        self.rows = checkpoints + frame.arms + 1
        bounds = np.empty((2, self.rows))
        bounds[1, :checkpoints] = max(gaps) * frame.times
        bounds[1, checkpoints:] = frame.times[-1]
        bounds[0, :checkpoints] = frame.gamma * min(filter(None, gaps), default=0.0)
        bounds[0, checkpoints:] = frame.gamma
        bounds[0] = np.clip(0.99 * bounds[0], _DEPTH * bounds[1], bounds[1])
        bounds[:, -1] = _Z_RANGE
        shift = np.full(self.rows, 23 - COARSE_BITS)
        shift[checkpoints - 1 : -1] = 23 - FINE_BITS
        least, greatest = bounds.astype(np.float32).view(np.int32) >> shift
        widths = greatest - least + 3
        stops = np.cumsum(widths)
        self.size = int(stops[-1])
        # For each row: the bits dropped, the first bin, the last place, and the start in the table.
        self.windows = np.array([shift, least - 1, widths - 1, stops - widths])
        # A sampler's values are multiples of these steps. Zero stands for none.
        self.steps = np.zeros(self.rows)
        if frame.gamma:
            self.steps[:checkpoints] = frame.gamma * common_step(gaps)
            self.steps[checkpoints:-1] = frame.gamma


def _threshold(bits: Integers) -> Floats:
    """The least number that rounds to the float32 with these bits."""
    below, at = np.maximum((bits - 1, bits), 0).astype(np.int32).view(np.float32)
    return np.asarray((below.astype(np.float64) + at) / 2)


class Binned:
    """A bin's replicates are taken to be spread evenly over the values that it can hold."""

    def __init__(self, binning: Binning, histogram: Histogram) -> None:
        self._histogram, self._steps = histogram, binning.steps
        self._firsts = np.searchsorted(histogram.bins, [*binning.windows[3], binning.size])
        self._cumulative = np.cumsum(histogram.counts)
        self.count = int(self._cumulative[-1]) // binning.rows
        self._windows = binning.windows

    def _spans(self, rows: Integers, indices: Integers) -> tuple[Floats, Floats]:
        """The least and greatest value that these occupied bins can hold."""
        shift, first, _, start = self._windows[:, rows]
        place = self._histogram.bins[indices] - start
        edges = _threshold(np.array((first + place, first + place + 1)) << shift) * (place > 0)
        least, greatest = self._histogram.low[rows], self._histogram.high[rows]
        low, high = np.minimum(np.maximum(edges, least), greatest)
        step = self._steps[rows]
        unit = np.where(step > 0, step, 1.0)
        lowest = np.ceil(low / unit * (1 - _ROUNDING)) * step
        highest = np.maximum(np.floor(high / unit * (1 + _ROUNDING)) * step, lowest)
        spans = np.where(step > 0, (lowest, highest), (low, high))
        low, high = np.minimum(np.maximum(spans, least), greatest)
        return low, high

    def quantiles(self, probabilities: Floats) -> Floats:
        """[row, probability]: the least value that this share of the replicates do not exceed."""
        rows = np.arange(len(self._steps))[:, None]
        ranks = np.clip(np.ceil(probabilities * self.count * (1 - 1e-15)), 1, self.count)
        ranks = rows * self.count + ranks.astype(np.int64)
        indices = np.searchsorted(self._cumulative, ranks)
        part = 1 - (self._cumulative[indices] - ranks + 0.5) / self._histogram.counts[indices]
        low, high = self._spans(rows, indices)
        step = self._steps[rows]
        offset = part * (high - low + step)
        offset = np.where(step > 0, offset // np.where(step > 0, step, 1.0) * step, offset)
        return np.asarray(np.minimum(low + offset, high))

    def laws(self, rows: range) -> list[Law]:
        firsts = self._firsts[rows.start : rows.stop + 1]
        indices = np.arange(firsts[0], firsts[-1])
        low, high = self._spans(np.repeat(np.array(rows), np.diff(firsts)), indices)
        counts, firsts = self._histogram.counts[indices], firsts - firsts[0]
        return [
            self._law(low[start:stop], high[start:stop], counts[start:stop], self._steps[row])
            for row, start, stop in zip(rows, firsts[:-1], firsts[1:], strict=True)
        ]

    def _law(self, low: Floats, high: Floats, counts: Integers, step: float) -> Law:
        masses = counts.astype(np.float64)
        if step and step / 2 < (high - low).max() < _MOST_STEPS * step:
            values = np.rint((high - low) / step).astype(np.int64) + 1
            within = np.arange(values.sum()) - np.repeat(np.cumsum(values) - values, values)
            low = high = np.repeat(low, values) + step * within
            masses = np.repeat(masses / values, values)
        cumulative = np.cumsum(masses)
        return Law.of_spans(low, high, cumulative / cumulative[-1], noise=1 / self.count)
