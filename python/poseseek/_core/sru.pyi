from collections.abc import Sequence

from poseseek._checks import FloatArray

_Plan = tuple[int, float, list[list[tuple[int, int]]]]

class _Network:
    def __init__(self, frames: int, plans: Sequence[_Plan | None], /) -> None: ...
    def forward(
        self,
        embeddings: FloatArray,
        logarithms: FloatArray,
        weights: Sequence[FloatArray],
        recording: bool,
        threads: int,
        /,
    ) -> FloatArray: ...
    def backward(self, by_features: FloatArray, threads: int, /) -> list[FloatArray]: ...

class Single(_Network): ...
class Double(_Network): ...
