"""The distances between all pairs of whole clips."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek import _checks
from poseseek._core import pairs as _native
from poseseek._progress import Progress, or_silent, part_of
from poseseek.pairs.views import MOTION, View, views
from poseseek.pose import PoseSequence, Setup, Skeleton
from poseseek.pose.naming import Recordings
from poseseek.pose.sequence import as_sequences
from poseseek.retrieval.options import Matching
from poseseek.retrieval.plan import UnsuitedError

# Mirrored and reordered clips are copies, so only this many are made at a time.
_CLIPS_AT_ONCE = 256


def distance_matrix(
    clips: Recordings,
    others: Recordings | None = None,
    *,
    parts: str | Iterable[str] | None = None,
    weights: Mapping[str, float] | None = None,
    mirror: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> NDArray[np.float32]:
    """The distance between each of the clips and each of the others, as whole movements.

    Each clip's pose and motion are averaged in 16 steps, and two clips are aligned by dynamic time
    warping. A distance depends on its two clips alone, and not on their order. It is finite, and
    0 for a copy, so scikit-learn takes the result as `metric="precomputed"`.

    Args:
        clips: a list or a dict. They may have gaps, and differ in length, frame rate, up axis and
            skeleton.
        others: by default the clips themselves.
        parts: compare only these body parts or joints, such as "right arm".
        weights: multiply parts' weights, as in `{"legs": 0.2}`; the others keep 1.
        mirror: take the lesser distance of a clip and of its mirror image.
        threads: None for the default.
        progress: called now and then during a long call with the finished share.

    Returns:
        `(len(clips), len(others))`, in float32.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("kick", 1), ("wave", 1.5)])
        >>> distances = ps.distance_matrix([take.clip(gesture) for gesture in take.gestures])
        >>> distances.shape, distances[0].argsort().tolist()
        ((3, 3), [0, 2, 1])
    """
    matching = Matching.of(parts=parts, weights=weights, mirror=mirror)
    workers, progress = _checks.thread_count(threads), or_silent(progress)
    rows = _groups(clips, "clips")
    columns = rows if others is None else _groups(others, "others")
    pairs = combinations_with_replacement(rows, 2) if others is None else product(rows, columns)
    jobs = [job for pair in pairs for job in _jobs(*pair, matching)]

    shape = [sum(len(group.clips) for group in groups) for groups in (rows, columns)]
    matrix = np.full(shape, np.inf, np.float32)
    done, total = 0.0, sum(job.pairs for job in jobs)
    for job in jobs:
        ours = _sketches(job.ours, job.view, workers)
        theirs = ours if job.is_triangle else _sketches(job.theirs, job.view.of_host(), workers)
        _native.lower_distances(
            matrix.T if job.is_transposed else matrix,
            ours,
            job.ours.places,
            theirs,
            job.theirs.places,
            job.is_triangle,
            workers,
            part_of(progress, done / total, job.pairs / total),
        )
        done += job.pairs
    if others is None:
        _native.make_symmetric(matrix, workers)
    return matrix


class _Group(NamedTuple):
    """The clips of one argument that have one skeleton, with their places in that argument."""

    argument: str
    places: list[int]
    clips: list[PoseSequence]

    def label(self, at: int) -> str:
        return f"{self.argument}[{self.places[at]}]"


class _Job(NamedTuple):
    """Our clips, in one view, against theirs. An entry of the matrix is the least of its jobs."""

    ours: _Group
    theirs: _Group
    view: View
    is_transposed: bool

    @property
    def is_triangle(self) -> bool:
        return self.ours is self.theirs and self.view.is_identity

    @property
    def pairs(self) -> float:
        return len(self.ours.clips) * len(self.theirs.clips) / (2 if self.is_triangle else 1)


def _groups(clips: Recordings, argument: str) -> list[_Group]:
    listed = as_sequences(clips.values() if isinstance(clips, Mapping) else clips, argument)
    groups: dict[tuple[Skeleton, int], _Group] = {}
    for place, clip in enumerate(listed):
        if not len(clip):
            raise ValueError(f"a clip needs at least one frame, but {argument}[{place}] has none")
        group = groups.setdefault((clip.skeleton, clip.dimensions), _Group(argument, [], []))
        group.places.append(place)
        group.clips.append(MOTION.cleaned(clip))
    return list(groups.values())


def _jobs(rows: _Group, columns: _Group, matching: Matching) -> list[_Job]:
    """Each side takes the part of search's query in turn, which makes the result symmetric."""
    jobs, causes = [], []
    turns = [(rows, columns, False)] + ([] if rows is columns else [(columns, rows, True)])
    for ours, theirs, is_transposed in turns:
        try:
            found = views(ours.clips[0], theirs.clips[0].setup, matching)
        except UnsuitedError as error:
            causes.append(error)
            continue
        # The identity gives the same distances in both turns.
        wanted = (view for view in found if not (is_transposed and view.is_identity))
        jobs += [_Job(ours, theirs, view, is_transposed) for view in wanted]
    if not jobs:
        raise UnsuitedError(
            f"{rows.label(0)}, as a query, cannot be compared with {columns.label(0)}: {causes[0]}"
        )
    return jobs


def _sketches(group: _Group, view: View, threads: int) -> NDArray[np.uint8]:
    """The form in which the core compares clips; see cpp/kernels/pairs/sketch.hpp."""
    order, batches = [], []
    for batch in _batches(group.clips):
        placed = [view.placed(group.clips[at]) for at in batch]
        try:
            sketches = _native.sketch(
                view.descriptor(placed[0].setup),
                [clip.joints for clip in placed],
                [(number, 0, len(clip)) for number, clip in enumerate(placed)],
                view.sources,
                view.missing_costs,
                view.weights_of(placed),
                threads,
            )
        except OverflowError as error:
            at = batch[error.args[0]]
            raise _checks.overflow_error(group.clips[at].joints, group.label(at)) from None
        order += batch
        batches.append(sketches)
    return np.concatenate(batches)[np.argsort(order)]


def _batches(clips: list[PoseSequence]) -> Iterator[list[int]]:
    """The places of a few clips at a time, which have one setup."""
    by_setup: dict[Setup, list[int]] = {}
    for at, clip in enumerate(clips):
        by_setup.setdefault(clip.setup, []).append(at)
    for places in by_setup.values():
        for first in range(0, len(places), _CLIPS_AT_ONCE):
            yield places[first : first + _CLIPS_AT_ONCE]
