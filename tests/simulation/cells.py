"""Run a cell in this process, as a sweep would."""

from functools import lru_cache

from tsdiff.model import Model
from tsdiff.simulation.cell import Cell
from tsdiff.simulation.options import Options


def cell_of(settings, limit=None, **options):
    model = Model(**settings)
    return Cell(model, model.replace(**limit) if limit else model, Options(**options))


@lru_cache(maxsize=32)
def _result(work):
    return work.job.run(0, work.replicates)


def results_of(cell):
    pilots = {role: _result(work) for role, work in cell.pilots().items()}
    return pilots | {role: _result(work) for role, work in cell.works(pilots).items()}


def summary_of(settings, limit=None, **options):
    cell = cell_of(settings, limit, **options)
    return cell.summarise(results_of(cell))
