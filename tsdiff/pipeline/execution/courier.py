"""Sends tasks to Dask and lands their results, in threads, so that dispatch never waits."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Self

from tsdiff.pipeline.errors import SweepError
from tsdiff.pipeline.execution.ledger import Block
from tsdiff.pipeline.execution.task import Outcome
from tsdiff.pipeline.store.blocks import Blocks
from tsdiff.pipeline.store.location import CONNECTIONS

if TYPE_CHECKING:
    from distributed import Client, Future

_CENSUS_SECONDS = 0.5
_LOST = "The connection to the Dask scheduler was lost."


class Courier:
    """Its threads are daemons: one that waits on a dead scheduler must not hold up the exit."""

    def __init__(self, client: "Client", blocks: Blocks) -> None:
        self._client, self._blocks = client, blocks
        self._prefix = uuid.uuid4().hex
        self._sent = 0
        self._in_flight: dict[Future[Outcome], Sequence[Block]] = {}
        self._finished: SimpleQueue[Future[Outcome] | None] = SimpleQueue()
        self._landed: SimpleQueue[tuple[Future[Outcome], Outcome | BaseException]] = SimpleQueue()
        self._closed = threading.Event()
        self._counted = threading.Event()
        self.cores = 0
        self.last_had_cores = time.monotonic()

    def __enter__(self) -> Self:
        for target in (self._count_cores, *[self._collect] * CONNECTIONS):
            threading.Thread(target=target, daemon=True).start()
        self._counted.wait(2)
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        for future in self._in_flight:
            future.release()
        for _thread in range(CONNECTIONS):
            self._finished.put(None)

    @property
    def in_flight(self) -> int:
        return len(self._in_flight)

    def _count_cores(self) -> None:
        while not self._closed.is_set():
            with suppress(Exception):  # The dispatch loop finds out if the scheduler is gone.
                self.cores = sum(self._client.nthreads().values())
                if self.cores:
                    self.last_had_cores = time.monotonic()
            self._counted.set()
            self._closed.wait(_CENSUS_SECONDS)

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise SweepError(_LOST)

    def send(
        self, task: Callable[..., Outcome], arguments: tuple[str, bytes], blocks: Sequence[Block]
    ) -> None:
        self._sent += 1
        key = f"{task.__name__}-{self._prefix}{self._sent}"
        try:
            future = self._client.submit(task, *arguments, key=key, priority=-self._sent)
        except Exception:
            self._check_connection()
            raise
        self._in_flight[future] = blocks
        future.add_done_callback(self._finished.put)

    def _collect(self) -> None:
        while (future := self._finished.get()) is not None:
            try:
                outcome = future.result()
                if outcome.pack:
                    self._blocks.land(outcome.pack)
                self._landed.put((future, outcome))
            except BaseException as error:  # The dispatch loop decides what it means.
                self._landed.put((future, error))

    def arrivals(self, wait: float) -> Iterator[tuple[Sequence[Block], Outcome | BaseException]]:
        """The tasks that have ended, whose blocks are now in the store."""
        with suppress(Empty):
            for turn in range(max(self._landed.qsize(), 1)):
                future, outcome = self._landed.get(timeout=0 if turn else wait)
                future.release()
                if isinstance(outcome, CancelledError):
                    raise SweepError(_LOST)
                if isinstance(outcome, SweepError):
                    raise outcome
                if isinstance(outcome, BaseException):
                    self._check_connection()
                yield self._in_flight.pop(future), outcome
        self._check_connection()
