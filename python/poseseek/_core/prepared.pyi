from collections.abc import Mapping

from poseseek._checks import FloatArray

# Its label's number, and then the other fields of `poseseek.Event` in their order.
_Events = list[tuple[int, int, int, float, float, float, float, float, bool, int, float]]

FILE_MARK: bytes

def encoded(description: Mapping[str, object]) -> bytes: ...

class Stream:
    def __init__(self, description: Mapping[str, object]) -> None: ...
    # These two give the events that ended, and those that began.
    def push(self, frames: FloatArray, times: FloatArray | None) -> tuple[_Events, _Events]: ...
    def flush(self) -> tuple[_Events, _Events]: ...
    def ongoing(self) -> _Events: ...
