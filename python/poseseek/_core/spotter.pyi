from collections.abc import Sequence

from poseseek._checks import FloatArray
from poseseek._core.patterns import Descriptor, Pattern

COUNTER_EXAMPLE: int
STEEPNESS: float

# The template, start, stop, distance, probability, frames arrived, and poses.
_Event = tuple[int, int, int, float, float, int, FloatArray]

class Spotter:
    def __init__(
        self,
        descriptor: Descriptor,
        # An ElasticPattern, its label, the fields of `templates.Limit`, and its usual frames.
        templates: Sequence[tuple[Pattern, int, float, float, float, bool, float]],
        patience: int,
    ) -> None: ...
    def push(self, frames: FloatArray) -> list[_Event]: ...
    def finish(self) -> list[_Event]: ...
