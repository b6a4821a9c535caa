from collections.abc import Sequence

from poseseek._checks import FloatArray
from poseseek._core.patterns import Descriptor, Pattern

class Spotter:
    def __init__(
        self,
        descriptor: Descriptor,
        # Each pattern must be an ElasticPattern; any other is a TypeError.
        templates: Sequence[tuple[Pattern, int, float, bool]],
        patience: int,
    ) -> None: ...
    def push(self, frames: FloatArray) -> list[tuple[int, int, int, float, int, FloatArray]]: ...
    def finish(self) -> list[tuple[int, int, int, float, int, FloatArray]]: ...
