import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray

class Intake:
    def __init__(self, joints: int, dimensions: int, fps: float) -> None: ...
    def without_lost(self, frames: FloatArray) -> FloatArray: ...
    def paced(
        self, frames: FloatArray, times: FloatArray
    ) -> tuple[FloatArray, NDArray[np.int64]]: ...
