from collections.abc import Sequence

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

class Pattern:
    def explain(
        self, window: FloatArray, surcharges: FloatArray
    ) -> tuple[list[int], FloatArray, float]: ...

def bone_descriptor(layout: JointLayout, bones: ArrayLike) -> Descriptor: ...
def motion_descriptor(
    layout: JointLayout,
    fps: float,
    points: ArrayLike,
    rulers: Sequence[tuple[int, int, float]],
    heading: tuple[int, int],
    probes: Sequence[tuple[int, int, int, Sequence[int]]],
    from_above: bool,
) -> Descriptor: ...
def pyramid(
    described: FloatArray,
    weights: ArrayLike,
    charges: ArrayLike,
    lengths: Sequence[int],
    linear: bool,
) -> Pattern: ...
def motion_pattern(
    own: Descriptor,
    described: FloatArray,
    weights: ArrayLike,
    charges: ArrayLike,
    fps: float,
    shortest: int,
    longest: int,
    stillness: float = ...,
    emphasis: float = ...,
    pace_penalty: float = ...,
) -> Pattern: ...
def motion_rows(frames: int, fps: float) -> list[int]: ...
def curve(
    descriptor: Descriptor, patterns: Sequence[Pattern], joints: FloatArray, threads: int
) -> FloatArray: ...
