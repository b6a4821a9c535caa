"""Text files: their lines, header cells and rows of numbers."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._core.io import parse_table
from poseseek.io import limits

_BREAK = re.compile(r"\r{0,2}\n|\r")
_QUOTED = re.compile(r'"[^"]*"')
_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)


def read_text(path: Path, most: int = -1) -> str:
    with path.open("rb") as file:
        data = file.read(most)
    return data.decode(json.detect_encoding(data), "replace")


class Line(NamedTuple):
    number: int
    text: str
    # Offsets in the whole text of this line and of the next.
    start: int
    stop: int


def filled_lines(text: str, start: int = 0, number: int = 1) -> Iterator[Line]:
    """The lines that hold more than separators, lazily."""
    while start < len(text):
        found = _BREAK.search(text, start)
        end, stop = found.span() if found else (len(text), len(text))
        if text[start:end].strip(' \t,;|"'):
            yield Line(number, text[start:end], start, stop)
        start, number = stop, number + 1


def delimiter_of(line: str) -> str:
    """What separates a line's cells; a space stands for any white space."""
    bare = _QUOTED.sub("_", line)
    for delimiter in ";\t|":
        if delimiter in bare and not (delimiter == "\t" and re.search(r",\t|\d +-?\d", bare)):
            return delimiter
    decimal_commas = " " in bare.strip() and all(map(is_number, bare.split())) and ", " not in bare
    return "," if "," in bare and not decimal_commas else " "


def cells_of(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = " ".join(line.split())
    limits.check_count(line.count(delimiter), limits.MAX_COLUMNS, "columns")
    cells = next(csv.reader([line.replace("\0", "")], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def number_in(cell: str) -> float | None:
    """The finite number in a header cell, if it holds one."""
    value = float(cell.replace(",", ".").replace("−", "-")) if is_number(cell) else np.nan
    return value if np.isfinite(value) else None


@dataclass
class Rows:
    """Values, NaN where missing. A text column holds indices into `labels`."""

    values: NDArray[np.float64]
    labels: list[str]
    lines: NDArray[np.int64]
    cells: NDArray[np.int64]

    def whole(self, is_whole: NDArray[np.bool_], expected: int) -> "Rows":
        """These rows without a last one that was cut off. Any other short row is an error."""
        count = len(is_whole) - (len(is_whole) > 1 and not is_whole[-1])
        if not is_whole[:count].all():
            row = np.argmin(is_whole)
            raise ValueError(
                f"line {self.lines[row]}: expected {expected} values, got {self.cells[row]}"
            )
        return Rows(self.values[:count], self.labels, self.lines[:count], self.cells[:count])

    def note_on(self, kept: "Rows") -> list[str]:
        cut = len(kept.lines) < len(self.lines)
        return [f"line {self.lines[-1]} is cut short and was left out"] if cut else []


def parse_rows(text: str, first_line: int, delimiter: str, kinds: str) -> Rows:
    """Parse rows whose columns are `n` (a number), `t` (text) or `-` (passed over)."""
    return Rows(*parse_table(text, delimiter, kinds, first_line, limits.padded_values(len(text))))
