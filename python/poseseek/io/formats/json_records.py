"""Tables in JSON, with an object for each row, as pandas' `to_json(orient="records")` writes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek.io import limits
from poseseek.io.formats.columns import columns_of
from poseseek.io.formats.json_text import parse_json
from poseseek.io.formats.typed_table import Header, TypedTable, from_table
from poseseek.io.parsed import Hints, Parsed

_FIRST_OF_SEVERAL = re.compile(r"\s*\[?\s*(\{[^{}\[\]]*\})\s*,?\s*\{")


def is_row(record: object) -> bool:
    """A lone point has an x and a y too, but a long table also says in which frame."""
    if not isinstance(record, dict) or any(isinstance(v, (dict, list)) for v in record.values()):
        return False
    if (columns := columns_of([["", *record]])) is None:
        return False
    return not columns.is_long or columns.ordered_by is not None


def opens_with_row(text: str) -> bool:
    found = _FIRST_OF_SEVERAL.match(text)
    with suppress(ValueError):  # text that is no JSON shows no sign of poses
        return bool(found and is_row(parse_json(found[1].encode())))
    return False


def _column(records: Sequence[dict[str, Any]], title: str, rows: slice) -> NDArray[Any]:
    cells = (record.get(title) for record in records[rows])
    return np.array([np.nan if cell is None else cell for cell in cells])


def titles_of(records: Sequence[dict[str, Any]]) -> list[str]:
    """The keys of all the records, since any of them may lack some."""
    titles = list(dict.fromkeys(chain.from_iterable(records)))
    most = limits.padded_values(sum(map(len, records)))
    limits.check_count(len(records) * len(titles), most, "cells")
    return titles


def from_rows(records: Sequence[dict[str, Any]], hints: Hints) -> Parsed:
    titles = titles_of(records)
    header = Header(("",), [(title,) for title in titles])
    columns = [partial(_column, records, title) for title in titles]
    return from_table(TypedTable(header, columns, len(records)), hints)
