"""Finds the movements that recur in recordings, without an example."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import merge

import numpy as np

from poseseek import _checks
from poseseek._blas import blas_threads
from poseseek._progress import Progress, or_silent, part_of
from poseseek.pairs.candidates import find_candidates
from poseseek.pairs.duplicates import Copy, identical_copies, similar_copies
from poseseek.pairs.extent import Extents
from poseseek.pairs.family import Family, families
from poseseek.pairs.occurrences import Occurrences
from poseseek.pairs.results import Duplicate, Motif, Motifs
from poseseek.pairs.selection import Found, select
from poseseek.pairs.windows import Line, Windows, all_windows, window_lengths
from poseseek.pose import PoseSequence
from poseseek.pose.naming import Recordings, Roster, named
from poseseek.retrieval.options import SearchOptions

# A match lasts from half to twice as long as its motif's example.
_SPEEDS = (0.5, 2.0)
# The share of the progress that the coarse pass gets.
_COARSE = 0.5


def discover(
    recordings: Recordings,
    seconds: float | Sequence[float] = (1, 3),
    k: int = 10,
    *,
    parts: str | Iterable[str] | None = None,
    weights: Mapping[str, float] | None = None,
    mirror: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Motifs:
    """The movements that recur, best first, and the takes that were given more than once.

    A motif's repeats resemble it far more than an ordinary place does, and more than standing
    still. So there may be fewer than `k`, or none.

    Args:
        recordings: one, a list, or a dict by name. They may differ in frame rate, up axis and
            skeleton.
        seconds: (shortest, longest) for the movements, or one length.
        k: the most motifs to return.
        parts: compare only these body parts or joints, such as "right arm".
        weights: multiply parts' weights, as in `{"legs": 0.2}`; the others keep 1.
        mirror: count a movement's mirror image as the same motif.
        threads: None for the default.
        progress: called now and then with the finished share.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("kick", 1), ("kick", 1.2), ("bow", 1)] * 3)
        >>> motifs = ps.discover(take.recordings, k=3)
        >>> sorted(len(motif.matches) for motif in motifs), motifs.duplicates
        ([3, 3, 6], [])
        >>> motifs.annotations()[0].label
        'motif 1'
    """
    count = _checks.whole_number(k, "k", 1)
    options = SearchOptions.of(
        k=None, parts=parts, weights=weights, mirror=mirror, speed=_SPEEDS, threads=threads
    )
    listed, progress = named(recordings), or_silent(progress)
    lengths = window_lengths(*_checked_seconds(seconds, listed))
    # The matrices here are small, and BLAS's threads would compete with those of the core.
    with blas_threads(1):
        related = families(listed, options.matching, options.threads)
        streams, duplicates, share = [], [], _COARSE / max(len(related), 1)
        for number, family in enumerate(related):
            advance = part_of(progress, number * share, share)
            stream, copies = _coarse_pass(family, listed, lengths, options, advance)
            streams.append(stream)
            duplicates += [_duplicate(family, copy) for copy in copies]
        motifs = Motifs((), sorted(duplicates, key=lambda each: each.position), listed)
        tracks = Roster.of(listed).names
        for found in merge(*streams, key=lambda found: found.score):
            motifs.append(Motif(f"motif {len(motifs) + 1}", found.example, found.matches, tracks))
            if len(motifs) == count:
                break
            progress(_COARSE + (1 - _COARSE) * len(motifs) / count)
    return motifs


def _checked_seconds(
    seconds: float | Sequence[float], recordings: list[PoseSequence]
) -> tuple[float, float]:
    limits = tuple(seconds) if isinstance(seconds, Iterable) else (seconds, seconds)
    if len(limits) != 2:
        raise ValueError(f"seconds must be (shortest, longest) or one number, got {seconds!r}")
    shortest, longest = (_checks.positive_number(limit, "seconds") for limit in limits)
    if shortest > longest:
        raise ValueError(f"seconds must be (shortest, longest) in that order, got {seconds!r}")
    for recording in recordings:
        if shortest * recording.fps < 2:
            raise ValueError(
                f"a movement needs at least 2 frames, but {shortest:g} seconds are fewer in "
                f"recording {recording.name!r}, at {recording.fps:g} fps"
            )
    # No window is longer than its recording.
    available = max((recording.duration for recording in recordings), default=shortest)
    return shortest, max(shortest, min(longest, available))


def _coarse_pass(
    family: Family,
    recordings: list[PoseSequence],
    lengths: list[float],
    options: SearchOptions,
    progress: Progress,
) -> tuple[Iterator[Found], list[Copy]]:
    """The family's motifs, which are searched for only as they are taken, and its copies."""
    copies, line = identical_copies(family), Line(family, lengths[0])
    windows = all_windows(family, line, lengths, part_of(progress, 0, 0.3))
    if windows is None:
        return iter(()), copies
    windows = _outside(windows, copies)
    candidates = find_candidates(windows, line, options.threads, part_of(progress, 0.3, 0.6))
    if similar := similar_copies(family, candidates):
        # In a copy, every window would seem to recur.
        windows = _outside(windows, similar)
        candidates = find_candidates(windows, line, options.threads, part_of(progress, 0.9, 0.1))
    copies += similar
    extents = Extents(family, lengths[0], lengths[-1])
    occurrences = Occurrences(family, recordings, copies, extents, options)
    return select(candidates, line, occurrences), copies


def _outside(windows: Windows, copies: list[Copy]) -> Windows:
    """The windows that share no frame with a copy. A member has at most one of these copies."""
    if not copies:
        return windows
    copied = np.zeros((max(windows.members.max(), *(copy.member for copy in copies)) + 1, 2), int)
    for copy in copies:
        copied[copy.member] = copy.start, copy.stop
    starts, stops = copied[windows.members].T
    return windows[(windows.frames[:, 1] <= starts) | (windows.frames[:, 0] >= stops)]


def _duplicate(family: Family, copy: Copy) -> Duplicate:
    ours, theirs = family.recordings[copy.member], family.recordings[copy.original]
    return Duplicate(
        str(ours.name),
        ours.person,
        copy.start,
        copy.stop,
        str(theirs.name),
        theirs.person,
        copy.original_start,
        copy.original_stop,
        family.positions[copy.member],
        family.positions[copy.original],
    )
