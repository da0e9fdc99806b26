"""The cells of a spec."""

from typing import Any

from pydantic import ValidationError

from tsdiff.errors import InputError
from tsdiff.model import Model
from tsdiff.model.explain import explain
from tsdiff.pipeline.axes import describe
from tsdiff.pipeline.spec import Spec
from tsdiff.simulation.cell import Cell

_PRIORS = {"prior_precision", "prior_variance"}


class Grid:
    """Cells are numbered with γ varying fastest, so that a ladder's cells come together."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.dims = tuple(spec.grid)
        self.sizes = {name: len(axis) for name, axis in spec.grid.items()}
        self.fastest_first = sorted(self.dims, key=lambda name: name == "gamma")[::-1]
        self._fixed, self._overrides = spec.model.given(), spec.limit.given()
        # A prior for the limit takes the place of the sampler's, whichever its kind.
        self._replaced = _PRIORS if _PRIORS & self._overrides.keys() else set()
        self._used: set[str] = set()
        self._used_by_limit: set[str] = set()

    def position(self, index: int) -> dict[str, int]:
        position = dict.fromkeys(self.dims, 0)
        for name in self.fastest_first:
            index, position[name] = divmod(index, self.sizes[name])
        return position

    def values(self, index: int) -> dict[str, Any]:
        return {name: self.spec.grid[name][i] for name, i in self.position(index).items()}

    def describe(self, index: int) -> str:
        return describe(self.values(index))

    def cell(self, index: int) -> Cell:
        try:
            return Cell(*self._models(self._fixed | self.values(index)), self.spec)
        except (ValidationError, InputError) as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            where = f"In the cell {self.describe(index)}: " if self.dims else ""
            raise InputError(f"{where}{cause}") from None

    def _models(self, values: dict[str, Any]) -> tuple[Model, Model]:
        model, used = Model.for_cell(values)
        self._used |= used
        if not self._overrides:
            return model, model
        kept = {name: value for name, value in values.items() if name not in self._replaced}
        try:
            limit, used = Model.for_cell(kept | self._overrides)
        except ValidationError as error:
            raise InputError(f"with the settings of [limit], {explain(error)}") from None
        if limit.arms != model.arms:
            raise InputError(f"limit.gaps has {limit.arms} arms: give {model.arms}.")
        self._used_by_limit |= used
        return model, limit

    def refuse_unused(self) -> None:
        """Call this once every cell has been built."""
        used = self._used | (self._used_by_limit - self._overrides.keys())
        tables = (
            ("model", self._fixed.keys() - used),
            ("grid", set(self.dims) - used),
            ("limit", self._overrides.keys() - self._used_by_limit),
        )
        for table, unused in tables:
            if unused:
                raise InputError(
                    f"{table}.{min(unused)}: no cell uses it, given the policy, the rewards and "
                    "the other settings: remove it, or set the policy or rewards that use it."
                )
