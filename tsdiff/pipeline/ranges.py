"""Short ways to write many values. Each is computed in decimal and rounded once."""

import math
import random
from collections.abc import Mapping
from decimal import Context, Decimal, localcontext
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tsdiff.model.explain import explain, refuse_unknown, suggestion
from tsdiff.model.fields import MAX_ARMS, Positive, Real, Whole

MAX_AXIS = 10**6
_DIGITS = Context(prec=40)

Count = Annotated[Whole, Field(ge=2, le=MAX_AXIS)]
Exponent = Annotated[Whole, Field(ge=-60, le=60)]


def _as_typed(value: float) -> Decimal:
    return Decimal(repr(value))


class _Range(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def values(self) -> list[Any]:
        raise NotImplementedError


class Linear(_Range):
    linear: tuple[Real, Real]
    count: Count | None = None
    step: Positive | None = None

    def values(self) -> list[float]:
        first, last = map(_as_typed, self.linear)
        if self.count and not self.step:
            steps = self.count - 1
        elif self.step and not self.count:
            exact = abs(last - first) / _as_typed(self.step)
            if exact >= MAX_AXIS:
                raise ValueError(f"the range has over {MAX_AXIS:,} values: raise step")
            if exact != (steps := int(exact)):
                raise ValueError(f"steps of {self.step} from {first} miss {last}: change one")
        else:
            raise ValueError("a linear range takes either count or step")
        return [float(first + (last - first) * k / (steps or 1)) for k in range(steps + 1)]


class Geometric(_Range):
    geometric: tuple[Positive, Positive]
    count: Count

    def values(self) -> list[float]:
        value, last = map(_as_typed, self.geometric)
        ratio = (last / value) ** (Decimal(1) / (self.count - 1))
        values = []
        for _ in range(self.count):
            values.append(float(value))
            value *= ratio
        return values


class PowersOfTwo(_Range):
    powers_of_two: tuple[Exponent, Exponent]
    step: Annotated[Whole, Field(ge=1)] = 1

    def values(self) -> list[float]:
        low, high = sorted(self.powers_of_two)
        if (high - low) % self.step:
            raise ValueError(f"steps of {self.step} from {low} miss {high}: change one")
        return [2.0**exponent for exponent in range(low, high + 1, self.step)]


class Random(_Range):
    """Instances with one uniform draw for each arm. A larger count keeps the earlier ones."""

    random: tuple[Real, Real]
    arms: Annotated[Whole, Field(ge=2, le=MAX_ARMS)]
    count: Annotated[Whole, Field(ge=1, le=MAX_AXIS)]
    seed: Annotated[Whole, Field(ge=0)] = 0

    def values(self) -> list[list[float]]:
        low, high = self.random
        if low >= high:
            raise ValueError("random takes the lowest value and then a higher one")
        if self.count * self.arms > MAX_AXIS:
            raise ValueError(f"count × arms is over {MAX_AXIS:,}: lower one")
        # Python promises this sequence for every version. Rounding keeps the labels readable.
        uniform = random.Random(self.seed).random
        places = 6 - math.ceil(math.log10(high - low))

        def draw() -> float:
            return min(max(round(low + (high - low) * uniform(), places), low), high)

        return [[draw() for _ in range(self.arms)] for _ in range(self.count)]


_KINDS: dict[str, type[_Range]] = {
    "linear": Linear,
    "geometric": Geometric,
    "powers_of_two": PowersOfTwo,
    "random": Random,
}


def expand(table: Mapping[str, Any], *, whole: bool = False) -> list[Any]:
    """The values of a range. For a `whole` setting, a geometric one rounds to distinct integers."""
    kind = next((_KINDS[key] for key in table if key in _KINDS), None)
    if kind is None:
        hint = next(filter(None, (suggestion(str(key), _KINDS) for key in table)), "")
        raise ValueError(
            f"a range has one of the keys {', '.join(_KINDS)}: "
            + (hint or "write it as { linear = [0.1, 1], count = 10 }")
        )
    refuse_unknown(table, kind.model_fields, {})
    try:
        with localcontext(_DIGITS):
            values = kind.model_validate(table).values()
    except ValidationError as error:
        raise ValueError(explain(error)) from None
    return sorted(set(map(round, values))) if whole and kind is Geometric else values
