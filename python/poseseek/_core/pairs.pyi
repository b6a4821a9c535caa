import numpy as np
from numpy.typing import ArrayLike, NDArray

from poseseek._checks import FloatArray
from poseseek._core.patterns import MotionDescriptor
from poseseek._progress import Progress

FINGERPRINT_BYTES: int
TOP_FINGERPRINT: int

def nearest(
    fingerprints: NDArray[np.uint8],
    starts: ArrayLike,
    stops: ArrayLike,
    queries: ArrayLike,
    count: int,
    threads: int,
    progress: Progress | None,
) -> tuple[NDArray[np.intp], NDArray[np.int32]]: ...
def pool(
    descriptor: MotionDescriptor,
    recordings: list[FloatArray],
    stretches: ArrayLike,
    steps: int,
    threads: int,
) -> NDArray[np.float32]: ...
def sketch(
    descriptor: MotionDescriptor,
    recordings: list[FloatArray],
    stretches: ArrayLike,
    sources: ArrayLike,
    missing_costs: ArrayLike,
    weights: ArrayLike,
    threads: int,
) -> NDArray[np.uint8]: ...
def lower_distances(
    matrix: NDArray[np.float32],
    rows: NDArray[np.uint8],
    row_places: ArrayLike,
    columns: NDArray[np.uint8],
    column_places: ArrayLike,
    triangle: bool,
    threads: int,
    progress: Progress | None,
) -> None: ...
def make_symmetric(matrix: NDArray[np.float32], threads: int) -> None: ...
