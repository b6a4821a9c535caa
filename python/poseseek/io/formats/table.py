"""Tables of joints in delimited text: wide, long, DeepLabCut's, or bare rows of numbers."""

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from poseseek.io import limits
from poseseek.io.formats.columns import Columns, columns_of
from poseseek.io.formats.records import from_records, kinds_of
from poseseek.io.meaning.arrangement import fits_a_layout, from_rows
from poseseek.io.parsed import Format, Hints, Parsed
from poseseek.io.text import (
    NO_VALUE,
    Line,
    filled_lines,
    is_number,
    number_in,
    parse_rows,
    read_text,
)

_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")
_GROUPED = re.compile(r"-?\d{1,3}([,.'\s]\d{3})+[.,]\d+")
# "25 fps", or else "fps: 25".
_RATE = (
    r"(?<![\w.])({0}) ?fps\b(?! *[:=]| +\d+\s*$)"
    r"|(?:\bfps|frame[ _]?rate|\Atrajectories)[\s,;:=\"]+({0})"
)


class _Start(NamedTuple):
    """The first row of data, and the header above it if there is one."""

    line: Line
    delimiter: str
    columns: Columns | None


def _under(columns: Columns, delimiter: str, lines: Iterable[Line]) -> _Start:
    kinds = kinds_of(columns)
    for line in lines:
        own = delimiter if delimiter in line.text or len(line.cells()) == 1 else line.delimiter()
        cells = line.cells(own)
        numeric = (cell for cell, kind in zip(cells, kinds, strict=False) if kind == "n")
        has_words = any(cell.lower() not in NO_VALUE for cell in numeric)
        are_units = (has_words or "frame" in columns.roles) and not any(map(is_number, cells))
        if are_units or _COMMENT.match(line.text):
            continue
        columns.drop_wordy_roles(cells)
        return _Start(line, own, columns)
    raise ValueError("expected rows of numbers under the header, got none")


def _start(text: str) -> _Start:
    lines = filled_lines(text)
    above: list[list[str]] = []
    # Numbers among words: a title, or a bad row whose error is to be shown.
    doubtful: Line | None = None
    for line in islice(lines, limits.MAX_HEADER_LINES):
        bare = line._replace(text=line.text.removeprefix("#").lstrip(" "))
        cells = bare.cells()
        filled = [cell for cell in cells if cell]
        numeric = sum(map(is_number, filled))
        # pandas heads an unnamed table's columns with their numbers.
        is_counting = filled[-numeric:] == [str(column) for column in range(numeric)]
        is_data = numeric >= 4 and numeric >= 0.6 * len(filled) and not is_counting
        if is_data and not _COMMENT.match(line.text):
            if doubtful and 2 * len(doubtful.cells()) > len(cells):
                break
            if all(is_number(cell) or cell.lower() in NO_VALUE for cell in filled):
                return _Start(line, line.delimiter(), None)
            doubtful = line
        above = [*above[-5:], cells]
        if columns := columns_of(above):
            return _under(columns, bare.delimiter(), islice(lines, limits.MAX_HEADER_LINES))
    if doubtful:
        return _Start(doubtful, doubtful.delimiter(), None)
    if grouped := next((c for cells in above for c in cells if _GROUPED.fullmatch(c)), None):
        raise ValueError(f"expected numbers without thousands separators, got {grouped!r}")
    raise ValueError(
        "expected a header such as frame, nose_x, nose_y or frame, joint, x, y, or rows of numbers"
    )


def _width(start: _Start) -> int:
    """Empty cells at the end are missing values if that makes a known row, else stray."""
    cells = start.line.cells(start.delimiter)
    filled = max(place for place, cell in enumerate(cells) if cell) + 1
    return len(cells) if len(cells) - filled > 1 and fits_a_layout(len(cells)) else filled


def holds_poses(path: Path) -> bool:
    try:
        start = _start(read_text(path, 1 << 18))
    except ValueError:
        return False
    return start.columns is not None or fits_a_layout(_width(start))


def _read_bare(text: str, start: _Start, hints: Hints) -> Parsed:
    width = _width(start)
    rows = parse_rows(text, start.line, start.delimiter, "n" * width)
    kept = rows.whole(rows.cells >= width, width)
    parsed = from_rows(kept.values, hints, as_copy=True)
    parsed.notes += rows.note_on(kept)
    return parsed


def _rate_in_title(title: str, delimiter: str) -> float:
    number = r"\d{1,9}(?:\.\d+)?" if delimiter == "," else r"\d{1,9}(?:[.,]\d+)?"
    found = re.search(_RATE.format(number), title, re.IGNORECASE | re.MULTILINE)
    return (found and number_in(found[1] or found[2])) or 0


def read(path: Path, hints: Hints) -> Parsed:
    text = read_text(path)
    line, delimiter, columns = start = _start(text)
    if columns is None:
        parsed = _read_bare(text, start, hints)
    else:
        kinds = kinds_of(columns)
        rows = parse_rows(text, line, delimiter, kinds)
        # A row may stop before a point, but not inside one, nor where the file was cut off.
        firsts = [min(at.values()) for at in columns.points.values()]
        needed = len(kinds.rstrip("-"))
        is_whole = (rows.cells >= needed) | (rows.cells <= min(firsts))
        if delimiter != " ":
            is_whole |= np.isin(rows.cells, firsts)
        is_whole[-1:] &= (rows.cells[-1:] >= needed) | text.endswith(("\n", "\r"))
        kept = rows.whole(is_whole, len(kinds))
        parsed = from_records(columns, kept, hints)
        parsed.notes += rows.note_on(kept)
        parsed.format = "deeplabcut" if columns.header[0].lower() == "coords" else ""
    if parsed.fps is None:
        parsed.declare_rate(_rate_in_title(text[: line.start], delimiter))
    return parsed


FORMATS = [
    Format("table", read, (".csv", ".tsv", ".txt", ".tab", ".dat"), holds_poses),
]
