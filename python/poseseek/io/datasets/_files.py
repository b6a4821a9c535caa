"""The plain files that the data sets share."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from poseseek.io.text import Line, filled_lines, parse_rows, read_text


def required(path: Path, data_set: str) -> Path:
    if not path.exists():
        raise FileNotFoundError(
            f"expected {path.name} in a {data_set} folder, not in {path.parent}"
        )
    return path


def text_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    return [(line.number, line.text.strip()) for line in filled_lines(read_text(path))]


def _spaced(text: str) -> str:
    return text.replace(";", " ").replace(",", " ")


def whole_numbers(line: str) -> list[int]:
    """Those between spaces, commas or semicolons; none if the line holds anything else."""
    cells = _spaced(line).split()
    return list(map(int, cells)) if all(map(str.isdecimal, cells)) else []


def number_rows(path: Path, columns: int) -> NDArray[np.float32]:
    """Rows of exactly `columns` numbers between spaces, commas or semicolons."""
    text = _spaced(read_text(path))
    try:
        rows = parse_rows(text, Line(1, "", 0), " ", "n" * columns)
        for short in np.flatnonzero(rows.cells < columns)[:1]:
            raise rows.too_short(short, columns)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if not len(rows.values):
        raise ValueError(f"{path}: expected {columns} numbers a row, but it is empty")
    return rows.values.astype(np.float32)
