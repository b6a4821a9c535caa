"""SRUHOSClassifier."""

import numpy as np
from numpy.typing import NDArray

from poseseek._blas import blas_threads
from poseseek._checks import one_of, positive_number, whole_number
from poseseek._progress import Progress, part_of
from poseseek.classify.base import ClipClassifier
from poseseek.classify.inputs import Clips, Floats
from poseseek.classify.sru.hand import finger_grid, fingers_of
from poseseek.classify.sru.network import Design, Network
from poseseek.classify.sru.training import fit_svm, train_cells
from poseseek.model_file import Arrays, stored
from poseseek.pose import Skeleton

MOST_CLIPS = 20_000
_ORDERS = {"both": (1, 2), "h1": (1,), "h2": (2,)}
_SHARPNESS = 4.5  # logits for each unit of the SVM's margin
_EPOCH_COST = 2  # in forward passes, for the progress bar
_MOST_FRAMES = 600


class SRUHOSClassifier(ClipClassifier):
    """SRU-HOS-NET (Nguyen, Brun, Lézoray and Bougleux, 2020), for hands. See docs/sru-hos.md.

    Recurrent cells gather first- and second-order statistics of each finger. They are trained
    through a softmax layer, and a linear SVM then classifies their representation.

    Args:
        skeleton: the joints to use, needed if X holds plain arrays; by default the first clip's.
        epochs: passes over the clips that train the cells; 0 leaves them untrained.
        C: the SVM's penalty, for features scaled to a mean squared norm of 1.
        concatenate: join each joint with its neighbours along the finger.
        statistics: "both", or "h1" or "h2" alone.
        up: the up axis of plain arrays; by default the first training clip's.
        random_state: the seed of the clips' order; None draws a new one at each fit.
        threads: by default POSESEEK_THREADS, or every core.
        verbose: show a progress bar on standard error while fitting.

    Attributes:
        classes_, skeleton_, dimensions_: what it was fitted on.
        up_, fps_: what plain arrays are taken to have.
        cells_: the cells' parameters by name, each with a row for each sub-sequence.
        loss_curve_: the softmax layer's mean cross-entropy in each epoch.
        coef_, intercept_: the SVM, with a row for each class.

    Example:
        >>> hand = np.random.default_rng(0).normal(size=(21, 3))
        >>> right, left = (hand + np.linspace(0, [x, 0, 0], 30)[:, None] for x in (9, -9))
        >>> model = SRUHOSClassifier("hand21", epochs=0).fit([right, left], ["right", "left"])
        >>> model.predict([left[::2]]).tolist()
        ['left']
    """

    _batch = 64

    def __init__(
        self,
        skeleton: Skeleton | str | None = None,
        *,
        epochs: int = 3,
        C: float = 10.0,
        concatenate: bool = True,
        statistics: str = "both",
        up: str | None = None,
        random_state: int | np.random.RandomState | None = 0,
        threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            skeleton, up=up, random_state=random_state, threads=threads, verbose=verbose
        )
        self.epochs = epochs
        self.C = C
        self.concatenate = concatenate
        self.statistics = statistics

    @property
    def cells_(self) -> Arrays:
        return self._network.parameters

    def _fit(
        self, clips: Clips, targets: NDArray[np.intp], rng: np.random.Generator, progress: Progress
    ) -> None:
        epochs, penalty = whole_number(self.epochs, "epochs", 0), positive_number(self.C, "C")
        orders = _ORDERS[one_of(self.statistics, "statistics", tuple(_ORDERS))]
        if not isinstance(self.concatenate, (bool, np.bool_)):
            raise ValueError(f"concatenate must be True or False, got {self.concatenate!r}")
        if len(clips) > MOST_CLIPS:
            raise ValueError(
                f"SRUHOSClassifier learns from up to {MOST_CLIPS} clips, got {len(clips)}; "
                "GestureClassifier takes more"
            )
        design = Design(bool(self.concatenate), orders)
        fingers = clips.rows_from(
            lambda batch: fingers_of(batch, design.frames, self.threads), self._batch
        )
        cells = design.untrained()
        trained = 0.9 * epochs * _EPOCH_COST / (epochs * _EPOCH_COST + 1)
        # BLAS rounds differently on more threads, and Adam would blow that up.
        with blas_threads(1):
            self.loss_curve_ = train_cells(
                Network(design, cells),  # one of its own, so that its recordings are freed
                fingers,
                targets,
                epochs,
                rng,
                part_of(progress, 0, trained),
                self.threads,
            )
        self._network = Network(design, cells)
        del fingers
        features = clips.rows_from(
            self._features, self._batch, part_of(progress, trained, 0.9 - trained)
        )
        self.coef_, self.intercept_ = fit_svm(features, targets, penalty)
        self._sharpness = _SHARPNESS

    def _features(self, clips: Clips) -> Floats:
        fingers = fingers_of(clips, self._network.design.frames, self.threads)
        return np.asarray(self._network.forward(fingers, threads=self.threads), np.float32)

    def _logits(self, clips: Clips) -> Floats:
        margins = self._features(clips) @ self.coef_.T + self.intercept_
        return np.asarray(self._sharpness * margins)

    def _state(self) -> Arrays:
        design = self._network.design
        return {
            **self.cells_,
            **{name: np.array(value) for name, value in vars(design).items()},
            "losses": self.loss_curve_,
            "weights": self.coef_,
            "intercepts": self.intercept_,
            "sharpness": np.array(self._sharpness),
        }

    def _restore(self, arrays: Arrays) -> None:
        finger_grid(self.skeleton_)
        design = _stored_design(arrays)
        cells = {
            name: stored(arrays, name, *like.shape) for name, like in design.untrained().items()
        }
        if not all(values.any(axis=1).all() for values in cells.values()):
            raise ValueError("a cell's weights are all zero")
        self._network = Network(design, cells)
        self.loss_curve_ = stored(arrays, "losses", None)
        self.coef_ = stored(arrays, "weights", len(self.classes_), design.features)
        self.intercept_ = stored(arrays, "intercepts", len(self.classes_))
        self._sharpness = float(stored(arrays, "sharpness"))


def _stored_design(arrays: Arrays) -> Design:
    """The file holds every setting, so that a model outlives a change of the defaults."""
    orders = tuple(stored(arrays, "orders", None).tolist())
    frames = whole_number(stored(arrays, "frames").item(), "frames", 3)
    lookbacks, strides, floors = (
        tuple(stored(arrays, name, 2).tolist()) for name in ("lookbacks", "strides", "floors")
    )
    for lookback, stride, floor in zip(lookbacks, strides, floors, strict=True):
        whole_number(lookback, "a lookback", 0)
        whole_number(stride, "a stride", 1)
        positive_number(floor, "a floor")
    if orders not in _ORDERS.values() or max(frames, *lookbacks) > _MOST_FRAMES:
        raise ValueError(f"no network has orders {orders}, {frames} frames, lookbacks {lookbacks}")
    return Design(bool(stored(arrays, "concatenate")), orders, frames, lookbacks, strides, floors)
