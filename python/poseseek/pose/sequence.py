"""One person's poses over time."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from poseseek._checks import FloatArray, float_array, positive_number
from poseseek.pose.axes import checked_up
from poseseek.pose.lost import without_lost
from poseseek.pose.selection import Names, Selection
from poseseek.pose.skeleton import Skeleton, as_skeleton
from poseseek.pose.upright import likely_up

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Setup(NamedTuple):
    """How a recording was captured: all that decides its features, apart from its joints."""

    skeleton: Skeleton
    dimensions: int
    up: str
    fps: float


class Changes(TypedDict, total=False):
    """The arguments of `PoseSequence`."""

    joints: ArrayLike
    skeleton: Skeleton | str
    fps: float
    up: str | None
    name: str | None
    person: str | None
    keep_zeros: bool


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

    Example:
        >>> walk = PoseSequence(np.ones((90, 17, 2)), "coco17", fps=30, name="walk")
        >>> walk[30:60]
        <PoseSequence 'walk': 30 frames at 30 fps, coco17, 2D, up -y>
    """

    __slots__ = ("_joints", "_keep_zeros", "_name", "_person", "_setup")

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
        skeleton = as_skeleton(skeleton)
        self._joints = float_array(joints, "joints")
        count, shape = len(skeleton.joints), self._joints.shape
        if shape[1:] not in ((count, 2), (count, 3)):
            raise ValueError(
                f"joints must have shape (frames, {count}, 2 or 3) for "
                f"{skeleton.name or 'this skeleton'}, got {shape}"
            )
        up = likely_up(self._joints, skeleton) if up is None else checked_up(up, shape[2])
        self._setup = Setup(skeleton, shape[2], up, positive_number(fps, "fps"))
        self._keep_zeros = bool(keep_zeros)
        self._name = None if name is None else str(name)
        self._person = None if person is None else str(person)

    @property
    def joints(self) -> FloatArray:
        return self._joints

    @property
    def setup(self) -> Setup:
        return self._setup

    @property
    def skeleton(self) -> Skeleton:
        return self._setup.skeleton

    @property
    def fps(self) -> float:
        return self._setup.fps

    @property
    def up(self) -> str:
        return self._setup.up

    @property
    def name(self) -> str | None:
        return self._name

    @property
    def person(self) -> str | None:
        return self._person

    @property
    def dimensions(self) -> int:
        return self._setup.dimensions

    @property
    def duration(self) -> float:
        """Seconds."""
        return len(self) / self._setup.fps

    def replace(self, **changes: "Unpack[Changes]") -> "PoseSequence":
        """A sequence like this one, with some of the constructor's arguments changed."""
        current: Changes = {
            "joints": self._joints,
            "skeleton": self.skeleton,
            "fps": self.fps,
            "up": self.up,
            "name": self._name,
            "person": self._person,
            # Other joints may have lost ones.
            "keep_zeros": self._keep_zeros and "joints" not in changes,
        }
        return PoseSequence(**(current | changes))

    def select(
        self,
        pick: Names | None = None,
        *,
        drop: Names | None = None,
        rename: Mapping[str, str] | None = None,
    ) -> "PoseSequence":
        """A sequence with some of the joints, or with other names for them. The bones follow.

        Args:
            pick: the joints or parts to keep, in their new order; by default all.
            drop: the joints or parts to leave out.
            rename: new names by old ones. A standard name, such as "left_knee", says what a point
                is. `pick` and `drop` use the old names.

        Example:
            >>> walk = PoseSequence(np.ones((90, 17, 2)), "coco17")
            >>> walk.select("left arm", rename={"left_wrist": "bat"}).skeleton.joints
            ('left_elbow', 'bat')
        """
        selection = Selection.of(pick, drop, rename)
        if unknown := selection.unknown_to(self.skeleton):
            raise ValueError(
                f"expected a joint ({', '.join(self.skeleton.joints)}) or, to pick or drop, a part "
                f"({', '.join(self.skeleton.anatomy.parts) or 'it has none'}), got {unknown[0]!r}"
            )
        skeleton, kept = selection.of_skeleton(self.skeleton)
        joints = self._joints.take(kept, axis=1)
        return self.replace(joints=joints, skeleton=skeleton, keep_zeros=self._keep_zeros)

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
        clip._joints, clip._setup = self._joints[frames], self._setup
        if frames.step is not None:
            clip._setup = self._setup._replace(fps=self.fps / abs(frames.step))
        clip._name, clip._person, clip._keep_zeros = self._name, self._person, self._keep_zeros
        return clip

    def _repr_html_(self) -> str:
        from poseseek.viz.notebook import sequence_html

        return sequence_html(self)

    def __repr__(self) -> str:
        label = "" if self._name is None else f" {self._name!r}"
        who = "" if self._person is None else f" person {self._person}"
        skeleton = self._setup.skeleton.name or f"{len(self._setup.skeleton.joints)} joints"
        return (
            f"<PoseSequence{label}{who}: {len(self)} frames at {self._setup.fps:g} fps, "
            f"{skeleton}, {self.dimensions}D, up {self._setup.up}>"
        )


Sequences = PoseSequence | Iterable[PoseSequence]


def as_sequences(value: Sequences, name: str) -> list[PoseSequence]:
    """One or many as a list, and as they are to be compared: without the joints that were lost."""
    if isinstance(value, PoseSequence):
        return [value.without_lost()]
    if hasattr(value, "search_batch"):
        raise TypeError(f"{name} must be in memory, got an Index; call its own search method")
    is_list = (
        isinstance(value, Iterable) and not isinstance(value, str) and not hasattr(value, "dtype")
    )
    listed = []
    for item in value if is_list else [value]:
        if not isinstance(item, PoseSequence):
            raise TypeError(
                f"{name} must be a PoseSequence or a list of them, got {type(item).__name__}; "
                "use load(path) for a file and PoseSequence(joints, skeleton) for an array"
            )
        listed.append(item.without_lost())
    return listed
