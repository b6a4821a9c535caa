"""A table from a binary file, given to `from_data_frame` as if it were a Polars data frame."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek.io import limits
from poseseek.io.formats.columns import columns_of
from poseseek.io.formats.data_frame import from_data_frame
from poseseek.io.parsed import Hints, Parsed

# A column's name at each level of the header.
Title = tuple[str, ...]
# Gives some rows of a column, so that a column which holds no poses need never be decoded.
Column = Callable[[slice], NDArray[Any]]

LONGEST_TEXT = 200
_MOST_LEVELS = 8


def title_of(name: object) -> Title:
    """From a column's name as pandas has it: a text or a number, or a tuple of them."""
    parts = name if isinstance(name, tuple) else (name,)
    if len(parts) > _MOST_LEVELS or not all(isinstance(p, str | int | float | None) for p in parts):
        raise ValueError("a column's name is neither text nor a number")
    return tuple(str(part)[:LONGEST_TEXT] for part in parts)


class Header(NamedTuple):
    levels: Title
    titles: list[Title]

    @property
    def is_deeplabcut(self) -> bool:
        return self.levels[-1] == "coords"

    def index_title(self, name: str | None, *, is_numeric: bool) -> Title | None:
        """The title under which pandas' index counts as a column, if it does.

        In DeepLabCut's tables it has no name, and holds frame numbers or the names of images.
        """
        if len(self.levels) > 1:
            name = (name or "frame") if is_numeric else None
        return None if name is None else (*[""] * (len(self.levels) - 1), name)

    def shows_poses(self) -> bool:
        rows = [[name, *(title[i] for title in self.titles)] for i, name in enumerate(self.levels)]
        return columns_of(rows) is not None


class _Titles(list[Title]):
    names: Title


class _Frame:
    def __init__(self, header: Header, columns: Sequence[Column], length: int) -> None:
        self.columns = _Titles(header.titles)
        self.columns.names = header.levels
        self._values, self._length = columns, length
        self._places = {title: place for place, title in enumerate(header.titles)}

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, title: Title) -> NDArray[Any]:
        return self.to_series(self._places[title])

    def to_series(self, place: int) -> NDArray[Any]:
        return self._values[place](slice(None))

    def row(self, row: int) -> list[Any]:
        return [column(slice(row, row + 1))[0] for column in self._values]

    def to_numpy(self) -> NDArray[Any]:
        return np.column_stack([column(slice(None)) for column in self._values])


def from_stored(header: Header, columns: Sequence[Column], length: int, hints: Hints) -> Parsed:
    limits.check_count(len(columns), limits.MAX_COLUMNS, "columns")
    if not length or not columns:
        raise ValueError("expected rows of numbers, got none")
    parsed = from_data_frame(_Frame(header, columns, length), hints)
    parsed.format = "deeplabcut" if header.is_deeplabcut else ""
    return parsed
