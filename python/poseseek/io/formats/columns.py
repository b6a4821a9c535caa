"""What the columns of a table hold, from its header."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, tee
from typing import NamedTuple

from poseseek.io import limits
from poseseek.io.clocks import is_time_title, named_unit
from poseseek.io.text import (
    Line,
    clock_in,
    has_digit_groups,
    is_failed_formula,
    is_number,
    is_word,
    squeezed,
)

TEXT_ROLES = ("person", "joint", "group")
# So many rows show what a column holds. A long table repeats a time for each of a pose's points.
FIRST_ROWS = 1000
_SCORES = "likelihood confidence conf score probability prob c visibility vis v presence p"
_FIELDS = ("x", "y", "z", *_SCORES.split())
_ANY_FIELD = "|".join(_FIELDS)
_UNIT = re.compile(r"\s*[(\[][^()\[\]]*[^\d()\[\]][)\]]$")
# nose_x, nose.x, noseX and nosex; then x_nose and x0.
_CONVENTIONS = (
    re.compile(rf"(?P<point>.+?)[\W_]*(?P<field>{_ANY_FIELD})(?:[_ ](?:px|mm|cm|m))?", re.I),
    re.compile(rf"(?P<field>{_ANY_FIELD})(?:[\W_]+|(?=\d))(?P<point>.+?)]?", re.I),
)
_LONE_FIELD = re.compile(rf"({_ANY_FIELD})|(?:pos|position)?([xyz])(?:pos|px|mm|cm|m)?")
# With this many named points a table is wide, and its bare x and y are a box's or a centre's.
_SURELY_WIDE = 5
_POSITION = re.compile(r"[\W_]*(positions?|[\W_]pos)$", re.IGNORECASE)
_NOT_A_POINT = re.compile(
    r"^b?box|rotation|orient|quat|velocity|accel|[\W_](q|rot|vel|acc)$"
    r"|(angles|force|moment|power|grf)$|^[lr][a-z]+(?<!rect)angle$",
    re.IGNORECASE,
)
# The units of angles, forces, moments, powers and rates.
_NOT_A_LENGTH = re.compile(r"[(\[]?(deg.*|°|rad(ians?)?|n\W?m{0,2}|w|v|.+/.+)[)\]]?", re.IGNORECASE)
_NUMERIC = re.compile(r"[-+−]?[.,]?\d")
# Headers, without case or punctuation, by what they stand for. The earlier of two wins.
_ROLES = {
    "frame": "frame frameidx frameindex frameid framenumber framenum frameno framenr framecount "
    "frames fnum field coords",
    "time": "time timestamp times timesec timeseconds seconds sec t timems timestampms ms "
    "timestamps secs millis milliseconds minutes datetime",
    "person": "person personid personidx track trackid individual individuals animal subject "
    "subjectid body bodyid player playerid actor participant id",
    "joint": "joint jointname keypoint keypointname landmark landmarkname bodypart bodyparts "
    "marker markername node point jointid jointindex jointidx keypointid keypointindex keypoints "
    "landmarkid landmarkindex landmarkidx pointid part name label index id",
    "group": "type component",
    "fps": "fps framerate",
}


def _plain(cell: str) -> str:
    """A title without its unit, case or punctuation."""
    return squeezed(_UNIT.sub("", cell))


def _lone_field(cell: str) -> str:
    """The field that a long table's column holds, such as x for pos_x or x_px, or else ""."""
    found = _LONE_FIELD.fullmatch(_plain(cell[:200]))
    return (found[1] or found[2]) if found else ""


def _is_foreign(cell: str, role: str) -> bool:
    """Whether a cell is a word that cannot be meant as a value of this role."""
    if role == "time" and clock_in(cell) is not None:
        return False
    return is_word(cell) and cell[0] != "#" and not has_digit_groups(cell)


