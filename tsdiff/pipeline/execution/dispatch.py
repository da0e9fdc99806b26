"""The loop that keeps every core fed until each cell is done or has failed."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import cache

import xarray as xr

from tsdiff.pipeline.errors import SweepError, cause_of
from tsdiff.pipeline.execution import task
from tsdiff.pipeline.execution.assembly import Assembly
from tsdiff.pipeline.execution.courier import Courier
from tsdiff.pipeline.execution.ledger import Block
from tsdiff.pipeline.plan import SECONDS_A_CELL, Plan
from tsdiff.pipeline.store.blocks import Blocks
from tsdiff.pipeline.watcher import Progress, Watcher
from tsdiff.simulation.laws import Law, distances

ATTEMPTS = 3
TASKS_A_CORE = 3
MOST_BLOCKS = 256
MOST_BYTES = 4 * 2**20
_TICK = 0.2
# Loading a kernel from the cache takes less than this.
_COMPILING_AFTER = 1.0


class Dispatcher:
    def __init__(
        self, plan: Plan, blocks: Blocks, assembly: Assembly, courier: Courier, watcher: Watcher
    ) -> None:
        self._plan, self._blocks, self._courier, self._watcher = plan, blocks, courier, watcher
        self._assembly, self._ledger = assembly, assembly.ledger
        self._retries: deque[Block] = deque()
        self._warming = 0
        self._warming_since = time.monotonic()
        self._worker_seconds = 0.0
        self._failures_told = 0

    def run(self, stop: threading.Event, patience: float, tick: Callable[[float], None]) -> None:
        """`tick` is called a few times a second, with the CPU seconds that are left."""
        if self._ledger.uncut:
            self._warm_up()
        try:
            while self._assembly.unsettled and not stop.is_set():
                tick(self._seconds_left())
                self._report()
                self._work_until(time.monotonic() + _TICK)
                waited = time.monotonic() - self._courier.last_had_cores
                if self._courier.in_flight and waited > patience:
                    raise SweepError(
                        f"The cluster has had no workers for {patience:g} s: start some, or "
                        "raise patience in a cluster file."
                    )
        finally:
            self._report()

    def _warm_up(self) -> None:
        """One worker compiles each kernel; the others on its disk then find it in the cache."""
        for job in self._plan.kernels.values():
            self._courier.send(task.warm_up, task.order([(job, 0, 0)]), ())
        self._warming = len(self._plan.kernels)
        # Meanwhile the driver loads the compiled code that summaries use.
        distances(Law.atom(0.0), Law.atom(0.0))

    def _work_until(self, deadline: float) -> None:
        while self._assembly.unsettled and (left := deadline - time.monotonic()) > 0:
            is_busy = self._feed() or self._assembly.settle_cell()
            if not is_busy and not self._warming:
                _load_xarray()
            for blocks, outcome in self._courier.arrivals(wait=0 if is_busy else left):
                self._receive(blocks, outcome)

    def _feed(self) -> bool:
        """Send a task or prepare for one. False if the cluster has enough, or nothing is left."""
        self._ledger.cores = cores = max(self._courier.cores, 1)
        if self._warming or self._courier.in_flight >= max(TASKS_A_CORE * cores, 8):
            return False
        # A block that has failed goes alone, so that it takes no other with it.
        blocks = [self._retries.popleft()] if self._retries else self._fill_task()
        if wanted := [block for block in blocks if self._ledger.is_wanted(block)]:
            order = task.order([(block.job, block.start, block.stop) for block in wanted])
            self._courier.send(task.compute, order, wanted)
        return bool(blocks) or self._assembly.take_cell()

    def _fill_task(self) -> list[Block]:
        """Blocks from the queue, and then from further cells, up to a task's worth."""
        queue, blocks = self._ledger.queue, list[Block]()
        seconds = size = 0.0
        for _ in range(MOST_BLOCKS):
            if not queue and not (blocks and self._assembly.take_cell()):
                break
            if not queue:
                continue
            block = queue[0]
            seconds += block.seconds
            size += block.job.size(block.stop - block.start)
            if blocks and (seconds > block.budget or size > MOST_BYTES):
                break
            blocks.append(queue.popleft())
        return blocks

    def _receive(self, blocks: Sequence[Block], outcome: task.Outcome | BaseException) -> None:
        if not blocks:  # A kernel that does not compile is reported by its blocks.
            self._warming -= 1
        elif isinstance(outcome, BaseException):
            for block in blocks:
                self._retry(block, _lost_because(outcome))
        else:
            self._worker_seconds += outcome.seconds
            if outcome.pack:
                self._ledger.land(self._blocks.register(outcome.pack))
            for place, cause in outcome.causes.items():
                self._retry(blocks[place], cause)

    def _retry(self, block: Block, cause: str) -> None:
        block.attempts += 1
        if block.attempts < ATTEMPTS:
            self._retries.append(block)
        else:
            self._ledger.fail(block.job.key, cause)

    def _seconds_left(self) -> float:
        """CPU seconds, corrected by how the estimates have compared with the workers' clocks."""
        ledger = self._ledger
        pace = self._worker_seconds / ledger.landed if ledger.landed else 1
        return pace * max(ledger.uncut + ledger.outstanding, 0)

    def _report(self) -> None:
        assembly, cores = self._assembly, self._courier.cores
        for failure in assembly.failures[self._failures_told :]:
            self._watcher.failure(failure)
        self._failures_told = len(assembly.failures)
        left = self._seconds_left() / max(cores, 1) + SECONDS_A_CELL * assembly.unsettled
        settled = self._plan.cells - assembly.unsettled
        spent = self._worker_seconds / max(cores, 1) + SECONDS_A_CELL * settled
        waited = time.monotonic() - self._warming_since
        self._watcher.progress(
            Progress(
                cells=self._plan.cells,
                done=assembly.done,
                failed=len(assembly.failures),
                fraction=spent / (spent + left) if assembly.unsettled else 1.0,
                seconds_left=left if spent and cores else None,
                cores=cores,
                compiling=bool(self._warming and cores and waited > _COMPILING_AFTER),
            )
        )


@cache
def _load_xarray() -> None:
    """Its first variable imports dask.array, which is best done while the workers are busy."""
    xr.Variable((), 0.0)


def _lost_because(error: BaseException) -> str:
    from distributed import KilledWorker

    if isinstance(error, KilledWorker):
        return "every worker that took it died, perhaps for lack of memory"
    return cause_of(error)
