"""Takes the candidates from the best down, so that no movement becomes two motifs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek.pairs.candidates import NEIGHBOURS, Candidates, mean_of_repeats
from poseseek.pairs.family import Whole
from poseseek.pairs.occurrences import Occurrences
from poseseek.pairs.windows import Line
from poseseek.pose import PoseSequence
from poseseek.retrieval import Matches

# Short windows, calm ones and those with gaps resemble others more easily. So a score is divided by
# these powers of the window's length and variation, and by the share of it that was seen.
_LENGTH_POWER, _VARIATION_POWER = 0.35, 0.2
# A candidate is out once better motifs cover this share of its movement, or of its repeats.
_MOST_COVERED = 0.4
# What leads into a motif or out of it recurs as well. Within this share of the shortest window from
# better motifs, a candidate's score rises by up to the penalty.
_BESIDE, _BESIDE_PENALTY = 0.5, 0.4
# If more than this share of its best matches reach into one motif, it is a part of that motif.
_PART_OF = 0.75
# The selection ends after some candidates in a row did not recur: one for every so many
# candidates, within these limits.
_CANDIDATES_A_TRY, _PATIENCE = 40, (6, 20)
_NO_MOTIF = -1


class Found(NamedTuple):
    score: float  # lower is better
    example: PoseSequence
    matches: Matches


def select(candidates: Candidates, line: Line, occurrences: Occurrences) -> Iterator[Found]:
    """The motifs of one family, best first."""
    windows, places = candidates.moving, candidates.places
    ticks = windows.ticks[places]
    lengths = ticks[:, 1] - ticks[:, 0]
    nearness, repeats = mean_of_repeats(candidates.ratios)
    scores = nearness / (lengths / line.ticks_a_second) ** _LENGTH_POWER
    scores /= windows.variation[places] ** _VARIATION_POWER * windows.seen[places]
    # Each candidate and then its repeats, with shares that add up to 1.
    related = np.column_stack([places, candidates.neighbours])
    shares = (np.arange(NEIGHBOURS + 1) <= repeats[:, None]) / (repeats[:, None] + 1)
    # For each tick, the motif that covers it, and whether one is near.
    owners, beside = np.full(line.length, _NO_MOTIF), np.zeros(line.length, bool)
    margin = round(_BESIDE * lengths.min()) if len(lengths) else 0

    patience = np.clip(len(places) // _CANDIDATES_A_TRY, *_PATIENCE)
    penalties, refused, count = np.ones(len(places)), 0, 0
    while refused < patience and np.isfinite(current := scores * penalties).any():
        best = int(current.argmin())
        window = places[best]
        found = occurrences.of(int(windows.members[window]), *windows.frames[window].tolist())
        if not found:
            # The windows that overlap it, and its repeats, would fare no better.
            overlaps = (ticks[:, 0] < ticks[best, 1]) & (ticks[:, 1] > ticks[best, 0])
            scores[overlaps | np.isin(places, related[best, : repeats[best] + 1])] = np.inf
            refused += 1
            continue

        spans = line.ticks(*occurrences.places_of(found[1]))
        owner = _motif_reached(owners, spans[: NEIGHBOURS + 1])
        if owner == _NO_MOTIF:
            yield Found(float(current[best]), *found)
            owner, count, refused = count, count + 1, 0
        for first, last in [ticks[best], *spans]:
            owners[first:last] = owner
            beside[max(0, first - margin) : last + margin] = True
        covered = _shares_of(owners != _NO_MOTIF, candidates.liveliness, windows.ticks)
        covered_repeats = ((covered > 0.5)[related] * shares).sum(1)
        scores[np.maximum(covered[places], covered_repeats) > _MOST_COVERED] = np.inf
        near_motifs = (
            _shares_of(beside, candidates.liveliness, windows.ticks)[related] * shares
        ).sum(1)
        penalties = 1 + _BESIDE_PENALTY * near_motifs


def _motif_reached(owners: Whole, spans: Whole) -> int:
    """The motif into which most of these ranges of ticks reach, if there is one."""
    reached = np.concatenate([np.unique(owners[first:last]) for first, last in spans])
    counts = np.bincount(reached[reached != _NO_MOTIF], minlength=1)
    return int(counts.argmax()) if counts.max() > _PART_OF * len(spans) else _NO_MOTIF


def _shares_of(marked: NDArray[np.bool_], liveliness: FloatArray, ticks: Whole) -> FloatArray:
    """How much of the movement in each range of ticks is marked."""
    part, whole = (
        np.diff(np.concatenate([[0], values.cumsum()])[ticks])[:, 0]
        for values in (marked * liveliness, liveliness)
    )
    return np.asarray(part / whole)
