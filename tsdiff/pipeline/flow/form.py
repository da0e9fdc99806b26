"""The spec as a form in Prefect's UI, which draws it from the JSON schema."""

from typing import Any

from pydantic import ConfigDict

from tsdiff.pipeline.spec import Spec

_FIRST = ("name", "grid", "replicates", "seed", "model")
_LAST = ("checkpoints", "limit")


def _arrange(schema: dict[str, Any]) -> None:
    fields = schema["properties"]
    middle = [name for name in fields if name not in _FIRST + _LAST]
    for position, name in enumerate((*_FIRST, *middle, *_LAST)):
        fields[name] |= {"position": position, "title": name}
    # Something to edit, and a form that runs as it opens.
    fields["grid"]["default"] = {"gamma": [0.0625, 0.015625, 0.00390625], "delta": [1, 2]}


class SpecForm(Spec):
    model_config = ConfigDict(json_schema_extra=_arrange)
