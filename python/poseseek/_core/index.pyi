from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from poseseek._checks import FloatArray
from poseseek._core.patterns import Descriptor, Pattern

CODE_FRAMES: int
LARGEST_COORDINATE: float

_FileOrBytes = tuple[str, int] | NDArray[np.uint8]  # a path and a size

class Codebook:
    def __init__(self, low: Sequence[float], unit: Sequence[float], paired: bool) -> None: ...
    def in_format_1(self) -> Codebook: ...

class Bound:
    @staticmethod
    def of(pattern: Pattern, codebook: Codebook) -> Bound | None: ...
    @property
    def longest(self) -> int: ...

class CoarseLayout:
    def __init__(self, codebook: Codebook, weights: Sequence[float], fps: float) -> None: ...
    @property
    def section_frames(self) -> int: ...
    @property
    def section_bytes(self) -> int: ...
    def encode(self, codes: NDArray[np.uint8], threads: int) -> NDArray[np.uint8]: ...

class CoarseQuery:
    @staticmethod
    def of(pattern: Pattern, layout: CoarseLayout) -> CoarseQuery | None: ...

class Estimates:
    def __init__(
        self,
        variants: Sequence[CoarseQuery],
        shards: Sequence[tuple[_FileOrBytes, int, ArrayLike]],
        threads: int,
        progress: Callable[[float], object] | None,
    ) -> None: ...
    def of_shard(self, shard: int) -> FloatArray: ...

class Shortlist:
    def __init__(
        self,
        variants: Sequence[Bound],
        estimates: Estimates,
        codes: Sequence[_FileOrBytes],
        most: int,
        max_distance: float,
        thorough: bool,
        threads: int,
    ) -> None: ...
    @property
    def serves(self) -> bool: ...
    def recordings(self) -> NDArray[np.int64]: ...
    def frames_read(self) -> NDArray[np.int64]: ...
    def vouches_for(self, recording: int, frame: int) -> bool: ...

def encode(
    descriptor: Descriptor,
    codebook: Codebook,
    joints: FloatArray,
    extents: ArrayLike,
    first_tile: int,
    tiles: int,
    threads: int,
) -> NDArray[np.uint8]: ...
def lower_bounds(
    searches: Sequence[tuple[Sequence[Bound], float, int]],
    codes: NDArray[np.uint8],
    threads: int,
    progress: Callable[[float], object] | None,
) -> FloatArray: ...
