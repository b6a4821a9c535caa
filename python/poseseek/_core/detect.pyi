from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from poseseek._checks import FloatArray
from poseseek._core.patterns import Descriptor

_Source = tuple[Descriptor, float]
_Found = list[tuple[int, int, int, float, float, float, float]]

LONGEST_GAP: int

def sketch(inputs: ArrayLike) -> NDArray[np.float32]: ...

class Inputs:
    def __init__(self, description: Mapping[str, object]) -> None: ...
    def describe(self, source: _Source, joints: FloatArray) -> NDArray[np.float32]: ...

class Model:
    def __init__(self, description: Mapping[str, object]) -> None: ...
    def probabilities(self, source: _Source, joints: FloatArray) -> NDArray[np.float32]: ...
    def detect(
        self,
        recordings: Sequence[tuple[_Source, FloatArray]],
        least_probability: float,
        threads: int,
    ) -> list[_Found]: ...
