"""A set of settings that make sense together."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import model_validator

from tsdiff.model.checks import check
from tsdiff.model.settings import Settings
from tsdiff.model.usage import used_settings


class Model(Settings):
    """One bandit experiment: the arms, their rewards, and the sampler that pulls them.

    >>> Model(gamma=2**-8, delta=2, alpha=0.5)
    Model(gamma=0.00390625, delta=2.0, alpha=0.5)
    """

    @model_validator(mode="after")
    def _check(self) -> Self:
        check(self)
        return self

    @classmethod
    def for_cell(cls, values: Mapping[str, Any]) -> tuple[Self, frozenset[str]]:
        """The model of one cell of a grid, less the settings it ignores, and the names it uses."""
        settings = Settings(**values)
        used = used_settings(settings)
        return cls(**{name: getattr(settings, name) for name in used.intersection(values)}), used

    def replace(self, **changes: Any) -> Self:
        """A checked copy with some settings changed."""
        return type(self)(**self.changed() | changes)

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return list(self.changed().items())
