"""The coarse pass of discovery: which windows are repeated, going by their fingerprints alone."""

from dataclasses import dataclass

import numpy as np

from poseseek._checks import FloatArray
from poseseek._core import pairs as _native
from poseseek._progress import Progress
from poseseek.pairs.family import Whole
from poseseek.pairs.windows import Line, Windows

NEIGHBOURS = 7
# Beyond this many, only a sample of the windows is looked up, so that time grows in proportion to
# the frames. Each is still looked up among all, and one occurrence in the sample finds a motif.
_MOST_CANDIDATES = 32_768
# A window's ordinary distance is this quantile of its distances to a sample of all windows.
_ORDINARY, _ORDINARY_SAMPLES = 0.1, 256
# By chance alone, fewer neighbours are nearer on average. This power makes up for that.
_FEW_REPEATS = 0.35


@dataclass(frozen=True)
class Candidates:
    """Windows that may be the example of a motif. Each array has a row for each.

    Attributes:
        moving: all the windows that move, among which `places` and `neighbours` count.
        neighbours: `(candidates, NEIGHBOURS)`, its nearest other places, or -1 for too few.
        ratios: their distances over its ordinary distance, or inf.
        liveliness: for each tick of the line, how much moves there. It is above 0.
    """

    moving: Windows
    places: Whole
    neighbours: Whole
    ratios: FloatArray
    liveliness: FloatArray


def find_candidates(windows: Windows, line: Line, threads: int, progress: Progress) -> Candidates:
    moving = windows[windows.moves]
    places = np.arange(len(moving))
    if len(places) > _MOST_CANDIDATES:
        # An even stride could keep meeting the same length or phase.
        places = np.sort(np.random.default_rng(0).choice(places, _MOST_CANDIDATES, replace=False))
    starts, stops = moving.ticks.T
    neighbours, squares = _native.nearest(
        moving.fingerprints, starts, stops, places, NEIGHBOURS, threads, progress
    )
    ratios = np.sqrt(squares.clip(0) / _ordinary_squares(moving[places], windows)[:, None])
    ratios[neighbours < 0] = np.inf
    return Candidates(moving, places, neighbours, ratios, windows.liveliness(line))


def mean_of_repeats(distances: FloatArray) -> tuple[FloatArray, Whole]:
    """How near the repeats are, from rows of rising distances, and how many that counts.

    A movement may recur fewer times than there are neighbours, so each count is tried.
    """
    counts = np.arange(1, distances.shape[-1] + 1)
    penalties = (NEIGHBOURS / counts) ** _FEW_REPEATS
    # A short recording may have only a few other places. Taking them all picks none by chance.
    penalties[-1] = 1
    means = distances.cumsum(-1) / counts * penalties
    return means.min(-1), means.argmin(-1) + 1


def _ordinary_squares(candidates: Windows, windows: Windows) -> FloatArray:
    """Still windows count here: a movement that hardly differs from rest is near many of them."""
    chosen = np.linspace(0, len(windows) - 1, min(len(windows), _ORDINARY_SAMPLES)).astype(np.intp)
    # These sums are whole numbers that float32 holds exactly.
    ours = candidates.fingerprints.astype(np.float32)
    theirs = windows.fingerprints[chosen].astype(np.float32)
    squares = ours @ (-2 * theirs.T)
    squares += (theirs**2).sum(1)
    rank = min(max(1, int(_ORDINARY * len(chosen))), len(chosen) - 1)
    if len(chosen):
        squares.partition(rank)
    return np.asarray((squares[:, rank] + (ours**2).sum(1)).clip(1))
