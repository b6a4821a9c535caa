"""Text files: their lines, header cells and rows of numbers."""

import csv
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._core.io import parse_table
from poseseek.io import limits

NO_VALUE = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-")
_LINE = re.compile(r"([^\r\n]*)(?:\r{0,2}\n|\r)?")
_LOOKED_AT = 1 << 16
_QUOTED = re.compile(r'"[^"]*"')
_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)


def read_bytes(path: str | Path) -> bytes:
    """Without a buffer, whose set-up costs more than reading a small file."""
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def read_text(path: Path, most: int = -1) -> str:
    with path.open("rb") as file:
        data = file.read(most)
    return data.decode(json.detect_encoding(data), "replace")


class Line(NamedTuple):
    number: int
    text: str
    # Its offset in the whole text.
    start: int

    def delimiter(self) -> str:
        """What separates the cells; a space stands for any white space."""
        bare = _QUOTED.sub("_", self.text[:_LOOKED_AT]).strip(" ")
        spaced = re.search(r"\d +[-.\d]", bare) and all(map(is_number, bare.split()[:-1]))
        if spaced:
            return " "
        for delimiter in ";\t|":
            # A decimal comma in every cell makes one comma more than there are delimiters.
            is_padding = delimiter == "\t" and ",\t" in bare
            if delimiter in bare and bare.count(",") <= 2 * bare.count(delimiter) + 1:
                return "," if is_padding else delimiter
        return "," if "," in bare else " "

    def cells(self, delimiter: str | None = None) -> list[str]:
        delimiter = delimiter or self.delimiter()
        line = " ".join(self.text.split()) if delimiter == " " else self.text
        limits.check_count(line.count(delimiter), limits.MAX_COLUMNS, "columns")
        reader = csv.reader([line.replace("\0", "")], delimiter=delimiter, skipinitialspace=True)
        return [cell.strip() for cell in next(reader)] or [""]


def filled_lines(text: str) -> Iterator[Line]:
    """The lines that hold more than separators, lazily."""
    for number, line in enumerate(_LINE.finditer(text), 1):
        if line[1].strip(' \t,;|"\0\x1a\xa0'):
            yield Line(number, line[1], line.start())


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def number_in(cell: str) -> float | None:
    """The finite number in a cell, if it holds one."""
    value = float(cell.replace(",", ".").replace("−", "-")) if is_number(cell) else math.nan
    return value if math.isfinite(value) else None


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


def parse_rows(
    text: str, first: Line, delimiter: str, kinds: str, *, allow_surplus: bool = False
) -> Rows:
    """Parse from a line on. Each column is `n` (a number), `t` (text) or `-` (passed over)."""
    most = limits.padded_values(len(text))
    start = len(text[: first.start].encode())
    return Rows(*parse_table(text, start, delimiter, kinds, allow_surplus, first.number, most))
