"""Spotting gestures in a live stream."""

import math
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
from poseseek._core.intake import Intake
from poseseek.pose import PoseSequence, Setup, Skeleton, as_skeleton
from poseseek.pose.axes import checked_up
from poseseek.pose.sequence import Sequences, as_sequences
from poseseek.retrieval import threshold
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
        # Matches and pending decisions are affected by at most this many frames at either end of a
        # pause. The middle of a longer pause is skipped, so that a pause takes bounded time.
        self._pause_margin = (
            frames + math.ceil((longest + _LOOKAHEAD_SECONDS) * self._setup.fps) + 8
        )
        self._begin_stream()

    def _begin_stream(self) -> None:
        self._intake = Intake(self._shape[0], self._shape[1], self._setup.fps)
        self._is_timed: bool | None = None
        self._first_time = 0.0
        # For a stream with times: the number of the next frame, and how many frames have been
        # skipped in pauses. The C++ spotter never sees those, so its frame numbers lack them.
        self._next_frame = self._skipped = 0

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

    def push(
        self, frame: ArrayLike | PoseSequence | None, time: ArrayLike | None = None
    ) -> list[Event]:
        """Take one frame `(joints, 2 or 3)` or a chunk of them, and return the new events.

        Args:
            frame: the joints, or None if nobody is seen. A missing joint is NaN, None or 0, 0, 0.
            time: in seconds, for the frame or for each of a chunk. Frames may then come at any
                rate, and with pauses. Without times, push every frame at the Spotter's rate.
        """
        frames = self._frames(frame, time is not None)
        times = None if time is None else _times(time, len(frames))
        with self._lock:
            if self._is_timed is (times is None):
                raise ValueError(
                    "give a time with every frame of a stream or with none: call flush() to begin "
                    "a new stream"
                )
            try:
                if times is not None:
                    return self._push_timed(frames, times)
                events = self._native.push(self._intake.without_lost(frames))
            except OverflowError:
                raise _checks.overflow_error(frames, "the chunk") from None
            self._is_timed = False
            return [self._event(*event) for event in events] if events else []

    def _frames(self, frame: ArrayLike | PoseSequence | None, is_timed: bool) -> FloatArray:
        if frame is None:
            return self._empty_frames(1)
        if isinstance(frame, PoseSequence):
            own = frame.setup
            if (own._replace(fps=self._setup.fps) if is_timed else own) != self._setup:
                raise ValueError(f"the stream was set up as {self._setup}, got {own}")
            frame = frame.joints
        frames = _checks.float_array(frame, "the frame")
        if frames.shape == self._shape:
            return frames[None]
        if frames.shape[1:] != self._shape:
            raise ValueError(
                f"expected a frame of shape {self._shape} or a chunk of them, got {frames.shape}"
            )
        return frames

    def _empty_frames(self, count: int) -> FloatArray:
        return np.broadcast_to(np.nan, (count, *self._shape))

    def _push_timed(self, frames: FloatArray, times: FloatArray) -> list[Event]:
        poses, places = self._intake.paced(frames, times)
        if not len(places):
            return []
        if self._is_timed is None:
            self._is_timed, self._first_time = True, float(times[0])
        starts = [0]
        if places[-1] - places[0] >= len(places):
            starts += (np.flatnonzero(np.diff(places) > 1) + 1).tolist()
        events = []
        for start, stop in zip(starts, [*starts[1:], len(places)], strict=True):
            if gap := int(places[start]) - self._next_frame:
                events += self._scan(self._empty_frames(min(gap, self._pause_margin)))
                self._skipped += max(gap - 2 * self._pause_margin, 0)
            if gap > self._pause_margin:
                events += self._scan(
                    self._empty_frames(min(gap - self._pause_margin, self._pause_margin))
                )
            events += self._scan(poses[start:stop])
            self._next_frame = int(places[stop - 1]) + 1
        return events

    def _scan(self, frames: FloatArray) -> list[Event]:
        return [self._event(*event) for event in self._native.push(frames)]

    def flush(self) -> list[Event]:
        """End the stream and return what was still undecided. The next frame is frame 0."""
        with self._lock:
            events = [self._event(*event) for event in self._native.finish()]
            self._begin_stream()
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
            self._first_time + start / fps,
            self._first_time + stop / fps,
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


def _times(time: ArrayLike, count: int) -> FloatArray:
    times = _checks.float_array(time, "time").reshape(-1)
    if len(times) != count:
        raise ValueError(
            f"expected a time for each of {count} frames, got {len(times)}: if these are several "
            "people in one frame, give each person a Spotter"
        )
    return times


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
