"""Spotting gestures in a live stream."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from poseseek import _checks, _windows
from poseseek._checks import FloatArray
from poseseek._core import spotter as _native
from poseseek.pose import PoseSequence, Setup, Skeleton, as_skeleton
from poseseek.pose.axes import checked_up
from poseseek.pose.sequence import Sequences, as_sequences
from poseseek.retrieval import threshold
from poseseek.retrieval.live_input import LiveInput
from poseseek.retrieval.options import Matching
from poseseek.retrieval.plan import Plan, Request, Variant

_MAX_PATIENCE = 60.0
# An upper limit on how far the descriptor looks ahead, including the gaps that it bridges.
_LOOKAHEAD_SECONDS = 1.0

# A dict maps each label to an example or a list of them. Its values are typed as Any, because mypy
# infers `object` for a dict that has both.
Templates = Mapping[str, Any] | Sequences
# One number for all examples, or a dict from each label to a number or to a number per example.
Thresholds = float | Mapping[str, float | Sequence[float]] | None


@dataclass(frozen=True, slots=True)
class Event:
    """A gesture in the stream. Frames count from the stream's first; the rest is as in Match.

    If frames were pushed with times, its times are on that clock and its frames at the Spotter's
    rate.

    Attributes:
        label: the label of the template that matched.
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
        skeleton, fps, up: those of the stream; by default those of the first template.
        max_distance: one threshold for all, or a dict from labels to a threshold or to a list with
            one for each example. By default an example's threshold follows from how much it moves.
            A higher threshold finds more, and raises more false alarms.
        patience: the seconds to wait for a better match before reporting.
        parts, weights, mirror, speed: as in `search`.

    Example:
        >>> import poseseek as ps
        >>> shown = ps.synthetic.perform([("wave", 1), ("kick", 1)], seed=1)
        >>> spotter = ps.Spotter({each.label: shown.clip(each) for each in shown.gestures})
        >>> live = ps.synthetic.perform([("kick", 1), ("bow", 1), ("wave", 1.5)], seed=2)
        >>> [e.label for frame in live.recordings["synthetic"].joints for e in spotter.push(frame)]
        ['kick', 'wave']
    """

    def __init__(
        self,
        templates: Templates,
        *,
        skeleton: Skeleton | str | None = None,
        fps: float | None = None,
        up: str | None = None,
        max_distance: Thresholds = None,
        patience: float = 0.3,
        parts: str | Iterable[str] | None = None,
        weights: Mapping[str, float] | None = None,
        mirror: bool = False,
        speed: Sequence[float] | None = None,
    ) -> None:
        matching = Matching.of(parts=parts, weights=weights, mirror=mirror, speed=speed)
        self._requests = {}
        for label, examples in _by_label(templates).items():
            with _naming_template(label):
                self._requests[label] = Request.of(examples, matching)
        first = next(iter(self._requests.values())).examples[0]
        self._setup = Setup(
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
        self._shape: tuple[int, int] = len(self.skeleton.joints), self.dimensions
        self._variants: list[tuple[str, Variant]] = []
        templates, costly_to_bridge = [], frozenset[int]()
        unread = []
        for number, (label, request) in enumerate(self._requests.items()):
            with _naming_template(label):
                plan = Plan(request, self._setup, 0)
            costly_to_bridge |= plan.costly_to_bridge
            unread.append(plan.unread)
            for variant in plan.variants:
                self._variants.append((label, variant))
                templates.append((variant.pattern, number, *self._limits[label][variant.example]))
        frames = round(self._patience * self._setup.fps)
        request = next(iter(self._requests.values()))  # they differ only in their examples
        descriptor = request.method.descriptor(
            self._setup, costly_to_bridge, frozenset.intersection(*unread)
        )
        self._native = _native.Spotter(descriptor, templates, frames)
        slowest, _ = request.matching.speed or _windows.DEFAULT_SPEEDS
        longest = max(variant.sequence.duration for _, variant in self._variants) / slowest
        self._input = LiveInput(self._setup, self._patience + longest + _LOOKAHEAD_SECONDS)
        # The C++ spotter never sees the frames skipped in pauses, so its numbers lack them.
        self._skipped = 0

    @property
    def thresholds(self) -> dict[str, list[float]]:
        """By label, the threshold of each example."""
        return {label: [limit.threshold for limit in own] for label, own in self._limits.items()}

    @property
    def skeleton(self) -> Skeleton:
        """The skeleton that pushed frames must have."""
        return self._setup.skeleton

    @property
    def dimensions(self) -> int:
        return self._setup.dimensions

    @property
    def fps(self) -> float:
        return self._setup.fps

    @property
    def up(self) -> str:
        return self._setup.up

    def push(
        self, frame: ArrayLike | PoseSequence | None, time: ArrayLike | None = None
    ) -> list[Event]:
        """Take one frame `(joints, 2 or 3)` or a chunk of them, and return the new events.

        Args:
            frame: the joints, or None if nobody is seen. A missing joint is NaN, None or 0, 0, 0.
            time: in seconds, for the frame or for each of a chunk. Frames may then come at any
                rate, and with pauses. Without times, push every frame at the Spotter's rate.
        """
        events: list[Event] = []
        with self._lock:
            try:
                for skipped, frames in self._input.take(frame, time):
                    self._skipped += skipped
                    if found := self._native.push(frames):
                        events += [self._event(*event) for event in found]
            except OverflowError:
                raise self._input.overflow_error(frame) from None
        return events

    def flush(self) -> list[Event]:
        """End the stream and return what was still undecided. The next frame is frame 0."""
        with self._lock:
            events = [self._event(*event) for event in self._native.finish()]
            self._input.restart()
            self._skipped = 0
            return events

    def _event(
        self, number: int, start: int, stop: int, distance: float, reported: int, poses: FloatArray
    ) -> Event:
        label, variant = self._variants[number]
        fps = self._setup.fps
        coverage = variant.coverage(poses.reshape(-1, *self._shape))
        speed = variant.sequence.duration * fps / (stop - start)
        start, stop = start + self._skipped, stop + self._skipped
        return Event(
            label,
            start,
            stop,
            self._input.first_time + start / fps,
            self._input.first_time + stop / fps,
            distance,
            speed,
            coverage,
            variant.mirrored,
            reported + self._skipped,
        )

    def __getstate__(self) -> tuple[Any, ...]:
        return self._requests, self._setup, self._patience, self._limits

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._requests, self._setup, self._patience, self._limits = state
        self._start()


def _by_label(templates: Templates) -> dict[str, list[PoseSequence]]:
    labelled: dict[str, list[PoseSequence]] = {}
    if isinstance(templates, Mapping):
        labelled = {
            label: as_sequences(each, f"template {label!r}") for label, each in templates.items()
        }
    else:
        for position, example in enumerate(as_sequences(templates, "templates")):
            labelled.setdefault(example.name or f"#{position}", []).append(example)
    if not labelled:
        raise ValueError("a Spotter needs at least one template, got none")
    return labelled


class _Limit(NamedTuple):
    threshold: float
    accepts_stillness: bool  # whether a person who stands still is within the threshold


def _limit(request: Request, example: PoseSequence, given: float | None) -> _Limit:
    still = threshold.distance_to_stillness(request, example)
    if given is None:
        given = threshold.for_template(request.method, example, still)
    return _Limit(_checks.positive_number(given, "max_distance"), given >= still)


def _limits(requests: Mapping[str, Request], max_distance: Thresholds) -> dict[str, list[_Limit]]:
    given = (
        max_distance if isinstance(max_distance, Mapping) else dict.fromkeys(requests, max_distance)
    )
    if unknown := [label for label in given if label not in requests]:
        raise ValueError(
            f"max_distance must name labels among {list(requests)}, got {unknown[0]!r}"
        )
    limits = {}
    for label, request in requests.items():
        with _naming_template(label):
            own: Any = given.get(label)
            count = len(request.examples)
            each = own if isinstance(own, (list, tuple, np.ndarray)) else [own] * count
            if len(each) != count:
                raise ValueError(
                    f"max_distance must have a value for each of {count} examples, got {len(each)}"
                )
            pairs = zip(request.examples, each, strict=True)
            limits[label] = [_limit(request, *pair) for pair in pairs]
    return limits


@contextmanager
def _naming_template(label: str) -> Iterator[None]:
    """Put the template's label in front of any ValueError from the block."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"template {label!r}: {error}") from None
