"""Checks a classifier's clips and labels, and brings the clips to one form."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from poseseek._checks import FloatArray, thread_count
from poseseek._core import classify as _core
from poseseek._progress import Progress, or_silent
from poseseek.classify.orders import liveliest_first
from poseseek.pose import PoseSequence, Skeleton, as_skeleton
from poseseek.pose.axes import axis_and_sign
from poseseek.pose.graph import steps_between
from poseseek.pose.transform import on_skeleton

Floats = NDArray[np.float32]
ClipsLike = Iterable[PoseSequence | ArrayLike]


@dataclass(frozen=True)
class Clips:
    """Checked clips whose joints are in the order of `skeleton`."""

    views: list[tuple[FloatArray, int, int, float]]  # joints, the up axis, its sign, and fps
    skeleton: Skeleton
    dimensions: int
    first: int = 0  # the first clip's place in the caller's list, for error messages

    def __len__(self) -> int:
        return len(self.views)

    def up_of(self, index: int) -> str:
        """A clip's up axis, spelled as "+y"."""
        _, axis, sign, _ = self.views[index]
        return ("+" if sign > 0 else "-") + "xyz"[axis]

    @property
    def fps(self) -> float:
        """The first clip's."""
        return self.views[0][3]

    def subset(self, chosen: Iterable[int]) -> "Clips":
        return replace(self, views=[self.views[index] for index in chosen])

    def batches(self, size: int) -> Iterator["Clips"]:
        for start in range(0, len(self), size):
            yield replace(self, views=self.views[start : start + size], first=self.first + start)

    def rows_from(
        self, step: Callable[["Clips"], Floats], size: int, progress: Progress | None = None
    ) -> Floats:
        """Join what `step` makes of batches of `size`, with one of them in memory at a time."""
        if len(self) <= size:
            return step(self)
        result, report = None, or_silent(progress)
        for number, batch in enumerate(self.batches(size)):
            report(number * size / len(self))
            rows = step(batch)
            if result is None:
                result = np.empty((len(self), *rows.shape[1:]), rows.dtype)
            result[number * size : (number + 1) * size] = rows
        assert result is not None
        return result

    def check_values(self, threads: int) -> None:
        """Raises for an empty, wholly missing or infinite clip, naming its place in the list."""
        _core.resample(self.views, len(self.skeleton.joints), 1, 0, self.first, threads)

    def resampled(self, length: int, *, motion: float = 0, threads: int | None = None) -> Floats:
        """`(clips, length, joints, 3)` with +y up, z = 0 in 2D and each clip's first point at 0.

        Gaps are bridged. A joint that a clip never shows takes the place of the nearest one
        along the bones. `motion` from 0 to 1 spaces the samples by time or by distance travelled.
        """
        count = len(self.skeleton.joints)
        points = _core.resample(
            self.views, count, length, motion, self.first, thread_count(threads)
        )
        unseen = np.isnan(points[:, 0, :, 0])
        for clip in np.flatnonzero(unseen.any(axis=1)):
            nearest = np.where(unseen[clip], np.inf, steps_between(self.skeleton)).argmin(axis=1)
            points[clip] = points[clip][:, nearest]
        return points


def _sequences(
    clips: ClipsLike, skeleton: Skeleton | None, up: str | None, fps: float
) -> Iterator[PoseSequence]:
    if isinstance(clips, (PoseSequence, str, dict)) or not isinstance(clips, Iterable):
        raise TypeError(f"X must be a list of clips, such as [clip], got {type(clips).__name__}")
    for number, clip in enumerate(clips):
        if isinstance(clip, PoseSequence):
            yield clip
        elif skeleton is None:
            raise TypeError(
                f"clip {number} must be a PoseSequence unless skeleton= is given, "
                f"got {type(clip).__name__}"
            )
        else:
            try:
                yield PoseSequence(clip, skeleton, up=up, fps=fps)
            except (TypeError, ValueError) as error:
                raise type(error)(f"X must be a list of clips; in clip {number}, {error}") from None


def _check_joints(clip: PoseSequence, wanted: Skeleton, number: int) -> None:
    """A body may lack its hands, which a video gives only where they are large enough."""
    places, anatomy = clip.skeleton.anatomy.places_of(wanted.anatomy), wanted.anatomy
    if len(anatomy.individuals) != len(clip.skeleton.anatomy.individuals):
        raise ValueError(
            f"clip {number} must show {len(anatomy.individuals) or 1} individual(s), got {clip!r}: "
            "use together or --together on all clips, or on none"
        )
    hands = anatomy.hands if anatomy.kind == "body" else ()
    optional = {place for hand in hands for place in hand.joints.values()}
    lacking = [at for at, place in enumerate(places) if place is None and at not in optional]
    if lacking:
        raise ValueError(
            f"clip {number} must have the joints of {wanted!r}, got {clip!r}, "
            f"which lacks {', '.join(wanted.joints[at] for at in lacking)}"
        )


def checked_clips(
    clips: ClipsLike,
    skeleton: Skeleton | str | None,
    dimensions: int | None,
    up: str | None,
    fps: float = 30.0,
) -> Clips:
    """The first clip decides the skeleton and the dimensions where they are None.

    `up` and `fps` describe plain arrays.
    """
    wanted = None if skeleton is None else as_skeleton(skeleton)
    views = []
    for number, clip in enumerate(_sequences(clips, wanted, up, fps)):
        wanted = wanted or clip.skeleton
        clip = liveliest_first(clip)  # so that the order of several individuals does not matter
        dimensions = dimensions or clip.dimensions
        if clip.dimensions != dimensions:
            raise ValueError(f"clip {number} must be {dimensions}D like the others, got {clip!r}")
        seen = clip.without_lost()
        if clip.skeleton.joints != wanted.joints:
            _check_joints(clip, wanted, number)
            seen = on_skeleton(seen, wanted)
        views.append((seen.joints, *axis_and_sign(clip.up), clip.fps))
    if wanted is None or dimensions is None:
        raise ValueError("X must hold at least one clip, got none")
    return Clips(views, wanted, dimensions)


def encoded_labels(labels: ArrayLike, count: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted classes, and each label's place among them."""
    array = np.asarray(labels)
    if array.shape not in ((count,), (count, 1)):
        raise ValueError(f"y must hold a label for each of {count} clips, got shape {array.shape}")
    # Read from the caller's own list, because NumPy turns a NaN among strings into "nan".
    values = np.asarray(labels, object).ravel().tolist()
    for number, label in enumerate(values):
        whole = isinstance(label, (int, float, np.number, np.bool_)) and float(label).is_integer()
        if not (isinstance(label, str) if isinstance(values[0], str) else whole):
            raise ValueError(
                f"labels must be all strings or all whole numbers, got {label!r} for clip {number}"
            )
    classes, targets = np.unique(np.array(values), return_inverse=True)
    if classes[targets].tolist() != values:
        raise ValueError("labels must fit one NumPy array unchanged: give such numbers as strings")
    if len(classes) < 2:
        raise ValueError(f"y must hold at least two classes, got {classes.tolist()}")
    return classes, targets
