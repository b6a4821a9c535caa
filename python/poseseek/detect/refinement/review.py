"""One round's work: gather candidates, judge each, and put them in order."""

import copy
import math
import sys
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek.detect.refinement import graph
from poseseek.detect.refinement.aligner import Aligner, View
from poseseek.detect.refinement.archive import Archive
from poseseek.detect.refinement.boxes import Boxes, Embedding, Pooler
from poseseek.detect.refinement.candidates import Candidate, candidates, exemplar_request
from poseseek.detect.refinement.learner import Learner
from poseseek.detect.refinement.marks import Marks
from poseseek.detect.refinement.occupancy import Occupancy
from poseseek.pose import PoseSequence
from poseseek.retrieval.plan import Request
from poseseek.retrieval.results import Match, Window
from poseseek.retrieval.threshold import COPY_DISTANCE

# Comparing windows with one another is quadratic, so it is done for at most this many candidates,
# this many accepted marks and this many rejected ones.
_MOST_COMPARED = 400
# What a candidate passes to its neighbours is exp(this * its score in standard deviations).
_SEED_GROWTH = 1.5
# A mark teaches nothing if less of its joints was seen.
_LEAST_COVERAGE = 0.3


class Review:
    """What is learnt from a search's matches and the marks on them.

    Args:
        found: the plain search's matches.
        depth: how many matches to take when searching again.

    Attributes:
        accepted: the accepted windows' matches.
    """

    def __init__(
        self, request: Request, archive: Archive, found: Sequence[Match], marks: Marks, depth: int
    ) -> None:
        self._request = request
        self._aligner = aligner = Aligner(request, archive)
        self._pooler = pooler = Pooler(request)
        own = {Window.of(match): match for match in found}
        accepted = [aligner.view(window, own.get(window)) for window in marks.accepted]
        self.accepted = [_with_probability(view.match, 1.0) for view in accepted]
        negatives = _negatives(aligner, marks.rejected, own)
        rejected = [aligner.view(window, own.get(window)) for window in negatives]
        accepted, rejected = _instructive(accepted), _instructive(rejected)
        good, bad = pooler.boxes(aligner, accepted), pooler.boxes(aligner, rejected)

        self._exemplars = exemplar_request(request, aligner, accepted, good)
        marked = marks.accepted + marks.rejected
        self._candidates = self._gathered(aligner, found, marked, depth + len(marked))
        self._learner: Learner | None = None
        if not self._candidates:
            return
        first = self._boxes(aligner, self._candidates[:_MOST_COMPARED])
        self._embedding = embedding = Embedding(first)
        # The vectors of the first candidates, of the accepted marks and of the rejected ones.
        self._first, self._good, self._bad = embedding(first), embedding(good), embedding(bad)
        if accepted or rejected:
            self._learner = Learner(self._good, self._bad, self._first)

    def ranked(self) -> list[Match]:
        """The unmarked matches, best first, with probabilities that fall along the list."""
        pool = self._candidates
        if not pool:
            return []
        distances = np.array([each.view.match.distance for each in pool])
        is_copy = distances <= COPY_DISTANCE
        if self._learner is None:
            scores = -distances
            probabilities = np.array([each.by_query.probability for each in pool if each.by_query])
        else:
            scores, probabilities = self._judged(self._learner, self._aligner, pool, self._first)
        probabilities[is_copy] = 1.0
        if not is_copy.all():  # a copy's score would dwarf all the others
            scores[is_copy] = scores[~is_copy].max()
        order = np.argsort(-scores, kind="stable")
        top = order[:_MOST_COMPARED]
        order[: len(top)] = top[np.argsort(-self._diffused(top, scores[top]), kind="stable")]
        order = order[np.argsort(~is_copy[order], kind="stable")]
        # Neighbours tell which candidates are the gesture, but not how many are. So the
        # probabilities stay as they are, and are handed out again in the new order.
        falling = np.sort(probabilities)[::-1].tolist()
        return [
            _with_probability(pool[at].view.match, probability)
            for at, probability in zip(order.tolist(), falling, strict=True)
        ]

    def alarms_in(self, background: list[PoseSequence]) -> list[float]:
        """The probabilities that all places in other recordings would get."""
        aligner = Aligner(self._request, Archive(background, self._aligner.archive.options))
        found = aligner.archive.best(self._request, sys.maxsize)
        if self._learner is None:
            return [match.probability for match in found]
        pool = self._gathered(aligner, found, [], sys.maxsize)
        first = self._embedding(self._boxes(aligner, pool[:_MOST_COMPARED]))
        return list(self._judged(self._learner, aligner, pool, first)[1])

    def _gathered(
        self, aligner: Aligner, found: Sequence[Match], marked: list[Window], depth: int
    ) -> list[Candidate]:
        again = aligner.archive.best(self._exemplars, depth) if self._exemplars else []
        return candidates(aligner, found, again, marked)

    def _boxes(self, aligner: Aligner, pool: Sequence[Candidate]) -> Boxes:
        return self._pooler.boxes(aligner, [each.view for each in pool])

    def _judged(
        self, learner: Learner, aligner: Aligner, pool: Sequence[Candidate], first: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """`first` are the vectors of the first candidates. Others' are made a batch at a time."""
        cues = [learner.cues(pool[: len(first)], first)]
        for at in range(len(first), len(pool), _MOST_COMPARED):
            batch = pool[at : at + _MOST_COMPARED]
            cues.append(learner.cues(batch, self._embedding(self._boxes(aligner, batch))))
        return learner.judged(np.concatenate(cues))

    def _diffused(self, places: NDArray[np.intp], scores: FloatArray) -> FloatArray:
        if max(places) < len(self._first):
            vectors = self._first[places]
        else:
            chosen = [self._candidates[at] for at in places]
            vectors = self._embedding(self._boxes(self._aligner, chosen))
        seeds = np.exp(_SEED_GROWTH * (scores - scores.max()) / (scores.std() or 1.0))
        seeds = np.r_[seeds, np.ones(len(self._good)), np.zeros(len(self._bad))]
        return graph.diffused(np.r_[vectors, self._good, self._bad], seeds)[: len(places)]


def _with_probability(match: Match, probability: float) -> Match:
    """A copy, since the search's own matches must stay as they are."""
    changed = copy.copy(match)
    changed.probability = probability
    return changed


def _negatives(aligner: Aligner, rejected: list[Window], found: Iterable[Window]) -> list[Window]:
    """The rejected windows. One that is too long to be a match stands for the matches in it."""
    fitting, long = [], Occupancy()
    for window in rejected:
        if window.frames > max(lengths[-1] for lengths in aligner.lengths(window)):
            long.take(window)
        elif window.frames >= 2:
            fitting.append(window)
    return fitting + [window for window in found if long.covers(window)]


def _instructive(marks: list[View]) -> list[View]:
    """Those that show enough to learn from, thinned evenly if there are too many."""
    seen = [
        view
        for view in marks
        if view.match.coverage >= _LEAST_COVERAGE * (1 - view.variant.lacking.share)
    ]
    return seen[:: math.ceil(len(seen) / _MOST_COMPARED) or 1]
