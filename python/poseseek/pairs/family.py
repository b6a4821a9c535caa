"""Recordings that can be compared with one another, and their features averaged over time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from poseseek import _checks
from poseseek._core import pairs as _native
from poseseek.pairs.views import View, views
from poseseek.pose import PoseSequence, Skeleton
from poseseek.retrieval.options import Matching
from poseseek.retrieval.plan import UnsuitedError

Floats = NDArray[np.float32]
Whole = NDArray[np.intp]

# The clips, and their seconds, from which the weight of the hands on a body is judged.
_HAND_SAMPLES, _HAND_SECONDS = 24, 2.0


class Family:
    """Recordings on the skeleton of a host, and laid end to end on one line of time.

    A member is a recording's number in the family.

    Attributes:
        positions: each member's place among all recordings.
        recordings: each member as it was given.
        begins: in seconds, where each member begins on the line, and then where the last ends.
        is_pose: for each column of features, whether it is of the pose and not of a rate.
    """

    def __init__(
        self, view: View, members: dict[int, tuple[PoseSequence, View]], threads: int
    ) -> None:
        self.positions = list(members)
        self.recordings = [recording for recording, _ in members.values()]
        self.begins = np.cumsum([0.0, *(recording.duration for recording in self.recordings)])
        self._placed = [own.placed(recording) for recording, own in members.values()]
        self.is_pose = view.is_pose
        self._view, self._threads = view, threads

    def pool(self, member: int, stretches: Sequence[tuple[int, int]], steps: int) -> Floats:
        """(stretches, steps, columns): the means within ranges of frames; NaN where unseen."""
        placed = self._placed[member]
        listed = [(0, start, stop) for start, stop in stretches]
        descriptor = self._view.descriptor(placed.setup)
        try:
            means = _native.pool(descriptor, [placed.joints], listed, steps, self._threads)
        except OverflowError:
            raise self._overflow_error(member) from None
        return means.take(self._view.sources, axis=2)

    def spread(self, count: int, seconds: float) -> Iterator[tuple[int, list[tuple[int, int]]]]:
        """Ranges of frames at even distances along the line, as a list for each member."""
        times = (np.arange(count) + 0.5) * self.begins[-1] / count
        members = np.searchsorted(self.begins, times, "right") - 1
        for member in np.unique(members).tolist():
            recording = self.recordings[member]
            frames = min(max(2, round(seconds * recording.fps)), len(recording))
            starts = (times[members == member] - self.begins[member]) * recording.fps - frames / 2
            inside = np.unique(starts.astype(np.intp).clip(0, len(recording) - frames)).tolist()
            yield member, [(start, start + frames) for start in inside]

    def sample(self, count: int, seconds: float) -> Floats:
        """(at most `count`, columns): single steps from all along the line."""
        spread = self.spread(count, seconds)
        return np.concatenate([self.pool(member, each, 1)[:, 0] for member, each in spread])

    @cached_property
    def weights(self) -> Floats:
        """Of the columns, adding up to 1. Hands on a body count as they do in a typical clip."""
        clips, members = [], []
        for member, stretches in self.spread(_HAND_SAMPLES, _HAND_SECONDS):
            clips += [self._placed[member][start:stop] for start, stop in stretches]
            members += [member] * len(stretches)
        try:
            weights = np.atleast_2d(self._view.weights_of(clips))
        except OverflowError as error:
            raise self._overflow_error(members[error.args[0]]) from None
        return np.asarray((weights / weights.sum(1, keepdims=True)).mean(0), np.float32)

    def _overflow_error(self, member: int) -> ValueError:
        recording = self.recordings[member]
        return _checks.overflow_error(recording.joints, f"recording {recording.name!r}")


def mean_size(values: Floats, weights: Floats) -> Floats:
    """The weighted mean absolute value over (..., steps, columns), or inf where all are NaN."""
    is_seen = ~np.isnan(values)
    total = np.where(is_seen, np.abs(values), 0).sum(-2) @ weights
    seen = is_seen.sum(-2, np.float32) @ weights
    return np.asarray(np.divide(total, seen, out=np.full_like(total, np.inf), where=seen > 0))


def families(recordings: Sequence[PoseSequence], matching: Matching, threads: int) -> list[Family]:
    """The skeleton with the most frames hosts all that it can, and so on with the others."""
    kinds = [(recording.skeleton, recording.dimensions) for recording in recordings]
    frames = Counter[tuple[Skeleton, int]]()
    for kind, recording in zip(kinds, recordings, strict=True):
        frames[kind] += len(recording)
    examples = dict(zip(kinds, recordings, strict=True))
    left = [kind for kind, count in frames.most_common() if count]
    found = []
    while left:
        host = examples[left[0]]
        guests = {left[0]: views(host, host.setup, matching)[0]}
        for kind in left[1:]:
            try:
                guests[kind] = views(examples[kind], host.setup, matching)[0]
            except UnsuitedError:
                continue
        members = {
            position: (recording, guests[kind])
            for position, (kind, recording) in enumerate(zip(kinds, recordings, strict=True))
            if kind in guests and len(recording)
        }
        found.append(Family(guests[left[0]], members, threads))
        left = [kind for kind in left if kind not in guests]
    return found
