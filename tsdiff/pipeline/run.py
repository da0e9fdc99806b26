"""One run of a spec into a store, in stages that a flow can wrap as tasks."""

import logging
import os
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

import xarray as xr

from tsdiff.errors import InputError
from tsdiff.pipeline.clusters import expect
from tsdiff.pipeline.errors import SweepError
from tsdiff.pipeline.execution.assembly import Assembly
from tsdiff.pipeline.execution.courier import Courier
from tsdiff.pipeline.execution.dispatch import Dispatcher
from tsdiff.pipeline.plan import Plan
from tsdiff.pipeline.spec import Spec, SpecSource
from tsdiff.pipeline.store.blocks import Blocks
from tsdiff.pipeline.store.destinations import InStore
from tsdiff.pipeline.store.encoder import has_layout
from tsdiff.pipeline.store.growth import check_growth
from tsdiff.pipeline.store.location import Location, StoreError
from tsdiff.pipeline.store.manifest import ROOT, Claim, Manifest, published_spec, published_stamp
from tsdiff.pipeline.store.publisher import Publisher
from tsdiff.pipeline.watcher import Failure, Watcher

if TYPE_CHECKING:
    from distributed import Client

# A larger dataset is returned unread.
_EAGER_BYTES = 64 * 2**20
_OWNER_CHECK_SECONDS = 1.0
_FAILURES_SHOWN = 5

_log = logging.getLogger(__name__)


class Run:
    """Making one checks every cell and the store, and writes nothing."""

    def __init__(self, spec: SpecSource, out: str | os.PathLike[str]) -> None:
        self.spec = Spec.of(spec)
        self.location = Location(out)
        self._check_store()
        self.plan = Plan(self.spec)
        self._manifest = Manifest.of(self.spec)
        self._blocks = Blocks(self.location)
        self._last_owner_check = 0.0
        self.failures: list[Failure] = []

    def _check_store(self) -> None:
        if stored := Manifest.read(self.location):
            check_growth(stored, self.spec, self.location.name)

    def prepare(self, stop: threading.Event | None = None) -> None:
        """Claim the store, find what it holds, and publish the grid."""
        self._check_store()  # Planning may have taken a while.
        try:
            self._claim = Claim(self.location, self._manifest)
        except StoreError as error:
            raise InputError(str(error)) from None
        self._blocks.scan(stop)
        if damaged := self._blocks.discard_damaged():
            _log.warning(
                "Damaged files of blocks in %s: %d. Their work is done again.",
                self.location.name,
                damaged,
            )
        self._open_datasets()

    def _open_datasets(self) -> None:
        attributes = self._manifest.attributes() | self._blocks.attributes()
        self._publisher = Publisher(self.plan.layout, attributes, InStore(self._claim))
        same_spec = published_spec(self.location) == self._manifest.spec
        if same_spec and has_layout(self.location.read(ROOT), self.plan.layout):
            self._publisher.resume()
        else:
            self._publisher.start()
        self._assembly = Assembly(self.plan, self._blocks, self._publisher)
        self.failures = self._assembly.failures

    def compute(
        self, client: "Client", watcher: Watcher, stop: threading.Event, patience: float
    ) -> None:
        """Returns when every cell is done or has failed, or soon after `stop` is set."""

        def tick(seconds_left: float) -> None:
            expect(client, seconds_left)
            self._publisher.refresh_if_due()
            if time.monotonic() - self._last_owner_check > _OWNER_CHECK_SECONDS:
                self._claim.check()
                self._last_owner_check = time.monotonic()

        try:
            with Courier(client, self._blocks) as courier:
                dispatcher = Dispatcher(self.plan, self._blocks, self._assembly, courier, watcher)
                dispatcher.run(stop, patience, tick)
        except SweepError:
            with suppress(SweepError):
                self._publisher.flush()
            raise

    def publish(self) -> xr.Dataset:
        """Write the last cells and the diagnostics."""
        self._claim.check()
        while published_stamp(self.location) is None:  # An older run wrote over this one.
            failed = self._assembly.failed
            self._open_datasets()
            self._assembly.settle_from_store(failed)
        with self.location.trying("read"):
            dataset = self._publisher.finish(self._blocks.attributes())
            return dataset.load() if dataset.nbytes < _EAGER_BYTES else dataset

    def check(self) -> None:
        """Raises SweepError unless every cell is done."""
        cells, failures = self.plan.cells, self.failures
        if self._assembly.done == cells:
            return
        lines = [f"{self._assembly.done:,} of {cells:,} cells are done in {self.location.name}."]
        if failures:
            lines.append(f"{len(failures):,} failed:")
            lines += [f"  {cell}: {cause}" for cell, cause in failures[:_FAILURES_SHOWN]]
            lines += ["  ..."] * (len(failures) > _FAILURES_SHOWN)
        raise SweepError("\n".join(lines))
