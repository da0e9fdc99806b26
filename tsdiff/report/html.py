"""One self-contained page: the verdicts in plain words, then plots, tables and provenance."""

import base64
import io
import json
import re
from collections.abc import Iterator
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import xarray as xr
from matplotlib.figure import Figure

from tsdiff.report import findings, plots
from tsdiff.report.files import replacing
from tsdiff.report.labels import axis_name, grid_of, in_front, is_fixed_gap, last, spec_of
from tsdiff.report.plots.paths import has_upper_bounds
from tsdiff.report.plots.sheet import MOST_LINES, has
from tsdiff.report.tables import tables

_SIGNATURE = re.compile(rb'<!doctype html>\s*<html lang="en" data-generator="tsdiff report">')
_LONGEST_LIST = 24
_PROVENANCE = {
    "seed": "Seed",
    "tsdiff_version": "tsdiff",
    "kernel_revision": "Kernel revision",
    "format_version": "Store format",
    "hardware": "Hardware",
}
_METHODS = {
    "regret_method": "Sampler's regret from",
    "limit_method": "Limit from",
    "bias_method": "Bias from",
}


class Picture(NamedTuple):
    title: str
    caption: str
    source: str
    pixels: int


def write(dataset: xr.Dataset, path: str | PathLike[str]) -> Path:
    """Write the report. The only file that it replaces is an earlier report."""
    with replacing(path, "report", _SIGNATURE, "utf-8") as file:
        file.write(render(dataset))
    return Path(path)


def render(dataset: xr.Dataset) -> str:
    dataset = dataset.compute()
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["grouped"] = "{:,}".format
    page = environment.from_string((files(__package__) / "page.html").read_text(encoding="utf-8"))
    ladders = dataset.get("verdict", xr.DataArray(0))
    return page.render(
        name=dataset.attrs.get("name", "tsdiff results"),
        summary=[findings.progress(dataset), findings.regret_range(dataset)],
        warnings=list(findings.warnings(dataset)),
        failures=findings.notes(dataset, "failure"),
        verdicts=findings.verdicts(dataset),
        ladders=ladders.size,
        ladder_axes=[axis_name(dim) for dim in grid_of(ladders)],
        fixed_gap=is_fixed_gap(dataset),
        caveats=findings.notes(dataset, "limit_note"),
        absent_bounds=findings.notes(dataset, "bound_note"),
        pictures=[_picture(*found) for found in _figures(dataset) if found[-1].axes],
        tables=[table for table in tables(dataset) if table.rows],
        provenance=_provenance(dataset),
        settings=_settings(dataset),
    )


def _figures(dataset: xr.Dataset) -> Iterator[tuple[str, str, Figure]]:
    if dataset.sizes.get("gamma", 1) > 1:
        yield (
            "Bias against γ",
            "How far the sampler's mean regret is from the limit's, with 95% intervals. A slope "
            "of 1 means that halving γ halves the bias.",
            plots.bias(dataset),
        )
    finest = _at_smallest_gamma(in_front(dataset))
    lengths = sorted(finest.sizes[dim] for dim in grid_of(finest["regret_mean"]))
    if lengths and lengths[-1] > 1:
        dense = len(lengths) > 1 and lengths[-2] > MOST_LINES
        across = plots.heatmap if dense else plots.landscape
        yield (
            "Regret across the grid",
            "The mean at the end of the experiment" + ("." if dense else ", with 95% intervals."),
            across(finest),
        )
        if "wald_rejection" in finest:
            yield (
                "The Wald test across the grid",
                "With equal arms a valid test rejects 5% of the time. Otherwise this is its power.",
                across(finest, "wald_rejection"),
            )
    yield (
        "Distribution of the final regret",
        "Drawn through the stored quantiles. Lines that agree hide each other.",
        plots.distribution(dataset),
    )
    yield (
        "Quantiles against the limit's",
        "Points off the diagonal show where the two laws differ. The ends are the tails.",
        plots.qq(dataset),
    )
    if dataset.sizes.get("time", 1) > 1:
        yield from _over_time(finest)


def _over_time(dataset: xr.Dataset) -> Iterator[tuple[str, str, Figure]]:
    bounded = has_upper_bounds(dataset)
    yield (
        "Regret over time",
        "The line is a typical run, and the band shows how much runs differ.",
        plots.regret(dataset, bounds=not bounded),
    )
    if bounded:
        yield ("Regret against its bounds", "The bounds are on the mean.", plots.regret(dataset))
    yield ("Occupation", "How the pulls are shared among the arms.", plots.occupation(dataset))


def _at_smallest_gamma(dataset: xr.Dataset) -> xr.Dataset:
    """The smallest γ among those that have the most finished cells."""
    if "gamma" not in dataset.dims or not has(dataset, "regret_mean"):
        return dataset
    final = last(dataset)["regret_mean"]
    finished = final.count([dim for dim in final.dims if dim != "gamma"]).sortby("gamma")
    return dataset.sel(gamma=finished.idxmax().item())


def _picture(title: str, caption: str, figure: Figure) -> Picture:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    source = "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
    return Picture(title, caption, source, round(110 * figure.get_figwidth()))


def _provenance(dataset: xr.Dataset) -> dict[str, Any]:
    facts = {
        title: dataset.attrs[key] for key, title in _PROVENANCE.items() if key in dataset.attrs
    }
    if has(dataset, "replicates"):
        ends = {dataset["replicates"].min().item(), dataset["replicates"].max().item()}
        facts["Replicates of a cell"] = " to ".join(f"{end:,.0f}" for end in sorted(ends))
    for name, title in _METHODS.items():
        if name in dataset and (methods := set(dataset[name].values.flat) - {""}):
            facts[title] = ", ".join(sorted(methods))
    return facts


def _settings(dataset: xr.Dataset) -> dict[str, str]:
    """The spec, a setting a line."""
    lines: dict[str, str] = {}
    for key, value in spec_of(dataset).items():
        if isinstance(value, dict):
            lines |= {f"{key}.{name}": _abridged(item) for name, item in value.items()}
        elif value is not None:
            lines[key] = _abridged(value)
    return lines


def _abridged(value: Any) -> str:
    if not isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    if len(value) <= (4 if value and isinstance(value[0], list) else _LONGEST_LIST):
        return f"[{', '.join(map(_abridged, value))}]"
    first, second, final = map(_abridged, (*value[:2], value[-1]))
    return f"[{first}, {second}, …, {final}] ({len(value):,} values)"
