"""Which axes of an array, or which columns of bare rows, are people, frames, points and values."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core.survey import stretch
from poseseek.io import limits
from poseseek.io.meaning.evidence import Sample, are_rotations, is_motion, mean_size, sample_of
from poseseek.io.meaning.fields import ROTATIONS, WIDTHS, Fields, fields_of
from poseseek.io.meaning.skeletons import presets_for
from poseseek.io.parsed import Hints, Parsed
from poseseek.io.points import as_float32
from poseseek.pose import Skeleton, layouts
from poseseek.pose.lost import without_lost

# Columns beside the joints: a frame number, a time or both before them, or a label after them.
_MARGINS = ((0, 0), (1, 0), (2, 0), (0, 1), (1, 1))
# What an arrangement that is not the documented one must make up for, as a factor on its misfit.
_HANDICAP = 1.5
# A figure's bones stretch by less than this share, even in a noisy tracker's picture.
_MOST_STRETCH = 0.3
# MANO, SMPL, SMPL-H and SMPL-X, with and without their roots and hands.
_JOINTS_OF_BODY_MODELS = (15, 16, 21, 22, 23, 24, 51, 52, 54, 55)


@dataclass(eq=False)
class _Arrangement:
    """One way to see the numbers."""

    # (people, frames, points, values), a view.
    values: FloatArray
    hints: Hints
    # Whether it is the arrangement that the docs give, which wins a close contest.
    is_usual: bool
    # (frames, 0 to 2): the columns before the joints.
    leading: FloatArray | None = None

    @cached_property
    def sample(self) -> Sample:
        """Of the person who is seen most, since an array may be padded with absent ones."""
        samples = [sample_of(person) for person in self.values[:16]]
        if len(samples) == 1:
            return samples[0]
        return max(samples, key=lambda sample: int((np.abs(sample) > 0).sum()))

    @cached_property
    def fields(self) -> Fields:
        return fields_of(self.sample, self.hints)

    @cached_property
    def poses(self) -> FloatArray:
        """The coordinates in a few frames."""
        hints = Hints(min_confidence=0)
        return without_lost(self.fields.points(self.sample[:, 0], hints))

    @property
    def point_count(self) -> int:
        return int(self.values.shape[2])

    @cached_property
    def is_possible(self) -> bool:
        if not self.fields.is_plausible or not self.sample.size:
            return False
        if self.leading is not None and self.leading.size:
            counts = sample_of(self.leading)[:, 0]
            # A counter may start again, but most of its steps rise.
            if ((counts[1:] < counts[:-1]).sum(axis=0) > len(counts) // 5).any():
                return False
        # The points of a figure do not lie on a line along an axis.
        if (np.abs(self.poses[..., :2] - self.poses[:, :1, :2]) > 0).any(axis=(0, 1)).sum() == 1:
            return False
        return self.is_usual or (self.values.shape[1] > 2 and is_motion(self.sample))

    def skeletons(self) -> list[Skeleton]:
        hint = self.hints.skeleton
        if hint is None:
            return layouts.with_count(self.point_count)
        return [hint] if len(hint.joints) == self.point_count else []


def _by_proportions(options: Iterable[_Arrangement]) -> tuple[_Arrangement, Skeleton] | None:
    pairs = [(one, skeleton) for one in options for skeleton in one.skeletons() if one.is_possible]
    winner = layouts.clear_winner(
        [layouts.misfit(s, one.poses) * (1 if one.is_usual else _HANDICAP) for one, s in pairs]
    )
    return None if winner is None else pairs[winner]


def _by_bones(usual: _Arrangement | None, others: Iterable[_Arrangement]) -> _Arrangement | None:
    """The usual arrangement, unless bones keep their length far better in another."""
    own = stretch(usual.poses) if usual and usual.is_possible else math.inf
    limit = min(_MOST_STRETCH, own / 3) if own > 0.05 else 0
    stretches = {one: stretch(one.poses) for one in others if limit and one.is_possible}
    better = [one for one in stretches if stretches[one] < limit]
    return min(better, key=stretches.__getitem__, default=usual)


def _parsed(chosen: _Arrangement, skeleton: Skeleton | None) -> Parsed:
    if chosen.fields.refusal:
        raise ValueError(chosen.fields.refusal)
    # If the user names a skeleton that no body model has, shapeless numbers are more likely
    # synthetic or standardised positions than angles.
    may_be_angles = not chosen.hints.skeleton or chosen.point_count in _JOINTS_OF_BODY_MODELS
    if not skeleton and may_be_angles and are_rotations(chosen.sample):
        raise ValueError(ROTATIONS)
    limits.check_count(len(chosen.values), limits.MAX_PEOPLE_IN_FRAME, "people")
    tracks = {
        str(number): chosen.fields.points(person, chosen.hints)
        for number, person in enumerate(chosen.values)
    }
    return Parsed(tracks, None if chosen.hints.skeleton else skeleton, leading=chosen.leading)


def _other_orders(array: FloatArray, hints: Hints, usual: tuple[int, ...]) -> list[_Arrangement]:
    """Such as (coordinates, frames, points, people), which networks for skeletons take."""
    views = (array.transpose(order) for order in permutations(range(array.ndim)) if order != usual)
    return [
        _Arrangement(view, hints, is_usual=False)
        for view in (view[None] if view.ndim == 3 else view for view in views)
        if view.shape[3] in WIDTHS[:3] and len(view) < min(view.shape[1], view.shape[2])
        if view.shape[2] <= limits.MAX_POINTS
        if not hints.skeleton or view.shape[2] == len(hints.skeleton.joints)
    ]


def could_be_joints(shape: tuple[int, ...]) -> bool:
    """Whether an array of this shape is worth trying, when it is only found in a folder."""
    if len(shape) == 2:
        return fits_a_layout(shape[1])
    has_layout = any(map(layouts.with_count, shape)) and not {2, 3}.isdisjoint(shape)
    return len(shape) in (3, 4) and (shape[-1] in WIDTHS or has_layout)


def from_axes(array: FloatArray, hints: Hints) -> Parsed:
    """An array with three axes, or four with one for people."""
    order = (1, 0, 2, 3) if array.ndim == 4 and len(array) >= array.shape[1] else range(array.ndim)
    usual = None
    if array.ndim in (3, 4) and array.size and array.shape[-1] in WIDTHS:
        view = array.transpose(order)
        usual = _Arrangement(view[None] if array.ndim == 3 else view, hints, is_usual=True)
        if array.ndim == 3 and (found := _by_proportions([usual])):
            return _parsed(*found)
    others = _other_orders(array, hints, tuple(order)) if array.ndim in (3, 4) else []
    if found := _by_proportions([usual, *others] if usual else others):
        return _parsed(*found)
    # Without proportions to go by, it is too easy to take the frames for points.
    others = [one for one in others if hints.skeleton or one.values.shape[1] > one.point_count]
    if hints.skeleton and usual and not usual.skeletons() and (fitting := _by_bones(None, others)):
        return _parsed(fitting, None)
    if chosen := _by_bones(usual, others):
        return _parsed(chosen, None)
    if array.ndim == 3 and not len(array) and array.shape[-1] in WIDTHS:
        return Parsed({"0": array[..., :3]})
    raise ValueError(
        "expected an array of (frames, joints, 2 or 3), (frames, people, joints, 2 or 3) or "
        f"(frames, values), got {array.shape}"
    )


def _row_arrangements(
    rows: FloatArray, hints: Hints, counts: Iterable[int] | None
) -> Iterator[_Arrangement]:
    """The ways to cut rows into so many points; with None, into any number."""
    for before, after in _MARGINS:
        middle = rows[None, :, before : rows.shape[1] - after]
        for width in WIDTHS:
            count, left_over = divmod(middle.shape[2], width)
            if left_over or count < 2 or (counts is not None and count not in counts):
                continue
            by_point = middle.reshape(1, len(rows), count, width)
            yield _Arrangement(by_point, hints, not after, rows[:, :before])
            if width <= 4 and not after:  # every x, then every y
                by_axis = middle.reshape(1, len(rows), width, count).swapaxes(2, 3)
                yield _Arrangement(by_axis, hints, False, rows[:, :before])


def fits_a_layout(width: int) -> bool:
    """Whether rows of so many values can hold the joints of a known skeleton."""
    counts = {len(skeleton.joints) for skeleton in layouts.layouts().values()}
    return any(before + size * n == width for before in range(3) for size in WIDTHS for n in counts)


def _for_skeleton(options: list[_Arrangement], skeleton: Skeleton, width: int) -> _Arrangement:
    usual = next((one for one in options if one.is_usual), None)
    if usual is None:
        raise ValueError(
            f"expected {len(skeleton.joints)} joints × 2, 3, 4, 5 or 7 values a row for "
            f"{skeleton.name or 'the skeleton'}, after at most a frame number and a time, got "
            f"{width} values"
        )
    chosen = _by_bones(usual, (one for one in options if not one.is_usual)) or usual
    is_explained = chosen.is_possible or chosen.fields.refusal or not chosen.sample.size
    if not is_explained and is_motion(chosen.sample):
        raise ValueError(
            f"rows of {width} values do not hold {len(skeleton.joints)} joints in a known way: the "
            "values beside the coordinates are no frame numbers, times, confidences or "
            "quaternions; add a header such as nose_x, nose_y"
        )
    return chosen


def _for_dimensions(rows: FloatArray, hints: Hints) -> _Arrangement | None:
    """Points of no known layout. Columns that count frames or joints are no coordinates."""

    def rises(one: _Arrangement) -> bool:
        steps = np.diff(np.asarray(one.leading)[:4096], axis=0)
        usual = np.median(steps, axis=0) if steps.size else 0
        return bool((np.abs(steps - usual) < 0.2 * usual).mean() > 0.7) if steps.size else True

    def spacing(one: _Arrangement) -> float:
        """Neighbours in a list of points are near one another, but not if it is cut wrongly."""
        is_plain = one.is_usual and one.values.shape[3] == hints.dimensions
        step = mean_size(np.diff(one.poses, axis=1))
        return step if is_plain or (one.is_usual and one.fields.is_evident) else step * _HANDICAP

    options = [
        one
        for one in _row_arrangements(rows, hints, None)
        if one.point_count <= limits.MAX_POINTS and one.is_possible and rises(one)
        if one.poses.shape[2] == hints.dimensions
    ]
    return min(options, key=spacing, default=None)


def _for_no_skeleton(rows: FloatArray, options: list[_Arrangement], hints: Hints) -> _Arrangement:
    width = rows.shape[1]
    if not width % 3 and are_rotations(sample_of(rows.reshape(len(rows), -1, 3))):
        raise ValueError(ROTATIONS)
    possible = [one for one in options if one.is_usual and one.is_possible]
    by_preset = {
        str(skeleton.name): one
        for one in possible
        for skeleton in presets_for(one.poses, is_motion(one.sample))
    }
    if len(by_preset) == 1:
        return by_preset.popitem()[1]
    if hints.dimensions and (chosen := _for_dimensions(rows, hints)):
        return chosen
    if by_preset:
        raise ValueError(
            f"rows of {width} values could be {' or '.join(by_preset)}: "
            "say which with skeleton= or --skeleton"
        )
    header = "add a header such as nose_x, nose_y"
    if hints.dimensions:
        raise ValueError(
            f"rows of {width} values are not points of {hints.dimensions} coordinates after at "
            f"most a frame number and a time: {header}"
        )
    raise ValueError(
        f"rows of {width} values fit no preset: set dimensions= or --dimensions to load them as "
        f"unnamed points, name them with skeleton=, or {header}"
    )


def from_rows(rows: NDArray[Any], hints: Hints, *, as_copy: bool = False) -> Parsed:
    """Rows of numbers without names. Every row is a frame, whatever its frame number says."""
    known = [hints.skeleton] if hints.skeleton else layouts.layouts().values()
    options = list(_row_arrangements(rows, hints, {len(skeleton.joints) for skeleton in known}))
    if found := _by_proportions(one for one in options if one.is_usual) or _by_proportions(options):
        parsed = _parsed(*found)
    elif hints.skeleton:
        parsed = _parsed(_for_skeleton(options, hints.skeleton, rows.shape[1]), None)
    else:
        parsed = _parsed(_for_no_skeleton(rows, options, hints), None)
    if as_copy:
        parsed.tracks = {label: as_float32(track) for label, track in parsed.tracks.items()}
    return parsed
