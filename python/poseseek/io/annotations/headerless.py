"""A table of bouts without a header, as Audacity and ELAN export it and as people type it."""

import re
from collections.abc import Iterator
from itertools import dropwhile, islice

from poseseek.io import limits
from poseseek.io.annotations.grid import Grid, Row, is_time, seconds_in, text_rows
from poseseek.io.annotations.marks import UNNAMED, NotLabelsError, Options
from poseseek.io.text import filled_lines, number_in

# Such as 0:05-0:08 or 40 to 70.
_RANGE = re.compile(r"(\d[\d:.,]*\s*m?s?)\s*(?:-|\u2013|-->|to)\s*(\d[\d:.,]*\s*m?s?)")
_DASHES = ("-", "\u2013", "-->", "to")
_AUDACITY = re.compile(r"\d+[.,]\d{6}\t\d+[.,]\d{6}(\t|$)")
# ELAN's export has the most: a tier, a participant, three times in four notations, and a value.
_MOST_CELLS = 16
_EXPECTED = (
    "expected an ELAN, BORIS, Caltech or Bento file, or a table with a label, a start and a stop"
)


def _tidied(row: Row, delimiter: str) -> Row:
    """With ranges as two cells, and the words of a label as one."""
    cells: list[str] = []
    for place, cell in enumerate(row.cells):
        if found := _RANGE.fullmatch(cell):
            cells += [found[1].strip(), found[2].strip()]
        elif cell in _DASHES and cells and is_time(cells[-1]) and is_time(row.at(place + 1)):
            continue
        elif delimiter == " " and cells and not is_time(cell) and not is_time(cells[-1]):
            cells[-1] += f" {cell}"
        else:
            cells.append(cell)
    return Row(row.number, cells)


def _delimiter(text: str) -> str:
    """The delimiter of the first line that has two times."""
    for line in islice(filled_lines(text), limits.MAX_HEADER_LINES):
        for delimiter in ["\t"] if _AUDACITY.match(line.text) else [line.delimiter(), " "]:
            cells = _tidied(Row(line.number, line.cells(delimiter)), delimiter).cells
            if sum(map(is_time, cells)) >= 2 and not line.is_comment:
                if len(cells) > _MOST_CELLS:
                    raise NotLabelsError(f"{_EXPECTED}, got {len(cells)} columns")
                return delimiter
    raise NotLabelsError(_EXPECTED)


def _rows(text: str) -> list[Row]:
    """Without the lines above the first that could be a bout, such as a title."""
    delimiter = _delimiter(text)
    rows = (_tidied(row, delimiter) for row in text_rows(text, 0, delimiter))
    # Audacity puts a label's frequencies on a line that begins with a backslash.
    kept = (row for row in rows if not row.cells[0].startswith(("#", "\\")))

    def is_title(row: Row) -> bool:
        times = sum(map(is_time, row.cells))
        return times < 2 and (not times or len(row.cells) < 3 or delimiter == " ")

    if not (bouts := list(dropwhile(is_title, kept))):
        raise NotLabelsError(_EXPECTED)
    return bouts


def _distinct_times(rows: list[Row], places: list[int]) -> Iterator[int]:
    """The columns of times, without those that repeat one in another notation or are durations."""

    def values(place: int) -> list[float]:
        return [number_in(row.at(place)) or seconds_in(row.at(place)) or 0.0 for row in rows]

    def agree(these: list[float], those: list[float]) -> bool:
        return any(
            all(abs(this / scale - that) < 0.002 for this, that in zip(these, those, strict=True))
            for scale in (1, 1000)
        )

    kept: list[list[float]] = []
    for place in places:
        own = values(place)
        lengths = [[b - a for a, b in zip(*kept, strict=True)]] if len(kept) == 2 else []
        if len(places) == 2 or not any(agree(own, other) for other in kept + lengths):
            kept.append(own)
            yield place


def grid_of(text: str, options: Options) -> Grid:
    """The table, with names for its columns from what they hold."""
    rows = _rows(text)
    titles = [""] * max(len(row.cells) for row in rows)
    if any(_AUDACITY.match(line.text) for line in islice(filled_lines(text), 1)):
        times, words = [0, 1], [2]
        titles += [""]  # its labels may all be empty
    else:
        places = range(min(len(titles), _MOST_CELLS))
        timed = [at for at in places if 2 * sum(is_time(row.at(at)) for row in rows) > len(rows)]
        times = list(_distinct_times(rows, timed))
        words = [at for at in places if at not in timed and any(row.at(at) for row in rows)]
    recording = next((at for at in words[:-1] if options.seconds_of(rows[0].at(at))), None)
    labels = [place for place in words if place != recording]
    # ELAN's export begins with the tier and its participant, and ends with the value.
    is_elan = len(labels) > 1 and len(times) == 2 and labels[-2] < times[0] < labels[-1]
    if len(times) != 2 or (len(labels) > 1 and not (is_elan and "\t" in text)):
        raise NotLabelsError(
            f"{_EXPECTED}. Which column is which is unclear: add a header such as label,start,stop"
        )
    titles[times[0]], titles[times[1]] = "start", "stop"
    if recording is not None:
        titles[recording] = "recording"
    titles.append("label")
    for row in rows:
        label = next(filter(None, map(row.at, labels[-1:] + labels[:1])), UNNAMED)
        row.cells[:] = [*row.cells, *[""] * (len(titles) - 1 - len(row.cells)), label]
    return Grid(titles, rows)
