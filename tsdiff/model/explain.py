"""Validation errors in a user's words: the field, the cause and the fix."""

import reprlib
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from pydantic import ValidationError
from pydantic_core import ErrorDetails

_MOST_PROBLEMS = 5
# Other words for tsdiff's names, which spelling alone would not find.
_SYNONYMS = {
    "normal": "gaussian",
    "beta": "conjugate",
    "thompson": "gaussian",
    "arms": "gaps",
    "γ": "gamma",
    "δ": "delta",
    "α": "alpha",
    "σ": "sigma",
    "ε": "warm_start",
}


def suggestion(word: str, known: Iterable[str]) -> str:
    word, known = word.lower().strip("'"), list(known)
    matches = get_close_matches(
        _SYNONYMS[word] if _SYNONYMS.get(word) in known else word, known, n=1
    )
    return f"did you mean {matches[0]}?" if matches else ""


def _field(location: tuple[int | str, ...]) -> str:
    # "number" and "list" are the branches of a setting that takes either.
    parts = (part for part in location if part not in ("number", "list"))
    return "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in parts).lstrip(".")


def _cause(problem: ErrorDetails) -> str:
    given, limits = reprlib.repr(problem["input"]), problem.get("ctx", {})
    match problem["type"]:
        case "value_error":
            return str(limits["error"])
        case "missing":
            return "it is missing: add it"
        case "extra_forbidden":
            return "unknown key: remove it"
        case "tuple_type" | "list_type":
            return f"should be a list in square brackets, not {given}"
        case "dict_type" | "model_type":
            return f"should be a table, not {given}"
        case "too_short":
            return f"has {limits['actual_length']} values: give at least {limits['min_length']}"
        case "too_long":
            return f"has too many values: give at most {limits['max_length']:,}"
        case "float_type" | "int_type" if isinstance(problem["input"], str):
            return f"should be a number, not the text {given}: write it in decimals, unquoted"
        case "literal_error" if hint := suggestion(given, limits["expected"].split("'")[1::2]):
            return f"there is no {given}: {hint}"
        case _:
            return f"{problem['msg'].removeprefix('Input ')}, not {given}"


def explain(error: ValidationError, within: str = "") -> str:
    """One line for each of the first few problems: the field, the cause and the fix."""
    problems = error.errors(include_url=False)
    # A list whose only fault is a bad item is also reported as too short.
    parents = {problem["loc"][:-1] for problem in problems}
    problems = [p for p in problems if p["type"] != "too_short" or p["loc"] not in parents]
    lines = []
    for problem in problems[:_MOST_PROBLEMS]:
        field = _field((within, *problem["loc"]))
        lines.append(f"{field}: {_cause(problem)}" if field else _cause(problem))
    if len(problems) > _MOST_PROBLEMS:
        lines.append(f"and {len(problems) - _MOST_PROBLEMS:,} more")
    return "\n".join(lines)


def refuse_unknown(keys: Iterable[object], known: Iterable[str], homes: Mapping[str, str]) -> None:
    """`homes` says where a key belongs that is not known here."""
    known = list(known)
    for key in map(str, keys):
        if key not in known:
            fix = f"move it {homes[key]}" if key in homes else suggestion(key, known)
            raise ValueError(f"unknown key {reprlib.repr(key)}: {fix or 'remove it'}")
