"""Tables in JSON, with an object for each row, as pandas' `to_json(orient="records")` writes."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek.io import limits
from poseseek.io.formats.columns import columns_of
from poseseek.io.formats.data_frame import from_data_frame
from poseseek.io.formats.json_text import parse_json
from poseseek.io.parsed import Hints, Parsed

_FIRST_OF_SEVERAL = re.compile(r"\s*\[?\s*(\{[^{}\[\]]*\})\s*,?\s*\{")


class _Table:
    """As much of a Polars data frame as its reader uses."""

    def __init__(self, records: Sequence[dict[str, Any]]) -> None:
        self._records = records
        self.columns = list(dict.fromkeys(chain.from_iterable(records)))
        most = limits.padded_values(sum(map(len, records)))
        limits.check_count(len(records) * len(self.columns), most, "cells")

    def __len__(self) -> int:
        return len(self._records)

    def row(self, place: int) -> list[Any]:
        return [self._records[place].get(title) for title in self.columns]

    def to_series(self, place: int) -> NDArray[Any]:
        title = self.columns[place]
        cells = (record.get(title) for record in self._records)
        return np.array([np.nan if cell is None else cell for cell in cells])


def is_row(record: object) -> bool:
    """A lone point has an x and a y too, but a long table also says in which frame."""
    if not isinstance(record, dict) or any(isinstance(v, (dict, list)) for v in record.values()):
        return False
    if (columns := columns_of([["", *record]])) is None:
        return False
    if columns.is_long:
        return "frame" in columns.roles or "time" in columns.roles
    return len(columns.points) > 1


def opens_with_row(text: str) -> bool:
    found = _FIRST_OF_SEVERAL.match(text)
    return bool(found and is_row(parse_json(found[1].encode())))


def from_rows(document: Any, hints: Hints) -> Parsed:
    return from_data_frame(_Table(document), hints)
