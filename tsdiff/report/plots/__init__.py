"""Figures of a dataset: a sweep's, any selection from it, or that of `simulate` or `solve`.

Each function returns a matplotlib Figure and leaves pyplot alone. With nothing to draw, the
figure has no axes and says why.
"""

from tsdiff.report.plots.convergence import bias
from tsdiff.report.plots.laws import distribution, qq
from tsdiff.report.plots.paths import occupation, regret
from tsdiff.report.plots.settings import heatmap, landscape

__all__ = ["bias", "distribution", "heatmap", "landscape", "occupation", "qq", "regret"]
