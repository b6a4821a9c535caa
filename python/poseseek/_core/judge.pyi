from collections.abc import Sequence

from numpy.typing import ArrayLike

from poseseek._checks import FloatArray
from poseseek._core.patterns import Descriptor, Pattern

MOST_RAISE: float
MOST_DROP: float
BELOW_ORDINARY: float

def variation(pattern: Pattern) -> tuple[float, float, float, float, float]: ...
def excerpts(frames: int, example_frames: float) -> list[tuple[int, int]]: ...
def furthest_probable(calibrations: Sequence[Calibration], probability: float) -> float: ...

class Evidence:
    def __init__(self, descriptor: Descriptor, pattern: Pattern) -> None: ...
    def differences(self, joints: FloatArray, start: int, stop: int) -> list[float]: ...

class Calibration:
    def __init__(
        self,
        steepness: float,
        level: float,
        ordinary: float,
        shift: Sequence[float],
        lacking: tuple[float, float],
    ) -> None: ...
    # A survey is its excess, deviation, crowding and brevity.
    def survey(
        self, evidence: Evidence, clips: list[FloatArray], example_frames: float
    ) -> list[float]: ...
    def typical_level(self, survey: Sequence[float]) -> float: ...
    def distance(self, root: float) -> float: ...
    def limit(self, level: float, probability: float) -> float: ...

class Variant:
    def __init__(
        self,
        pattern: Pattern,
        poses: FloatArray,
        compared_joints: ArrayLike,
        lacking: tuple[float, float],
        seconds: float,
        fps: float,
        label: int,
        mirrored: bool,
    ) -> None: ...
    def coverage(self, window: FloatArray) -> float: ...

class Criteria:
    def __init__(
        self,
        examples: tuple[Descriptor, Sequence[Variant]],
        calibrations: Sequence[Calibration],
        counter_examples: Sequence[tuple[Descriptor, Sequence[Variant]]],
    ) -> None: ...
