"""Matches as rows."""

import dataclasses
import json
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING

from poseseek.io.spreadsheet import header_text, table_text
from poseseek.retrieval.results import Match

if TYPE_CHECKING:
    import pandas as pd

_FIELDS = [field for field in dataclasses.fields(Match) if field.compare]
COLUMNS = [field.name for field in _FIELDS]
_row = attrgetter(*COLUMNS)
_HEADER = header_text(COLUMNS)
# Columns are only ever added at the end, so the files of every release begin alike.
CSV_OPENING = _HEADER[: _HEADER.index(",probability")].encode() + rb"(,probability)?\r\n"
JSON_OPENING = rb'\[\]\n$|\[\n  \{\n    "recording": .*\n    "start": \d+,\n    "stop": '


def matches_frame(matches: Iterable[Match]) -> "pd.DataFrame":
    """A pandas data frame with a row for each match and a column for each of its attributes."""
    import pandas as pd

    numeric = {field.name: field.type for field in _FIELDS if field.type in (int, float, bool)}
    return pd.DataFrame(list(map(_row, matches)), columns=COLUMNS).astype(numeric)


def csv_text(matches: Sequence[Match]) -> str:
    return table_text(COLUMNS, map(_row, matches))


def json_text(matches: Sequence[Match]) -> str:
    return json.dumps([dict(zip(COLUMNS, _row(m), strict=True)) for m in matches], indent=2) + "\n"
