"""Tables of joints in delimited text: wide, long, DeepLabCut's, or bare rows of numbers."""

import re
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from poseseek.io import limits
from poseseek.io.formats import motive, vicon
from poseseek.io.formats.columns import TableStart, columns_of, kinds_of, start_under
from poseseek.io.formats.records import Records, from_records
from poseseek.io.meaning.arrangement import fits_a_layout, from_rows
from poseseek.io.parsed import Format, Hints, Parsed
from poseseek.io.text import (
    Line,
    Rows,
    all_lines,
    filled_lines,
    has_digit_groups,
    is_failed_formula,
    is_word,
    number_in,
    parse_rows,
    read_text,
)
from poseseek.io.timing import at_frames

# "25 fps", or else "fps: 25".
_RATE = (
    r"(?<![\w.])({0}) ?fps\b(?! *[:=]| +\d+\s*$)"
    r"|(?:\bfps|frame[ _]?rate)[\s,;:=\"]+({0})"
)


# Named formats show themselves within so many lines.
_TOP_LINES = 12


class NoTable(ValueError):
    """The text does not even look like poses."""


def _first_row(text: str) -> TableStart:
    """The row under the first header, or else the first row of nothing but numbers."""
    lines = filled_lines(text)
    above: list[list[str]] = []
    # Numbers among words: a title, or a bad row whose error is to be shown.
    doubtful: Line | None = None
    for line in islice(lines, limits.MAX_HEADER_LINES):
        bare = line._replace(text=line.text.lstrip("# ")) if line.is_comment else line
        cells = bare.cells()
        filled = [cell for cell in cells if cell]
        words = [cell for cell in filled if is_word(cell)]
        values = len(filled) - sum(not (has_digit_groups(w) or is_failed_formula(w)) for w in words)
        # pandas heads an unnamed table's columns with their numbers.
        is_counting = filled[-values:] == [str(column) for column in range(values)]
        is_data = values >= 4 and values >= 0.6 * len(filled) and not is_counting
        if is_data and not line.is_comment and set(filled) != {"-"}:
            if doubtful and 2 * len(doubtful.cells()) > len(cells):
                break
            if values == len(filled):
                return TableStart(line, line.delimiter(), None)
            doubtful = line
        above = [*above[-5:], cells]
        if columns := columns_of(above):
            return start_under(columns, bare.delimiter(), lines)
    if doubtful:
        return TableStart(doubtful, doubtful.delimiter(), None)
    raise NoTable(
        "expected a header such as frame, nose_x, nose_y or frame, joint, x, y, or rows of numbers"
    )


def find_start(text: str) -> TableStart:
    """Where a table's rows begin, and what its header and title say."""
    top = list(islice(filled_lines(text), _TOP_LINES))
    if motive.is_motive(top):
        return motive.find_start(text)
    if vicon.is_vicon(top):
        return vicon.find_start(text)
    start = _first_row(text)
    return start._replace(fps=_rate_in_title(text[: start.line.start], start.delimiter))


def _bare_width(start: TableStart) -> int:
    """Empty cells at the end are missing values if that makes a known row, else stray."""
    cells = start.line.cells(start.delimiter)
    filled = max(place for place, cell in enumerate(cells) if cell) + 1
    return len(cells) if len(cells) - filled > 1 and fits_a_layout(len(cells)) else filled


def holds_poses(path: Path) -> bool:
    try:
        start = find_start(read_text(path, 1 << 18))
    except NoTable:
        return False
    return start.columns is not None or fits_a_layout(_bare_width(start))


def _rate_in_title(title: str, delimiter: str) -> float:
    number = r"\d{1,9}(?:\.\d+)?" if delimiter == "," else r"\d{1,9}(?:[.,]\d+)?"
    found = re.search(_RATE.format(number), title, re.IGNORECASE | re.MULTILINE)
    return (found and number_in(found[1] or found[2])) or 0


def kinds_for(start: TableStart) -> str:
    return kinds_of(start.columns) if start.columns else "n" * _bare_width(start)


def are_whole(rows: Rows, start: TableStart) -> NDArray[np.bool_]:
    """Under a header a row may stop before a point, but not inside one."""
    is_whole = rows.cells >= len(kinds_for(start).rstrip("-"))
    if start.columns and not is_whole.all():
        firsts = [min(at.values()) for at in start.columns.points.values()]
        is_whole |= rows.cells <= min(firsts)
        if start.delimiter != " ":
            is_whole |= np.isin(rows.cells, firsts)
    return is_whole


def rows_of(text: str, start: TableStart) -> tuple[Rows, list[str]]:
    """The rows, and a note if the last was cut off."""
    text, kinds = text[: start.stop], kinds_for(start)
    allow_surplus = bool(start.columns and start.columns.allows_surplus)
    rows = parse_rows(text, start.line, start.delimiter, kinds, allow_surplus=allow_surplus)
    if (rows.cells >= len(kinds)).all():
        return rows, []
    is_whole = are_whole(rows, start)
    is_whole[-1:] &= (rows.cells[-1:] >= len(kinds.rstrip("-"))) | text.endswith(("\n", "\r"))
    return rows.whole(is_whole, len(kinds))


def last_title_line(text: str, start: TableStart) -> int:
    """The number of the last filled line above the rows, or 0."""
    return max((line.number for line in filled_lines(text, 0, start.line.start)), default=0)


def _frames_past_empty_rows(text: str, start: TableStart, rows: Rows) -> NDArray[np.int64]:
    """Each row's frame, where nothing numbers them: a row with every cell empty is a frame too.

    pandas writes a frame with nobody so. A spreadsheet's blank rows lie after all rows or each.
    """
    frames, empty = np.arange(len(rows.lines)), start.delimiter * (rows.values.shape[1] - 1)
    stop = start.line.start if np.ptp(rows.lines) < len(frames) else start.stop
    if start.delimiter == " " or text.find(empty, 0, stop) < 0:
        return frames
    title = last_title_line(text, start)
    lines = [n for n, own, _ in all_lines(text, 0, stop) if n > title and own.strip(" ") == empty]
    before = np.searchsorted(lines, rows.lines)
    return frames if np.diff(before).all() else frames + before


def parse(text: str, start: TableStart, hints: Hints) -> Parsed:
    rows, notes = rows_of(text, start)
    if start.columns is None:
        parsed = from_rows(rows.values, hints, as_copy=True)
    else:
        parsed = from_records(start.columns, Records(rows.values.T, rows.labels, rows.lines), hints)
        parsed.format = "deeplabcut" if start.columns.header[0].lower() == "coords" else ""
    is_numbered = parsed.leading_count or (start.columns and start.columns.roles.keys() - {"fps"})
    if not (is_numbered or hints.is_live):  # a stream counts empty rows as they come
        frames = _frames_past_empty_rows(text, start, rows)
        parsed.tracks = {label: at_frames(track, frames) for label, track in parsed.tracks.items()}
    parsed.notes += notes
    if parsed.fps is None:
        parsed.declare_rate(start.fps or 0)
    parsed.up = parsed.up or start.up
    return parsed


def read(path: Path, hints: Hints) -> Parsed:
    text = read_text(path)
    return parse(text, find_start(text), hints)


FORMATS = [
    Format("table", read, (".csv", ".tsv", ".txt", ".tab", ".dat"), holds_poses),
]
