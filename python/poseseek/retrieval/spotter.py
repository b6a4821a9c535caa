"""Spotting gestures in a live stream."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from poseseek import _checks, _windows
from poseseek._core.spotter import COUNTER_EXAMPLE
from poseseek.description import Description, header, setup_like, write_export
from poseseek.pose import PoseSequence, Skeleton
from poseseek.pose.sequence import Sequences, as_sequences
from poseseek.retrieval.live_input import LiveInput, NativeEvents
from poseseek.retrieval.options import Matching
from poseseek.retrieval.plan import Plan, Request, Variant
from poseseek.retrieval.sensitivity import (
    DEFAULT,
    LEAST_PROBABILITY,
    FalseAlarms,
    Sensitivity,
    least_probability,
)
from poseseek.retrieval.templates import MOST_OTHERS, LimitRule, limit_rule

_MAX_PATIENCE = 60.0
# The core works out probabilities in float32.
_ROUNDING = 1e-6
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
        probability: that it is this gesture. It falls if another label matches nearly as well.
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
    probability: float = 1.0


class Spotter:
    """Reports each gesture in a stream of frames once, soon after it ends.

    It compares as `search` does. Events never overlap, and do not depend on how the frames are cut
    into chunks. Memory stays bounded. A pickled copy begins a new stream.

    Args:
        templates: a dict from each label to an example or a list of them, or a list of examples
            that are labelled by their names.
        skeleton, fps, up: those of the stream; by default those of the first template.
        sensitivity: an event needs a probability of 1 minus this. Higher finds more, and raises
            more false alarms. `FalseAlarms` sets it from a recording without any of the gestures.
        max_distance: one threshold for all, or a dict from labels to a threshold or to a list with
            one for each example. Where one is given, it decides in place of the sensitivity.
        counter_examples: clips of what is not meant. An event that is nearer to one is left out.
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
        sensitivity: Sensitivity = DEFAULT,
        max_distance: Thresholds = None,
        counter_examples: Sequences | None = None,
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
        self._setup = setup_like(first.setup, skeleton, fps, up)
        self._patience = _checks.non_negative_number(patience, "patience")
        if self._patience > _MAX_PATIENCE:
            raise ValueError(f"patience must be at most {_MAX_PATIENCE:g} seconds, got {patience}")
        self._counter = None
        if unwanted := as_sequences(
            () if counter_examples is None else counter_examples, "counter_examples"
        ):
            with _naming_template(None):
                self._counter = Request.of(unwanted, matching)
        self._given = _given_limits(self._requests, max_distance)
        self._prepare()
        self._start(self._least_probability(sensitivity))

    def _prepare(self) -> None:
        """Make what does not depend on the sensitivity."""
        requests: dict[str | None, Request] = {**self._requests}  # type: ignore[dict-item]
        if self._counter:
            requests[None] = self._counter
        self._variants: list[tuple[Any, Variant]] = []  # with its label; None for a counter-example
        self._limit_rules: dict[str | None, list[LimitRule]] = {}
        plans = []
        for label, request in requests.items():
            others = [own.examples[0] for name, own in self._requests.items() if name != label]
            with _naming_template(label):
                plans.append(plan := Plan(request, self._setup, 0))
                self._limit_rules[label] = [
                    limit_rule(request, list(own), others[:MOST_OTHERS], len(self._requests))
                    for _, own in groupby(plan.variants, lambda variant: variant.example)
                ]
            self._variants += [(label, variant) for variant in plan.variants]
        self._descriptor = request.method.descriptor(
            self._setup,
            frozenset.union(*(plan.costly_to_bridge for plan in plans)),
            frozenset.intersection(*(plan.unread for plan in plans)),
        )

    def _least_probability(self, sensitivity: Sensitivity) -> float:
        if not isinstance(sensitivity, FalseAlarms):
            return least_probability(sensitivity, lambda _: ())
        # A weak event can stand in the way of a stronger one, so the alarms are counted again at
        # each higher setting until it holds.
        least = LEAST_PROBABILITY
        while (needed := least_probability(sensitivity, partial(self._alarms, least))) > least:
            least = min(needed + _ROUNDING, 1 - _ROUNDING)
            if needed >= least:
                break
        return least

    def _alarms(self, least: float, background: list[PoseSequence]) -> Iterator[float]:
        """The probabilities of the events in recordings of any frame rate."""
        self._start(least)
        for each in background:
            if each.setup._replace(fps=self.fps) != self._setup:
                raise ValueError(
                    f"the background must be like the stream, {self._setup}, got {each}"
                )
            times = None if each.fps == self.fps else np.arange(len(each)) / each.fps
            yield from (event.probability for event in self.push(each, times) + self.flush())

    def _start(self, least: float) -> None:
        """Begin a new stream, in which an event needs this probability."""
        self._least = least
        self._limits = {
            label: [
                each.limit(least, None if label is None else self._given[label][number])
                for number, each in enumerate(own)
            ]
            for label, own in self._limit_rules.items()
        }
        self._labels = list(self._requests)
        self._input = LiveInput(self._setup, self._description())

    def _description(self) -> Description:
        numbers = {label: number for number, label in enumerate(self._labels)}
        slowest, _ = self._matching.speed or _windows.DEFAULT_SPEEDS
        longest = max(variant.sequence.duration for _, variant in self._variants) / slowest
        return header("spotter", self._setup, self._labels) | {
            "descriptor": self._descriptor,
            "variants": [
                variant.description(numbers.get(label, COUNTER_EXAMPLE))
                | self._limits[label][variant.example]._asdict()
                for label, variant in self._variants
            ],
            "patience": round(self._patience * self.fps),
            "memory": self._patience + longest + _LOOKAHEAD_SECONDS,
        }

    @property
    def _matching(self) -> Matching:
        return next(iter(self._requests.values())).matching

    @property
    def thresholds(self) -> dict[str, list[float]]:
        """By label, the largest distance at which each example can give an event."""
        return {label: [each.threshold for each in self._limits[label]] for label in self._requests}

    @property
    def sensitivity(self) -> float:
        """As a number, also if it was given as a rate of false alarms."""
        return 1 - self._least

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
        ended, _ = self._input.push(frame, time)
        return self._events(ended) if ended else []

    def flush(self) -> list[Event]:
        """End the stream and return what was still undecided. The next frame is frame 0."""
        return self._events(self._input.flush()[0])

    def _events(self, found: NativeEvents) -> list[Event]:
        return [Event(self._labels[label], *rest) for label, *rest in found]

    def export(self, path: str | PathLike[str]) -> None:
        """Write a file for the C library, as `poseseek.export` describes."""
        write_export(path, self._description())

    def save(self, path: str | PathLike[str]) -> None:
        """Write its examples and settings to one file, which appears whole or not at all.

        An earlier model is replaced. Any other file of that name raises FileExistsError. A rate
        of false alarms is saved as the sensitivity that it comes to.

        Example:
            >>> import poseseek as ps
            >>> take = ps.synthetic.perform([("wave", 1)])
            >>> ps.Spotter({"wave": take.clip(take.gestures[0])}).save("wave.psm")
            >>> ps.Spotter.load("wave.psm", fps=60).fps
            60.0
        """
        from poseseek.retrieval import spotter_file

        matching = self._matching
        spotter_file.write(
            Path(path),
            {label: request.original_examples for label, request in self._requests.items()},
            self._counter.original_examples if self._counter else (),
            {
                "skeleton": self.skeleton,
                "fps": self.fps,
                "up": self.up,
                "sensitivity": self.sensitivity,
                "max_distance": self._given,
                "patience": self._patience,
                "parts": matching.parts,
                "weights": dict(matching.weights),
                "mirror": matching.mirror,
                "speed": matching.speed,
            },
        )

    @staticmethod
    def load(
        path: str | PathLike[str],
        *,
        skeleton: Skeleton | str | None = None,
        fps: float | None = None,
        up: str | None = None,
        sensitivity: Sensitivity | None = None,
    ) -> "Spotter":
        """Read what `save` wrote, for a new stream. This never runs code from the file.

        The keywords replace those that were saved.
        """
        from poseseek.model_file import damaged
        from poseseek.retrieval import spotter_file

        saved = spotter_file.read(Path(path))
        try:
            spotter = Spotter(**saved)
        except (TypeError, ValueError) as error:
            raise damaged(Path(path), error) from error
        given = {"skeleton": skeleton, "fps": fps, "up": up, "sensitivity": sensitivity}
        changes: dict[str, Any] = {
            name: value for name, value in given.items() if value is not None
        }
        return Spotter(**saved | changes) if changes else spotter

    def __getstate__(self) -> tuple[Any, ...]:
        return self._requests, self._counter, self._setup, self._patience, self._given, self._least

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._requests, self._counter, self._setup, self._patience, self._given, least = state
        self._prepare()
        self._start(least)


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


def _given_limits(
    requests: Mapping[str, Request], max_distance: Thresholds
) -> dict[str, list[float | None]]:
    """By label, the user's threshold for each example, or None."""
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
            limits[label] = [
                None if value is None else _checks.positive_number(value, "max_distance")
                for value in each
            ]
    return limits


@contextmanager
def _naming_template(label: str | None) -> Iterator[None]:
    """Put the template's label in front of any ValueError. Counter-examples have none."""
    try:
        yield
    except ValueError as error:
        name = "counter_examples" if label is None else f"template {label!r}"
        raise ValueError(f"{name}: {error}") from None
