"""Tables of labels: where the header is, and which kind of table it begins."""

import re
from itertools import islice

from poseseek.io import limits
from poseseek.io.annotations import boris, by_frame, headerless
from poseseek.io.annotations.bouts import read_bouts, read_ends, span_columns, status_column
from poseseek.io.annotations.grid import LABEL, Grid, Row, is_time, text_rows
from poseseek.io.annotations.marks import NotLabelsError, Options, Sheet
from poseseek.io.formats.json_records import titles_of
from poseseek.io.formats.json_text import parse_json
from poseseek.io.text import filled_lines


def _is_header(grid: Grid) -> bool:
    has_moments = bool(grid.time_columns("moment"))
    is_bouts = span_columns(grid) is not None
    return is_bouts or by_frame.is_own(grid) or (has_moments and grid.column(LABEL) is not None)


def _grid(text: str) -> Grid | None:
    """The table under the first line that names a start and a stop, or a time and a label."""
    above: list[Row] = []
    for line in islice(filled_lines(text), limits.MAX_HEADER_LINES):
        delimiter = line.delimiter()
        cells = line._replace(text=line.text.lstrip("# ")).cells(delimiter)
        if _is_header(grid := Grid(cells, [], above)):
            if delimiter == " " and any(re.fullmatch(r"[(\[].*[)\]]", cell) for cell in cells):
                grid = Grid(re.findall(r"\S+(?: +[(\[]\S+)?", line.text), [], above)
            rows = text_rows(text, line.start + len(line.text), delimiter)
            # A name such as #3 begins like a comment. Joined files repeat the header.
            grid.rows = [
                row
                for row in rows
                if any(map(is_time, row.cells))
                or not (row.cells[0].startswith("#") or Grid(row.cells, []).names == grid.names)
            ]
            return grid
        above.append(Row(line.number, cells))
    return None


def _read(grid: Grid, options: Options) -> Sheet:
    if by_frame.is_own(grid):
        return by_frame.read(grid, None)
    if boris.is_export(grid):
        return boris.read(grid, options)
    if span_columns(grid):
        return read_bouts(grid, options.unit)
    if status_column(grid) is not None:
        return read_ends(grid, options.unit)
    return by_frame.read(grid, options.unit)


def read_table(text: str, options: Options) -> Sheet:
    if grid := _grid(text):
        return _read(grid, options)
    if grid := by_frame.grid_of_flags(text):
        return by_frame.read(grid, options.unit)
    return read_bouts(headerless.grid_of(text, options), options.unit)


def _cell(value: object) -> str:
    return "" if value is None else str(value).strip()


def read_json(text: str, options: Options) -> Sheet:
    """A list with an object for each bout, as the commands print."""
    try:
        records = parse_json(text.encode())
    except ValueError as error:
        raise NotLabelsError(error) from None
    if records == []:
        return Sheet([], in_frames=True)
    if isinstance(records, list) and all(isinstance(record, dict) for record in records):
        titles = titles_of(records)
        rows = [
            Row(number, [_cell(record.get(title)) for title in titles])
            for number, record in enumerate(records, 1)
        ]
        if span_columns(grid := Grid(titles, rows)):
            return read_bouts(grid, options.unit)
    raise NotLabelsError(
        "expected a list of objects with a label, a start and a stop; "
        "from a BORIS project, export the events"
    )
