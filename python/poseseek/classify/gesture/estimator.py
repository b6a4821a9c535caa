"""GestureClassifier."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import one_of, thread_count
from poseseek._core import classify as _core
from poseseek._progress import Progress, part_of
from poseseek.classify.base import ClipClassifier
from poseseek.classify.blas import blas_threads
from poseseek.classify.gesture.bank import NARROW, WIDE, draw_bank, feature_gains
from poseseek.classify.gesture.calibration import class_gains, learn_calibration, logits_of
from poseseek.classify.gesture.figure import learn_figure
from poseseek.classify.gesture.ridge import fit_by_clips, fit_by_features
from poseseek.classify.inputs import Clips, Floats
from poseseek.classify.store import Arrays, stored
from poseseek.pose import Skeleton

MOST_JOINTS = 1000
_MOST_CLIPS_IN_MEMORY = 6000
_SAMPLE = 256  # clips that decide the build and the principal components
# NumPy and SciPy each have a BLAS, whose idle threads spin and get in the way of short work.
_LEAST_CLIPS_FOR_BLAS_THREADS = 500


class GestureClassifier(ClipClassifier):
    """Classifies clips of any skeleton, 2D or 3D, with nothing to tune. See docs/classify.md.

    Gaussian embeddings and pooled random filters of a clip's poses and motion feed a ridge
    regression, whose scores a small kernel ridge corrects and calibrates.

    Args:
        skeleton: the joints to use, needed if X holds plain arrays; by default the first clip's.
        view: "any" makes the camera's side matter as little as it can, "fixed" keeps the camera's
            left and right, and "auto" is "fixed" for a hand and "any" for all else.
        up: the up axis of plain arrays; by default the first training clip's.
        random_state: the seed; None draws a new one at each fit.
        threads: by default POSESEEK_THREADS, or every core.
        verbose: show a progress bar on standard error while fitting.

    Attributes:
        classes_, skeleton_, dimensions_: what it was fitted on.
        up_, fps_: what plain arrays are taken to have.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("kick", 1)] * 2)
        >>> clips = [take.clip(gesture) for gesture in take.gestures]
        >>> model = ps.GestureClassifier().fit(clips[:2], ["wave", "kick"])
        >>> model.predict(clips[2:]).tolist()
        ['wave', 'kick']
    """

    _batch = 1024

    def __init__(
        self,
        skeleton: Skeleton | str | None = None,
        *,
        view: Literal["auto", "any", "fixed"] = "auto",
        up: str | None = None,
        random_state: int | np.random.RandomState | None = 0,
        threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            skeleton, up=up, random_state=random_state, threads=threads, verbose=verbose
        )
        self.view = view

    def _fit(
        self, clips: Clips, targets: NDArray[np.intp], rng: np.random.Generator, progress: Progress
    ) -> None:
        in_memory = len(clips) <= _MOST_CLIPS_IN_MEMORY
        # Rounding that depends on the threads could flip a principal axis, and so the features.
        with blas_threads(1):
            sample = self._draw_features(clips, in_memory, rng)
        mirrored = bool(self._arrays["mirrored"])
        wanted = np.eye(len(self.classes_), dtype=np.float32)[targets]
        shares = wanted.mean(axis=0)
        wanted -= shares
        counts = np.bincount(targets)
        gains = class_gains(counts)
        described = 0.4 if in_memory else 0.01
        features = self._learn_scales(
            clips if in_memory else sample, part_of(progress, 0, described)
        )
        solving = part_of(progress, described, 0.9 - described)

        def features_of(chosen: NDArray[np.intp]) -> Floats:
            return self._features(clips.subset(chosen))

        with blas_threads(1 if len(clips) < _LEAST_CLIPS_FOR_BLAS_THREADS else 0):
            if in_memory:
                fitted = fit_by_clips(features, wanted, mirrored, rng, solving)
            else:
                fitted = fit_by_features(features_of, wanted, rng, solving)
            solving(1)
            scores = (fitted.scores + shares) * gains
            self._arrays |= learn_calibration(scores, targets[fitted.held_out], counts)
        # Prediction reads raw features, so the steps of _features are folded into the weights.
        weights = fitted.weights.reshape(len(shares), 1 + mirrored, -1) * self._arrays["scales"]
        self._arrays["intercepts"] = gains * (
            shares + fitted.intercepts - weights[:, 0] @ self._arrays["means"]
        )
        weights *= gains[:, None, None]
        self._arrays["weights"] = _joined(weights)

    def _draw_features(self, clips: Clips, in_memory: bool, rng: np.random.Generator) -> Clips:
        """Learn the figure and draw the filters. Returns the sample that they suit."""
        view = one_of(self.view, "view", ("auto", "any", "fixed"))
        joints, threads = len(clips.skeleton.joints), thread_count(self.threads)
        if joints > MOST_JOINTS:
            raise ValueError(f"a skeleton may have up to {MOST_JOINTS} joints, got {joints}")
        for batch in clips.batches(self._batch):  # names a bad clip before they are shuffled
            _core.resample(batch.views, joints, 1, 0, batch.first, threads)
        any_view = view == "any" or (view == "auto" and clips.skeleton.kind != "hand")
        sample = clips.subset(rng.permutation(len(clips))[: min(_SAMPLE, 64 * _SAMPLE // joints)])
        self._arrays = learn_figure(sample, any_view, rng, threads)
        figure = _core.Figure(self._arrays, joints)
        has_sides = (self._arrays["mirrors"] != np.arange(len(self._arrays["joints"]))).any()
        mirrored = bool(in_memory and any_view and has_sides)
        self._arrays |= draw_bank(
            figure.measure(sample.views, threads),
            figure.groups(),
            rng,
            shape=WIDE if in_memory and not mirrored else NARROW,
            any_view=any_view,
            mirrored=mirrored,
        )
        self._compile()
        return sample

    def _learn_scales(self, clips: Clips, progress: Progress) -> Floats:
        """Learn the features' means and scales. Returns the clips' features."""
        sides = clips.rows_from(self._sides, self._batch, progress)
        self._arrays["means"] = sides.mean(axis=(0, 1))
        sides -= self._arrays["means"]
        variances = np.einsum("csf,csf->f", sides, sides) / (len(sides) * sides.shape[1])
        self._arrays["scales"] = feature_gains(self._arrays, variances)
        sides *= self._arrays["scales"]
        return _joined(sides)

    def _compile(self) -> None:
        figure = _core.Figure(self._arrays, len(self.skeleton_.joints))
        self._describer = _core.Describer(figure, self._arrays)

    def _describe_clips(self, clips: Clips, weights: Floats | None) -> Floats:
        threads = thread_count(self.threads)
        return self._describer.describe(clips.views, clips.first, weights, threads)

    def _sides(self, clips: Clips) -> Floats:
        """Raw `(clips, sides, features)`. The second side, if there is one, is the mirror image."""
        raw, sides = self._describe_clips(clips, None), 1 + bool(self._arrays["mirrored"])
        return raw.reshape(len(raw), sides, raw.shape[1] // sides)

    def _features(self, clips: Clips) -> Floats:
        sides = self._sides(clips)
        sides -= self._arrays["means"]
        sides *= self._arrays["scales"]
        return _joined(sides)

    def _logits(self, clips: Clips) -> Floats:
        scores = self._describe_clips(clips, self._arrays["weights"]) + self._arrays["intercepts"]
        return logits_of(scores, self._arrays)

    def _state(self) -> Arrays:
        return self._arrays

    def _restore(self, arrays: Arrays) -> None:
        self._arrays = {name: stored(arrays, name, *array.shape) for name, array in arrays.items()}
        self._compile()
        classes, features = len(self.classes_), self._describer.features()
        side = features // (2 if arrays["mirrored"] else 1)
        landmarks = len(stored(arrays, "landmarks", None, classes))
        for name, shape in {
            "means": (side,),
            "scales": (side,),
            "weights": (classes, features),
            "intercepts": (classes,),
            "corrections": (landmarks, classes),
            "gamma": (),
            "sharpness": (),
        }.items():
            stored(arrays, name, *shape)
        # A model of release 0.1.0 has no such array, and treats every class alike.
        scarce = stored({"scarce": np.zeros(classes, bool), **arrays}, "scarce", classes) != 0
        if scarce.all():
            raise ValueError("not every class can be scarce")
        self._arrays["scarce"] = scarce

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in super().__getstate__().items() if key != "_describer"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_arrays" in state:
            self._restore(self._arrays)


def _joined(sides: Floats) -> Floats:
    """A row for each clip. Two sides become half their sum and half their difference, in place."""
    if sides.shape[1] == 2:
        sides[:, 0] += sides[:, 1]
        sides[:, 0] *= 0.5
        np.subtract(sides[:, 0], sides[:, 1], out=sides[:, 1])
    return sides.reshape(len(sides), sides.shape[1] * sides.shape[2])
