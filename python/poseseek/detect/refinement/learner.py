"""From marks to the odds that a candidate is the gesture."""

from collections.abc import Sequence

import numpy as np

from poseseek._checks import FloatArray
from poseseek.detect.refinement.candidates import Candidate

# The kernel falls by a factor of e to this power between equal and unrelated windows.
_SHARPNESS = 1.5
# Ridges: how far a window's target may be missed. Most unmarked candidates are not the gesture, so
# they serve as doubtful negatives.
_MARKED, _UNMARKED = 0.3, 3.0
# A logistic model of `Learner.cues`, fitted by `python -m benchmarks.refinement`.
_WEIGHTS = np.array([-3.4, 12.0, 0.0, 0.2, 0.2])
_LEAST_PROBABILITY = 1e-3


class Learner:
    """Two kernel ridges over windows' vectors, joined with what the searches found."""

    def __init__(self, accepted: FloatArray, rejected: FloatArray, unmarked: FloatArray) -> None:
        self._vectors = np.concatenate([accepted, rejected, unmarked])
        self._has_exemplars = len(accepted) > 0
        marks, places = len(accepted) + len(rejected), np.arange(len(self._vectors))
        is_accepted = (places < len(accepted)).astype(np.float32)
        gram = self._kernel(self._vectors)
        gram[places, places] += np.where(places < marks, _MARKED, _UNMARKED)
        # One sets the accepted against all others, and one against only the rejected.
        self._duals = np.zeros((len(places), 2), np.float32)
        self._duals[:, 0] = np.linalg.solve(gram, is_accepted)
        self._duals[:marks, 1] = np.linalg.solve(gram[:marks, :marks], 2 * is_accepted[:marks] - 1)

    def log_odds(self, candidates: Sequence[Candidate], vectors: FloatArray) -> FloatArray:
        odds: FloatArray = self.cues(candidates, vectors) @ _WEIGHTS
        return odds

    def cues(self, candidates: Sequence[Candidate], vectors: FloatArray) -> FloatArray:
        """For each candidate: 1, the two ridges, and the log-odds from the two searches."""
        probabilities = np.array(
            [[match.probability if match else 0 for match in each[1:]] for each in candidates]
        ).reshape(-1, 2)
        if not self._has_exemplars:
            probabilities[:, 1] = probabilities[:, 0]
        bounded = probabilities.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        ridges = self._kernel(vectors) @ self._duals
        return np.column_stack([np.ones(len(vectors)), ridges, np.log(bounded / (1 - bounded))])

    def _kernel(self, vectors: FloatArray) -> FloatArray:
        kernel: FloatArray = np.exp(_SHARPNESS * (vectors @ self._vectors.T - 1))
        return kernel
