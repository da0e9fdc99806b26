"""Reading a store at one moment, also while a run writes to it or after one has died."""

import json
import os

import xarray as xr
from zarr.abc.store import Store
from zarr.storage import ObjectStore

from tsdiff.analysis.convergence import diagnose
from tsdiff.errors import InputError
from tsdiff.pipeline.store.blocks import Blocks
from tsdiff.pipeline.store.destinations import InMemory, open_dataset
from tsdiff.pipeline.store.growth import check_revision
from tsdiff.pipeline.store.layout import SAMPLES, STATE
from tsdiff.pipeline.store.location import Location, StoreError
from tsdiff.pipeline.store.manifest import Manifest, published_spec, published_stamp
from tsdiff.pipeline.store.publisher import Publisher

_TRIES = 3
# The part of a summary that says how far its run is.
PROGRESS = "progress"


def snapshot(store: str | os.PathLike[str], part: str | None = None) -> xr.Dataset:
    """The summary, or its SAMPLES or PROGRESS, in memory. It writes nothing."""
    location = Location(store)
    try:
        for _ in range(_TRIES):
            manifest = _manifest(location, part)
            stamp = published_stamp(location)
            if stamp is None or published_spec(location) != manifest.spec:
                break
            try:
                dataset = _read(ObjectStore(location.objects, read_only=True), part)
            except Exception:  # A damaged chunk, or one of a new layout: the blocks are the record.
                continue
            if published_stamp(location) == stamp:
                return dataset
        return _read(_rebuilt(location, _manifest(location, part)), part)
    except StoreError as error:
        raise InputError(str(error)) from None


def _manifest(location: Location, part: str | None) -> Manifest:
    if (manifest := Manifest.read(location)) is None:
        raise InputError(f"There is no store at {location.name}: `tsdiff run` makes one.")
    if part == SAMPLES and not json.loads(manifest.spec)["keep_samples"]:
        raise InputError(f"{location.name} has no samples: its spec would need keep_samples.")
    return manifest


def _read(store: Store, part: str | None) -> xr.Dataset:
    """`status` is written last and read first, and a finished cell never changes."""
    summary = open_dataset(store)
    state = summary[list(STATE)]
    status = state["status"].compute()
    failure = state["failure"].where(status == "failed", "")
    if part == PROGRESS:
        return state.assign(status=status, failure=failure)
    done = status == "done"
    if part == SAMPLES:
        return _masked(open_dataset(store, SAMPLES).load(), done)
    if done.all() and (summary["verdict"] != "incomplete").all():
        return summary.load()
    masked = _masked(summary.load(), done).assign(status=status, failure=failure)
    return diagnose(masked, json.loads(summary.attrs["spec"])["tolerance"])


def _masked(dataset: xr.Dataset, done: xr.DataArray) -> xr.Dataset:
    """Blank out the cells that landed after `done` was read."""
    ladder_begun = done.any("gamma") if "gamma" in done.dims else done
    for name, variable in dataset.variables.items():
        if name not in dataset.dims:
            keep = done if "gamma" in variable.dims else ladder_begun
            blank = float("nan") if variable.dtype.kind == "f" else ""
            variable.values[~keep.values] = blank
    return dataset


def _rebuilt(location: Location, manifest: Manifest) -> Store:
    """The datasets as the blocks give them. Only this needs the simulation's code."""
    from tsdiff.pipeline.execution.assembly import Assembly
    from tsdiff.pipeline.plan import Plan

    check_revision(manifest, location.name)
    plan, blocks, memory = Plan(manifest.stored_spec()), Blocks(location), InMemory()
    blocks.scan()
    publisher = Publisher(plan.layout, manifest.attributes() | blocks.attributes(), memory)
    publisher.start()
    Assembly(plan, blocks, publisher).settle_from_store({})
    publisher.refresh()
    return memory.store
