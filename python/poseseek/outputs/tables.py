"""Matches and detections as rows."""

import dataclasses
import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from poseseek.io.spreadsheet import header_text, table_text
from poseseek.retrieval.results import Match

if TYPE_CHECKING:
    import pandas as pd

_FIELDS = [field for field in dataclasses.fields(Match) if field.compare]
COLUMNS = [field.name for field in _FIELDS]
_HEADER = header_text(COLUMNS)
# Columns are only ever added at the end, so the files of every release begin alike.
CSV_OPENING = _HEADER[: _HEADER.index(",probability")].encode() + rb"(,probability)?\r\n"
JSON_OPENING = rb'\[\]\n$|\[\n  \{\n    "recording": .*\n    "start": \d+,\n    "stop": '


def matches_frame(matches: Iterable[Match]) -> "pd.DataFrame":
    """A pandas data frame with a row for each match and a column for each of its attributes."""
    import pandas as pd

    numeric = {field.name: field.type for field in _FIELDS if field.type in (int, float, bool)}
    return pd.DataFrame(records(matches, COLUMNS), columns=COLUMNS).astype(numeric)


def records(items: Iterable[object], columns: Sequence[str]) -> list[dict[str, Any]]:
    """Each item's attributes of these names, with Python's own numbers for NumPy's."""

    def plain(cell: Any) -> Any:
        return cell.item() if isinstance(cell, np.generic) else cell

    return [{column: plain(getattr(item, column)) for column in columns} for item in items]


def csv_text(items: Iterable[object], columns: Sequence[str]) -> str:
    return table_text(columns, (list(row.values()) for row in records(items, columns)))


def json_text(items: Iterable[object], columns: Sequence[str]) -> str:
    return json.dumps(records(items, columns), indent=2) + "\n"
