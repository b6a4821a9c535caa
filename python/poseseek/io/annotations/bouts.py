"""Tables with a row for each bout, or with one for its START and one for its STOP."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from poseseek.io.annotations.grid import (
    LABEL,
    RECORDING,
    SUBJECT,
    Grid,
    Row,
    TimeColumn,
    is_time,
    time_in,
    unit_of_columns,
)
from poseseek.io.annotations.marks import UNNAMED, Mark, Sheet, Unit, label_of
from poseseek.pose.naming import some_of

OWN_COLUMNS = ["recording", "label", "start", "stop"]
# A further column, which a report writes since whoever marks there looks at only some places.
PARTIAL = "partial"

_STATUS = ["status", "behaviortype", "behaviourtype", "state", "type", "event"]
_ENDS = {"start": "start", "begin": "start", "stop": "stop", "end": "stop", "point": "point"}
# Columns of text that are not the label.
_REMARKS = ("comment", "note", "remark", "mirrored")


def span_columns(grid: Grid) -> tuple[TimeColumn, TimeColumn, bool] | None:
    """The columns of the start and of the stop, and whether the second is a duration instead."""
    starts = grid.time_columns("start")
    for role in ("stop", "duration"):
        pairs = [(start, end) for start in starts for end in grid.time_columns(role)]
        alike = [(start, end) for start, end in pairs if start.unit == end.unit]
        compatible = [
            (start, end)
            for start, end in pairs
            if not (start.unit and end.unit) or "frames" not in (start.unit, end.unit)
        ]
        if alike or compatible:
            return *(alike or compatible)[0], role == "duration"
    return None


def _label_column(grid: Grid) -> int | None:
    """The column that is named like a label, or else the only other one with text."""
    if (named := grid.column(LABEL)) is not None:
        return named
    taken = grid.column(RECORDING), grid.column(SUBJECT)
    others = [
        place
        for place, name in enumerate(grid.names)
        if place not in taken
        and not name.startswith(_REMARKS)
        and any(row.at(place) for row in grid.rows)
        and not any(is_time(row.at(place)) for row in grid.rows)
    ]
    if len(others) > 1:
        titles = some_of(grid.titles[place] for place in others)
        raise ValueError(f"the labels could be in any of {titles}: call their column 'label'")
    return others[0] if others else None


def read_bouts(grid: Grid, given: Unit | None) -> Sheet:
    columns = span_columns(grid)
    assert columns is not None
    first, second, is_duration = columns
    if grid.rows and grid.rows[-1].at(0).lower().rstrip(":") in ("total", "totals", "sum"):
        grid = replace(grid, rows=grid.rows[:-1])
    unit, is_assumed = unit_of_columns(grid.rows, [first, second], given)
    # Whole numbers are surely frames in our own table of labels, and beside times in seconds.
    is_ours = grid.titles[: len(OWN_COLUMNS)] == OWN_COLUMNS or len(grid.time_columns("start")) > 1
    is_assumed = is_assumed and not (is_ours and unit == "frames")
    second_unit = second.unit if second.unit not in (None, first.unit) and first.unit else unit
    is_inclusive = unit == "frames" and "last" in grid.names[second.place]
    label, recording, subject = _label_column(grid), grid.column(RECORDING), grid.column(SUBJECT)
    partial = grid.column([PARTIAL])
    has_partial = any(row.at(partial).lower() == "yes" for row in grid.rows)
    marks = []
    for row in grid.rows:
        if any(row.cells[len(grid.titles) :]):
            raise ValueError(
                f"{row.where}: expected {len(grid.titles)} cells, got {len(row.cells)}; "
                "put quotes around a cell that holds the separator"
            )
        start, stop = time_in(row, first.place, unit), time_in(row, second.place, second_unit)
        stop += start if is_duration else is_inclusive
        name = UNNAMED if label is None else label_of(row.at(label))
        # A row that was typed in later may leave the cell empty.
        is_partial = has_partial and row.at(partial).lower() != "no"
        whose = row.sources(recording), row.at(subject) or None
        marks.append(Mark(name, start, stop, row.where, *whose, is_partial))
    return Sheet(marks, unit == "frames", is_assumed, names_recordings=recording is not None)


def status_column(grid: Grid) -> int | None:
    """The column that says START and STOP, if there is one."""
    places = (grid.names.index(name) for name in _STATUS if name in grid.names)
    return next(
        (at for at in places if any(row.at(at).lower() in _ENDS for row in grid.rows)), None
    )


def starts_with_stops(
    grid: Grid, time_of: Callable[[Row], float], label: int | None, keys: list[int | None]
) -> Iterator[tuple[Row, float, float]]:
    """Each START's row with its time and its STOP's. They agree in `label` and the `keys`.

    One behaviour may be under way twice with different modifiers.
    """
    status = status_column(grid)
    modifiers = [place for place, name in enumerate(grid.names) if name.startswith("modifier")]
    begun: dict[tuple[str, ...], dict[tuple[str, ...], Row]] = defaultdict(dict)
    for row in sorted(grid.rows, key=time_of):
        end, name = _ENDS.get(row.at(status).lower()), row.at(label)
        own, variant = begun[(name, *map(row.at, keys))], tuple(map(row.at, modifiers))
        if end == "point":
            yield row, time_of(row), time_of(row)
        elif end == "start":
            if variant in own:
                raise ValueError(
                    f"{own[variant].where}: the START of {name!r} has no STOP before its next "
                    f"START, on {row.where}"
                )
            own[variant] = row
        elif end == "stop":
            if not own:
                raise ValueError(f"{row.where}: the STOP of {name!r} has no START")
            first = own.pop(variant if variant in own else next(iter(own)))
            yield first, time_of(first), time_of(row)
        else:
            raise ValueError(f"{row.where}: expected START, STOP or POINT, got {row.at(status)!r}")
    if unpaired := [row for own in begun.values() for row in own.values()]:
        row = min(unpaired)
        raise ValueError(f"{row.where}: the START of {row.at(label)!r} has no STOP")


def read_ends(grid: Grid, given: Unit | None) -> Sheet:
    moment, status = grid.time_columns("moment")[0], status_column(grid)
    unit, _ = unit_of_columns(grid.rows, [moment], given)
    label = grid.column([name for name in LABEL if grid.column([name]) != status])
    recording, subject = grid.column(RECORDING), grid.column(SUBJECT)
    bouts = starts_with_stops(
        grid, lambda row: time_in(row, moment.place, unit), label, [recording, subject]
    )
    marks = [
        Mark(
            UNNAMED if label is None else label_of(row.at(label)),
            start,
            stop,
            row.where,
            row.sources(recording),
            row.at(subject) or None,
        )
        for row, start, stop in sorted(bouts)
    ]
    return Sheet(marks, unit == "frames", names_recordings=recording is not None)
