from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray

def resample(
    clips: Sequence[tuple[FloatArray, int, int]],
    joints: int,
    length: int,
    motion: float,
    first: int,
    threads: int,
) -> NDArray[np.float32]: ...
