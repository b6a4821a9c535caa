"""Spotting gestures in a live stream."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from poseseek import _checks
from poseseek._checks import FloatArray
from poseseek._core import spotter as _native
from poseseek.pose import PoseSequence, Skeleton, as_skeleton
from poseseek.pose.axes import checked_up
from poseseek.retrieval import threshold
from poseseek.retrieval.features import Layout
from poseseek.retrieval.plan import Plan, Variant, descriptor
from poseseek.retrieval.request import Examples, Request, sequences

_MAX_PATIENCE = 60.0


@dataclass(frozen=True, slots=True)
class Event:
    """A gesture in the stream. Frames count from the stream's first; the rest is as in Match.

    Attributes:
        label: the template's.
        reported: how many frames had arrived when it became certain, so the delay in frames is
            `reported - stop`.
    """

    label: str
    start: int
    stop: int
    start_time: float
    stop_time: float
    distance: float
    speed: float
    coverage: float
    mirrored: bool
    reported: int


class Spotter:
    """Reports each gesture in a stream of frames once, soon after it ends.

    It compares as `search` does. Events never overlap, and do not depend on how the frames are cut
    into chunks. Memory stays bounded. A pickled copy begins a new stream.

    Args:
        templates: a dict from each label to an example or a list of them, or a list of examples
            that are labelled by their names.
        skeleton, fps, up: the stream's; by default the first template's.
        max_distance: one threshold, or a dict of them by label. By default each example gets one
            from how much it moves. A higher one finds more, and raises more false alarms.
        patience: the seconds to wait for a better match before reporting.
        parts, weights, mirror, speed: as in `search`.
    """

    def __init__(
        self,
        templates: Mapping[str, Examples] | Examples,
        *,
        skeleton: Skeleton | str | None = None,
        fps: float | None = None,
        up: str | None = None,
        max_distance: float | Mapping[str, float] | None = None,
        patience: float = 0.3,
        parts: str | Iterable[str] | None = None,
        weights: Mapping[str, float] | None = None,
        mirror: bool = False,
        speed: Sequence[float] | None = None,
    ) -> None:
        self._requests = {}
        for label, examples in _by_label(templates).items():
            with _about(label):
                self._requests[label] = Request(
                    examples, parts=parts, weights=weights, mirror=mirror, speed=speed
                )
        first = next(iter(self._requests.values())).examples[0]
        self._layout = Layout(
            first.skeleton if skeleton is None else as_skeleton(skeleton),
            first.dimensions,
            first.up if up is None else checked_up(up, first.dimensions),
            first.fps if fps is None else _checks.positive_number(fps, "fps"),
        )
        self._patience = _checks.non_negative_number(patience, "patience")
        if self._patience > _MAX_PATIENCE:
            raise ValueError(f"patience must be at most {_MAX_PATIENCE:g} seconds, got {patience}")
        self._limits = _limits(self._requests, max_distance)
        self._start()

    def _start(self) -> None:
        self._lock = threading.Lock()
        self._shape = len(self._layout.skeleton.joints), self._layout.dimensions
        self._sources: list[tuple[str, Variant]] = []
        templates, costly_to_bridge = [], frozenset[int]()
        for number, (label, request) in enumerate(self._requests.items()):
            with _about(label):
                plan = Plan(request, self._layout, 0)
            costly_to_bridge |= plan.costly_to_bridge
            for variant in plan.variants:
                self._sources.append((label, variant))
                templates.append((variant.pattern, number, *self._limits[label][variant.example]))
        frames = round(self._patience * self._layout.fps)
        self._native = _native.Spotter(
            descriptor("motion", self._layout, costly_to_bridge), templates, frames
        )

    @property
    def thresholds(self) -> dict[str, list[float]]:
        """By label, the threshold of each example."""
        return {label: [limit.threshold for limit in own] for label, own in self._limits.items()}

    @property
    def skeleton(self) -> Skeleton:
        """The stream's."""
        return self._layout.skeleton

    @property
    def dimensions(self) -> int:
        return self._layout.dimensions

    def push(self, frame: ArrayLike | PoseSequence) -> list[Event]:
        """Take one frame `(joints, 2 or 3)` or a chunk of them, and return the new events.

        Push NaN for missing joints and for frames with nobody, so that times stay right.
        """
        if isinstance(frame, PoseSequence):
            if Layout.of(frame) != self._layout:
                raise ValueError(f"the stream was set up as {self._layout}, got {Layout.of(frame)}")
            frame = frame.joints
        frames = _checks.float_array(frame, "the frame")
        if frames.shape == self._shape:
            frames = frames[None]
        elif frames.shape[1:] != self._shape:
            raise ValueError(
                f"expected a frame of shape {self._shape} or a chunk of them, got {frames.shape}"
            )
        try:
            with self._lock:
                events = self._native.push(frames)
        except OverflowError:
            raise _checks.overflow_error(frames, "the chunk") from None
        return [self._event(*event) for event in events] if events else []

    def flush(self) -> list[Event]:
        """End the stream and return what was still undecided. The next frame is frame 0."""
        with self._lock:
            return [self._event(*event) for event in self._native.finish()]

    def _event(
        self, source: int, start: int, stop: int, distance: float, reported: int, poses: FloatArray
    ) -> Event:
        label, variant = self._sources[source]
        fps = self._layout.fps
        coverage = variant.coverage(poses.reshape(-1, *self._shape))
        speed = variant.sequence.duration * fps / (stop - start)
        return Event(
            label,
            start,
            stop,
            start / fps,
            stop / fps,
            distance,
            speed,
            coverage,
            variant.mirrored,
            reported,
        )

    def __getstate__(self) -> tuple[Any, ...]:
        return self._requests, self._layout, self._patience, self._limits

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._requests, self._layout, self._patience, self._limits = state
        self._start()


def _by_label(templates: Mapping[str, Examples] | Examples) -> dict[str, list[PoseSequence]]:
    labelled: dict[str, list[PoseSequence]] = {}
    if isinstance(templates, Mapping):
        labelled = {
            label: sequences(each, f"template {label!r}") for label, each in templates.items()
        }
    else:
        for position, example in enumerate(sequences(templates, "templates")):
            labelled.setdefault(example.name or f"#{position}", []).append(example)
    if not labelled:
        raise ValueError("a Spotter needs at least one template, got none")
    return labelled


class _Limit(NamedTuple):
    threshold: float
    holds: bool  # whether standing still is within it


def _limit(request: Request, example: PoseSequence, given: float | None) -> _Limit:
    still = threshold.distance_to_stillness(request, example)
    if given is None:
        given = threshold.for_template(example, still)
    return _Limit(_checks.positive_number(given, "max_distance"), given >= still)


def _limits(
    requests: Mapping[str, Request], max_distance: float | Mapping[str, float] | None
) -> dict[str, list[_Limit]]:
    given = (
        max_distance if isinstance(max_distance, Mapping) else dict.fromkeys(requests, max_distance)
    )
    if unknown := [label for label in given if label not in requests]:
        raise ValueError(
            f"max_distance must name labels among {list(requests)}, got {unknown[0]!r}"
        )
    limits = {}
    for label, request in requests.items():
        with _about(label):
            limits[label] = [_limit(request, one, given.get(label)) for one in request.examples]
    return limits


@contextmanager
def _about(label: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"template {label!r}: {error}") from None
