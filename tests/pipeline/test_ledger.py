from dataclasses import dataclass

from hypothesis import given
from hypothesis import strategies as st

from tsdiff.pipeline.execution.ledger import LONGEST_TASK, Ledger
from tsdiff.pipeline.store.blocks import Blocks
from tsdiff.pipeline.store.location import Location
from tsdiff.simulation import tree
from tsdiff.simulation.jobs import Work


@dataclass(frozen=True)
class Priced:
    """All that cutting asks of a job."""

    cost: float
    key: str = "job"
    overhead: float = 1e-3


def ledger_for(seconds, cores):
    ledger = Ledger(Blocks(Location("unused")), seconds, lambda job: job.cost)
    ledger.cores = cores
    return ledger


@given(st.lists(st.integers(1, 200_000), min_size=1, max_size=4), st.floats(1e-8, 1e-2))
def test_each_count_of_a_job_gets_a_route_of_subtrees(counts, cost):
    ledger, job = ledger_for(cost * max(counts), 2), Priced(cost)
    for count in counts:
        route = list(ledger.tally(Work(job, count))._route)
        assert [block.start for block in route] == [0] + [block.stop for block in route[:-1]]
        assert route[-1].stop == count
        assert all(tree.is_block(block.start, block.stop) for block in route)
        assert all(b.stop - b.start == tree.span(b.start, b.stop) for b in route[:-1])


def test_tasks_stay_short_and_all_cores_finish_together():
    cores, job = 16, Priced(1e-5)
    ledger = ledger_for(1000, cores)
    ledger.tally(Work(job, 10**8))
    busy = [0.0] * cores
    for block in ledger.queue:
        busy[busy.index(min(busy))] += block.seconds
    assert max(block.seconds for block in ledger.queue) <= LONGEST_TASK
    assert len(ledger.queue) < 1000
    assert max(busy) < 1.005 * min(busy)


def test_many_cores_get_few_enough_blocks_a_second():
    cores, seconds = 2000, 200_000
    ledger = ledger_for(seconds, cores)
    ledger.tally(Work(Priced(1e-5), seconds * 10**5))
    assert len(ledger.queue) / (seconds / cores) <= 400
