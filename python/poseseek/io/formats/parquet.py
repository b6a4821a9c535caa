"""Parquet tables, laid out like the tables in text files. pandas is not needed."""

import ast
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek.io import limits
from poseseek.io.errors import extra_module, library_errors
from poseseek.io.formats.typed_table import (
    LONGEST_TEXT,
    Column,
    Header,
    Title,
    TypedTable,
    from_table,
    title_of,
)
from poseseek.io.parsed import Format, Hints, Parsed

# Earlier releases unpickle a type that a file names.
_LEAST_PYARROW = 15


@contextmanager
def _opened(path: Path, **options: Any) -> Iterator[Any]:
    if int(extra_module("pyarrow", "Reading Parquet").__version__.split(".")[0]) < _LEAST_PYARROW:
        raise ImportError(f'Reading Parquet safely needs pip install "pyarrow>={_LEAST_PYARROW}"')
    parquet = extra_module("pyarrow.parquet", "Reading Parquet")
    # Given a name, pyarrow would take one such as s3:x for an address.
    with path.open("rb") as source, library_errors("a Parquet table"):
        yield parquet.ParquetFile(source, **options)


def _is_text(kind: Any) -> bool:
    return str(kind).startswith(("string", "large_string", "dictionary"))


def _is_number(kind: Any) -> bool:
    return str(kind).startswith(("int", "uint", "halffloat", "float", "double", "decimal", "null"))


def _is_cell(kind: Any) -> bool:
    """Lists, records and bytes, such as a picture in each row, are not read."""
    return _is_number(kind) or _is_text(kind) or str(kind).startswith(("timestamp", "duration"))


def _title(name: str, levels: int) -> Title:
    """pandas writes the tuple that names a column of a MultiIndex as its `repr`."""
    title = title_of(ast.literal_eval(name[: 10 * LONGEST_TEXT]) if levels > 1 else name)
    if len(title) != levels:
        raise ValueError(f"the column {name[:LONGEST_TEXT]!r} does not have {levels} names")
    return title


def _layout(schema: Any) -> tuple[Header, list[int | range]]:
    """The header, and for each title its place in the file, or its values if they are a range."""
    limits.check_count(len(schema), limits.MAX_COLUMNS, "columns")
    pandas = json.loads((schema.metadata or {}).get(b"pandas", "{}"))
    levels = title_of(tuple(level["name"] or "" for level in pandas.get("column_indexes") or []))
    header = Header(levels or ("",), [])
    sources: list[int | range] = []
    indices = pandas.get("index_columns", [])
    for index in indices:
        if isinstance(index, dict) and (
            title := header.index_title(index["name"], is_numeric=True)
        ):
            header.titles.append(title_of(title))
            sources.append(range(index["start"], index["stop"], index["step"]))
    stored_indices = {index for index in indices if isinstance(index, str)}
    fields = list(enumerate(zip(schema.names, schema.types, strict=True)))
    for place, (name, kind) in sorted(fields, key=lambda field: field[1][0] not in stored_indices):
        if name in stored_indices:
            given = None if name.startswith("__index_level_") else name
            title = header.index_title(given, is_numeric=_is_number(kind))
        else:
            title = _title(name, len(header.levels))
        if title and _is_cell(kind):
            header.titles.append(title)
            sources.append(place)
    return header, sources


def _check_sizes(metadata: Any, file_bytes: int) -> None:
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    # A run of equal or absent values takes next to no room.
    most = limits.unpacked_bytes(file_bytes) + 8 * limits.MAX_PADDING_VALUES
    rows = max(metadata.num_rows, sum(abs(group.num_rows) for group in groups))
    limits.check_count(rows * metadata.num_columns, most // 8, "cells")
    limits.check_count(sum(abs(group.total_byte_size) for group in groups), most, "unpacked bytes")


def _texts(column: Any) -> NDArray[Any]:
    """Each distinct text is cut short before it is repeated for its rows."""
    if len(column) == 1:
        return np.array([str(column[0].as_py())[:LONGEST_TEXT]])
    parts = []
    for chunk in column.chunks:
        texts = np.array([*(str(text)[:LONGEST_TEXT] for text in chunk.dictionary.to_pylist()), ""])
        codes = np.nan_to_num(chunk.indices.to_numpy(zero_copy_only=False), nan=-1)
        parts.append(texts[codes.astype(np.intp)])
    return np.concatenate(parts)


def _column(column: Any) -> Column:
    if _is_text(column.type):
        return lambda rows: _texts(column[rows])
    values = column.to_numpy()
    return lambda rows: values[rows]


def _range_column(numbers: range, length: int) -> Column:
    """A range that no longer fits was left by a program that took rows out. pandas ignores it."""
    numbers = numbers if len(numbers) == length else range(length)
    return lambda rows: np.arange(numbers.start, numbers.stop, numbers.step)[rows]


def read(path: Path, hints: Hints) -> Parsed:
    with _opened(path) as file:
        metadata, schema = file.metadata, file.schema_arrow
        _check_sizes(metadata, path.stat().st_size)
        header, sources = _layout(schema)
        names = [schema.field(source).name for source in sources if isinstance(source, int)]
        texts = [name for name in names if _is_text(schema.field(name).type)]
    with _opened(path, metadata=metadata, read_dictionary=texts) as file:
        table = file.read(names)
        stored = iter(table.columns)
        columns = [
            _range_column(source, len(table))
            if isinstance(source, range)
            else _column(next(stored))
            for source in sources
        ]
    return from_table(TypedTable(header, columns, len(table)), hints)


def holds_poses(path: Path) -> bool:
    with _opened(path) as file:
        return _layout(file.schema_arrow)[0].meaning() is not None


FORMATS = [
    Format(
        "parquet",
        read,
        (".parquet", ".pq"),
        holds_poses,
        needs=("pyarrow", "formats"),
        gives_way_to=lambda other: other.name == "table",
    )
]
