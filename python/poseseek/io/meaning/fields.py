"""Which of the values that a file holds for each point are its coordinates."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core.survey import stretch
from poseseek.io.confidence import confident
from poseseek.io.meaning.evidence import Sample, is_motion, mean_size, sample_of
from poseseek.io.parsed import Hints
from poseseek.pose import layouts

# Values for each point, the commonest first: x y z; x y; x y z and a confidence; x y z and a
# quaternion; x y z and two scores. A joint's number may stand in for one of them.
WIDTHS = (3, 2, 4, 7, 5)
_MEDIAPIPE_POINTS = (33, 75, 543, 553)
# Bones that stretch by less than this share are as good as rigid.
_LEAST_STRETCH = 0.005
ROTATIONS = (
    "holds the joints' rotations, not their positions: run its body model or rig to get positions, "
    "or export it as BVH"
)
_DEPTH_OR_SCORE = (
    "the third value of its points could be a depth or a confidence: set dimensions= or "
    "--dimensions to 3 or 2"
)


class Fields(NamedTuple):
    """Places among a point's values."""

    coordinates: slice
    confidence: int | None = None
    # Whether the values that are not coordinates look like what they are taken for.
    is_plausible: bool = True
    # Whether they could hardly be anything else: a joint's number, a quaternion, a score in 2D.
    is_evident: bool = False
    # Why the values cannot be loaded, if they cannot.
    refusal: str = ""

    def points(self, values: FloatArray, hints: Hints) -> FloatArray:
        """The coordinates in (frames, points, values). Without a confidence they are not copied."""
        coordinates = values[..., self.coordinates]
        if self.confidence is None:
            return coordinates
        tracker = "mediapipe" if values.shape[1] in _MEDIAPIPE_POINTS else ""
        return confident(coordinates, values[..., self.confidence], hints, tracker)


def _counts_joints(field: Sample) -> bool:
    first = field[0, 0, 0]
    return bool(first in (0, 1) and (field == first + np.arange(field.shape[2])).all())


def _have_unit_length(fields: Sample) -> bool:
    return mean_size(np.square(fields).sum(axis=-1) - 1) < 0.01


def _factor(with_third: float, without: float) -> float:
    """Their ratio, or 1 if either is unknown."""
    return with_third / without if without > 0 and with_third > 0 else 1


def _spoils_the_shape(sample: Sample, looks_like_scores: bool) -> bool | None:
    """Whether the third value harms the figure when it is taken for a depth. None: unclear.

    A depth gives a figure its proportions and steady bones. A score spoils both, and flickers.
    No one sign is enough in a real tracker's output, so their factors are multiplied.
    """
    if not is_motion(sample[..., :2]):
        return False
    poses, flat = sample[:, 0], sample[:, 0, :, :2]
    layout = layouts.recognised(flat)
    misfit = _factor(layouts.misfit(layout, poses), layouts.misfit(layout, flat)) if layout else 1
    stretches = _factor(stretch(poses) + _LEAST_STRETCH, stretch(flat) + _LEAST_STRETCH)
    jerks = np.diff(np.diff(sample, axis=2), 2, axis=1)
    odds = misfit * stretches * _factor(mean_size(jerks[..., 2]), mean_size(jerks[..., :2]))
    if looks_like_scores:
        return True if misfit > 1.6 or odds > 3 else None if odds > 2 else False
    return (True if odds > 4 else None) if stretches > 1.45 and odds > 2 else False


def _third_is_confidence(sample: Sample) -> bool | None:
    """Whether three values are a place in a picture and a score, rather than 3D. None: unclear."""
    whole = sample[~np.isnan(sample).any(axis=3)]
    if not len(whole) or whole[:, 2].min() < 0 or not 0.1 < whole[:, 2].max() <= 2:
        return False
    places, third = whole[:, :2], whole[:, 2]
    are_flags = (third == third.round()).all() and (places != places.round()).any()  # 0, 1 or 2
    if are_flags or np.ptp(third[third > 0]) == 0:
        return True
    if np.ptp(places, axis=0).max() > 30:  # pixels
        return bool(third.max() <= 1.5 or (third == third.round()).all())
    if third.max() > 1.5 or (places >= 0).mean() < 0.75:
        return False
    # x and y may be shares of a picture, and then the range of the third value tells nothing.
    if third.max() <= 1 and (third > 0.97).mean() > 0.25:
        return True
    is_in_picture = (places <= 1).all(axis=1).mean() > 0.25
    looks_like_scores = bool(is_in_picture and np.median(third) > 0.6 and third.max() < 1.1)
    spoils = _spoils_the_shape(np.where(sample[..., 2:] > 0, sample, np.nan), looks_like_scores)
    # A depth spoils the shape too if each axis was scaled to run from 0 to 1.
    is_in_cube = whole.min() >= 0 and whole.max() <= 1
    if is_in_cube and np.ptp(whole[third > 0], axis=0).min() > 0.8:
        return None if spoils and looks_like_scores else False
    return spoils


def fields_of(sample: Sample, hints: Hints) -> Fields:
    """Which of a point's values are what, from the `sample_of` (frames, points, values)."""
    width = sample.shape[3]
    if not sample.size:
        return Fields(slice(min(width, 3)))
    if width > 2 and sample.shape[2] > 2:
        for place, first in (0, 1), (-1, 0):
            if _counts_joints(sample[..., place]):
                rest = fields_of(sample[..., first : first + width - 1], hints)
                score = None if rest.confidence is None else first + rest.confidence
                coordinates = slice(first, first + rest.coordinates.stop)
                return rest._replace(coordinates=coordinates, confidence=score, is_evident=True)
    if width == 3 and hints.dimensions != 3:
        is_score = _third_is_confidence(sample)
        if is_score or (is_score is None and hints.dimensions == 2):
            return Fields(slice(2), 2, is_evident=True)
        return Fields(slice(3), refusal=_DEPTH_OR_SCORE if is_score is None else "")
    if width <= 3:
        return Fields(slice(width))
    extras = sample[..., 3:]
    if width >= 6:
        is_plausible = width == 7 and not (np.abs(extras) > 1.01).any()
        return Fields(slice(3), None, is_plausible, is_plausible and _have_unit_length(extras))
    if width == 4 and _have_unit_length(sample):
        return Fields(slice(3), is_plausible=False, refusal=ROTATIONS)  # quaternions
    is_plausible = not ((extras < 0) | (extras > 2)).any()
    # A tracker that has no confidence may leave it at 0.
    return Fields(slice(3), 3 if (extras[..., 0] > 0).any() else None, is_plausible)


def coordinates_of(values: NDArray[Any], hints: Hints) -> FloatArray:
    """Coordinates from unlabelled (frames, points, values). Bare coordinates are not copied."""
    fields = fields_of(sample_of(values), hints)
    if fields.refusal:
        raise ValueError(fields.refusal)
    return fields.points(values, hints)
