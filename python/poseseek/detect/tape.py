"""The training material: short pieces of the recordings, varied and joined end to end.

Joining pieces at random keeps a network from learning the order in which gestures were recorded.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek.detect.inputs import Floats, Inputs
from poseseek.detect.takes import NO_GESTURE, Take
from poseseek.pose import PoseSequence
from poseseek.pose.axes import axis_and_sign
from poseseek.pose.transform import mirrored

# What a step is for a class. A step of a bout that the piece cuts short is `IGNORED`.
PRESENT, ABSENT, UNKNOWN, IGNORED = 1, 0, -1, -2

# The share of pieces that are chosen for a bout, so that rare classes are seen often.
_AROUND_A_BOUT = 0.5
# In steps: the most of a bout that a piece holds, the most that it adds on either side, and how
# much of a bout that was cut short still teaches its class.
_LONGEST_BOUT, _LONGEST_MARGIN, _ENOUGH_OF_A_BOUT = 80, 30, 20
# Two bouts of a class that are fewer steps apart get a pause between them.
_LEAST_PAUSE = 2
# A piece that is chosen by place reaches this far to either side, and up to so much further.
_LEAST_REACH, _FURTHER_REACH = 10, 40
# The shares of a bout's sides that get no margin. Without labels around a bout, only a cut shows
# where it ends.
_BARE, _BARE_IF_PARTIAL = 0.25, 0.6
# The shares of pieces that show noise or nobody, and that lose a part of the body for a while.
_NONSENSE, _HIDDEN = 0.05, 0.25
# A mirror image may be another gesture, so the real thing must stay much more common.
_MIRRORED = 0.25
# The deviation of a turn about the vertical in radians, and of any other change of the axes.
_TURN, _SKEW = 0.2, 0.08
# The speeds at which pieces are played. There are few, since each needs a descriptor.
_SPEEDS = np.exp(np.linspace(-0.45, 0.45, 9)).tolist()


class Tape(NamedTuple):
    inputs: Floats  # (steps, inputs)
    labels: NDArray[np.int8]  # (steps, classes)
    pieces: NDArray[np.intp]  # for each step, the number of its piece


class Pieces:
    """Draws pieces from some takes."""

    def __init__(self, takes: Sequence[Take], classes: int, inputs: Inputs) -> None:
        self._takes, self._classes, self._inputs = takes, classes, inputs
        self._ends = np.cumsum([len(take.recording) for take in takes])
        self._bouts = [(take, bout) for take in takes for bout in take.bouts.tolist()]
        labels = np.array([bout[0] - NO_GESTURE for _, bout in self._bouts], np.intp)
        self._bout_odds = np.cumsum(np.bincount(labels)[labels] ** -0.5)
        anatomy = inputs.skeleton.anatomy
        parts = np.array(anatomy.main_parts)
        self._parts = [np.flatnonzero(parts == part) for part in np.unique(parts)]
        # A hand is measured in the sensor's axes, where a mirror turns left into right.
        self._mirrored = _MIRRORED if inputs.skeleton.kind == "animal" else 0

    def tape(self, steps: int, rng: np.random.Generator) -> Tape:
        """At least so many steps."""
        inputs, labels = [], []
        while steps > 0:
            take, start, stop = self._choose(rng)
            clip, speed = take.recording[start:stop], _SPEEDS[rng.integers(len(_SPEEDS))]
            is_nonsense = rng.random() < _NONSENSE
            joints = _nonsense(clip.joints, rng) if is_nonsense else self._varied(clip, rng)
            inputs.append(self._inputs.describe(joints, clip.up, clip.fps * speed))
            per_frame, count = self._inputs.rate / (clip.fps * speed), len(inputs[-1])
            labels.append(self._labels(take, start, stop, per_frame, count))
            if is_nonsense:
                labels[-1][:] = ABSENT
            steps -= count
        pieces = np.repeat(np.arange(len(inputs)), list(map(len, inputs)))
        joined = np.concatenate(labels)
        # Two bouts that meet at a cut are repetitions too.
        cuts = np.flatnonzero(np.diff(pieces))
        at, label = np.nonzero((joined[cuts] == PRESENT) & (joined[cuts + 1] == PRESENT))
        joined[cuts[at], label] = joined[cuts[at] + 1, label] = ABSENT
        return Tape(np.concatenate(inputs), joined, pieces)

    def _choose(self, rng: np.random.Generator) -> tuple[Take, int, int]:
        kind, which, place, before, after, cut_before, cut_after = rng.random(7).tolist()
        if kind < _AROUND_A_BOUT and self._bouts:
            odds = self._bout_odds
            take, (_, start, stop) = self._bouts[np.searchsorted(odds, which * odds[-1])]
            frames_a_step = take.recording.fps / self._inputs.rate
            longest = math.ceil(_LONGEST_BOUT * frames_a_step)
            if (spare := stop - start - longest) > 0:
                # Its ends are chosen more often than the middle.
                start += min(max(int(place * (spare + 2 * longest)) - longest, 0), spare)
                stop = start + longest
            bare = _BARE if take.complete else _BARE_IF_PARTIAL
            start -= int(before * _LONGEST_MARGIN * frames_a_step) * (cut_before > bare)
            stop += int(after * _LONGEST_MARGIN * frames_a_step) * (cut_after > bare)
        else:
            frame = int(which * self._ends[-1])
            number = int(np.searchsorted(self._ends, frame, "right"))
            take = self._takes[number]
            frame -= int(self._ends[number]) - len(take.recording)
            steps = _LEAST_REACH + _FURTHER_REACH * place
            reach = math.ceil(steps * take.recording.fps / self._inputs.rate)
            start, stop = frame - reach, frame + reach
        return take, max(start, 0), min(stop, len(take.recording))

    def _varied(self, clip: PoseSequence, rng: np.random.Generator) -> FloatArray:
        """As another camera might have seen it, of somebody with other proportions."""
        if rng.random() < self._mirrored:
            clip = mirrored(clip)
        size = clip.dimensions
        change = np.eye(size) + _SKEW * rng.standard_normal((size, size))
        if size == 3:
            first, second = (axis for axis in range(3) if axis != axis_and_sign(clip.up)[0])
            turn = _TURN * rng.standard_normal()
            change[first, second] += turn
            change[second, first] -= turn
        joints = (clip.joints.reshape(-1, size) @ change).reshape(clip.joints.shape)
        if rng.random() < _HIDDEN:
            start, stop = np.sort(rng.uniform(-0.5, 1.5, 2).clip(0, 1) * len(clip)).astype(int)
            joints[start:stop, self._parts[rng.integers(len(self._parts))]] = np.nan
        return joints

    def _labels(
        self, take: Take, start: int, stop: int, per_frame: float, steps: int
    ) -> NDArray[np.int8]:
        labels = np.full((steps, self._classes), ABSENT if take.complete else UNKNOWN, np.int8)
        inside = take.bouts[(take.bouts[:, 1] < stop) & (take.bouts[:, 2] > start)]
        spans = [
            (label, round((first - start) * per_frame), round((end - start) * per_frame))
            for label, first, end in inside.tolist()
        ]
        for _, first, end in spans:
            labels[max(first, 0) : max(end, 0)] = ABSENT
        last_ends: dict[int, int] = {}
        for label, first, end in spans:
            if label == NO_GESTURE:
                continue
            end = max(end, first + 1)
            shown = min(end, steps) - max(first, 0)
            is_enough = shown >= min(0.8 * (end - first), _ENOUGH_OF_A_BOUT)
            labels[max(first, 0) : end, label] = PRESENT if is_enough else IGNORED
            # Repetitions that follow at once need a pause between them to be counted.
            if abs(pause := first - last_ends.get(label, -np.inf)) < _LEAST_PAUSE <= shown // 3:
                middle = first - int(pause) // 2
                labels[max(middle - 1, 0) : max(middle + 1, 0), label] = ABSENT
            last_ends[label] = end
        return labels


def _nonsense(joints: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Nobody, or the first pose under noise that is about as large as the body."""
    if rng.random() < 0.4 or np.isnan(joints[0]).all():
        return np.full(joints.shape, np.nan, np.float32)
    seen = joints[0][~np.isnan(joints[0]).any(1)]
    size = float(seen.std(0).max()) if len(seen) else 1.0
    noise = rng.standard_normal(joints.shape) * size * math.exp(rng.uniform(-1, 2))
    return np.asarray(joints[0] + noise)
