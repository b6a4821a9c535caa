"""The fine pass of discovery: searches for a candidate, and decides whether it really recurs."""

import math
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from poseseek._core import patterns as _native
from poseseek.pairs.candidates import NEIGHBOURS, mean_of_repeats
from poseseek.pairs.duplicates import Copy
from poseseek.pairs.extent import Extents, Place
from poseseek.pairs.family import Family, Whole
from poseseek.pose import PoseSequence, Setup
from poseseek.retrieval import Match, Matches
from poseseek.retrieval.options import SearchOptions
from poseseek.retrieval.plan import Plan, Request
from poseseek.retrieval.search import search_list

# A movement's looseness is its repeats' distance over an ordinary place's, divided by the root of
# its seconds, since chance meets a short one more closely. Seconds count within these limits.
_SECONDS = (0.8, 3.0)
# Aimless movement is rarely less loose than the first of these. Where the motifs so far are loose
# themselves, the limit follows their upper quartile at a margin, up to the second.
_LOOSEST, _MARGIN = (0.35, 0.46), 1.3
# A motif's matches reach this far from its repeats towards an ordinary place, and at least this
# share of the whole way: in a large collection the nearest repeats are all one person's. They
# always stay nearer than standing still.
_REACH, _LEAST_REACH = 0.3, 0.5
# The ordinary distance comes from this many excerpts, of this many times the example's length.
_EXCERPTS, _EXCERPT_LENGTH = 12, 6
# Recordings are full of a movement if their usual place, at the pace that brings it into step, is
# this many times nearer than at the example's own pace and than standing still. Aimless movement
# reaches 1.5.
_FULL_OF_IT = 1.7
# The matches that are taken of a candidate, and then of its whole movement. A motif that has more
# takes one more search.
_TRIAL_MATCHES, _FIRST_MATCHES = 12, 48
# A movement repeats without a pause if more than this share of its matches follow another within
# its own length.
_MOSTLY = 0.6
# Standing still is the nearest of this many of the example's own poses, held.
_HELD_POSES = 5


class _Recurring(NamedTuple):
    place: Place
    example: PoseSequence
    matches: Matches
    repeats: list[Place]  # the nearest other places that are not mirror images
    looseness: float
    limit: float  # of an occurrence's distance
    is_complete: bool  # whether the matches reach that limit


