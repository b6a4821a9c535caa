"""Tables with a row for each frame: a column of 0 and 1 for each label, or one column of names."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from poseseek.io import limits
from poseseek.io.annotations.grid import (
    LABEL,
    RECORDING,
    SUBJECT,
    Grid,
    Row,
    is_time,
    text_rows,
    time_in,
    unit_of_columns,
)
from poseseek.io.annotations.marks import FILLERS, Mark, NotLabelsError, Sheet, Unit, label_of
from poseseek.io.spreadsheet import unguarded
from poseseek.io.text import filled_lines

OWN_FRAME_COLUMNS = ["recording", "person", "frame", "time"]

# DeepEthogram writes -1 where nobody has looked.
_FLAGS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "x"), True),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no", "", "-1", "na", "nan"), False),
}
_UNMARKED = {*FILLERS, "", "0", "0.0", "-", "-1", "na", "nan"}
# No behaviour is called so. A lone column of 0 and 1 with such a name holds class numbers.
_OF_NUMBERS = ("label", "labels", "class", "behavior", "behaviour")
# What pandas and R call a column of row numbers.
_INDEX = ["", "index", "unnamed0"]
_ROWS_LOOKED_AT = 20
# A few single events may lie evenly apart by chance.
_LEAST_STEPS = 10


def is_own(grid: Grid) -> bool:
    """Whether it is our own table, whose labels may be called anything, even start and stop."""
    return grid.titles[: len(OWN_FRAME_COLUMNS)] == OWN_FRAME_COLUMNS


def _flag_columns(grid: Grid) -> list[int]:
    """The columns that may hold a label's 0 and 1: all but names, times and remarks."""
    if is_own(grid):
        others = range(len(OWN_FRAME_COLUMNS), len(grid.titles))
        return [place for place in others if not grid.titles[place].endswith(" probability")]
    known = {grid.column(RECORDING), grid.column(SUBJECT)}
    known |= {column.place for column in grid.time_columns("moment")}
    first = grid.rows[:_ROWS_LOOKED_AT]

    def has_only_words(place: int) -> bool:
        cells = [row.at(place).lower() for row in first if row.at(place)]
        return bool(cells) and not any(cell in _FLAGS or is_time(cell) for cell in cells)

    return [
        place
        for place, name in enumerate(grid.names)
        if not (place in known or name in _INDEX or name.endswith("probability"))
        and not has_only_words(place)
    ]


def grid_of_flags(text: str) -> Grid | None:
    """The table, if it has a header over columns of 0 and 1, or only a column of labels."""
    for line in islice(filled_lines(text), limits.MAX_HEADER_LINES):
        # Under a lone name, a space belongs to the label.
        delimiter = line.delimiter() if len(line.cells()) > 1 else "\t"
        grid = Grid(line.cells(delimiter), [])
        if all(map(is_time, filter(None, grid.titles))):
            return None
        rows = text_rows(text, line.start + len(line.text), delimiter)
        grid.rows = first = list(islice(rows, _ROWS_LOOKED_AT))
        columns = _flag_columns(grid)
        has_flags = columns and all(
            len(row.cells) == len(grid.titles)
            and all(row.at(place).lower() in _FLAGS for place in columns)
            for row in first
        )
        has_flags = has_flags and any(row.at(place) for row in first for place in columns)
        if first and (has_flags or (len(grid.names) == 1 and grid.names[0] in LABEL)):
            grid.rows = [*first, *rows]
            return grid
    return None


def _is_flagged(row: Row, place: int) -> bool:
    if (flag := _FLAGS.get(row.at(place).lower())) is None:
        raise ValueError(f"{row.where}, column {place + 1}: expected 0 or 1, got {row.at(place)!r}")
    return flag


def _holds_labels(grid: Grid, place: int) -> bool:
    """Whether a column that is named like a label's has labels in it, and not flags.

    Of numbered classes, one recording may happen to show only 0 and 1.
    """
    cells = {row.at(place).lower() for row in grid.rows}
    is_alone = grid.names[place] in _OF_NUMBERS and _flag_columns(grid) == [place]
    are_numbers = is_alone and not is_own(grid) and cells - _UNMARKED <= {"1", "1.0"}
    return are_numbers or not cells <= _FLAGS.keys()


def _masks(grid: Grid, rows: list[Row]) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """For each label, the rows that have it."""
    place = grid.column(LABEL)
    if place is not None and _holds_labels(grid, place):
        cells = np.array([row.at(place) for row in rows], object)
        yield from ((name, cells == name) for name in set(cells) if name.lower() not in _UNMARKED)
        return
    for place in _flag_columns(grid):
        if is_own(grid) or grid.names[place] not in FILLERS:
            yield unguarded(grid.titles[place]), np.array([_is_flagged(row, place) for row in rows])


def _spans(
    moments: NDArray[np.float64], in_frames: bool
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """From when until when each row holds. After a skipped row, the one before has ended."""
    steps = np.diff(moments)
    step = float(np.median(steps)) if len(steps) else 0.0
    is_steady = len(steps) >= _LEAST_STEPS and np.mean(np.abs(steps - step) <= 0.25 * step) >= 0.75
    if (steps <= 0).any() or not (is_steady or (in_frames and step <= 1)):
        raise NotLabelsError(
            "expected a row for every frame, or else a start and a stop for each label, "
            "got single times at uneven steps"
        )
    if in_frames and moments[0] == 1 and (steps == 1).all():
        moments = moments - 1  # it counts from 1
    stops = moments + step
    stops[:-1] = np.where(steps <= 1.5 * step, moments[1:], stops[:-1])
    return moments, stops


def read(grid: Grid, given: Unit | None) -> Sheet:
    recording, subject = grid.column(RECORDING), grid.column(SUBJECT)
    times = grid.time_columns("moment")[:1]
    unit = unit_of_columns([], times, given)[0] if times else "frames"
    moment = times[0].place if times else grid.column(_INDEX)
    if moment is not None and not (times or any(row.at(moment) for row in grid.rows)):
        moment = None
    tracks: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in grid.rows:
        tracks[row.at(recording), row.at(subject)].append(row)
    marks = []
    for (_, person), rows in tracks.items():
        # An empty line is a frame too, where only its place numbers a row.
        moments = [
            row.number - rows[0].number if moment is None else time_in(row, moment, unit)
            for row in rows
        ]
        if moment is None and len(grid.titles) > 1:
            moments = list(range(len(rows)))
        starts, stops = _spans(np.array(moments, float), unit == "frames")
        follows = starts[1:] == stops[:-1]
        own = []
        for label, mask in _masks(grid, rows):
            continues = mask[1:] & mask[:-1] & follows
            firsts = np.flatnonzero(mask & np.r_[True, ~continues])
            lasts = np.flatnonzero(mask & np.r_[~continues, True])
            own += [
                Mark(label_of(label), starts[first], stops[last], rows[first].where)
                for first, last in zip(firsts, lasts, strict=True)
            ]
        marks += [
            mark._replace(sources=rows[0].sources(recording), subject=person or None)
            for mark in sorted(own, key=lambda mark: (mark.start, mark.label or ""))
        ]
    return Sheet(marks, unit == "frames", names_recordings=recording is not None)