@dataclass
class Columns:
    """Where things are in a table that is wide (a row per pose) or long (a row per point)."""

    header: Sequence[str]
    # By (person, point): the column of each field. A long table has the one point "".
    points: dict[tuple[str, str], dict[str, int]] = field(default_factory=lambda: defaultdict(dict))
    # The column of each of the `_ROLES` that the table has.
    roles: dict[str, int] = field(default_factory=dict)
    # A coordinate that has two columns, for the error.
    repeated: str | None = None
    # The points that lack a z while others have one. If they are the majority, every z is left
    # out, and otherwise they are.
    without_z: list[str] = field(default_factory=list)
    # Whether the times are a clock's, such as 14:05:09.25, and not plain numbers.
    has_clock_times: bool = False

    @property
    def is_long(self) -> bool:
        return ("", "") in self.points

    @property
    def ordered_by(self) -> str | None:
        """The role that puts the rows in order: "frame", else "time", else None."""
        return next((role for role in ("frame", "time") if role in self.roles), None)

    @property
    def time_title(self) -> str:
        return self.header[self.roles["time"]]

    def add(self, person: str, point: str, name: str, column: int) -> None:
        point = _POSITION.sub("", point) or point
        if not _NOT_A_POINT.search(point):
            if name in self.points[person, point] and name in "xyz":
                self.repeated = f"{name} of {point}"
            self.points[person, point][name] = column

    def finish(self) -> "Columns":
        """After the last `add`: keep the whole points, and find the other columns' roles."""
        self.points = {key: at for key, at in self.points.items() if "x" in at and "y" in at}
        flat = [key for key, at in self.points.items() if "z" not in at]
        if 0 < len(flat) < len(self.points):
            self.without_z = [point for _, point in flat]
            if 2 * len(flat) <= len(self.points):
                self.points = {key: at for key, at in self.points.items() if "z" in at}
        if not self.points:
            return self
        taken = {column for at in self.points.values() for column in at.values()}
        free = {_plain(c): i for i, c in reversed(list(enumerate(self.header))) if i not in taken}
        wanted = ["joint", "group"] if self.is_long else []
        for role in (*wanted, "frame", "time", "person", "fps"):
            if name := next((name for name in _ROLES[role].split() if name in free), None):
                self.roles[role] = free.pop(name)
        if "time" not in self.roles:
            for column in sorted(free.values()):
                if is_time_title(self.header[column]):
                    self.roles.setdefault("time", column)
        return self

    @property
    def allows_surplus(self) -> bool:
        """Captury, which copies Vicon's header, writes untitled values after the points."""
        return len(self.header) > 1 and _plain(self.header[1]) == "subframe"

    def take_units(self, units: Sequence[str]) -> None:
        """From a row of units: leave out what is no position, and name the unit of time."""
        units = [*units, *[""] * len(self.header)]
        for key, at in list(self.points.items()):
            if _NOT_A_LENGTH.fullmatch(unit := units[at["x"]][:40]) and is_word(unit):
                del self.points[key]
        if (time := self.roles.get("time")) is not None and named_unit(units[time]):
            self.name_time_unit(units[time])

    def name_time_unit(self, unit: str) -> None:
        time = self.roles["time"]
        self.header = [*self.header[:time], f"time {unit}", *self.header[time + 1 :]]

    def take_first_rows(self, cells_under: Callable[[int], Iterator[str]]) -> None:
        """Note a clock's times, and pass over a role that holds words, such as images' names.

        One word above numbers or times is a mistake. Its role stays, so that the parser names it.
        """
        for role in self.roles.keys() & {"frame", "time", "fps"}:
            cells = cells_under(self.roles[role])
            cell = first = next(cells, "")
            if _is_foreign(first, role):
                others = (c for c in cells if c != first and (is_word(c) or is_number(c)))
                cell = next(others, first)
            if _is_foreign(cell, role):
                del self.roles[role]
            elif role == "time" and clock_in(cell) is not None:
                self.has_clock_times = True
                self.name_time_unit("s")

    def coordinates(self) -> list[list[int]]:
        """The columns of x, y and z for each point; no z unless every point has one."""
        axes = "xyz" if all("z" in at for at in self.points.values()) else "xy"
        return [[at[axis] for axis in axes] for at in self.points.values()]

    def scores(self) -> list[int]:
        """The column of each point's confidence, or -1."""
        return [next((at[s] for s in _FIELDS[3:] if s in at), -1) for at in self.points.values()]

    def title(self, role: str) -> str:
        return squeezed(self.header[self.roles[role]])


def kinds_of(columns: Columns) -> str:
    """How to parse each column: see `parse_rows`."""
    if columns.repeated:
        raise ValueError(f"expected each column once, got {columns.repeated} twice")
    if not columns.points:
        raise ValueError("expected positions, but the units are those of angles, forces or rates")
    kinds = ["-"] * len(columns.header)
    for point in [*columns.coordinates(), columns.scores()]:
        for column in point:
            kinds[column] = "n" if column >= 0 else kinds[column]
    for role, column in columns.roles.items():
        kinds[column] = "t" if role in TEXT_ROLES else "n"
    if columns.has_clock_times:
        kinds[columns.roles["time"]] = "c"
    return "".join(kinds)


