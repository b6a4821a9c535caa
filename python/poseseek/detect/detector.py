"""A detector that learns from labelled recordings, and labels others."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek import _checks
from poseseek._progress import Progress, reporting
from poseseek._warn import warn
from poseseek.description import setup_like, write_export
from poseseek.detect.detection import Detection, Detections
from poseseek.detect.inputs import Floats
from poseseek.detect.learning import learn
from poseseek.detect.model import Model
from poseseek.detect.skeletons import adapted
from poseseek.detect.stream import DetectorStream, streamed
from poseseek.detect.takes import NO_GESTURE, Take
from poseseek.model_file import damaged, read_model, write_model
from poseseek.pose import PoseSequence, Setup, Skeleton
from poseseek.pose.axes import checked_up
from poseseek.pose.labels import Labelled, annotations_by_recording, are_complete
from poseseek.pose.naming import Recordings, named
from poseseek.retrieval.sensitivity import (
    DEFAULT,
    LEAST_PROBABILITY,
    FalseAlarms,
    Sensitivity,
    least_probability,
)
from poseseek.runtime import default_threads

MOST_CLASSES = 1000
# Where one frame must serve for more of a detector's steps than this, it begins to miss gestures.
_MOST_STEPS_A_FRAME = 2

# For each recording, its (label, start, stop).
_Marks = list[list[tuple[Any, int, int]]]


class Detector:
    """Learns gestures and behaviours from labels, and finds them in recordings and live streams.

    It reports nothing where none of them occurs. docs/detect.md describes how it works.

    Args:
        sensitivity: the default of `detect` and `stream`. It is a number between 0 and 1, where
            higher finds more, or a `FalseAlarms`.
        random_state: the seed. With the same seed, a machine learns the same on any threads.
        threads: by default as `runtime.default_threads`. Learning uses at most two.
        verbose: whether `fit` draws a progress bar.

    Attributes:
        classes_: the labels, sorted.
        skeleton_, dimensions_, up_, fps_: those that it learnt from.

    Example:
        >>> import poseseek as ps
        >>> shown = ps.synthetic.perform([("wave", 1), ("kick", 1), ("bow", 1)] * 3, seed=1)
        >>> marks = [each for each in shown.gestures if each.label != "bow"]
        >>> detector = ps.Detector().fit(shown.recordings, marks)
        >>> other = ps.synthetic.perform([("kick", 1), ("bow", 1), ("wave", 1.2)], seed=2)
        >>> [each.label for each in detector.detect(other.recordings)]
        ['kick', 'wave']
    """

    classes_: NDArray[Any]
    skeleton_: Skeleton
    dimensions_: int
    up_: str
    fps_: float

    def __init__(
        self,
        *,
        sensitivity: Sensitivity = DEFAULT,
        random_state: int | None = 0,
        threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        least_probability(sensitivity, lambda background: ())
        _checks.thread_count(threads)
        if random_state is not None:
            _checks.whole_number(random_state, "random_state", 0)
        self.sensitivity, self.random_state = sensitivity, random_state
        self.threads, self.verbose = threads, verbose
        self._learnt: Model | None = None

    def fit(
        self,
        recordings: Recordings,
        annotations: Iterable[Labelled] | Iterable[str | int | None],
        complete: bool | None = None,
        *,
        progress: Progress | None = None,
    ) -> "Detector":
        """Learn from recordings and their annotations, or from cut clips and a label for each.

        Args:
            recordings: one, a list, or a dict by name. They may differ in rate and skeleton.
            annotations: they may overlap. A marked frame is a negative for every class that is
                not marked on it. The label None marks a stretch or a clip without any gesture.
            complete: whether unmarked frames hold no gesture. Otherwise nothing is known of them.
                By default they hold none, except where the annotations are `partial`.
            progress: is called with the finished share, from 0 to 1.
        """
        listed = named(recordings)
        marks, completes, are_clips = _marks(listed, annotations, complete)
        classes = _classes(label for own in marks for label, *_ in own)
        numbers = {label: place for place, label in enumerate(classes)} | {None: NO_GESTURE}
        richest = max(listed, key=lambda each: len(each.skeleton.joints))
        takes = [
            Take.of(
                adapted(recording, richest.skeleton, richest.dimensions),
                [(numbers[label], start, stop) for label, start, stop in own],
                is_complete,
            )
            for recording, own, is_complete in zip(listed, marks, completes, strict=True)
            if len(recording)
        ]
        rng = np.random.default_rng(self.random_state)
        threads = _checks.thread_count(self.threads) or default_threads()
        with reporting(progress, self.verbose) as report:
            model = learn(takes, len(classes), are_clips, rng, threads, report)
            report(1.0)
        self._adopt(model, classes, richest.up, richest.fps)
        return self

    def _adopt(self, model: Model, classes: list[Any], up: str, fps: float) -> None:
        self._learnt, self._labels, self.classes_ = model, classes, np.array(classes)
        self.skeleton_, self.dimensions_ = model.inputs.skeleton, model.inputs.dimensions
        self.up_, self.fps_ = up, fps

    @property
    def _model(self) -> Model:
        if self._learnt is None:
            raise ValueError("this Detector is not fitted: call fit or load")
        return self._learnt

    def predict_proba(self, recording: PoseSequence) -> Floats:
        """`(frames, classes)`. Labels may overlap, so a row need not add up to 1."""
        if not isinstance(recording, PoseSequence):
            raise TypeError(f"expected one PoseSequence, got {type(recording).__name__}")
        return self._model.probabilities(self._adapted(*named(recording)))

    def _adapted(self, recording: PoseSequence) -> PoseSequence:
        self._check_rate(recording.fps)
        return adapted(recording, self.skeleton_, self.dimensions_)

    def _check_rate(self, fps: float) -> None:
        enough = min(self._model.inputs.rate, self.fps_) / _MOST_STEPS_A_FRAME
        if fps < enough:
            # No recording is named, so that Python shows it once for all of one rate.
            warn(
                f"at {fps:g} fps the detector may miss short or quick gestures, as it learnt from "
                f"{self.fps_:g} fps: give it at least {enough:.3g} fps, or train it at this rate"
            )

    def detect(
        self, recordings: Recordings, *, sensitivity: Sensitivity | None = None, live: bool = False
    ) -> list[Detection]:
        """The gestures in some recordings, by recording and then by start.

        With `live` they are those that `stream` reports, which looks less far ahead.
        """
        return self._detect(recordings, self._least(sensitivity, live), live)

    def _least(self, sensitivity: Sensitivity | None, live: bool) -> float:
        def alarms_in(background: list[PoseSequence]) -> list[float]:
            return [each.probability for each in self._detect(background, LEAST_PROBABILITY, live)]

        chosen = self.sensitivity if sensitivity is None else sensitivity
        return least_probability(chosen, alarms_in)

    def _detect(self, recordings: Recordings, least: float, live: bool) -> list[Detection]:
        given = list(recordings) if isinstance(recordings, Iterator) else recordings
        model, listed = self._model, named(given)
        on_ours = list(map(self._adapted, listed))
        if live:
            # A stream judges a joint at 0, 0, 0 by earlier frames alone, so it gets them as given.
            given = given.values() if isinstance(given, Mapping) else given
            raw = [given] if isinstance(given, PoseSequence) else given
            found = [
                [(e.label, e.start, e.stop, e.probability, e.reported) for e in own]
                for own in streamed(model, self._labels, raw, least)
            ]
        else:
            found = [
                [(self._labels[e.label], e.start, e.stop, e.probability, None) for e in own]
                for own in model.detect(on_ours, least, _checks.thread_count(self.threads))
            ]
        detections = (
            Detection(
                label,
                str(each.name),
                start,
                stop,
                start / each.fps,
                stop / each.fps,
                probability,
                each.person,
                reported,
                position,
            )
            for position, (each, own) in enumerate(zip(listed, found, strict=True))
            for label, start, stop, probability, reported in sorted(own, key=lambda e: e[1:3])
        )
        return Detections(detections, listed)

    def stream(
        self,
        *,
        sensitivity: Sensitivity | None = None,
        skeleton: Skeleton | str | None = None,
        fps: float | None = None,
        up: str | None = None,
    ) -> DetectorStream:
        """A new stream, for one person. Its setup is by default the one that was learnt from."""
        model, setup = self._model, self._setup(skeleton, fps, up)
        return DetectorStream(model, self._labels, setup, self._least(sensitivity, True))

    def export(
        self,
        path: str | PathLike[str],
        *,
        sensitivity: Sensitivity | None = None,
        skeleton: Skeleton | str | None = None,
        fps: float | None = None,
        up: str | None = None,
    ) -> None:
        """Write a file for the C library, as `poseseek.export` describes.

        Its streams are those that `stream` makes with the same keywords.
        """
        model, setup = self._model, self._setup(skeleton, fps, up)
        write_export(path, model.description(self._labels, setup, self._least(sensitivity, True)))

    def _setup(self, skeleton: Skeleton | str | None, fps: float | None, up: str | None) -> Setup:
        learnt = Setup(self.skeleton_, self.dimensions_, self.up_, self.fps_)
        setup = setup_like(learnt, skeleton, fps, up)
        self._check_rate(setup.fps)
        return setup

    def _stored(self) -> tuple[dict[str, Any], Mapping[str, NDArray[Any]]]:
        header, arrays = self._model.to_stored()
        sensitivity = self.sensitivity
        if isinstance(sensitivity, FalseAlarms):
            sensitivity = 1 - max(self._least(None, False), self._least(None, True))
        own = {"classes": self._labels, "up": self.up_, "fps": self.fps_}
        parameters = {"sensitivity": float(sensitivity), "random_state": self.random_state}
        return {"estimator": "Detector", "parameters": parameters, **own, **header}, arrays

    def save(self, path: str | PathLike[str]) -> None:
        """Write it to one file, which appears whole or not at all.

        An earlier model is replaced. Any other file of that name raises FileExistsError. A rate
        of false alarms is saved as the sensitivity that it comes to.
        """
        write_model(Path(path), *self._stored())

    @staticmethod
    def load(path: str | PathLike[str]) -> "Detector":
        """Read what `save` wrote. This never runs code from the file."""
        header, arrays = read_model(Path(path))
        if (name := header.get("estimator")) != "Detector":
            raise ValueError(f"{path} holds a {name}, expected a Detector")
        try:
            detector = Detector(**header["parameters"])
            model, classes = Model.from_stored(header, arrays), _classes(header["classes"])
            if classes != header["classes"] or len(classes) != len(model.classes):
                raise ValueError("it must have one label for each class")
            up = checked_up(header["up"], model.inputs.dimensions)
            detector._adopt(model, classes, up, _checks.positive_number(header["fps"], "fps"))
            detector.stream()  # the C++ core checks all the rest
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise damaged(Path(path), error) from error
        return detector

    def __getstate__(self) -> dict[str, Any]:
        """Without the C++ objects, which are made again when they are needed."""
        model = self._learnt and replace(self._learnt, inputs=replace(self._learnt.inputs))
        return vars(self) | {"_learnt": model}

    def __repr__(self) -> str:
        return f"<Detector of {self._labels}>" if self._learnt else "<Detector, not fitted>"


def _marks(
    recordings: list[PoseSequence], given: Iterable[Any], complete: bool | None
) -> tuple[_Marks, list[bool], bool]:
    """Each recording's marks, which recordings are labelled throughout, and if they are clips."""
    if isinstance(given, (str, PathLike, Mapping)) or not isinstance(given, Iterable):
        raise TypeError(
            f"expected a list of Annotation, or a label for each clip, got "
            f"{type(given).__name__}; use load_annotations for a file"
        )
    listed = [each.item() if isinstance(each, np.generic) else each for each in given]
    if not listed or not all(each is None or isinstance(each, (str, Real)) for each in listed):
        found = annotations_by_recording(recordings, listed)
        marks = [[(each.label, each.start, each.stop) for each in own] for own in found]
        return marks, are_complete(found, complete), False
    if len(listed) != len(recordings):
        raise ValueError(f"expected a label for each of {len(recordings)} clips, got {len(listed)}")
    if empty := [clip.name for clip in recordings if np.isnan(clip.joints).all()]:
        raise ValueError(f"nobody is seen in clip {empty[0]!r}")
    moving = {label for clip, label in zip(recordings, listed, strict=True) if len(clip) > 1}
    if still := [label for label in listed if label is not None and label not in moving]:
        raise ValueError(
            f"every clip of {still[0]!r} is a single frame: a detector needs clips that last, "
            "such as a second of a pose being held"
        )
    marks = [[(label, 0, len(clip))] for clip, label in zip(recordings, listed, strict=True)]
    return marks, [True] * len(marks), True


def _classes(labels: Iterable[Any]) -> list[Any]:
    given = [label for label in labels if label is not None]
    if not given:
        raise ValueError("a detector needs at least one labelled gesture, got none")
    kind = str if isinstance(given[0], str) else Integral
    if wrong := [label for label in given if not isinstance(label, kind)]:
        raise ValueError(f"labels must be all strings or all whole numbers, got {wrong[0]!r}")
    plain: Any = str if kind is str else int
    classes = sorted(set(map(plain, given)))
    if len(classes) > MOST_CLASSES:
        raise ValueError(f"a detector learns at most {MOST_CLASSES} labels, got {len(classes)}")
    return classes
