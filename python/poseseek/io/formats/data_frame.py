"""pandas and Polars data frames, laid out like the tables in files."""

from datetime import datetime, time
from typing import Any

import numpy as np

from poseseek._core.io import clock_seconds
from poseseek.io.formats.columns import columns_of, kinds_of
from poseseek.io.formats.records import Records, from_records
from poseseek.io.meaning.arrangement import from_rows
from poseseek.io.parsed import Hints, Parsed
from poseseek.io.points import numbers

_ABSENT = ("", "nan", "None", "<NA>")


def _header(frame: Any) -> list[list[str]]:
    """A row for each level of the columns, led by the level's name as in a file."""
    levels = [str(name or "") for name in getattr(frame.columns, "names", [""])]
    titles = [title if isinstance(title, tuple) else (title,) for title in frame.columns]
    if len(levels) == 1:
        return [["", *("_".join(map(str, title)) for title in titles)]]
    return [[name, *(str(title[level]) for title in titles)] for level, name in enumerate(levels)]


def _holds_dates(column: Any) -> bool:
    """Dates and durations become seconds, whatever their title says."""
    values = np.asarray(column)
    return values.dtype.kind in "mM" or (len(values) > 0 and isinstance(values[0], datetime))


def _numeric(column: Any, title: str) -> Any:
    values = np.asarray(column)
    if len(values) and isinstance(values[0], datetime):  # with a time zone
        values = np.array([(stamp - values[0]).total_seconds() for stamp in values])
    if values.dtype.kind in "mM" and len(values):
        return (values - np.fmin.reduce(values)) / np.timedelta64(1, "s")
    if values.dtype.kind not in "fiub":
        values = np.where(np.isin(values.astype(str), _ABSENT), np.nan, values.astype(object))
    try:
        return values if values.dtype.kind == "f" else values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"expected numbers under {title!r}: {error}") from None


def _clock_seconds(column: Any) -> Any:
    texts = np.asarray(column).astype(str)
    seconds = np.array(
        [clock_seconds(text.encode(errors="replace")) for text in texts.tolist()], float
    )
    for text in np.setdiff1d(texts[np.isnan(seconds)], (*_ABSENT, "NaT"))[:1].tolist():
        raise ValueError(f"expected a time such as 14:05:09.25 in every row, got {text[:40]!r}")
    return seconds


def from_data_frame(frame: Any, hints: Hints) -> Parsed:
    is_pandas = hasattr(frame, "iloc")
    if is_pandas and not any(frame.index.names) and frame.index.dtype.kind in "mM":
        frame = frame.rename_axis("datetime")
    if is_pandas and any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = columns_of(_header(frame))
    if columns is None:
        if not all(np.asarray(frame[title]).dtype.kind in "fiu" for title in frame.columns):
            raise ValueError(
                "expected columns such as frame, nose_x, nose_y or frame, joint, x, y, got "
                f"{list(frame.columns)[:8]}"
            )
        return from_rows(numbers(frame.to_numpy(), "the rows"), hints, as_copy=True)

    columns.roles = {role: column for role, column in columns.roles.items() if column}
    first_row = (frame.iloc[0] if is_pandas else frame.row(0)) if len(frame) else ()
    columns.take_first_row(["", *(str(c) if isinstance(c, str | time) else "" for c in first_row)])
    cells = {}
    labels: list[str] = []
    for place, kind in enumerate(kinds_of(columns)):
        if kind == "-":
            continue
        column = frame.iloc[:, place - 1] if is_pandas else frame.to_series(place - 1)
        if kind == "n":
            cells[place] = _numeric(column, columns.header[place])
            if place in columns.roles.values():
                cells[place] = cells[place].astype(np.float64)  # a copy, as it may be mended
            if place == columns.roles.get("time") and _holds_dates(column):
                columns.name_time_unit("s")
        elif kind == "c":
            cells[place] = _clock_seconds(column)
        else:
            texts, codes = np.unique(np.asarray(column).astype(str), return_inverse=True)
            cells[place] = np.where(np.isin(texts, _ABSENT)[codes], np.nan, len(labels) + codes)
            labels += [text.removesuffix(".0") for text in texts.tolist()]
    return from_records(columns, Records(cells, labels, np.arange(len(frame))), hints)
