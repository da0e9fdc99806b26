"""What a sweep shows, in plain words that stay short however many cells it has."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import xarray as xr

from tsdiff.analysis.verdicts import with_error
from tsdiff.report.labels import cell_label, in_front, last, regret_name
from tsdiff.simulation.variables import NO_LIMIT

# In the order in which they need a reader's attention.
MEANINGS = {
    "incomplete": "Some cells have no results yet, so nothing is claimed.",
    "stalled": "The sampler is heading somewhere other than this limit: do not use it.",
    "unresolved": "The data cannot tell whether the limit is a good stand-in.",
    "converging": "The sampler is approaching its limit, but is not yet surely close enough.",
    "converged": "At small γ the limit is a good stand-in for the sampler, by the measure below.",
    "no limit": "The theorems give no limit here. The sampler's own figures still hold.",
}
_MOST_NOTES = 6
# Among a million honest checks, one would reach 5 standard errors.
_SUSPECT_CHECK = 5


class Note(NamedTuple):
    """A text, the first place where it applies, and at how many others it does."""

    text: str
    where: str
    others: int


class Notes(NamedTuple):
    shown: list[Note]
    left_out: int


class Verdict(NamedTuple):
    name: str
    meaning: str
    ladders: int
    notes: Notes


def label_at(values: xr.DataArray, flat_index: int) -> str:
    where = zip(values.dims, np.unravel_index(flat_index, values.shape), strict=True)
    return cell_label({str(dim): values[dim].values.item(index) for dim, index in where})


def _grouped(texts: xr.DataArray, chosen: xr.DataArray) -> Notes:
    """Equal texts are told once."""
    places: dict[str, list[int]] = {}
    flat = texts.values.ravel().tolist()
    for index in np.flatnonzero(chosen.broadcast_like(texts).transpose(*texts.dims).values):
        places.setdefault(flat[index], []).append(int(index))
    groups = sorted(places.items(), key=lambda group: -len(group[1]))
    shown = [Note(text, label_at(texts, at[0]), len(at) - 1) for text, at in groups[:_MOST_NOTES]]
    return Notes(shown, sum(len(at) for _, at in groups[_MOST_NOTES:]))


def verdicts(dataset: xr.Dataset) -> list[Verdict]:
    """A sweep of the limit alone has nothing to judge."""
    if "verdict" not in dataset or "regret_mean" not in dataset:
        return []
    return [
        Verdict(name, meaning, int(chosen.sum()), _grouped(dataset["verdict_note"], chosen))
        for name, meaning in MEANINGS.items()
        if (chosen := dataset["verdict"] == name).any()
    ]


def notes(dataset: xr.Dataset, name: str) -> Notes:
    """The texts of a variable, but for those that a verdict has told already."""
    if name not in dataset:
        return Notes([], 0)
    texts = dataset[name]
    telling = [bool(text) and not text.startswith(NO_LIMIT) for text in texts.values.flat]
    return _grouped(texts, texts.copy(data=np.reshape(telling, texts.shape)))


def progress(dataset: xr.Dataset) -> str:
    if "status" not in dataset:
        return ""
    status = dataset["status"]
    counts = {state: int((status == state).sum()) for state in ("done", "pending", "failed")}
    if counts["done"] == status.size:
        return (
            "The one cell is done." if status.size == 1 else f"All {status.size:,} cells are done."
        )
    return "Cells: " + ", ".join(f"{n:,} {state}" for state, n in counts.items() if n) + "."


def regret_range(dataset: xr.Dataset) -> str:
    end = last(in_front(dataset))
    mean, se = end["regret_mean"], end["regret_se"]
    if not mean.notnull().any():
        return ""

    def told(index: np.intp) -> str:
        where = label_at(mean, int(index))
        figure = with_error(mean.values.item(index), se.values.item(index))
        return f"{figure} ({where})" if where else figure

    low, high = np.nanargmin(mean.values), np.nanargmax(mean.values)
    span = f"is {told(low)}" if low == high else f"runs from {told(low)} to {told(high)}"
    return f"The mean final {regret_name(dataset)} {span}."


def warnings(dataset: xr.Dataset) -> Iterator[str]:
    if "target_met" in dataset and (missed := int((dataset["target_met"] == 0).sum())):
        yield f"Cells that reached the cap on replicates short of target_se: {missed:,}."
    if "limit_check" in dataset:
        apart = abs(dataset["limit_check"])
        if (apart > _SUSPECT_CHECK).any():
            where = label_at(apart, int(np.nanargmax(apart.values)))
            yield (
                f"The limit's two solvers differ by {apart.max().item():.1f} standard errors"
                f"{' at ' if where else ''}{where}. Treat that limit with care."
            )
