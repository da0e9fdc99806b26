"""What surrounds the kernels: commands, sweeps and stores. Commands may use every core."""

import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import xarray as xr

import tsdiff
from benchmarks.measure import best_of
from benchmarks.report import Report, number, verdict
from benchmarks.workshop import Tables, Workshop
from tsdiff.pipeline.plan import Plan
from tsdiff.pipeline.spec import Spec

Row = tuple[str, str, str]

_COMPILE_DEMO = """
import time
from tsdiff.pipeline.plan import Plan
from tsdiff.pipeline.spec import Spec
from tsdiff.pipeline.studies import find_study
jobs, start = Plan(Spec.read(find_study("convergence"))).kernels.values(), time.perf_counter()
for job in jobs:
    job.warm_up()
print(time.perf_counter() - start)
"""
# Tasks are made short, so that the driver's time for thousands of them shows in seconds.
_DRIVE = """
import sys, time, tsdiff
from pathlib import Path
from tsdiff.pipeline.execution import ledger
ledger.SHORTEST_TASK = ledger.LONGEST_TASK = 0.01
def drive(replicates):
    spec = {"replicates": replicates, "limit_replicates": 256, "coupled": False}
    store, start = Path(sys.argv[1], str(replicates)), time.process_time()
    tsdiff.sweep(spec | {"model": {"gamma": 2**-10}}, store, workers=1, prefect=False)
    return time.process_time() - start, sum(path.is_file() for path in store.rglob("*"))
_, (less, fewer), (longer, more) = map(drive, (2**10, 2**12, int(sys.argv[2])))
print((longer - less) / (more - fewer))
"""


def _at_most(name: str, value: float, target: float, unit: str) -> Row:
    return name, number(value) + unit, verdict(f"≤ {target:g}{unit}", value <= target)


def _at_least(name: str, value: float, target: float, unit: str) -> Row:
    return name, number(value) + unit, verdict(f"≥ {target:g}{unit}", value >= target)


def _ladders(replicates: int) -> Tables:
    return {"replicates": replicates, "grid": {"gamma": [2**-6, 2**-8, 2**-10], "delta": [1, 2, 4]}}


