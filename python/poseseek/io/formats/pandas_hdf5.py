"""Data frames as pandas stores them in HDF5, read without pandas, which would unpickle them.

A frame is a group, and its columns lie in blocks of one type each. In the "table" layout a block is
a field of the dataset `table`, and its columns' names are pickled in an attribute. In the "fixed"
layout a block is a dataset, and so are its names.
"""

import itertools
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek.io import limits
from poseseek.io.formats import hdf5, plain_pickle
from poseseek.io.formats.typed_table import Column, Header, Title, TypedTable, title_of

# A file with more members than this is not searched to its end for frames.
_MOST_MEMBERS = 1000


class _Index(NamedTuple):
    name: str | None
    values: NDArray[Any]


def _text(found: hdf5.Node, attribute: str) -> str:
    return hdf5.text(hdf5.attribute(found, attribute, ""))


def _unpickled(found: hdf5.Node, attribute: str) -> Any:
    return plain_pickle.loads(bytes(hdf5.attribute(found, attribute)))


def _name(found: hdf5.Node) -> str | None:
    """An index's name, which is plain text unless it is the pickle of None."""
    name = _text(found, "name")
    return None if name in ("", "N.") else name


def frames_in(file: hdf5.Group) -> Iterator[tuple[str, hdf5.Group]]:
    """The key and the group of each data frame."""
    waiting = deque([("", file)])
    for _ in range(_MOST_MEMBERS):
        if not waiting:
            return
        key, found = waiting.popleft()
        if _text(found, "pandas_type") in ("frame", "frame_table"):
            yield key[1:], found
        else:
            groups = itertools.islice(hdf5.groups_in(found), max(0, _MOST_MEMBERS - len(waiting)))
            waiting.extend((f"{key}/{name}", group) for name, group in groups)


def _titles(names: Any) -> list[Title]:
    limits.check_count(len(names), limits.MAX_COLUMNS, "columns")
    return [title_of(name) for name in names]


def _decoded(values: NDArray[Any], kind: str) -> NDArray[Any]:
    """`kind` is pandas' name for the type, as times are stored as plain integers."""
    if values.dtype.kind == "S":
        return np.char.decode(values, "utf-8", "replace")
    if kind.startswith(("datetime64", "timedelta64")):
        return values.astype(
            kind.partition(",")[0].rstrip("]") + "]" if "[" in kind else kind + "[ns]"
        )
    return values


def _column(values: NDArray[Any], kind: str = "") -> Column:
    return lambda rows: _decoded(values[rows], kind)


def _fixed_axis(group: hdf5.Group, axis: str) -> list[_Index]:
    """Each level of an index. A level of a MultiIndex is stored as distinct values and codes."""
    is_multi = _text(group, f"{axis}_variety") == "multi"
    levels = []
    for level in range(int(hdf5.attribute(group, f"{axis}_nlevels")) if is_multi else 1):
        found = hdf5.dataset(group, f"{axis}_level{level}" if is_multi else axis)
        if found.dtype.kind == "O":
            raise ValueError("its labels are pickled objects, which could run code")
        values = _decoded(hdf5.values_of(found), _text(found, "kind"))
        if "shape" in found.attrs:  # an empty array is stored as one value
            values = values[:0]
        elif is_multi:
            codes = hdf5.array(group, f"{axis}_label{level}")
            hdf5.check_bytes(group, codes.size * values.itemsize, axis)
            values = values[codes]
        levels.append(_Index(_name(found), values))
    return levels


def _fixed_header(group: hdf5.Group, axis: str) -> Header:
    levels = _fixed_axis(group, axis)
    limits.check_count(len(levels[0].values), limits.MAX_COLUMNS, "columns")
    names = list(zip(*(level.values.tolist() for level in levels), strict=True))
    return Header(tuple(level.name or "" for level in levels), _titles(names))


def _table_header(group: hdf5.Group) -> Header:
    titles = _titles(_unpickled(group, "non_index_axes")[0][1])
    if not titles or len(titles[0]) == 1:
        return Header(("",), titles)
    names = title_of(tuple(name or "" for name in _unpickled(group, "info")[1]["names"]))
    return Header(names, titles)


def header_of(group: hdf5.Group) -> Header:
    return _table_header(group) if "table" in group else _fixed_header(group, "axis0")


def _pickled_column(title: Title) -> Column:
    """A column of objects. It does no harm unless its values are needed."""

    def column(rows: slice) -> NDArray[Any]:
        if rows.stop is None:
            raise ValueError(
                f"the column {' '.join(title)!r} holds pickled objects, which could run code: "
                "save it as numbers, or as CSV"
            )
        return np.array(["object"])

    return column


def _fixed_columns(group: hdf5.Group) -> tuple[dict[Title, Column], list[_Index]]:
    index = _fixed_axis(group, "axis1")
    columns: dict[Title, Column] = {}
    declared = 0
    for block in range(int(hdf5.attribute(group, "nblocks")) if len(index[0].values) else 0):
        titles = _fixed_header(group, f"block{block}_items").titles
        found = hdf5.dataset(group, f"block{block}_values")
        hdf5.check_bytes(group, declared := declared + found.nbytes, "its blocks")
        if found.dtype.kind == "O":
            columns |= {title: _pickled_column(title) for title in titles}
            continue
        values = hdf5.values_of(found).reshape(len(index[0].values), len(titles))
        kind = _text(found, "value_type")
        columns |= {title: _column(values[:, place], kind) for place, title in enumerate(titles)}
    return columns, index


def _table_columns(group: hdf5.Group) -> tuple[dict[Title, Column], list[_Index]]:
    table = hdf5.dataset(group, "table")
    rows = hdf5.values_of(table)
    columns: dict[Title, Column] = {}
    for block in (rows.dtype.names or ())[1:]:
        titles = _titles(_unpickled(table, f"{block}_kind"))
        values = rows[block].reshape(len(rows), len(titles))
        if _text(table, f"{block}_meta") == "category":  # with -1 for none
            categories = hdf5.array(group, f"meta/{block}/meta/table")["values"]
            hdf5.check_bytes(group, values.size * categories.itemsize, block)
            values = np.append(categories, b"" if categories.dtype.kind == "S" else np.nan)[values]
        kind = _text(table, f"{block}_dtype")
        columns |= {title: _column(values[:, place], kind) for place, title in enumerate(titles)}
    name = _table_index_name(group)
    return columns, [_Index(name, _decoded(rows["index"], _text(table, "index_kind")))]


def _table_index_name(group: hdf5.Group) -> str | None:
    """The name shares its pickle with a time zone or a frequency, if the index has one."""
    if _text(hdf5.member(group, "table"), "index_kind").startswith(("datetime", "timedelta")):
        return "time"
    name = _unpickled(group, "info").get("index", {}).get("index_name")
    return name if isinstance(name, str) else None


def table_of(group: hdf5.Group) -> TypedTable:
    """The frame's columns in their order, after those of its index."""
    header = header_of(group)
    by_title, index = _table_columns(group) if "table" in group else _fixed_columns(group)
    length = len(index[0].values)
    if len(set(header.titles)) < len(header.titles):
        raise ValueError("some of its columns have the same name")
    titles, columns = [], []
    for name, values in index:
        if title := header.index_title(name, is_numeric=values.dtype.kind in "fiu"):
            titles.append(title)
            columns.append(_column(values))
    columns += [by_title[title] for title in header.titles] if length else []
    return TypedTable(Header(header.levels, titles + header.titles), columns, length)
