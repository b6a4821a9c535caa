from collections.abc import Callable, Sequence

from numpy.typing import ArrayLike

from poseseek._checks import FloatArray

class JointLayout:
    def __init__(
        self,
        joints: int,
        dimensions: int,
        axis: int,
        sign: int,
        longest_bridge: int,
        bridge_charges: Sequence[float],
    ) -> None: ...

class Descriptor:
    def describe(
        self, joints: FloatArray, first: int, count: int, threads: int
    ) -> tuple[FloatArray, FloatArray]: ...

class Pattern: ...

class Ranking:
    def __init__(
        self,
        plans: Sequence[tuple[Descriptor, Sequence[Pattern]]],
        recordings: list[FloatArray],
        plan_of: Sequence[int],
    ) -> None: ...
    def take(
        self,
        count: int,
        max_distance: float,
        threads: int,
        progress: Callable[[float], object] | None,
    ) -> list[tuple[float, int, int, int, int, bool]]: ...

def bone_descriptor(layout: JointLayout, bones: ArrayLike) -> Descriptor: ...
def pyramid(
    rows: FloatArray, weights: ArrayLike, charges: ArrayLike, lengths: Sequence[int], linear: bool
) -> Pattern: ...
def has_gap(joints: FloatArray) -> bool: ...
