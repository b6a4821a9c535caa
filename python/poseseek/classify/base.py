"""What the classifiers share: scikit-learn's interface over clips, progress, saving."""

from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
from sklearn.utils.extmath import softmax

from poseseek._blas import blas_threads
from poseseek._checks import positive_number, thread_count
from poseseek._progress import Progress, reporting
from poseseek.classify.inputs import Clips, ClipsLike, Floats, checked_clips, encoded_labels
from poseseek.model_file import Arrays, damaged, read_model, write_model
from poseseek.pose import Skeleton
from poseseek.pose.axes import checked_up
from poseseek.runtime import default_threads

Classifier = TypeVar("Classifier", bound="ClipClassifier")


class ClipClassifier(ClassifierMixin, TransformerMixin, BaseEstimator, metaclass=ABCMeta):  # type: ignore[misc]
    """The base of the classifiers. X is a list of PoseSequence, or of arrays with `skeleton=`.

    A subclass implements the five abstract methods. If it has more parameters, its constructor
    lists these too, and they must be values that JSON can hold.

    Args:
        skeleton: the joints to use; by default the first clip's. Clips of other skeletons are
            matched by joint name.
        up: the up axis of plain arrays, as in PoseSequence; by default the first training clip's.
        random_state: the seed; None draws a new one at each fit.
        threads: by default POSESEEK_THREADS, or every core.
        verbose: show a progress bar on standard error while fitting.
    """

    _batch = 256  # clips whose features are held at once in prediction

    def __init__(
        self,
        skeleton: Skeleton | str | None = None,
        *,
        up: str | None = None,
        random_state: int | np.random.RandomState | None = 0,
        threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.skeleton = skeleton
        self.up = up
        self.random_state = random_state
        self.threads = threads
        self.verbose = verbose

    @abstractmethod
    def _fit(
        self, clips: Clips, targets: NDArray[np.intp], rng: np.random.Generator, progress: Progress
    ) -> None:
        """Learn from targets that index `classes_`, telling `progress` the finished share."""

    @abstractmethod
    def _features(self, clips: Clips) -> Floats:
        """`(clips, features)`."""

    @abstractmethod
    def _logits(self, clips: Clips) -> Floats:
        """`(clips, classes)`, even for two classes. Their softmax is the probabilities."""

    @abstractmethod
    def _state(self) -> Arrays:
        """All that `_fit` learned."""

    @abstractmethod
    def _restore(self, arrays: Arrays) -> None:
        """Undo `_state`. Unsound arrays raise ValueError or KeyError: see `model_file.stored`."""

    def fit(
        self: Classifier, X: ClipsLike, y: ArrayLike, *, progress: Progress | None = None
    ) -> Classifier:
        """Learn labels, strings or whole numbers. `progress` hears the share done, from 0 to 1.

        A fit that fails or is interrupted leaves the classifier as it was.
        """
        clips = checked_clips(X, self.skeleton, None, self.up)
        classes, targets = encoded_labels(y, len(clips))
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        learner = type(self)(**self.get_params(deep=False))
        up = self.up or clips.up_of(0)
        learner._describe(classes, clips.skeleton, clips.dimensions, up, clips.fps)
        threads = thread_count(self.threads) or default_threads()
        with blas_threads(threads), reporting(progress, self.verbose) as report:
            learner._fit(clips, targets, rng, report)
            report(1.0)
        self.__dict__.update(learner.__dict__)
        return self

    def _describe(
        self, classes: NDArray[Any], skeleton: Skeleton, dimensions: int, up: str, fps: float
    ) -> None:
        self.classes_, self.skeleton_, self.dimensions_ = classes, skeleton, dimensions
        self.fps_ = positive_number(fps, "fps")
        self.up_ = checked_up(up, dimensions)

    def _check_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted: call fit or load")

    def _apply(self, step: Callable[[Clips], Floats], X: ClipsLike) -> Floats:
        self._check_fitted()
        clips = checked_clips(X, self.skeleton_, self.dimensions_, self.up_, self.fps_)
        return clips.rows_from(step, self._batch)

    def transform(self, X: ClipsLike) -> Floats:
        """The `(clips, features)` that the last layer sees."""
        return self._apply(self._features, X)

    def fit_transform(
        self, X: ClipsLike, y: ArrayLike, *, progress: Progress | None = None
    ) -> Floats:
        """`fit`, then `transform`. An iterator is read once, so it is kept for the second step."""
        clips = list(X) if isinstance(X, Iterator) else X
        return self.fit(clips, y, progress=progress)._apply(self._features, clips)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Names for `transform`'s columns, which scikit-learn's `set_output` needs."""
        prefix, count = type(self).__name__.lower(), self._apply(self._features, []).shape[1]
        return np.array([f"{prefix}{column}" for column in range(count)], object)

    def decision_function(self, X: ClipsLike) -> Floats:
        """Logits, `(clips, classes)`; with two classes, the second's lead over the first."""
        logits = self._apply(self._logits, X)
        return logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else logits

    def predict_proba(self, X: ClipsLike) -> NDArray[np.float64]:
        """`(clips, classes)`, in the order of `classes_`."""
        return np.asarray(softmax(self._apply(self._logits, X).astype(np.float64), copy=False))

    def predict(self, X: ClipsLike) -> NDArray[Any]:
        best = self._apply(self._logits, X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted classifier to one file, which appears whole or not at all.

        An earlier model is replaced. Any other file of that name raises FileExistsError.
        """
        self._check_fitted()
        skeleton = self.skeleton_
        parameters = {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in self.get_params(deep=False).items()
            if name not in ("threads", "verbose")  # these belong to a run, not to the model
        }
        if self.skeleton is not None:
            parameters["skeleton"] = self.skeleton if isinstance(self.skeleton, str) else True
        if isinstance(self.random_state, np.random.RandomState):
            parameters["random_state"] = None
        header = {
            "estimator": type(self).__name__,
            "parameters": parameters,
            "classes": self.classes_.tolist(),
            "skeleton": skeleton.arguments(),
            "dimensions": self.dimensions_,
            "up": self.up_,
            "fps": self.fps_,
        }
        write_model(Path(path), header, self._state())

    @classmethod
    def load(cls: type[Classifier], path: str | PathLike[str]) -> Classifier:
        """Read what `save` wrote. This never runs code from the file."""
        header, arrays = read_model(Path(path))
        kinds = {kind.__name__: kind for kind in _family(cls)}
        name = str(header.get("estimator"))
        if name not in kinds:
            raise ValueError(f"{path} holds a {name}, expected {' or '.join(kinds)}")
        try:
            skeleton, parameters = Skeleton(**header["skeleton"]), dict(header["parameters"])
            if parameters["skeleton"] is True:
                parameters["skeleton"] = skeleton
            model = kinds[name](**parameters)
            model._describe(
                np.array(header["classes"]),
                skeleton,
                int(header["dimensions"]),
                header["up"],
                header["fps"],
            )
            model._restore(arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(Path(path), error) from error
        return model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _family(kind: type[Classifier]) -> Iterator[type[Classifier]]:
    if not kind.__abstractmethods__:
        yield kind
    for child in kind.__subclasses__():
        yield from _family(child)