class TableStart(NamedTuple):
    """A table's first row of data, and what the lines above it say."""

    line: Line
    delimiter: str
    # None for bare rows of numbers.
    columns: Columns | None
    # The offset at which the rows end, if the text goes on after them.
    stop: int | None = None
    fps: float | None = None
    up: str | None = None


def _cells_under(lines: Iterable[Line], delimiter: str) -> Callable[[int], Iterator[str]]:
    """Gives a column's cells in the first rows. Only the lines that are asked for are split."""
    filled = (line for line in islice(lines, FIRST_ROWS) if not line.is_comment)
    rows: Iterator[list[str]] = (line.cells(delimiter) for line in filled)

    def cells_under(column: int) -> Iterator[str]:
        nonlocal rows
        rows, own = tee(rows)
        return ("".join(cells[column : column + 1]) for cells in own)

    return cells_under


def start_under(columns: Columns, delimiter: str, lines: Iterator[Line]) -> TableStart:
    """The first row of data among the lines under a header, past comments and units."""
    xs = [at["x"] for at in columns.points.values()]
    for line in islice(lines, limits.MAX_HEADER_LINES):
        if line.is_comment:
            continue
        own = delimiter if delimiter in line.text or len(line.cells()) == 1 else line.delimiter()
        cells = line.cells(own)
        under_x = [cells[column] for column in xs if column < len(cells)]
        are_units = "frame" in columns.roles or any(map(is_word, under_x)) or set(cells) == {"-"}
        if are_units and not any(_NUMERIC.match(c) or is_failed_formula(c) for c in cells):
            columns.take_units(cells)
            continue
        columns.take_first_rows(_cells_under(chain([line], lines), own))
        return TableStart(line, own, columns)
    raise ValueError("expected rows of numbers under the header, got none")


def _of_stacked_rows(rows: Sequence[Sequence[str]]) -> Columns:
    """x, y and z under their points' names, as DeepLabCut and Vicon write them."""
    *above, fields = rows
    above = [[*row, *[""] * (len(fields) - len(row))] for row in above]
    titled = {_plain("".join(row[:1] if row[0] else row[:2])): row for row in above}
    names = titled.get("bodyparts") or titled.get("name") or above[-1]
    people = titled.get("individuals") or [""] * len(fields)
    columns = Columns([cell or name for cell, name in zip(fields, names, strict=False)])
    person = point = ""
    for column, cell in enumerate(fields):
        if (name := _plain(cell)) in _FIELDS and "'" not in cell:  # Vicon's X' is a velocity
            person, point = people[column] or person, names[column] or point
            if point and all(row[column].lower() != "rotation" for row in above):
                columns.add(person, point, name, column)
    return columns.finish()


def _of_one_row(header: Sequence[str], convention: re.Pattern[str] | None) -> Columns:
    """A wide table whose titles follow a convention, or without one a long table."""
    columns = Columns(header)
    for column, cell in enumerate(header):
        if convention is None and (name := _lone_field(cell)):
            columns.add("", "", name, column)
        elif convention and (found := convention.fullmatch(_UNIT.sub("", cell[:200]))):
            columns.add("", found["point"].lower(), found["field"].lower(), column)
    return columns.finish()


def columns_of(rows: Sequence[Sequence[str]]) -> Columns | None:
    """The layout that the last of these rows is the header of, if it is one."""
    header = rows[-1]
    if not any("x" in cell[:1].lower() or "x" in cell[-12:].lower() for cell in header):
        return None
    xs = sum(cell[:1] in ("x", "X") and _plain(cell) == "x" for cell in header)
    if xs > 1 and len(rows) > 1:
        columns = _of_stacked_rows(rows)
    else:
        if "x.1" in header or "X.1" in header:  # pandas numbers a repeated title, but not its first
            header = [f"{cell}.0" if cell.lower() in _FIELDS else cell for cell in header]
        columns = _of_one_row(header, _CONVENTIONS[0])
        if 4 * len(columns.points) < len(header):
            columns = max(
                columns, _of_one_row(header, _CONVENTIONS[1]), key=lambda c: len(c.points)
            )
        may_be_long = xs < 2 and len(columns.points) < _SURELY_WIDE
        if may_be_long and "joint" in (long := _of_one_row(header, None)).roles:
            return long
    return columns if len(columns.points) > 1 else None
