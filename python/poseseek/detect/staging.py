"""Puts cut clips into made-up idle movement, so that a detector can learn what is no gesture.

The idle movement is made of the clips' own material. It holds the poses from which gestures begin,
passes quickly through any others, and trembles as the tracker did.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from poseseek._checks import FloatArray
from poseseek._core.patterns import upright_axes
from poseseek.detect.takes import NO_GESTURE, Take
from poseseek.pose import PoseSequence
from poseseek.pose.axes import axis_and_sign
from poseseek.pose.means import centred, mean_of_seen

# A few clips are staged several times each, to give this many recordings.
_FEWEST_STAGED = 100
_MOST_SOURCES = 500
_IDLE_SECONDS = 3.0
# In sizes of the figure. A pose is another one once any joint is this far from where it was.
_ANOTHER_POSE = 0.5
# The share of clips that are shown twice in a row, of those that end as they begin.
_REPEATED = 0.15
# Tremor is what a mean over this long smooths away.
_TREMOR_SECONDS = 0.4
# A clip waits until it has gone this share of its furthest way. At most these shares of its
# length are trimmed from its start and from its end.
_WAITING, _MOST_OF_START, _MOST_OF_END = 0.2, 0.4, 0.25


class _Source(NamedTuple):
    """A clip in sizes of its figure, with +y up."""

    joints: FloatArray
    fps: float

    @staticmethod
    def of(clip: PoseSequence) -> "_Source":
        axes = upright_axes(clip.dimensions, *axis_and_sign(clip.up))[: clip.dimensions]
        joints = np.stack([sign * clip.joints[..., axis] for axis, sign in axes], 2, dtype="f4")
        spreads = np.sqrt(mean_of_seen((centred(joints) ** 2).sum(2), 1))
        seen = spreads[spreads > 0]
        return _Source(joints / (np.median(seen) if len(seen) else 1), clip.fps)

    def begins_at_rest(self) -> bool:
        """Whether it leaves its first pose, so that holding that pose is not the gesture."""
        return bool(np.percentile(_away_from_first(self.joints), 90) > _ANOTHER_POSE)

    def trimmed(self, rng: np.random.Generator) -> FloatArray:
        """Without some of the waiting at its ends, which a gesture in a recording may lack."""
        ends = []
        for joints, most in (self.joints, _MOST_OF_START), (self.joints[::-1], _MOST_OF_END):
            away = _away_from_first(joints)
            waiting = min(int(np.argmax(away > _WAITING * away.max())), int(most * len(joints)))
            ends.append(min(int(rng.uniform(0, 1.5) * waiting), waiting))
        return self.joints[ends[0] : len(self.joints) - ends[1]]


def _away_from_first(joints: FloatArray) -> FloatArray:
    """For each frame, the furthest that any joint is from where it began."""
    return np.asarray(np.nan_to_num(np.linalg.norm(joints - joints[0], axis=2)).max(1))


def _are_alike(one: FloatArray, other: FloatArray) -> bool:
    apart = np.linalg.norm(centred(one) - centred(other), axis=1)
    return bool(np.nan_to_num(apart).max() < _ANOTHER_POSE)


class _Idler:
    """Makes idle movement from some clips."""

    def __init__(self, clips: Sequence[PoseSequence], rng: np.random.Generator) -> None:
        self._rng = rng
        chosen = rng.permutation(len(clips))[:_MOST_SOURCES]
        self._sources = [_Source.of(clips[at]) for at in chosen]
        self._rests = [each.joints[0] for each in self._sources if each.begins_at_rest()]
        # A hand is seen in the sensor's axes, and anything else may face any way.
        kind = clips[0].skeleton.kind
        self._turns = kind != "hand" and (clips[0].dimensions == 3 or kind != "body")

    def after(self, pose: FloatArray, is_rest: bool, fps: float) -> FloatArray:
        """Idle frames that lead away from a pose.

        They ease between key poses: rests, which are held, and poses of gestures, which are only
        approached. The random ranges are seconds and sizes of the figure, and only give variety.
        """
        rng, frames = self._rng, math.ceil(_IDLE_SECONDS * fps)
        # From 0, for holding still, to 1, for passing from one pose to the next all the time.
        restless = rng.random()
        poses, times = [pose], [0.0]
        if is_rest and rng.random() < 0.5:
            poses.append(pose)
            times.append(rng.uniform(0, _IDLE_SECONDS))
        rest = self._rest(pose)
        place = mean_of_seen(pose, 0)
        while times[-1] < _IDLE_SECONDS:
            place = place + rng.standard_normal(len(place)) * restless * 0.4
            if rng.random() < restless:
                passing = self._like(self._any_pose(), pose)
                poses.append(place + rest + rng.uniform(-0.3, 0.9) * np.nan_to_num(passing - rest))
                times.append(times[-1] + rng.uniform(0.15, 0.5))
                continue
            rest = self._rest(pose) if rng.random() < 0.3 else rest
            poses += [place + rest] * 2
            times.append(times[-1] + rng.uniform(0.2, 0.8))
            times.append(times[-1] + rng.uniform(0.2, 2.5) * (1 - restless))
        at = np.interp(np.arange(1, frames + 1) / fps, times, np.arange(len(times)))
        before = np.minimum(at.astype(int), len(times) - 2)
        share = (0.5 - 0.5 * np.cos(np.pi * (at - before)))[:, None, None]
        keys = np.array(poses)
        path = keys[before] + share * (keys[before + 1] - keys[before])
        fading_in = np.minimum(np.arange(frames) / (0.2 * fps), 1)[:, None, None]
        amount = rng.uniform(0, 1.5) * rng.random()
        return np.asarray(path + amount * fading_in * self._tremor(frames), np.float32)

    def _any_pose(self) -> FloatArray:
        joints = self._sources[self._rng.integers(len(self._sources))].joints
        return np.asarray(joints[self._rng.integers(len(joints))])

    def _rest(self, facing: FloatArray) -> FloatArray:
        """A blend of poses from which gestures begin, or else of many poses of any gesture."""
        rng = self._rng
        if self._rests and rng.random() < 0.7:
            poses = [self._rests[at] for at in rng.integers(len(self._rests), size=2)]
            shares = rng.dirichlet([0.5, 0.5])
        else:
            poses, shares = [self._any_pose() for _ in range(6)], rng.dirichlet([2] * 6)
        turned = np.array([self._like(pose, facing) for pose in poses])
        blend = np.tensordot(shares, turned, 1)
        return np.where(np.isnan(blend), centred(facing), blend)

    def _like(self, pose: FloatArray, facing: FloatArray) -> FloatArray:
        """Centred, and turned about the vertical to face as another pose does."""
        pose = centred(pose)
        if self._turns:
            ours, theirs = (each[:, 0] + 1j * each[:, -1] for each in (pose, centred(facing)))
            turned = ours * np.exp(1j * np.angle(np.nansum(theirs * ours.conj())))
            pose[:, 0], pose[:, -1] = turned.real, turned.imag
        return pose

    def _tremor(self, frames: int) -> FloatArray:
        """What is quick in some of the clips, backwards."""
        parts: list[FloatArray] = []
        while sum(map(len, parts)) < frames:
            joints, fps = self._sources[self._rng.integers(len(self._sources))]
            reach = max(1, round(_TREMOR_SECONDS * fps / 2))
            padded = np.pad(joints, ((reach, reach), (0, 0), (0, 0)), "edge")
            windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, 0)
            parts.append(np.nan_to_num(joints - windows.mean(3))[::-1])
        return np.concatenate(parts)[:frames]


def staged(
    clips: Sequence[Take], all_clips: Sequence[Take], rng: np.random.Generator
) -> list[Take]:
    """Each clip once or more, in a recording of its own."""
    idler = _Idler([take.recording for take in all_clips], rng)
    takes = []
    for take in clips:
        clip, label = take.recording, int(take.bouts[0, 0])
        source = _Source.of(clip)
        is_rest = source.begins_at_rest()
        returns = is_rest and _are_alike(source.joints[0], source.joints[-1])
        for _ in range(math.ceil(_FEWEST_STAGED / len(clips))):
            joints = source.trimmed(rng) if is_rest else source.joints
            parts = [idler.after(joints[0], is_rest, clip.fps)[::-1], joints]
            if returns and label != NO_GESTURE and rng.random() < _REPEATED:
                parts.append(joints + mean_of_seen(joints[-1] - joints[0], 0))
            parts.append(idler.after(parts[-1][-1], returns, clip.fps))
            ends = np.cumsum(list(map(len, parts))).tolist()
            bouts = [(label, start, stop) for start, stop in pairwise(ends[:-1])]
            recording = clip.replace(joints=np.concatenate(parts), up="+y", keep_zeros=True)
            takes.append(Take.of(recording, bouts, True))
    return takes
