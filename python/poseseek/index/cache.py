"""What an index keeps for each method, and can always make again from the poses: byte codes of the
features, and the coarse level that is made from those."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from poseseek._core import index as _native
from poseseek._core.patterns import Descriptor
from poseseek.index.records import checksum, text_checksum
from poseseek.pose import Setup
from poseseek.retrieval.methods import METHODS, MethodName

_TOP_CODE = 254


class Cache(NamedTuple):
    suffix: str
    descriptor: Descriptor
    codebook: _native.Codebook
    planes: int
    coarse_suffix: str
    coarse: _native.CoarseLayout
    format_1_suffix: str  # of the same codes in another order, which are read until `compact`

    @property
    def tile_bytes(self) -> int:
        return self.planes * _native.CODE_FRAMES

    def in_format_1(self) -> "Cache":
        return self._replace(suffix=self.format_1_suffix, codebook=self.codebook.in_format_1())


@lru_cache(maxsize=256)
def cache_for(method: MethodName, setup: Setup) -> Cache:
    """Its suffix ends in a checksum of a test clip's codes. So when a release changes a descriptor,
    the files of the old one are passed over without anyone having to count versions."""
    features = METHODS[method].features(setup.skeleton, setup.dimensions)
    low, high = features.ranges.T
    codebook = _native.Codebook(low.tolist(), ((high - low) / _TOP_CODE).tolist(), features.paired)
    own, frames = METHODS[method].descriptor(setup), _native.CODE_FRAMES
    # Whole-number arithmetic, so that every machine makes the same clip. Its gaps get longer.
    time, joint, axis = np.ogrid[:frames, : len(setup.skeleton.joints), : setup.dimensions]
    seed = (joint * 37 + axis * 101) ** 2 % 251
    clip = (seed + np.abs((time * (1 + seed % 3) + seed) % 64 - 32)).astype(np.float32)
    clip[:, -1][np.arange(frames) % 32 < np.arange(frames) // 8] = np.nan
    codes = _native.encode(own, codebook, clip, [(0, frames)], 0, 1, 1)
    mark, format_1_mark = (
        checksum(each.tobytes() + features.ranges.astype("<f8").tobytes())
        for each in (codes, codes.swapaxes(1, 2))
    )
    coarse = _native.CoarseLayout(codebook, features.weights.tolist(), setup.fps)
    coarse_mark = text_checksum(mark, coarse.section_frames, coarse.section_bytes)
    suffix, coarse_suffix = f"{method}-{mark:016x}", f"{method}coarse-{coarse_mark:016x}"
    return Cache(
        suffix, own, codebook, len(low), coarse_suffix, coarse, f"{method}-{format_1_mark:016x}"
    )


def caches_for(setup: Setup) -> list[Cache]:
    return [cache_for(method, setup) for method in METHODS]
