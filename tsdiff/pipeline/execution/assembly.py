"""Takes each cell from its pilots to its jobs to its summary, with few cells in hand at a time."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tsdiff.analysis.bounds import bounds
from tsdiff.pipeline.errors import cause_of
from tsdiff.pipeline.execution.ledger import Ledger, Tally
from tsdiff.pipeline.plan import Plan
from tsdiff.pipeline.store.blocks import Blocks
from tsdiff.pipeline.store.layout import SAMPLES
from tsdiff.pipeline.store.publisher import Publisher
from tsdiff.pipeline.watcher import Failure
from tsdiff.simulation.cell import Cell
from tsdiff.simulation.jobs import Work

_MOST_IN_HAND = 10_000
_MOST_READY = 64


@dataclass(eq=False, slots=True)
class _InHand:
    index: int
    cell: Cell
    # The plan's estimate, less what has been cut into blocks.
    uncut: float
    is_piloted: bool = False
    awaited: int = 0
    tallies: dict[str, Tally] = field(default_factory=dict)


class Assembly:
    def __init__(self, plan: Plan, blocks: Blocks, publisher: Publisher) -> None:
        self._plan, self._publisher = plan, publisher
        self._missing = plan.missing_seconds(blocks)
        self.ledger = Ledger(blocks, sum(self._missing), plan.cost_of)
        self._waiting = self._in_order()
        self._ready: deque[_InHand] = deque()
        self._taken = 0
        # Keeps a ladder's limit merged from one cell to the next.
        self._last_tallies: dict[str, Tally] = {}
        self.done = 0
        self.failed: dict[int, str] = {}
        self.failures: list[Failure] = []

    @property
    def unsettled(self) -> int:
        return self._plan.cells - self.done - len(self.failures)

    def _in_order(self) -> Iterator[int]:
        """Slab by slab, and in each the cells that the store already holds come first."""
        for slab in self._plan.layout.slabs():
            yield from sorted(slab.cells, key=lambda index: self._missing[index] > 0)

    def take_cell(self) -> bool:
        """Queue the blocks of one more cell. False if none can be taken now."""
        in_hand = self._taken - (self._plan.cells - self.unsettled)
        if in_hand >= _MOST_IN_HAND or len(self._ready) >= _MOST_READY:
            return False
        if (index := next(self._waiting, None)) is None:
            return False
        self._taken += 1
        self._take(index)
        return True

    def settle_cell(self) -> bool:
        """Move on one cell whose jobs have ended. False if there is none."""
        if not self._ready:
            return False
        entry = self._ready.popleft()
        try:
            values = self._next_stage(entry)
        except Exception as error:  # One cell's fault must not stop the others.
            values = cause_of(error)
        if isinstance(values, str):
            self._write_off(entry)
            self._fail(entry.index, values)
        elif entry.is_piloted:
            self._publisher.record(entry.index, {**values, "status": "done"})
            self.done += 1
        else:
            entry.is_piloted = True
            self._request(entry, values)
        return True

    def settle_from_store(self, failed: Mapping[int, str]) -> None:
        """Summarise each cell whose blocks are all there, and compute nothing."""
        for index in self._waiting:
            if index in failed:
                self._fail(index, failed[index])
                continue
            self._take(index)
            while self.settle_cell():
                pass
            if self.ledger.queue:
                self.ledger.forget()

    def _take(self, index: int) -> None:
        entry = _InHand(index, self._plan.grid.cell(index), self._missing[index])
        pilots = entry.cell.pilots()
        entry.is_piloted = not pilots
        self._request(entry, pilots or entry.cell.works({}))

    def _request(self, entry: _InHand, works: Mapping[str, Work]) -> None:
        before = self.ledger.uncut
        entry.tallies |= {role: self.ledger.tally(work) for role, work in works.items()}
        self._last_tallies = entry.tallies
        entry.uncut -= before - self.ledger.uncut
        if entry.is_piloted:
            self._write_off(entry)
        running = [tally for tally in entry.tallies.values() if not tally.has_ended]
        entry.awaited = len(running)
        for tally in running:
            tally.listeners.append(partial(self._note_end, entry))
        if not running:
            self._ready.append(entry)

    def _write_off(self, entry: _InHand) -> None:
        self.ledger.uncut -= entry.uncut
        entry.uncut = 0

    def _note_end(self, entry: _InHand) -> None:
        entry.awaited -= 1
        if not entry.awaited:
            self._ready.append(entry)

    def _next_stage(self, entry: _InHand) -> Mapping[str, Any] | str:
        """After the pilots, the works; after those, the values; or else the cause of failure."""
        cell, spec, results = entry.cell, self._plan.grid.spec, {}
        for role, tally in entry.tallies.items():
            if tally.result is None:
                return str(tally.cause)
            results[role] = tally.result
        if not entry.is_piloted:
            return cell.works(results)
        samples = cell.samples(results) if spec.keep_samples else {}
        kept = {f"{SAMPLES}/{name}": values for name, values in samples.items()}
        return cell.summarise(results) | bounds(cell.model, spec) | kept

    def _fail(self, index: int, cause: str) -> None:
        self._publisher.record(index, {"failure": cause, "status": "failed"})
        self.failed[index] = cause
        self.failures.append(Failure(self._plan.grid.describe(index), cause))
