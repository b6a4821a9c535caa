from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from poseseek._checks import FloatArray
from poseseek._core.patterns import Descriptor, Pattern

CODE_FRAMES: int
LARGEST_COORDINATE: float

class Codebook:
    def __init__(self, low: Sequence[float], unit: Sequence[float], paired: bool) -> None: ...

class Bound:
    @staticmethod
    def of(pattern: Pattern, codebook: Codebook) -> Bound | None: ...

def encode(
    descriptor: Descriptor,
    codebook: Codebook,
    joints: FloatArray,
    extents: ArrayLike,
    first_tile: int,
    tiles: int,
    threads: int,
) -> NDArray[np.uint8]: ...
def lower_bounds(
    searches: Sequence[Sequence[Bound]],
    codes: NDArray[np.uint8],
    threads: int,
    progress: Callable[[float], object] | None,
) -> FloatArray: ...
