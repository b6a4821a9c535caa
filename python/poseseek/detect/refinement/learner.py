"""From marks to the odds that a candidate is the gesture."""

from collections.abc import Sequence

import numpy as np

from poseseek._checks import FloatArray
from poseseek.detect.refinement.candidates import Candidate

# The kernel is exp(this * (dot product - 1)): 1 for equal windows, and 0.22 for unrelated ones.
_SHARPNESS = 1.5
# Ridges: how far a window's target may be missed. Most unmarked candidates are not the gesture, so
# they serve as doubtful negatives.
_MARKED, _UNMARKED = 0.3, 3.0
# A logistic model of `Learner.cues`, fitted by `python -m benchmarks.refinement`.
_WEIGHTS = np.array([-1.88, 7.81, -0.59, 0.29, 0.35])
# The same cues' weights for the order. The searches tell much about how many candidates are right,
# and little about which.
_ORDER_WEIGHTS = np.array([0, 1, -0.05, 0.007, 0.007])
# Rejections alone lower the query's own odds, most for what resembles them.
_WEIGHTS_WITHOUT_ACCEPTED = np.array([0.0, 0, 2, 1, 0])
# A few marks do not outweigh the query, least of all where most candidates are the gesture. So its
# log-odds are a floor, which sinks by these with each mark, and for what resembles the rejected.
_SINKING_A_MARK, _SINKING_IF_LIKE_REJECTED = 0.06, 8.0
# Rejecting one of the query's surest matches must be enough to rule out its like.
_HIGHEST_FLOOR = 3.0
# A search's probability counts within this of 0 and 1. One that missed a place gives it 0.
_LEAST_PROBABILITY = 1e-3


class Learner:
    """Two kernel ridges over windows' vectors, joined with what the searches found."""

    def __init__(self, accepted: FloatArray, rejected: FloatArray, unmarked: FloatArray) -> None:
        self._vectors = np.concatenate([accepted, rejected, unmarked])
        self._has_accepted = len(accepted) > 0
        marks, places = len(accepted) + len(rejected), np.arange(len(self._vectors))
        self._marks = marks
        is_accepted = (places < len(accepted)).astype(np.float32)
        gram = self._kernel(self._vectors)
        gram[places, places] += np.where(places < marks, _MARKED, _UNMARKED)
        # One sets the accepted against all others, and one against only the rejected.
        self._duals = np.zeros((len(places), 2), np.float32)
        self._duals[:, 0] = np.linalg.solve(gram, is_accepted)
        self._duals[:marks, 1] = np.linalg.solve(gram[:marks, :marks], 2 * is_accepted[:marks] - 1)

    def judged(self, cues: FloatArray) -> tuple[FloatArray, FloatArray]:
        """For each row of cues, a score to order it by, and its probability."""
        if self._has_accepted:
            _, _, against_rejected, by_query, _ = cues.T
            floor = np.minimum(by_query, _HIGHEST_FLOOR) - _SINKING_A_MARK * self._marks
            floor += _SINKING_IF_LIKE_REJECTED * np.minimum(against_rejected, 0)
            scores, log_odds = cues @ _ORDER_WEIGHTS, np.maximum(cues @ _WEIGHTS, floor)
        else:
            scores = log_odds = cues @ _WEIGHTS_WITHOUT_ACCEPTED
        return scores, 1 / (1 + np.exp(-log_odds))

    def cues(self, candidates: Sequence[Candidate], vectors: FloatArray) -> FloatArray:
        """For each candidate: 1, the two ridges, and the log-odds from the two searches."""
        probabilities = np.array(
            [[match.probability if match else 0 for match in found] for _, *found in candidates]
        ).reshape(-1, 2)
        bounded = probabilities.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        ridges = self._kernel(vectors) @ self._duals
        return np.column_stack([np.ones(len(vectors)), ridges, np.log(bounded / (1 - bounded))])

    def _kernel(self, vectors: FloatArray) -> FloatArray:
        kernel: FloatArray = np.exp(_SHARPNESS * (vectors @ self._vectors.T - 1))
        return kernel
