from collections.abc import Sequence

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
def confident_points(
    coordinates: ArrayLike, confidence: ArrayLike, least: float
) -> NDArray[np.float32]: ...
def forward_kinematics(
    joints: Sequence[tuple[int, Sequence[float], Sequence[int]]], values: ArrayLike
) -> NDArray[np.float32]: ...
def link_tracks(points: ArrayLike, frames: ArrayLike, patience: int) -> NDArray[np.int64]: ...
