"""The places that might be the gesture: those near the query, and those near accepted matches."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from poseseek.detect.refinement.aligner import Aligner, View
from poseseek.detect.refinement.boxes import Boxes, Embedding, by_motion
from poseseek.detect.refinement.occupancy import Occupancy
from poseseek.retrieval.plan import Request
from poseseek.retrieval.results import Match, Window

# The accepted matches that are searched for. Each one costs a scan.
_MOST_EXEMPLARS = 3
# The intersection over union at which two searches have found the same place.
_SAME_PLACE = 0.5


class Candidate(NamedTuple):
    """A window, with the matches that the two searches gave for it, if they found it."""

    view: View
    by_query: Match | None
    by_exemplars: Match | None


def exemplar_request(
    request: Request, aligner: Aligner, accepted: Sequence[View], boxes: Boxes
) -> Request | None:
    """A search for a few accepted matches that stand for all. None if there are none."""
    if not accepted:
        return None
    vectors = Embedding(boxes)(boxes)
    likeness = vectors @ vectors.T
    chosen: list[int] = []
    nearest = np.full(len(accepted), -1.0)
    for _ in range(min(len(accepted), _MOST_EXEMPLARS)):
        gains = np.maximum(likeness, nearest).sum(1)
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
        nearest = np.maximum(nearest, likeness[chosen[-1]])
    views = [accepted[at] for at in chosen]
    clips = [aligner.clip(view, view.window.start, view.window.stop) for view in views]
    # Speeds count from the exemplars now, but should allow the same durations as before.
    allowed = np.array([each[end] for each in aligner.lengths(views[0].window) for end in (0, -1)])
    shortest, longest = allowed.min() / clips[0].fps, allowed.max() / clips[0].fps
    usual = math.exp(np.mean([math.log(clip.duration) for clip in clips]))
    matching = by_motion(request.matching, (float(usual / longest), float(usual / shortest)))
    return Request.of(clips, matching, request.counter_examples)


def candidates(
    aligner: Aligner, by_query: Sequence[Match], by_exemplars: Sequence[Match], marked: list[Window]
) -> list[Candidate]:
    """The matches of both searches, merged so that none overlaps another or a mark.

    Where both found a place, its ends are those that the exemplars gave it. Where two places
    overlap, the one that ranked better keeps the frames.
    """
    again = {Window.of(match): (rank, match) for rank, match in enumerate(by_exemplars)}
    found_again = Occupancy(again)
    proposals: list[tuple[int, Window, Match | None, Match | None]] = []
    for rank, match in enumerate(by_query):
        window = Window.of(match)
        twin = max(found_again.overlapping(window), key=window.shared, default=None)
        if twin in again and window.overlap(twin) >= _SAME_PLACE:
            other_rank, other = again.pop(twin)
            proposals.append((min(rank, other_rank), twin, match, other))
        else:
            proposals.append((rank, window, match, None))
    proposals += [(rank, window, None, match) for window, (rank, match) in again.items()]

    taken, placed = Occupancy(marked), []
    for _, wanted, first, second in sorted(proposals, key=lambda proposal: proposal[0]):
        end = len(aligner.archive.recording(wanted.track))
        if wanted.stop > end:
            raise ValueError(f"{wanted.track.recording!r} has changed: search again")
        if free := taken.fitted(wanted, aligner.lengths(wanted), end):
            taken.take(free)
            view = aligner.view(free, first if first and free == Window.of(first) else None)
            if view.match.coverage > 0:
                placed.append(Candidate(view, first, second))
    return placed
