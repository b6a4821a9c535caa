from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray

_Clips: TypeAlias = Sequence[tuple[FloatArray, int, int, float]]
_Floats: TypeAlias = NDArray[np.float32]

PITCH: int
FILTERS: int

def resample(
    clips: _Clips, joints: int, length: int, motion: float, first: int, threads: int
) -> _Floats: ...

class Figure:
    def __init__(self, arrays: dict[str, NDArray[Any]], source_joints: int) -> None: ...
    def groups(self) -> dict[str, int]: ...
    def measure(self, clips: _Clips, threads: int) -> _Floats: ...

class Describer:
    def __init__(self, figure: Figure, arrays: dict[str, NDArray[Any]]) -> None: ...
    def features(self) -> int: ...
    def describe(
        self, clips: _Clips, first: int, weights: _Floats | None, threads: int
    ) -> _Floats: ...
