from collections.abc import Sequence
from enum import Enum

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
        cost_if_bridged: Sequence[float],
    ) -> None: ...

class Descriptor:
    def describe(
        self, joints: FloatArray, first: int, count: int, threads: int
    ) -> tuple[FloatArray, FloatArray]: ...

class Quantity(Enum):
    direction = ...
    offset = ...
    velocity = ...
    stretch = ...
    tilt = ...

class Component(Enum):
    right = ...
    up = ...
    depth = ...
    horizontal = ...
    length = ...
    along = ...
    side = ...
    across = ...
    nearness = ...

class MotionDescriptor(Descriptor):
    def __init__(
        self,
        layout: JointLayout,
        fps: float,
        points: ArrayLike,
        groups: Sequence[tuple[Sequence[tuple[int, int, float]], tuple[int, int]]],
        measurements: Sequence[tuple[Quantity, int, int, int, Sequence[Component]]],
        from_above: bool,
        skipped: frozenset[int],
    ) -> None: ...

class Pattern:
    def distance(self, window: FloatArray, bridge_costs: FloatArray) -> float: ...
    def explain(
        self, window: FloatArray, bridge_costs: FloatArray
    ) -> tuple[list[int], FloatArray, float]: ...
    def weights(self) -> list[float]: ...

class MotionPattern(Pattern): ...

def upright_axes(dimensions: int, axis: int, sign: int) -> list[tuple[int, int]]: ...
def bone_descriptor(layout: JointLayout, bones: ArrayLike) -> Descriptor: ...
def pyramid(
    described: FloatArray,
    weights: ArrayLike,
    missing_costs: ArrayLike,
    lengths: Sequence[int],
    linear: bool,
    lacking: tuple[float, float] = ...,
) -> Pattern: ...
def motion_pattern(
    descriptor: MotionDescriptor,
    described: FloatArray,
    weights: ArrayLike,
    missing_costs: ArrayLike,
    fps: float,
    shortest: int,
    longest: int,
    of_hands: Sequence[bool],
    lacking: tuple[float, float],
    stillness: float = ...,
    emphasis: float = ...,
    pace_penalty: float = ...,
) -> MotionPattern: ...
def motion_rows(frames: int, fps: float) -> list[int]: ...
def curve(
    descriptor: Descriptor, patterns: Sequence[Pattern], joints: FloatArray, threads: int
) -> FloatArray: ...
