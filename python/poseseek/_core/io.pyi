from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

def parse_table(
    text: str,
    start: int,
    delimiter: str,
    kinds: str,
    allow_surplus: bool,
    first_line: int,
    max_values: int,
) -> tuple[NDArray[np.float64], list[str], NDArray[np.int64], NDArray[np.int64]]: ...
def cell_value(cell: str | bytes) -> float | None: ...
def clock_seconds(cell: str | bytes) -> float | None: ...
def points_of_columns(
    coordinates: Sequence[NDArray[Any]], confidences: Sequence[NDArray[Any] | None], least: float
) -> tuple[NDArray[np.float32], int, int]: ...
def is_comment(line: str) -> bool: ...
def split_line(line: str, delimiter: str) -> list[str]: ...
def confident_points(
    coordinates: NDArray[Any], confidence: NDArray[Any] | None, least: float
) -> NDArray[np.float32]: ...
def forward_kinematics(
    joints: Sequence[tuple[int, Sequence[float], Sequence[int]]], values: ArrayLike
) -> NDArray[np.float32]: ...
def link_tracks(
    points: ArrayLike, frames: ArrayLike, patience: int, ids: ArrayLike | None = None
) -> NDArray[np.int64]: ...
