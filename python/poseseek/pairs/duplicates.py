"""Finds recordings that hold the same take, even if it was trimmed, converted or resampled.

In a copy, window after window has its nearest neighbour in the original, at one offset of time.
Those neighbours vote for offsets, and the best is then checked over all that the two would share.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import xxhash

from poseseek.pairs.candidates import Candidates
from poseseek.pairs.family import Family, mean_size
from poseseek.pose import PoseSequence

# Only a neighbour within this ratio votes. A copy's windows may begin between the original's.
_VOTING_RATIO = 0.7
_OFFSETS_TRIED = 2
# A copy has at least this share of its length in the original.
_LEAST_SHARED = 0.5
# How much a copy differs from its original, as a share of what it changes from step to step. Other
# takes of a person differ by about the whole. Between these two, their jitters decide.
_SURELY_SAME, _MAYBE_SAME = 0.1, 0.35
# A jitter is shared if its signs correlate by this much, and smoothed if it shrank to this share.
_SHARED_JITTER, _SMOOTHED = 0.3, 0.5
_STEP_SECONDS, _MOST_STEPS, _PROBE_STEPS = 0.25, 4096, 8


class Copy(NamedTuple):
    """Frames of one member of a family that repeat those of another."""

    member: int
    start: int
    stop: int
    original: int
    original_start: int
    original_stop: int


def identical_copies(family: Family) -> list[Copy]:
    """Those with the very same numbers, which are found even if they are short or still."""
    by_shape = defaultdict(list)
    for member, recording in enumerate(family.recordings):
        by_shape[recording.joints.shape].append(member)
    copies = []
    for shape, members in by_shape.items():
        firsts: dict[bytes, int] = {}
        for member in members if len(members) > 1 else ():
            joints = np.ascontiguousarray(family.recordings[member].joints)
            original = firsts.setdefault(xxhash.xxh3_128_digest(joints.data), member)
            if original != member and not np.isnan(joints).all():
                copies.append(Copy(member, 0, shape[0], original, 0, shape[0]))
    return copies


def similar_copies(family: Family, candidates: Candidates) -> list[Copy]:
    """At most one for each member."""
    copies: dict[int, Copy] = {}
    for member, probe, original, offset in _voted_offsets(family, candidates):
        if member in copies:
            continue
        exact = _best_offset(family, member, probe, original, offset)
        if exact is not None and (copy := _checked(family, member, original, exact)):
            copies[member] = copy
    return list(copies.values())


def _voted_offsets(
    family: Family, candidates: Candidates
) -> Iterator[tuple[int, tuple[int, int], int, float]]:
    """(member, a lively range of its frames, possible original, seconds to add to its times)."""
    windows, recordings = candidates.moving, family.recordings
    fps = np.array([recording.fps for recording in recordings])
    durations = np.array([recording.duration for recording in recordings])
    seniority = np.argsort(np.argsort(-durations, kind="stable"))
    seconds = windows.frames / fps[windows.members, None]

    rows, ranks = np.nonzero(candidates.ratios < _VOTING_RATIO)
    ours, theirs = candidates.places[rows], candidates.neighbours[rows, ranks]
    members, originals = windows.members[ours], windows.members[theirs]
    offsets = seconds[theirs].mean(1) - seconds[ours].mean(1)
    shared = np.minimum(durations[members], durations[originals] - offsets) + offsets.clip(max=0)
    possible = (seniority[originals] < seniority[members]) & (
        shared >= _LEAST_SHARED * durations[members]
    )
    votes = np.flatnonzero(possible)
    if not len(votes):
        return
    bins = np.rint(offsets[votes] / np.diff(seconds).min()).astype(np.intp)
    ballots = np.stack([members[votes], originals[votes], bins], 1)
    choice = np.unique(ballots, axis=0, return_inverse=True)[1].ravel()
    strengths = (_VOTING_RATIO - candidates.ratios[rows, ranks])[votes]
    totals = np.bincount(choice, strengths)
    # The strongest vote for each choice, from the most favoured choice down.
    order = np.lexsort((-strengths, choice, -totals[choice]))
    tried: dict[int, int] = defaultdict(int)
    for vote in votes[order[np.diff(choice[order], prepend=-1) != 0]].tolist():
        member = int(members[vote])
        tried[member] += 1
        if tried[member] <= _OFFSETS_TRIED:
            start, stop = windows.frames[ours[vote]].tolist()
            yield member, (start, stop), int(originals[vote]), float(offsets[vote])


def _best_offset(
    family: Family, member: int, probe: tuple[int, int], original: int, offset: float
) -> float | None:
    """The offset near this one, to a frame, at which the probe fits best."""
    ours, theirs = family.recordings[member], family.recordings[original]
    first, frames = (
        round(each / ours.fps * theirs.fps) for each in (probe[0], probe[1] - probe[0])
    )
    near, reach = first + round(offset * theirs.fps), frames // 3 + 1
    starts = range(max(0, near - reach), min(near + reach, len(theirs) - frames) + 1)
    if not starts:
        return None
    wanted = family.pool(member, [probe], _PROBE_STEPS)
    found = family.pool(original, [(start, start + frames) for start in starts], _PROBE_STEPS)
    best = starts[int(mean_size(found - wanted, family.weights).argmin())]
    return (best + frames / 2) / theirs.fps - sum(probe) / 2 / ours.fps


def _checked(family: Family, member: int, original: int, offset: float) -> Copy | None:
    ours, theirs = family.recordings[member], family.recordings[original]
    begin, end = max(0.0, -offset), min(ours.duration, theirs.duration - offset)
    own, other = _frames(ours, begin, end), _frames(theirs, begin + offset, end + offset)
    if end - begin < _LEAST_SHARED * ours.duration or own[0] >= own[1] or other[0] >= other[1]:
        return None
    steps = min(max(_PROBE_STEPS, round((end - begin) / _STEP_SECONDS)), _MOST_STEPS)
    copy, source = family.pool(member, [own], steps), family.pool(original, [other], steps)
    difference = mean_size(copy - source, family.weights)[0]
    change = mean_size(np.diff(copy, axis=1), family.weights)[0]
    found = Copy(member, *own, original, *other)
    if not difference < _MAYBE_SAME * change:
        return None
    is_sure = difference < _SURELY_SAME * change
    return found if is_sure or not _have_own_jitters(family, found) else None


def _have_own_jitters(family: Family, copy: Copy) -> bool:
    """Whether the two poses tremble about as much as each other, but not in the same way.

    That marks two takes from one sensor. If one trembles far less, it may be the other, smoothed.
    """
    places = copy[:3], copy[3:]
    frames = min(stop - start for _, start, stop in places)
    steps = min(frames, _MOST_STEPS)
    jitters = []
    for member, start, stop in places:
        poses = family.pool(member, [(start, start + (stop - start) * steps // frames)], steps)
        jitters.append(np.diff(poses[0][:, family.is_pose], 2, axis=0))
    ours, theirs = np.stack(jitters)[:, np.isfinite(jitters[0] + jitters[1])]
    if not len(ours):
        return True
    calmer, rougher = sorted(np.median(np.abs(each)) for each in (ours, theirs))
    is_shared = np.sign(ours * theirs).mean() > _SHARED_JITTER
    return not (is_shared or calmer < _SMOOTHED * rougher)


def _frames(recording: PoseSequence, begin: float, end: float) -> tuple[int, int]:
    return max(0, round(begin * recording.fps)), min(len(recording), round(end * recording.fps))
