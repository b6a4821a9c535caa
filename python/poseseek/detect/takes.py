"""Recordings with their labels as arrays, and how they are divided for holding some out."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek.pose import PoseSequence

# The label of a stretch that is marked as holding no gesture.
NO_GESTURE = -1
# Few recordings are cut into up to this many blocks, which are held out in their place.
_FEWEST_UNITS = 8


class Take(NamedTuple):
    """A recording on the detector's skeleton.

    Attributes:
        bouts: a row (class, start, stop) for each annotation, in order of start.
        complete: whether unmarked frames hold no gesture.
    """

    recording: PoseSequence
    bouts: NDArray[np.intp]
    complete: bool

    @staticmethod
    def of(
        recording: PoseSequence, bouts: Iterable[tuple[int, int, int]], complete: bool
    ) -> "Take":
        ordered = sorted(set(bouts), key=lambda bout: (bout[1], bout[2], bout[0]))
        return Take(recording, np.array(ordered, np.intp).reshape(-1, 3), complete)

    def cut(self, start: int, stop: int) -> "Take":
        inside = self.bouts[(self.bouts[:, 1] < stop) & (self.bouts[:, 2] > start)]
        inside[:, 1:] = np.clip(inside[:, 1:] - start, 0, stop - start)
        return Take(self.recording[start:stop], inside, self.complete)

    def marked(self) -> NDArray[np.bool_]:
        """For each frame, whether any annotation covers it."""
        marked = np.zeros(len(self.recording), bool)
        for _, start, stop in self.bouts:
            marked[start:stop] = True
        return marked

    def known(self) -> NDArray[np.bool_]:
        """For each frame, whether the labels say what it holds."""
        return np.ones(len(self.recording), bool) if self.complete else self.marked()

    def counts(self, classes: int) -> NDArray[np.intp]:
        """The bouts of each class, and last those of no gesture."""
        return np.bincount(self.bouts[:, 0] % (classes + 1), minlength=classes + 1)


def halves(takes: Sequence[Take], classes: int) -> tuple[list[Take], list[Take]]:
    """Two sets that share no recording, with about half of each class's bouts in either.

    They share no person either, where there are enough people.
    """
    if len(takes) < _FEWEST_UNITS:
        takes = [block for take in takes for block in _blocks(take, _FEWEST_UNITS // len(takes))]
    by_person: dict[str | None, list[Take]] = {}
    for take in takes:
        by_person.setdefault(take.recording.person, []).append(take)
    has_people = len(by_person) >= _FEWEST_UNITS // 2 and None not in by_person
    units = list(by_person.values()) if has_people else [[take] for take in takes]
    # A unit's share of each class's bouts, and of all frames.
    shares = np.array(
        [np.sum([[*t.counts(classes), len(t.recording)] for t in unit], 0) for unit in units], float
    )
    shares /= np.maximum(shares.sum(0), 1)
    sides: tuple[list[Take], list[Take]] = [], []
    lead = np.zeros(shares.shape[1])  # of the first side
    for unit in np.argsort(-np.linalg.norm(shares, axis=1), kind="stable"):
        is_second = bool(lead @ shares[unit] > 0)
        sides[is_second].extend(units[unit])
        lead += -shares[unit] if is_second else shares[unit]
    return sides


def between_bouts(ranges: NDArray[np.intp]) -> NDArray[np.intp]:
    """The middle frame of each pause, for rows (start, stop) in order of start."""
    reached, starts = np.maximum.accumulate(ranges[:, 1])[:-1], ranges[1:, 0]
    return np.asarray(((reached + starts) // 2)[reached <= starts])


def _blocks(take: Take, count: int) -> list[Take]:
    """Up to `count` blocks with about as many bouts each, cut between bouts."""
    places = between_bouts(take.bouts[:, 1:])
    if len(places) >= count:
        places = places[np.arange(1, count) * len(places) // count]
    return [take.cut(*each) for each in pairwise([0, *places.tolist(), len(take.recording)])]
