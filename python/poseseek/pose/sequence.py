"""One person's poses over time."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from poseseek._checks import FloatArray, float_array, positive_number
from poseseek.pose.axes import checked_up
from poseseek.pose.lost import without_lost
from poseseek.pose.skeleton import Skeleton, as_skeleton
from poseseek.pose.upright import likely_up


class PoseSequence:
    """Joint positions of one person at a steady frame rate.

    Args:
        joints: `(frames, joints, 2 or 3)`, NaN or None where a joint is missing. A float32 or
            float64 array is kept as it is, without a copy.
        skeleton: a Skeleton or a preset's name.
        fps: frames per second.
        up: the axis that points up, such as "+z"; by default the one along which the body
            stands, or else "+y" in 3D and "-y" in 2D.
        name: what matches call this recording.
        person: which of a file's people this is, where it holds several.
        keep_zeros: whether 0, 0, 0 is always a position. By default a joint that leaps there is
            taken for one that the tracker lost, and counts as missing.
    """

    __slots__ = ("_fps", "_joints", "_keep_zeros", "_name", "_person", "_skeleton", "_up")

    def __init__(
        self,
        joints: ArrayLike,
        skeleton: Skeleton | str,
        *,
        fps: float = 30.0,
        up: str | None = None,
        name: str | None = None,
        person: str | None = None,
        keep_zeros: bool = False,
    ) -> None:
        self._skeleton = as_skeleton(skeleton)
        self._joints = float_array(joints, "joints")
        count, shape = len(self._skeleton.joints), self._joints.shape
        if shape[1:] not in ((count, 2), (count, 3)):
            raise ValueError(
                f"joints must have shape (frames, {count}, 2 or 3) for "
                f"{self._skeleton.name or 'this skeleton'}, got {shape}"
            )
        self._fps = positive_number(fps, "fps")
        self._keep_zeros = bool(keep_zeros)
        self._up = (
            likely_up(self._joints, self._skeleton) if up is None else checked_up(up, shape[2])
        )
        self._name = None if name is None else str(name)
        self._person = None if person is None else str(person)

    @property
    def joints(self) -> FloatArray:
        return self._joints

    @property
    def skeleton(self) -> Skeleton:
        return self._skeleton

    @property
    def fps(self) -> float:
        return self._fps

    @property
    def up(self) -> str:
        return self._up

    @property
    def name(self) -> str | None:
        return self._name

    @property
    def person(self) -> str | None:
        return self._person

    @property
    def dimensions(self) -> int:
        return int(self._joints.shape[2])

    @property
    def duration(self) -> float:
        """Seconds."""
        return len(self) / self._fps

    def replace(self, **changes: Any) -> "PoseSequence":
        """A sequence like this one, with some of the constructor's arguments changed."""
        current = {field[1:]: getattr(self, field) for field in PoseSequence.__slots__}
        current["keep_zeros"] &= "joints" not in changes  # other joints may have lost ones
        return PoseSequence(**{**current, **changes})

    def without_lost(self) -> "PoseSequence":
        """As search and the classifiers see it: with NaN for joints that were lost as 0, 0, 0."""
        if self._keep_zeros:
            return self
        joints = without_lost(self._joints)
        # A clip of nothing but zeros has no seen joints for them to differ from.
        if joints is not self._joints and not np.isnan(joints).all():
            return self.replace(joints=joints, keep_zeros=True)
        self._keep_zeros = True  # so that a recording is looked through only once
        return self

    def __len__(self) -> int:
        return len(self._joints)

    def __getitem__(self, frames: slice) -> "PoseSequence":
        """A clip that shares this sequence's memory. A step lowers the frame rate to match."""
        if not isinstance(frames, slice):
            raise TypeError(
                f"a PoseSequence takes a slice of frames such as [40:70], got {frames!r}; "
                "index .joints for a single pose"
            )
        # The rest has been checked already, and clips are cut by the thousand.
        clip = object.__new__(PoseSequence)
        clip._joints, clip._fps = self._joints[frames], self._fps / abs(frames.step or 1)
        clip._skeleton, clip._up = self._skeleton, self._up
        clip._name, clip._person, clip._keep_zeros = self._name, self._person, self._keep_zeros
        return clip

    def _repr_html_(self) -> str:
        from poseseek.viz.notebook import sequence_html

        return sequence_html(self)

    def __repr__(self) -> str:
        label = "" if self._name is None else f" {self._name!r}"
        who = "" if self._person is None else f" person {self._person}"
        skeleton = self._skeleton.name or f"{len(self._skeleton.joints)} joints"
        return (
            f"<PoseSequence{label}{who}: {len(self)} frames at {self._fps:g} fps, "
            f"{skeleton}, {self.dimensions}D, up {self._up}>"
        )
