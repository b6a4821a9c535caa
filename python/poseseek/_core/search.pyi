from collections.abc import Callable, Sequence

from poseseek._checks import FloatArray
from poseseek._core.patterns import Descriptor, Pattern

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

def has_gap(joints: FloatArray) -> bool: ...
