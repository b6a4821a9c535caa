"""Text files: their lines, cells and rows. cpp/core/io/table.hpp states the grammar."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._core.io import cell_value, clock_seconds, is_comment, parse_table, split_line
from poseseek.io import limits

_LINE = re.compile(r"([^\r\n]*)(?:\r{0,2}\n|\r)?")
_LOOKED_AT = 1 << 16
_TIMECODE = re.compile(r"\d:\d+:\d+[:;]\d\d?$")
_DIGIT_GROUPS = re.compile(r"-?\d{1,3}([,.'\s]\d{3})+([.,]\d+)?")
_QUOTED = re.compile(r'"[^"]*"')


def read_bytes(path: str | Path) -> bytes:
    """Without a buffer, whose set-up costs more than reading a small file."""
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def read_text(path: Path, most: int = -1) -> str:
    """A byte that is not Unicode is spelt out, as in J\\xf6rg, so that names stay distinct."""
    with path.open("rb") as file:
        data = file.read(most)
    return data.decode(json.detect_encoding(data), "backslashreplace")


class Line(NamedTuple):
    number: int
    text: str
    # Its offset in the whole text.
    start: int

    def delimiter(self) -> str:
        """What separates the cells; a space stands for any white space."""
        bare = _QUOTED.sub("_", self.text[:_LOOKED_AT]).strip(" ")
        spaced = re.search(r"\d +[-.\d]", bare) and not any(map(is_word, bare.split()[:-1]))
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
        if len(self.text) > limits.MAX_COLUMNS:
            count = len(self.text.split()) if delimiter == " " else self.text.count(delimiter)
            limits.check_count(count, limits.MAX_COLUMNS, "columns")
        return split_line(self.text, delimiter)

    @property
    def is_comment(self) -> bool:
        return is_comment(self.text)


def all_lines(text: str, start: int = 0, stop: int | None = None) -> Iterator[Line]:
    before = text.count("\n", 0, start) or text.count("\r", 0, start)
    lines = _LINE.finditer(text, start, len(text) if stop is None else stop)
    return (Line(number, line[1], line.start()) for number, line in enumerate(lines, before + 1))


def filled_lines(text: str, start: int = 0, stop: int | None = None) -> Iterator[Line]:
    """The lines that hold more than separators, lazily."""
    return (line for line in all_lines(text, start, stop) if line.text.strip(' \t,;|"\0\x1a\xa0'))


def is_failed_formula(cell: str) -> bool:
    """Such as a spreadsheet's #VALUE!, which stands where a number should."""
    return cell.startswith("#") and cell.endswith(("!", "?"))


def _utf8(cell: str) -> bytes:
    """Text from JSON or from a data frame may hold half a character, which the core refuses."""
    return cell.encode(errors="replace")


def squeezed(name: str) -> str:
    """In lower case and without punctuation, so that "Frame #" and "frame" are one name."""
    return re.sub(r"[\W_]+", "", name.lower())


def is_word(cell: str) -> bool:
    """Whether a cell is neither a number nor a gap."""
    return cell_value(_utf8(cell)) is None


def has_digit_groups(cell: str) -> bool:
    """Whether a cell is a number such as 1,058.06, which the table's parser refuses by name."""
    return bool(_DIGIT_GROUPS.fullmatch(cell))


def clock_in(cell: str) -> float | None:
    """The seconds in a time such as 14:05:09.25. A timecode counts frames of an unknown rate."""
    return None if _TIMECODE.search(cell) else clock_seconds(_utf8(cell))


def number_in(cell: str) -> float | None:
    """The finite number in a cell, if it holds one."""
    value = cell_value(_utf8(cell))
    return None if value is None or math.isnan(value) else value


def is_number(cell: str) -> bool:
    return number_in(cell) is not None


@dataclass
class Rows:
    """Values, NaN where missing. A text column holds indices into `labels`."""

    values: NDArray[np.float64]
    labels: list[str]
    lines: NDArray[np.int64]
    cells: NDArray[np.int64]

    def first(self, count: int) -> "Rows":
        return Rows(self.values[:count], self.labels, self.lines[:count], self.cells[:count])

    def whole(self, is_whole: NDArray[np.bool_], expected: int) -> tuple["Rows", list[str]]:
        """These rows without a last one that was cut off, and a note if there was one.

        Any other row that is not whole is an error.
        """
        is_cut = len(is_whole) > 1 and not is_whole[-1]
        count = len(is_whole) - is_cut
        if not is_whole[:count].all():
            raise self.too_short(int(np.argmin(is_whole)), expected)
        notes = [f"line {self.lines[-1]} is cut short and was left out"] if is_cut else []
        return self.first(count), notes

    def too_short(self, row: int, expected: int) -> ValueError:
        return ValueError(
            f"line {self.lines[row]}: expected {expected} values, got {self.cells[row]}"
        )


def parse_rows(
    text: str, first: Line, delimiter: str, kinds: str, *, allow_surplus: bool = False
) -> Rows:
    """Parse from a line on. A column is `n` (number), `c` (clock), `t` (text) or `-` (unread)."""
    most = limits.padded_values(len(text))
    start = len(text[: first.start].encode())
    return Rows(*parse_table(text, start, delimiter, kinds, allow_surplus, first.number, most))
