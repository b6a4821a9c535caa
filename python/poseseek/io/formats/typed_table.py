"""Tables whose columns have types, unlike those of text: data frames, Parquet, HDF5 and JSON."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, time
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._core.io import clock_seconds
from poseseek.io import limits
from poseseek.io.formats.columns import FIRST_ROWS, Columns, columns_of, kinds_of
from poseseek.io.formats.records import Records, from_records
from poseseek.io.meaning.arrangement import from_rows
from poseseek.io.parsed import Hints, Parsed
from poseseek.pose.naming import some_of

# A column's name at each level of the header.
Title = tuple[str, ...]
# Gives some rows of a column, so that a column which holds no poses need never be decoded.
Column = Callable[[slice], NDArray[Any]]

LONGEST_TEXT = 200
_MOST_LEVELS = 8
_ABSENT = ("", "nan", "None", "<NA>")


def title_of(name: object) -> Title:
    """From a column's name as pandas has it: a text or a number, or a tuple of them."""
    parts = name if isinstance(name, tuple) else (name,)
    if len(parts) > _MOST_LEVELS or not all(isinstance(p, str | int | float | None) for p in parts):
        raise ValueError("a column's name is neither text nor a number")
    return tuple(str(part)[:LONGEST_TEXT] for part in parts)


class Header(NamedTuple):
    # The name of each level, which may be empty. DeepLabCut's last is "coords".
    levels: Title
    titles: list[Title]

    def index_title(self, name: str | None, *, is_numeric: bool) -> Title | None:
        """The title under which pandas' index counts as a column, if it does.

        In DeepLabCut's tables it has no name, and holds frame numbers or the names of images.
        """
        if len(self.levels) > 1:
            name = (name or "frame") if is_numeric else None
        return None if name is None else (*[""] * (len(self.levels) - 1), name)

    def meaning(self) -> Columns | None:
        """What the columns hold, if it is poses. They count from 1, after the levels' names."""
        if len(self.levels) == 1:
            return columns_of([["", *map("_".join, self.titles)]])
        rows = [[name, *(title[i] for title in self.titles)] for i, name in enumerate(self.levels)]
        return columns_of(rows)


class TypedTable(NamedTuple):
    header: Header
    columns: Sequence[Column]
    length: int


def _holds_dates(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "mM" or isinstance(values[0], datetime)


def _seconds_of_dates(values: NDArray[Any]) -> NDArray[np.float64]:
    if isinstance(values[0], datetime):  # with a time zone
        return np.array([(stamp - values[0]).total_seconds() for stamp in values])
    return np.asarray((values - np.fmin.reduce(values)) / np.timedelta64(1, "s"))


def _numbers(values: NDArray[Any], title: str) -> NDArray[Any]:
    """Floats are not copied."""
    if _holds_dates(values):
        return _seconds_of_dates(values)
    if values.dtype.kind not in "fiub":
        values = np.where(np.isin(values.astype(str), _ABSENT), np.nan, values.astype(object))
    try:
        return values if values.dtype.kind == "f" else values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"expected numbers under {title!r}: {error}") from None


def _clock_seconds(values: NDArray[Any]) -> NDArray[np.float64]:
    texts = values.astype(str)
    seconds = np.array(
        [clock_seconds(text.encode(errors="replace")) for text in texts.tolist()], float
    )
    for text in np.setdiff1d(texts[np.isnan(seconds)], (*_ABSENT, "NaT"))[:1].tolist():
        raise ValueError(f"expected a time such as 14:05:09.25 in every row, got {text[:40]!r}")
    return seconds


def _as_text(values: NDArray[Any]) -> Iterator[str]:
    """Dates are left empty, since their type says what they are."""
    return (str(cell) if isinstance(cell, str | time | int | float) else "" for cell in values)


def _records(table: TypedTable, columns: Columns) -> Records:
    """The columns that are needed, as the parser of text would give them."""
    columns.roles = {role: place for role, place in columns.roles.items() if place}
    columns.take_first_rows(lambda place: _as_text(table.columns[place - 1](slice(FIRST_ROWS))))
    cells = {}
    labels: list[str] = []
    for place, kind in enumerate(kinds_of(columns)):
        if kind == "-":
            continue
        values = table.columns[place - 1](slice(None))
        if kind == "n":
            cells[place] = _numbers(values, columns.header[place])
            if place in columns.roles.values():
                cells[place] = cells[place].astype(np.float64)  # a copy, as it may be mended
            if place == columns.roles.get("time") and _holds_dates(values):
                columns.name_time_unit("s")
        elif kind == "c":
            cells[place] = _clock_seconds(values)
        else:
            texts, codes = np.unique(values.astype(str), return_inverse=True)
            cells[place] = np.where(np.isin(texts, _ABSENT)[codes], np.nan, len(labels) + codes)
            labels += [text.removesuffix(".0") for text in texts.tolist()]
    return Records(cells, labels, np.arange(table.length))


def _bare_rows(table: TypedTable) -> NDArray[np.float64]:
    columns = [column(slice(None)) for column in table.columns]
    if not all(values.dtype.kind in "fiu" for values in columns):
        raise ValueError(
            "expected columns such as frame, nose_x, nose_y or frame, joint, x, y, got "
            + some_of(map(" ".join, table.header.titles))
        )
    return np.stack(columns, axis=1, dtype=np.float64)


def from_table(table: TypedTable, hints: Hints) -> Parsed:
    limits.check_count(len(table.columns), limits.MAX_COLUMNS, "columns")
    if not table.length or not table.columns:
        raise ValueError("expected rows of numbers, got none")
    if (columns := table.header.meaning()) is None:
        return from_rows(_bare_rows(table), hints, as_copy=True)
    parsed = from_records(columns, _records(table, columns), hints)
    parsed.format = "deeplabcut" if table.header.levels[-1] == "coords" else ""
    return parsed
