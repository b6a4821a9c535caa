"""pandas and Polars data frames, laid out like the tables in files."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek.io.formats.typed_table import Header, TypedTable


def _of_pandas(frame: Any, place: int, rows: slice) -> NDArray[Any]:
    return np.asarray(frame.iloc[:, place])[rows]


def _of_polars(frame: Any, place: int, rows: slice) -> NDArray[Any]:
    return np.asarray(frame.to_series(place)[rows])


def table_of(frame: Any) -> TypedTable:
    """An index of pandas becomes a column if it has a name, or holds times."""
    is_pandas = hasattr(frame, "iloc")
    if is_pandas and not any(frame.index.names) and frame.index.dtype.kind in "mM":
        frame = frame.rename_axis("datetime")
    if is_pandas and any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    levels = tuple(str(name or "") for name in getattr(frame.columns, "names", [""]))
    titles = [
        tuple(map(str, name if isinstance(name, tuple) else [name])) for name in frame.columns
    ]
    column = _of_pandas if is_pandas else _of_polars
    columns = [partial(column, frame, place) for place in range(len(titles))]
    return TypedTable(Header(levels, titles), columns, len(frame))
