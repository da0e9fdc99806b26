"""Which blocks each job still needs. Blocks are merged as they land, and none is computed twice."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from tsdiff.pipeline.store.blocks import Blocks, Stored
from tsdiff.pipeline.store.packs import Span
from tsdiff.simulation import tree
from tsdiff.simulation.engines.paths import LEAF
from tsdiff.simulation.jobs import Job, Work
from tsdiff.simulation.statistics import Statistics

# A task is long enough to hide Dask's cost, and short enough to lose or to wait for.
SHORTEST_TASK = 0.05
LONGEST_TASK = 4.0
# The driver and the scheduler take about 10 ms for a task, so many cores get longer ones.
TASKS_A_SECOND = 50
# Past this many, tasks grow longer instead, which bounds the files and the driver's memory.
MOST_TASKS = 500_000


@dataclass(eq=False, slots=True)
class Block:
    """A block that has yet to land."""

    job: Job
    start: int
    stop: int
    # Estimated CPU seconds, and the seconds that its whole task should take.
    seconds: float
    budget: float
    stored: Stored | None = None
    attempts: int = 0
    tallies: list["Tally"] = field(default_factory=list)

    @property
    def span(self) -> Span:
        return Span(self.job.key, self.start, self.stop)


class Tally:
    """The first so many replicates of a job. It ends with a `result`, or the `cause` of failure."""

    def __init__(self, route: deque[Stored | Block], blocks: Blocks) -> None:
        self._route, self._blocks = route, blocks
        self._merger = tree.Merger()
        self.result: Statistics | None = None
        self.cause: str | None = None
        self.listeners: list[Callable[[], None]] = []

    @property
    def has_ended(self) -> bool:
        return not self._route

    def advance(self) -> None:
        while self._route:
            first = self._route[0]
            stored = first.stored if isinstance(first, Block) else first
            if stored is None:
                return
            statistics = Statistics.from_bytes(self._blocks.read(stored))
            self._merger.add(stored.start, stored.stop, statistics)
            self._route.popleft()
            if not self._route:
                self.result = self._merger.result()
                self._end()

    def fail(self, cause: str) -> None:
        if not self.has_ended:
            self.cause = cause
            self._end()

    def _end(self) -> None:
        self._route.clear()
        self._merger = tree.Merger()
        while self.listeners:
            self.listeners.pop()()


class Ledger:
    def __init__(self, blocks: Blocks, seconds: float, cost_of: Callable[[Job], float]) -> None:
        self._blocks, self._cost_of = blocks, cost_of
        self._longest = max(LONGEST_TASK, seconds / MOST_TASKS)
        self._pending: dict[str, dict[Span, Block]] = {}
        self._failed: dict[str, str] = {}
        self._tallies: WeakValueDictionary[tuple[str, int], Tally] = WeakValueDictionary()
        self.cores = 1
        self.queue: deque[Block] = deque()
        # Estimated CPU seconds: not yet cut into blocks, cut but not landed, and landed.
        self.uncut, self.outstanding, self.landed = seconds, 0.0, 0.0

    def tally(self, work: Work) -> Tally:
        """The tally of this work. What it lacks joins the queue."""
        identity = (work.job.key, work.replicates)
        if (tally := self._tallies.get(identity)) is None:
            route = deque(self._route(*work))
            tally = self._tallies[identity] = Tally(route, self._blocks)
            awaited = [block for block in route if isinstance(block, Block)]
            for block in awaited:
                block.tallies.append(tally)
            if awaited and (cause := self._failed.get(work.job.key)):
                self.fail(work.job.key, cause)
            tally.advance()
        return tally

    def _route(self, job: Job, replicates: int) -> Iterator[Stored | Block]:
        """Blocks from 0 to `replicates`: those stored or on their way, and new ones between."""
        known: list[Stored | Block] = [*self._blocks.of(job.key)]
        known += self._pending.get(job.key, {}).values()
        position = 0
        for block in sorted(known, key=lambda block: (block.start, -block.stop)):
            whole = block.start + tree.span(block.start, block.stop) == block.stop
            fits = block.stop == replicates or (whole and block.stop < replicates)
            if fits and block.start >= position:
                yield from self._cut(job, position, block.start)
                yield block
                position = block.stop
        yield from self._cut(job, position, replicates)

    def _cut(self, job: Job, start: int, stop: int) -> Iterator[Block]:
        """Blocks shrink with the work that is left, so that all cores finish together."""
        cost = self._cost_of(job)
        while start < stop:
            share = min(self.uncut / (4 * self.cores), self._longest)
            budget = max(share, SHORTEST_TASK, self.cores / TASKS_A_SECOND)
            largest = int(max(budget, 4 * job.overhead) / cost)
            # A block that is cut short is redone if the job grows, so it has to be small.
            is_small = stop - start < LEAF or cost * (stop - start) < SHORTEST_TASK
            end = stop if is_small else stop - stop % LEAF
            end = min(end, start + tree.span(0, max(largest, 1)))
            _, end = tree.cover(start, end, largest)[0]
            block = Block(job, start, end, job.overhead + cost * (end - start), budget)
            self._pending.setdefault(job.key, {})[block.span] = block
            self.queue.append(block)
            self.uncut -= block.seconds
            self.outstanding += block.seconds
            start = block.stop
            yield block

    def land(self, found: dict[Span, Stored]) -> None:
        for span, stored in found.items():
            pending = self._pending.get(span.key, {})
            if (block := pending.pop(span, None)) is None:
                continue
            if not pending:
                del self._pending[span.key]
            self.outstanding -= block.seconds
            self.landed += block.seconds
            block.stored = stored
            while block.tallies:
                block.tallies.pop().advance()

    def fail(self, key: str, cause: str) -> None:
        self._failed[key] = cause
        for block in self._pending.pop(key, {}).values():
            self.outstanding -= block.seconds
            while block.tallies:
                block.tallies.pop().fail(cause)

    def is_wanted(self, block: Block) -> bool:
        return block.job.key not in self._failed

    def forget(self) -> None:
        """Drop the blocks that have not landed, and whatever waits for them."""
        self._pending.clear()
        self._tallies.clear()
        self.queue.clear()
