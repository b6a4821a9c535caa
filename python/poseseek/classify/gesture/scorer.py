"""From clips of one figure to a score for each class: the features, and the ridge over them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._blas import blas_threads
from poseseek._core import classify as _core
from poseseek._progress import Progress, part_of
from poseseek.classify.gesture.bank import NARROW, WIDE, draw_bank, feature_gains
from poseseek.classify.gesture.figure import learn_figure
from poseseek.classify.gesture.ridge import Indices, fit_by_clips, fit_by_features
from poseseek.classify.inputs import Clips, Floats
from poseseek.model_file import stored

_SAMPLE = 256  # clips that decide the figure's proportions and the principal components
# NumPy and SciPy each have a BLAS, whose idle threads spin and get in the way of short work.
_LEAST_CLIPS_FOR_BLAS_THREADS = 500


def blas_threads_for(clips: Clips) -> int:
    """The limit to give `blas_threads`, where 0 changes nothing."""
    return 1 if len(clips) < _LEAST_CLIPS_FOR_BLAS_THREADS else 0


class Settings(NamedTuple):
    gains: Floats  # of each class's scores
    any_view: bool
    in_memory: bool  # whether all clips' features may be held at once
    threads: int


class Scorer:
    """Scores a skeleton of `joints` joints. All that it has learned is in `arrays`."""

    def __init__(self, joints: int, batch: int) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}
        self._joints, self._batch = joints, batch

    def fit(
        self,
        clips: Clips,
        targets: Indices,
        settings: Settings,
        rng: np.random.Generator,
        progress: Progress,
    ) -> tuple[Indices, Floats]:
        """Returns clips that were also scored by a fit without them, and those scores."""
        gains, any_view, in_memory, threads = settings
        # Rounding that depends on the threads could flip a principal axis, and so the features.
        with blas_threads(1):
            sample = self._draw_features(clips, any_view, in_memory, rng, threads)
        mirrored = bool(self.arrays["mirrored"])
        wanted = np.eye(len(gains), dtype=np.float32)[targets]
        frequencies = wanted.mean(axis=0)
        wanted -= frequencies
        describing_share = 0.45 if in_memory else 0.01
        features = self._learn_scales(
            clips if in_memory else sample, part_of(progress, 0, describing_share), threads
        )
        solving = part_of(progress, describing_share, 1 - describing_share)

        def features_of(chosen: Indices) -> Floats:
            return self.features(clips.subset(chosen), threads)

        with blas_threads(blas_threads_for(clips)):
            if in_memory:
                fitted = fit_by_clips(features, wanted, mirrored, rng, solving)
            else:
                fitted = fit_by_features(features_of, wanted, rng, solving)
        solving(1)
        # Prediction reads raw features, so their centring and scaling go into the weights.
        weights = fitted.weights.reshape(len(frequencies), 1 + mirrored, -1) * self.arrays["scales"]
        self.arrays["intercepts"] = gains * (
            frequencies + fitted.intercepts - weights[:, 0] @ self.arrays["means"]
        )
        weights *= gains[:, None, None]
        self.arrays["weights"] = _joined(weights)
        return fitted.held_out, (fitted.scores + frequencies) * gains

    def _draw_features(
        self, clips: Clips, any_view: bool, in_memory: bool, rng: np.random.Generator, threads: int
    ) -> Clips:
        """Learn the figure and draw the filters. Returns the sample that they suit."""
        joints = self._joints
        sample = clips.subset(rng.permutation(len(clips))[: min(_SAMPLE, 64 * _SAMPLE // joints)])
        self.arrays = learn_figure(sample, any_view, rng, threads)
        figure = _core.Figure(self.arrays, joints)
        has_sides = (self.arrays["mirrors"] != np.arange(len(self.arrays["joints"]))).any()
        mirrored = bool(in_memory and any_view and has_sides)
        self.arrays |= draw_bank(
            figure.measure(sample.views, threads),
            figure.groups(),
            rng,
            shape=WIDE if in_memory and not mirrored else NARROW,
            any_view=any_view,
            mirrored=mirrored,
        )
        self._compile()
        return sample

    def _learn_scales(self, clips: Clips, progress: Progress, threads: int) -> Floats:
        """Learn the features' means and scales. Returns the clips' features."""
        sides = clips.rows_from(lambda batch: self._sides(batch, threads), self._batch, progress)
        self.arrays["means"] = sides.mean(axis=(0, 1))
        sides -= self.arrays["means"]
        variances = np.einsum("csf,csf->f", sides, sides) / (len(sides) * sides.shape[1])
        self.arrays["scales"] = feature_gains(self.arrays, variances)
        sides *= self.arrays["scales"]
        return _joined(sides)

    def _compile(self) -> None:
        # The ridge's weights are large, and would be copied for nothing.
        arrays = {name: array for name, array in self.arrays.items() if name != "weights"}
        self._describer = _core.Describer(_core.Figure(arrays, self._joints), arrays)

    def _sides(self, clips: Clips, threads: int) -> Floats:
        """Raw `(clips, sides, features)`. The second side, if there is one, is the mirror image."""
        raw = self._describer.describe(clips.views, clips.first, threads)
        sides = 1 + bool(self.arrays["mirrored"])
        return raw.reshape(len(raw), sides, raw.shape[1] // sides)

    def features(self, clips: Clips, threads: int) -> Floats:
        sides = self._sides(clips, threads)
        sides -= self.arrays["means"]
        sides *= self.arrays["scales"]
        return _joined(sides)

    def restore(self, arrays: dict[str, NDArray[Any]], classes: int) -> "Scorer":
        self.arrays = arrays
        self._compile()
        features = self._describer.features()
        side = features // (2 if arrays["mirrored"] else 1)
        for name, shape in {
            "means": (side,),
            "scales": (side,),
            "weights": (classes, features),
            "intercepts": (classes,),
        }.items():
            stored(arrays, name, *shape)
        return self


def _joined(sides: Floats) -> Floats:
    """A row for each clip. Two sides become half their sum and half their difference, in place."""
    if sides.shape[1] == 2:
        sides[:, 0] += sides[:, 1]
        sides[:, 0] *= 0.5
        np.subtract(sides[:, 0], sides[:, 1], out=sides[:, 1])
    return sides.reshape(len(sides), sides.shape[1] * sides.shape[2])
