"""A table of labels as rows of text, what its columns' names mean, and the times in its cells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from poseseek.io import limits
from poseseek.io.annotations.marks import Source, Unit
from poseseek.io.clocks import SECONDS_IN
from poseseek.io.spreadsheet import unguarded
from poseseek.io.text import Line, clock_in, filled_lines, number_in, squeezed

# Names as `squeezed` gives them, the preferred one first.
LABEL = [
    noun + suffix
    for noun in (
        *("label", "behavior", "behaviour", "gesture", "class", "action", "activity", "gloss"),
        *("sign", "annotation", "event", "trialtype", "category", "type", "name", "value", "text"),
    )
    for suffix in ("", "s", "name", "label")
]
RECORDING = [
    noun + suffix
    for noun in ("recording", "file", "video", "videofile", "take", "clip", "sequence", "session")
    for suffix in ("", "name", "path", "id")
]
SUBJECT = ["person", "subject", "individual", "animal", "participant"]

# The words that give a column of times its role. A moment has only a unit, as in "time_ms".
_ROLES = {
    "start": "start|begin(?:ning)?|onset|from|first",
    "stop": "stop|end|offset|to|until|finish|last",
    "duration": "duration|length|dur",
    "moment": "",
}
# What may stand beside a role, as in "Begin Time - ss.msec" or "frame_start".
_BESIDE = (
    r"(?:timestamp|time|frames?|milliseconds?|seconds?|minutes?|mins?|hours?|hrs?|msec|secs?|"
    r"index|idx|number|no|in|bout|event|[hmst])"
)
_BESIDES = re.compile(_BESIDE)
_LONGEST_NAME = 40
_MINUTES = re.compile(r"(\d{1,6}):([0-5]\d(?:[.,]\d+)?)")
_WITH_UNIT = re.compile(r"([\d.,]+)\s*(ms|s|secs?|seconds?)", re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_UNIT_NAMES = {SECONDS_IN[name]: name for name in ("milliseconds", "seconds", "minutes", "hours")}


class Row(NamedTuple):
    number: int
    cells: list[str]

    def at(self, column: int | None) -> str:
        """A cell's text; empty if the table lacks the column or the row ends before it."""
        return "" if column is None or column >= len(self.cells) else unguarded(self.cells[column])

    @property
    def where(self) -> str:
        return f"line {self.number}"

    def sources(self, column: int | None) -> tuple[Source, ...]:
        return (Source(self.at(column)),) if self.at(column) else ()


class TimeColumn(NamedTuple):
    place: int
    # "frames", or a unit of time such as "seconds"; None if its name does not say.
    unit: str | None


def _unit_named(words: Sequence[str]) -> str | None:
    if any(word.startswith("frame") for word in words):
        return "frames"
    rest = "".join(word for word in words if word not in ("time", "timestamp", "in", "t"))
    if unit := _UNIT_NAMES.get(SECONDS_IN.get(rest, 0)):
        return unit
    return "seconds" if any(word.startswith(("time", "s")) for word in words) else None


@dataclass
class Grid:
    """A table with a header. `above` has the rows before that, such as a title."""

    titles: list[str]
    rows: list[Row]
    above: Sequence[Row] = ()

    def __post_init__(self) -> None:
        self.names = [squeezed(title) for title in self.titles]

    def column(self, names: Sequence[str]) -> int | None:
        return next((self.names.index(name) for name in names if name in self.names), None)

    def time_columns(self, role: str) -> list[TimeColumn]:
        """The columns for a start, stop, duration or moment. Frames come first, as exact."""
        found = []
        for place, name in enumerate(self.names):
            parts = re.split(_ROLES[role], name, maxsplit=1) if _ROLES[role] else [name, ""]
            if len(parts) == 2 and len(name) <= _LONGEST_NAME:
                words = [word for part in parts for word in _BESIDES.findall(part)]
                unit = _unit_named(words)
                # A moment's name must have a unit, and a lone letter is likelier a label.
                is_timed = role != "moment" or (unit and len(name) > 1)
                if is_timed and "".join(words) == "".join(parts):
                    found.append(TimeColumn(place, unit))
        return sorted(found, key=lambda column: {"frames": 0, None: 1}.get(column.unit, 2))


def text_rows(text: str, start: int = 0, delimiter: str | None = None) -> Iterator[Row]:
    """The rows from an offset on. Without a delimiter, each line's own is used."""
    lines = filled_lines(text, start)
    for line in lines:
        own = delimiter or line.delimiter()
        cells = line.cells(own)
        if delimiter and line.text.count('"') % 2 and any(c.startswith('"') for c in cells):
            cells = _with_line_breaks(text, line, lines).cells(own)
        yield Row(line.number, cells)


def _with_line_breaks(text: str, first: Line, following: Iterator[Line]) -> Line:
    """A row in which a quoted cell, such as a comment, runs over several lines."""
    for line in islice(following, limits.MAX_HEADER_LINES):
        if line.text.count('"') % 2:
            if re.search(r'"\s*([,;|\t]|$)', line.text):
                return first._replace(text=text[first.start : line.start + len(line.text)])
            break
    raise ValueError(f"line {first.number}: a quote is opened and not closed")


def seconds_in(cell: str) -> float | None:
    """The seconds in a cell that shows its unit: 1:05, 00:01:05.2, 65 s or 200 ms."""
    if found := _MINUTES.fullmatch(cell):
        return 60 * int(found[1]) + float(found[2].replace(",", "."))
    if (found := _WITH_UNIT.fullmatch(cell)) and (number := number_in(found[1])) is not None:
        return number * SECONDS_IN[found[2].lower()]
    return clock_in(cell) if ":" in cell else None


def is_time(cell: str) -> bool:
    return number_in(cell) is not None or seconds_in(cell) is not None


def time_in(row: Row, column: int, unit: str) -> float:
    """A cell as frames if that is its unit, and otherwise as seconds."""
    cell = row.at(column)
    if (number := number_in(cell)) is not None:
        if unit != "frames" or number.is_integer():
            return number * SECONDS_IN.get(unit, 1.0)
    elif unit != "frames" and (seconds := seconds_in(cell)) is not None:
        return seconds
    expected = "a whole frame" if unit == "frames" else "a time such as 65.2 or 1:05.2"
    raise ValueError(f"{row.where}, column {column + 1}: expected {expected}, got {cell[:40]!r}")


def unit_of_columns(
    rows: Sequence[Row], columns: Sequence[TimeColumn], given: Unit | None
) -> tuple[str, bool]:
    """The columns' unit, and whether it is assumed. Unnamed whole numbers are frames."""
    if stated := next((column.unit for column in columns if column.unit), None):
        # "time" is often written over milliseconds or frames.
        return (given or stated) if stated == "seconds" else stated, False
    if given:
        return given, False
    cells = [row.at(column.place) for row in rows for column in columns]
    timelike = [cell for cell in cells if re.search(r"\d[.,:]\d|^\.\d|\d\s*m?s", cell)]
    if 0 < len(timelike) < len(cells) and all(map(_THOUSANDS.fullmatch, timelike)):
        raise ValueError(
            f"{timelike[0]} could be seconds or thousands of frames: write frames without a "
            "separator, or set unit= or --unit to seconds"
        )
    return "seconds" if timelike else "frames", True
