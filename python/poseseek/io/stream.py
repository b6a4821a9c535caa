"""Frames that arrive as lines of text."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import TextIO

import numpy as np

from poseseek._checks import FloatArray
from poseseek.io.text import NO_VALUE, Line, is_number, number_in

_LONGEST_LINE = 1 << 20
_MOST_HEADER_LINES = 20
_BRACKETS = re.compile(r"[][]")


def read_frames(source: TextIO, joints: Sequence[str], dimensions: int) -> Iterator[FloatArray]:
    """A `(joints, dimensions)` frame for each line of numbers or JSON array, as it arrives.

    A header that names the joints decides the columns. Otherwise they are in the joints' order, and
    a frame number or a time may come first. Empty cells, `nan` and `null` are missing values, and a
    full row of them, `[]` or `null` is a frame with nobody. Blank lines are passed over.
    """
    shape, size = (len(joints), dimensions), len(joints) * dimensions
    columns: Sequence[int] = ()
    width, headers, started = 0, 0, False
    # Empty rows under a title are held back: they are no frames if a header comes after them.
    held = 0
    for number, text in enumerate(iter(lambda: source.readline(_LONGEST_LINE), ""), 1):
        if len(text) == _LONGEST_LINE:
            raise ValueError(f"line {number}: expected at most {_LONGEST_LINE:,} characters")
        text = text.strip("\ufeff\r\n ")
        cells = Line(number, _BRACKETS.sub("", text), 0).cells()
        says_nobody = text.lower() in ("[]", "null")
        if says_nobody or (not any(cells) and len(cells) >= size):
            # Where rows are numbered, one without a number is a spreadsheet's blank row.
            if len(cells) < size or 0 in (columns or [0]):
                if headers and not columns and not says_nobody:
                    held += 1
                else:
                    yield np.full(shape, np.nan)
            continue
        if not any(cells):
            continue
        words = sum(map(_is_word, cells))
        is_header = 2 * words > sum(map(bool, cells)) or (words and len(cells) < size)
        are_units = set(cells) == {"-"}
        if (is_header or are_units) and not started and headers < _MOST_HEADER_LINES:
            headers, held = headers + 1, 0
            if named := _named_columns(cells, joints, dimensions, number):
                columns, width = named, len(cells)
            continue
        if not columns:
            columns = _plain_columns(cells, size, dimensions)
        started, needed = True, max(columns) + 1
        if len(cells) < needed or any(cells[max(needed, width) :]):
            raise ValueError(
                f"line {number}: expected {needed} numbers ({shape[0]} joints in {dimensions}D), "
                f"got {len(cells)}"
            )
        chosen = [cells[column] for column in columns]
        if word := next(filter(_is_word, chosen), None):
            raise ValueError(f"line {number}: expected a number, got {word!r}")
        yield from (np.full(shape, np.nan) for _ in range(held))
        held = 0
        yield np.reshape(list(map(_coordinate, chosen)), shape)
    if headers and not started:
        raise ValueError(f"expected lines of {size} numbers, got only text")


def _coordinate(cell: str) -> float:
    return math.nan if (value := number_in(cell)) is None else value


def _is_word(cell: str) -> bool:
    return not is_number(cell) and cell.lower() not in NO_VALUE


def _plain_columns(cells: list[str], size: int, dimensions: int) -> range:
    """A joint goes missing whole, so one empty cell more at the end is only a separator."""
    empty = len(list(takewhile(lambda cell: not cell, reversed(cells))))
    first = int(len(cells) - empty % dimensions > size)
    return range(first, first + size)


def _named_columns(
    cells: list[str], joints: Sequence[str], dimensions: int, number: int
) -> list[int]:
    def bare(text: str) -> str:
        return re.sub(r"[\W_]", "", text.lower())

    places = {bare(cell): column for column, cell in enumerate(cells)}
    found = {
        f"{joint}_{axis}": places.get(bare(joint + axis), places.get(bare(axis + joint)))
        for joint in joints
        for axis in "xyz"[:dimensions]
    }
    columns = [column for column in found.values() if column is not None]
    if 0 < len(columns) < len(found):
        lacking = next(name for name, column in found.items() if column is None)
        raise ValueError(
            f"line {number}: expected a column for every coordinate, got none for {lacking}"
        )
    return columns
