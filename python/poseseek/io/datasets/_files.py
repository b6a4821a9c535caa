"""The plain files that the data sets share."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def required(path: Path, data_set: str) -> Path:
    if not path.exists():
        raise FileNotFoundError(
            f"expected {path.name} in a {data_set} folder, not in {path.parent}"
        )
    return path


def text_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]


def number_rows(path: Path, columns: int) -> NDArray[np.float32]:
    """Rows of exactly `columns` numbers between spaces, commas or semicolons."""
    lines = (line.replace(";", " ").replace(",", " ").strip() for _, line in text_lines(path))
    filled = [line for line in lines if line]
    try:
        rows = np.loadtxt(filled, np.float32, ndmin=2) if filled else np.empty((0, 0), np.float32)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if rows.shape[1] != columns:
        raise ValueError(f"{path}: expected {columns} numbers a row, got {rows.shape[1]}")
    return rows