class Occurrences:
    """Searches the recordings of one family, without their copies."""

    def __init__(
        self,
        family: Family,
        recordings: list[PoseSequence],
        copies: Sequence[Copy],
        extents: Extents,
        options: SearchOptions,
    ) -> None:
        self._extents = extents
        self._looseness: list[float] = []  # of the motifs so far
        self._family, self._recordings, self._options = family, recordings, options
        self._members = {position: member for member, position in enumerate(family.positions)}
        # Recordings that are not searched become empty, so that the others keep their positions.
        self._searched = [family.recordings[0][:0]] * len(recordings)
        for position in family.positions:
            self._searched[position] = recordings[position]
        self._copies = defaultdict(list)
        for copy in copies:
            position = family.positions[copy.member]
            self._copies[position].append(copy)
            if copy.stop - copy.start == len(recordings[position]):
                self._searched[position] = recordings[position][:0]

    def of(self, member: int, start: int, stop: int) -> tuple[PoseSequence, Matches] | None:
        """The whole movement around these frames of a member and its matches, if it is a motif."""
        place = member, start, stop
        found = self._recurring(place, _TRIAL_MATCHES)
        if found and found.repeats:
            whole = self._extents.whole(place, found.repeats)
            found = (whole != place and self._recurring(whole, _FIRST_MATCHES)) or found
        if not found:
            return None
        found = self._one_cycle(found) or found
        self._looseness.append(found.looseness)
        matches, limit = found.matches, found.limit
        if not found.is_complete:
            matches = self._search(found.example, sys.maxsize, limit)[0]
        return found.example, matches[: sum(match.distance <= limit for match in matches)]

    def _one_cycle(self, found: _Recurring) -> _Recurring | None:
        """Repeats that follow without a pause give an example no ends. It then gets one cycle."""
        member, start, stop = found.place
        places = sorted(
            (m.position, m.start, m.stop) for m in found.matches if m.distance <= found.limit
        )
        in_a_row = sum(
            before[0] == after[0] and after[1] - before[2] < stop - start
            for before, after in pairwise(places)
        )
        if in_a_row <= _MOSTLY * (len(places) - 1):
            return None
        # A cycle lasts until the example's opening comes again.
        shortest = math.ceil(self._extents.shortest * found.example.fps)
        # That may be so near the example's end that it runs on beyond it.
        later = self._family.recordings[member][start + shortest : stop + shortest // 2]
        options = replace(self._options, count=1, max_distance=found.limit)
        again = search_list(found.example[:shortest], later, options)
        if not again:
            return None
        cycle = member, start, start + shortest + again[0].start
        return self._recurring(cycle, _FIRST_MATCHES, is_proven=True)

    def _recurring(self, place: Place, most: int, is_proven: bool = False) -> _Recurring | None:
        """A place that `is_proven` is a part of a motif, and need not beat chance again."""
        member, start, stop = place
        if stop - start < 2:
            return None
        example = self._family.recordings[member][start:stop]
        matches, furthest = self._search(example, most, math.inf)
        others = [
            match
            for match in matches
            if self._members[match.position] != member or match.stop <= start or match.start >= stop
        ][:NEIGHBOURS]
        if not others:
            return None
        mean, count = mean_of_repeats(np.array([match.distance for match in others]))
        if not mean < (still := _still_distance(matches.request)):
            return None
        ordinary = self._ordinary_distance(matches.request, still)
        scale = ordinary * math.sqrt(np.clip(example.duration, *_SECONDS))
        allowed = np.clip(_MARGIN * np.quantile(self._looseness or [0], 0.75), *_LOOSEST)
        if not (scale > 0 and (is_proven or mean < scale * allowed)):
            return None
        reach = max(float(mean + _REACH * (ordinary - mean)), _LEAST_REACH * ordinary)
        limit = max(others[count - 1].distance, min(reach, still))
        repeats = [
            (self._members[m.position], m.start, m.stop)
            for m in others
            if m.distance <= limit and not m.mirrored
        ]
        return _Recurring(
            place, example, matches, repeats, float(mean / scale), limit, furthest > limit
        )

    def places_of(self, matches: Sequence[Match]) -> tuple[Whole, Whole]:
        """Each match's member of the family, and its range of frames."""
        members = [self._members[match.position] for match in matches]
        return np.array(members), np.array([(match.start, match.stop) for match in matches])

    def _search(self, example: PoseSequence, most: int, limit: float) -> tuple[Matches, float]:
        """The matches outside copies, and the distance beyond which `most` cut them off."""
        options = replace(self._options, count=most, max_distance=limit)
        found = search_list(example, self._searched, options)
        kept = Matches(filter(self._is_original, found), found.request, self._recordings)
        return kept, found[-1].distance if len(found) == most else math.inf

    def _is_original(self, match: Match) -> bool:
        middle = (match.start + match.stop) // 2
        return not any(c.start <= middle < c.stop for c in self._copies.get(match.position, ()))

    def _ordinary_distance(self, request: Request, still: float) -> float:
        """How near the example comes to other movement, or to its own repeats out of step."""
        any_pace = self._median_distance(request)
        if still <= _FULL_OF_IT * any_pace:
            return any_pace
        matching = replace(request.matching, speed=(1.0, 1.0))
        own_pace = self._median_distance(replace(request, matching=matching))
        return own_pace if own_pace > _FULL_OF_IT * any_pace else any_pace

    def _median_distance(self, request: Request) -> float:
        """Of the windows in a few excerpts, or 0 if none fits."""
        plans: dict[Setup, Plan] = {}
        curves = []
        seconds = _EXCERPT_LENGTH * request.examples[0].duration
        for member, stretches in self._family.spread(_EXCERPTS, seconds):
            recording = self._family.recordings[member]
            if recording.setup not in plans:
                plans[recording.setup] = Plan(request, recording.setup, len(recording))
            for start, stop in stretches:
                joints = recording.joints[start:stop]
                curves.append(_native.curve(*plans[recording.setup].native(), joints, 1))
        distances = np.concatenate(curves)
        distances = distances[np.isfinite(distances)]
        return float(np.median(distances)) if len(distances) else 0.0


def _still_distance(request: Request) -> float:
    [example] = request.examples
    frames = len(example)
    plan = Plan(request.for_example(example), example.setup, frames)
    poses = example.joints[np.linspace(0, frames - 1, _HELD_POSES).astype(int)]
    holds = (np.broadcast_to(pose, (frames, *pose.shape)) for pose in poses)
    return min(float(_native.curve(*plan.native(), hold, 1).min()) for hold in holds)
