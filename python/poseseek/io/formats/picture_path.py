"""The path through the picture, which MediaPipe's world landmarks lack.

World landmarks are metres from the hips or from the middle of the hand. The image landmarks say
where that is in the picture, and the sizes of the two give the picture's scale. The poses are moved
along x and y only. A distance from the camera would follow from the same scale, but that changes
by a quarter when a hand merely changes its shape.
"""

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray

Doubles = NDArray[np.float64]
Size = tuple[float, float] | None

# The scale is pooled over this many frames. An error in it moves whatever is far from the picture's
# middle, so it must change much more slowly than a gesture does.
POOLED_FRAMES = 121
# A hand's place is that of its wrist and knuckles, which stay when its fingers move.
_PALM = [0, 5, 9, 13, 17]
# Shares of the picture pass 1 where a limb is outside it, but not by this much.
_MOST_SHARE = 4


def _mean(points: Doubles) -> Doubles:
    """Over the points that are seen, which is the last axis but one. NaN if there is none."""
    counts = np.isfinite(points).sum(axis=-2)
    return np.asarray(np.nansum(points, axis=-2) / np.where(counts, counts, np.nan))


def centres_and_variances(
    world: FloatArray, image: FloatArray, size: Size
) -> tuple[Doubles, Doubles]:
    """Each pose's centre and variance, as (frames, world or image, x or y).

    The image's are counted from the picture's middle, and are in pixels if `size` is known.
    """
    both = np.stack([world[..., :2], image[..., :2]], axis=1).astype(np.float64)
    both[np.broadcast_to(~np.isfinite(both).all(axis=(1, 3), keepdims=True), both.shape)] = np.nan
    seen = np.abs(both[:, 1][np.isfinite(both[:, 1])])
    if seen.size and np.median(seen) < _MOST_SHARE:
        both[:, 1] = (both[:, 1] - 0.5) * (size or 1)
    elif size:
        both[:, 1] -= np.divide(size, 2)
    centres = _mean(both)
    variances = np.nan_to_num(_mean((both - centres[:, :, None]) ** 2))
    return _mean(both[:, :, _PALM]) if both.shape[2] == 21 else centres, variances


def at_places(world: FloatArray, centres: Doubles, pooled: Doubles, size: Size) -> FloatArray:
    """The poses at their places, given the sums of the variances around each frame.

    Where the picture's shape is not known, x and y each get a scale of their own.
    """
    if size:
        pooled = pooled.sum(axis=2, keepdims=True)
    metres = np.sqrt(pooled[:, 0] / np.where(pooled[:, 1] > 0, pooled[:, 1], np.nan))
    shifts = centres[:, 1] * metres - centres[:, 0]
    poses = world.copy()
    # A pose without a place, among others that have one, would leap to the middle and back.
    poses[..., :2] += np.where(np.isfinite(shifts).any(axis=0), shifts, 0)[:, None]
    return poses


def along_path(world: FloatArray, image: FloatArray, size: Size = None) -> FloatArray:
    """One track's world landmarks, in metres from the camera's axis.

    Both are (frames, points, 2 or 3). `image` may lack the last points, such as a body's hands.
    """
    centres, variances = centres_and_variances(world[:, : image.shape[1]], image, size)
    sums = np.concatenate([np.zeros((1, 2, 2)), variances.cumsum(axis=0)])
    frames, reach = np.arange(len(world)), POOLED_FRAMES // 2
    pooled = sums[np.minimum(frames + reach + 1, len(world))] - sums[np.maximum(frames - reach, 0)]
    return at_places(world, centres, pooled, size)
