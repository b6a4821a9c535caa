from collections.abc import Callable, Sequence
from typing import overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from poseseek._checks import FloatArray
from poseseek._core.index import Shortlist
from poseseek._core.judge import Criteria
from poseseek._core.patterns import Descriptor, Pattern

class Ranking:
    @overload
    def __init__(
        self,
        plan: tuple[Descriptor, Sequence[Pattern]],
        joints: FloatArray,
        extents: ArrayLike,
        bounds: ArrayLike,
        limit: float,
    ) -> None: ...
    @overload
    def __init__(
        self,
        plans: Sequence[tuple[Descriptor, Sequence[Pattern]]],
        recordings: list[FloatArray],
        plan_of: Sequence[int],
    ) -> None: ...
    @overload
    def __init__(
        self,
        plan: tuple[Descriptor, Sequence[Pattern]],
        shards: list[FloatArray],
        shortlist: Shortlist,
    ) -> None: ...
    def frames_read(self) -> NDArray[np.intp]: ...
    def take(
        self,
        count: int,
        max_distance: float,
        threads: int,
        progress: Callable[[float], object] | None,
    ) -> list[tuple[float, int, int, int, int]]: ...

class Judge:
    def __init__(
        self, ranking: Ranking, criteria_at: Callable[[int], Criteria], least_probability: float
    ) -> None: ...
    # Each is a recording, start, stop, distance, speed, coverage, mirror, example and probability.
    def take(
        self,
        count: int,
        max_distance: float,
        threads: int,
        progress: Callable[[float], object] | None,
    ) -> list[tuple[int, int, int, float, float, float, bool, int, float]]: ...
    def limit(self, recording: int, example: int, probability: float) -> float: ...
    @property
    def windows_taken(self) -> int: ...
    @property
    def sampled(self) -> list[list[int]]: ...

def glitches(joints: FloatArray) -> list[int]: ...
def has_gap(joints: FloatArray) -> bool: ...
