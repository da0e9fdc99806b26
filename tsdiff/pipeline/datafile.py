"""Columns of numbers in CSV files, which a spec names in place of a long list."""

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from tsdiff.errors import InputError
from tsdiff.model.fields import MAX_LIST

MAX_FILE_BYTES = 100 * 2**20
_SUMMARY_ROW = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.IGNORECASE)


def read_text(path: Path, most_bytes: int = MAX_FILE_BYTES) -> str:
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(f"{path} is over {most_bytes >> 20} MiB: give a smaller file.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8.") from None


def _folded(name: str) -> str:
    return " ".join(name.split()).casefold()


class DataFile(BaseModel):
    """With `column`, the values under that heading; without, a file of one number a line."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    file: str
    column: str | None = None
    decimal: Literal[".", ","] = "."

    def read(self, folder: Path) -> list[float]:
        lines = read_text(folder / Path(self.file).expanduser()).splitlines(keepends=True)
        values = []
        try:
            for line, text in self._column(lines) if self.column else self._lines(lines):
                values.append(self._number(line, text))
                if len(values) > MAX_LIST:
                    raise InputError(f"{self.file} has over {MAX_LIST:,} values: take a sample.")
        except csv.Error as error:
            raise InputError(f"{self.file} is not a CSV file: {error}.") from None
        if not values:
            raise InputError(f"{self.file} holds no numbers: add some.")
        return values

    @staticmethod
    def _lines(lines: list[str]) -> Iterator[tuple[int, str]]:
        for line, text in enumerate(lines, 1):
            if text.strip() and not text.startswith("#"):
                yield line, text.strip().strip('"')

    def _header(self, lines: list[str]) -> tuple[int, str, list[str]]:
        """The line that names the column, the delimiter that sets the name apart, and the names."""
        wanted = _folded(self.column or "")
        for line, text in enumerate(lines[:100], 1):
            for delimiter in ";\t,|":
                row = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
                names = [_folded(name) for name in row]
                if names.count(wanted) > 1:
                    raise InputError(f"{self.file} has two columns {self.column!r}: rename one.")
                if wanted in names:
                    return line, delimiter, names
        raise InputError(
            f"{self.file} has no column {self.column!r}. It starts with "
            f"{''.join(lines[:1]).strip()[:80]!r}: set column to one of its headings."
        )

    def _column(self, lines: list[str]) -> Iterator[tuple[int, str]]:
        header, delimiter, names = self._header(lines)
        position = names.index(_folded(self.column or ""))
        rows = csv.reader(lines[header:], delimiter=delimiter, skipinitialspace=True, strict=True)
        for row in rows:
            line, cells = header + rows.line_num, [cell.strip() for cell in row]
            if not any(cells):
                continue
            if any(cells[len(names) :]):
                raise InputError(
                    f"{self.file}, line {line}, has more cells than the header: quote any cell "
                    f"that holds {delimiter!r}."
                )
            if label := next(filter(_SUMMARY_ROW.fullmatch, cells), None):
                raise InputError(
                    f"{self.file}, line {line}, looks like a summary ({label!r}): remove it."
                )
            yield line, cells[position] if position < len(cells) else ""

    def _number(self, line: int, text: str) -> float:
        other = "," if self.decimal == "." else "."
        try:
            value = float(text.replace(self.decimal, ".").replace("−", "-"))
        except ValueError:
            value = math.nan
        if math.isfinite(value) and other not in text:
            return value
        if re.fullmatch(r"[-+−]?[\d.,]+", text) and other in text:
            fix = (
                f'remove any thousands separators and, if it is a decimal, set decimal = "{other}"'
            )
        elif self.column is None:
            fix = "keep one number a line, or name a heading with { file = ..., column = ... }"
        else:
            fix = "write a plain number, or remove the row"
        raise InputError(f"{self.file}, line {line}: {text[:40]!r} is not a number: {fix}.")