def _small_cells(cells: int) -> Tables:
    deltas = [1 + 16 * k / cells for k in range(cells // 4)]
    return {"replicates": 256, "grid": {"gamma": [1 / 4, 1 / 8, 1 / 16, 1 / 32], "delta": deltas}}


def _bare_seconds(tables: Tables) -> float:
    """Every job of a sweep, run on this thread, with nothing kept."""
    plan = Plan(Spec.of(tables))
    cells = (plan.grid.cell(index) for index in range(plan.cells))
    works = {work.job.key: work for cell in cells for work in cell.works({}).values()}
    for job in plan.kernels.values():
        job.warm_up()
    start = time.perf_counter()
    for job, replicates in works.values():
        job.run(0, replicates)
    return time.perf_counter() - start


def _in_turns(quick: bool, *timings: Callable[[], float]) -> list[float]:
    """The least of each timing. Taking turns keeps a slow minute of the host off one side."""
    turns = [[timing() for timing in timings] for _ in range(1 if quick else 2)]
    return [min(times) for times in zip(*turns, strict=True)]


def _commands(shop: Workshop, quick: bool) -> Iterator[Row]:
    seconds = best_of(partial(shop.python, "-m", "tsdiff", "--help"), quick)[0]
    yield _at_most("tsdiff --help", seconds, 0.3, " s")
    seconds = best_of(partial(shop.sweep, _ladders(1000), "--no-prefect"), quick)[0]
    yield _at_most("a small sweep, --no-prefect", seconds, 3, " s")
    printed = shop.python("-c", _COMPILE_DEMO, TSDIFF_CACHE=str(shop.folder / "kernels"))[1]
    yield _at_most("first compilation for the demo", float(printed), 20, " s")


def _predicted(name: str, tables: Tables, seconds: float) -> Row:
    ratio = Plan(Spec.of(tables)).wall_seconds(2) / seconds
    return _at_most(f"tsdiff plan's time for {name}, off by", max(ratio, 1 / ratio), 2, "×")


def _throughput(shop: Workshop, quick: bool) -> Iterator[Row]:
    trial = 2**10 if quick else 2**16
    tables = _ladders(trial if quick else round(trial * 60 / _bare_seconds(_ladders(trial))))
    small = best_of(partial(shop.sweep, _ladders(1000), "--workers", "2"), quick)[0]
    yield "a small sweep, with Prefect", number(small) + " s", ""
    yield _predicted("it", _ladders(1000), small)
    bare, one, two, one_alone, two_alone = _in_turns(
        quick,
        partial(_bare_seconds, tables),
        *(
            partial(shop.sweep, tables, prefect, "--workers", workers)
            for prefect in ("--prefect", "--no-prefect")
            for workers in "12"
        ),
    )
    name = f"a {bare:.0f} s sweep through Prefect, Dask and Zarr"
    yield _at_least(f"{name}, against its jobs alone", 100 * bare / one, 90, "%")
    yield _at_least("two workers against one", one / two, 1.9, "×")
    yield _at_least("two workers against one, --no-prefect", one_alone / two_alone, 1.9, "×")
    with shop.serving() as deployed:
        small, large = _in_turns(
            quick, partial(deployed, _ladders(1000)), partial(deployed, tables)
        )
    yield "a small sweep as a deployed flow", number(small) + " s", ""
    yield "the long one as a deployed flow, against tsdiff run", number(large / two) + "×", ""
    yield _predicted("the long one", tables, two)


def _driver(shop: Workshop, quick: bool) -> Iterator[Row]:
    replicates = 2**17 if quick else 2**23
    seconds = float(shop.python("-c", _DRIVE, str(shop.folder / "driven"), str(replicates))[1])
    yield "the driver's CPU for a task", number(1e3 * seconds) + " ms", ""


def _answers(shop: Workshop, quick: bool) -> Iterator[Row]:
    models = [tsdiff.Model(delta=2), tsdiff.Model(delta=8, alpha=0.5)]
    models.append(tsdiff.Model(delta=4, prior_precision=0.25))
    seconds = max(best_of(partial(tsdiff.solve_limit, model), quick)[0] for model in models)
    yield _at_most("solve_limit, the slowest of three", seconds, 1, " s")
    ladder = {"replicates": 1000 if quick else 200_000, "model": {"delta": 2}}
    ladder["grid"] = {"gamma": [2.0**-power for power in range(4, 11)]}
    yield _at_most("a ladder of 7 γ, with Prefect", shop.sweep(ladder), 60, " s")


def _many_cells(shop: Workshop, quick: bool) -> Iterator[Row]:
    cells = 40 if quick else 10_000
    one_worker = ("--no-prefect", "--workers", "1")
    bare, tenth, whole = _in_turns(
        quick,
        partial(_bare_seconds, _small_cells(cells)),
        *(partial(shop.sweep, _small_cells(count), *one_worker) for count in (cells // 10, cells)),
    )
    yield _at_most("ten times the cells", whole / tenth, 11, "×")
    overhead = 1e3 * (whole - bare) / cells
    yield _at_most(f"a cell of {cells:,}, beyond its jobs", overhead, 3, " ms")
    for command, file in (("report", "report.html"), ("export", "table.csv")):
        arguments = (command, str(shop.last_store), "--out", str(shop.folder / file))
        seconds = shop.python("-m", "tsdiff", *arguments)[0]
        yield f"tsdiff {command} on those cells", number(seconds) + " s", ""


def _reading(shop: Workshop, quick: bool) -> Iterator[Row]:
    side = 4 if quick else 100
    grid = {name: [(k + 1) / side for k in range(side)] for name in ("delta", "alpha")}
    grid["gamma"] = [1 / rounds for rounds in range(4, 14)]
    shop.sweep({"replicates": 16, "exact": False, "coupled": False, "grid": grid}, "--no-prefect")

    def read(**labels: float) -> xr.DataArray:
        return xr.open_zarr(shop.last_store).regret_mean.sel(labels).load()

    for name, labels in (
        ("one cell", {"delta": 0.5, "alpha": 0.5, "gamma": 0.125}),
        ("one slice", {"gamma": 0.125, "time": 1}),
    ):
        seconds = best_of(partial(read, **labels), quick)[0]
        yield _at_most(f"open {10 * side**2:,} cells and read {name}", seconds, 0.2, " s")


def _time_and_memory(rounds: int, replicates: int, quick: bool) -> tuple[float, int]:
    simulate = partial(tsdiff.simulate, tsdiff.Model(gamma=1 / rounds, delta=2), replicates)
    seconds = best_of(simulate, quick)[0]
    tracemalloc.start()
    simulate()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def _scaling(shop: Workshop, quick: bool) -> Iterator[Row]:
    rounds, replicates = (64, 1000) if quick else (1024, 200_000)
    seconds, peak = _time_and_memory(rounds, replicates, quick)
    for name, larger in (
        ("replicates", (rounds, 10 * replicates)),
        ("rounds", (10 * rounds, replicates)),
    ):
        longer, higher = _time_and_memory(*larger, quick)
        yield _at_most(f"ten times the {name}", longer / seconds, 11, "×")
        yield _at_most(f"ten times the {name}: memory", higher / peak, 1.5, "×")


def run(quick: bool) -> Report:
    with tempfile.TemporaryDirectory(prefix="tsdiff-bench-") as folder:
        shop = Workshop(Path(folder))
        parts = (_commands, _throughput, _answers, _driver, _many_cells, _scaling, _reading)
        rows = [row for part in parts for row in part(shop, quick)]
    return Report("Pipeline", ("", "measured", "target"), rows)
