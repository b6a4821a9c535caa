"""What the marked bouts themselves say of each class: its lengths, rivals and examples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from poseseek._core import detect as _native
from poseseek.detect.inputs import Floats, InputMasks, Inputs
from poseseek.detect.takes import NO_GESTURE, Take

_LOWEST_RATE, _USUAL_RATE, _HIGHEST_RATE = 3.0, 10.0, 30.0
# The briefest class's bouts should get the first number of steps, and a state the second at most.
_STEPS_IN_A_SHORT_BOUT, _STEPS_IN_A_STATE = 2.5, 45
_MOST_SKETCHES = 64
# A class's own variances count as much as the pooled ones once it has this many examples.
_POOLED_EXAMPLES = 4
# In standardised units. Other people differ by this much, however alike the examples are.
_LEAST_VARIANCE = 0.15
# Two classes are rivals if less than this share of the rarer one is marked as both.
_MOST_SHARED = 0.1
# Shares of a class's median length: the longest dip within one bout, and the most that may count
# as short, since few examples do not show how fast a gesture can be.
_GAP_SHARE, _SHORT_SHARE = 0.2, 0.6
# An event is whole once it has this share of a long bout's length.
_WHOLE_SHARE = 0.85
# A moment is marked only to within a few frames, and shows in the movement around it.
_MOMENT_SECONDS = 0.5


class ClassFacts(NamedTuple):
    """One class as cpp/core/detect/model.hpp describes it. Lengths are in steps."""

    short_length: float
    whole_length: float
    longest_gap: int
    rivals: list[int]
    sketches: Floats  # (examples, parts, inputs)
    weights: Floats  # (parts, inputs)


def durations(takes: Sequence[Take], label: int) -> Floats:
    """Of each of a class's bouts, in seconds."""
    own = [np.diff(t.bouts[t.bouts[:, 0] == label, 1:])[:, 0] / t.recording.fps for t in takes]
    return np.concatenate(own).astype(np.float32)


def with_moments_widened(takes: Sequence[Take], classes: int) -> list[Take]:
    """A class whose bouts are all single frames, as point events are, gets a stretch around each.

    The stretches stay short enough to leave pauses between them.
    """
    bouts = np.concatenate([take.bouts for take in takes])
    lasting = set(bouts[bouts[:, 2] - bouts[:, 1] > 1, 0].tolist())
    seconds = {
        label: min(_MOMENT_SECONDS, _short_pause(takes, label) / 2)
        for label in range(classes)
        if label not in lasting
    }
    widened = []
    for recording, own, complete in takes:
        rows = []
        for label, start, stop in own.tolist():
            reach = int(seconds.get(label, 0) * recording.fps / 2)
            rows.append((label, max(start - reach, 0), min(stop + reach, len(recording))))
        widened.append(Take.of(recording, rows, complete))
    return widened


def step_rate(takes: Sequence[Take], classes: int) -> float:
    """Steps a second: more for short gestures, and fewer for long states, which need a longer view.

    There are never more steps than frames.
    """
    seconds = [durations(takes, label) for label in range(classes)]
    shortest, pooled = min(float(np.median(own)) for own in seconds), np.concatenate(seconds)
    # Of the bout in which a marked frame lies.
    usual = float(np.average(pooled, weights=pooled))
    # The shortest class gets at least half of the steps that it would have on its own.
    needed = _STEPS_IN_A_SHORT_BOUT / shortest
    wanted = min(max(needed, _USUAL_RATE), max(_STEPS_IN_A_STATE / usual, needed / 2))
    fastest = min(_HIGHEST_RATE, max(take.recording.fps for take in takes))
    return min(max(wanted, _LOWEST_RATE), fastest)


def class_facts(
    takes: Sequence[Take], classes: int, inputs: Inputs, masks: InputMasks, rng: np.random.Generator
) -> list[ClassFacts]:
    sketches = [_sketches(takes, label, inputs, rng) for label in range(classes)]
    # Of each input within a class, over the parts of a sketch alike.
    squares = [((own - own.sum(0) / max(len(own), 1)) ** 2).mean(1).sum(0) for own in sketches]
    spare = [max(len(own) - 1, 0) for own in sketches]
    pooled = np.sum(squares, 0) / max(sum(spare), 1)
    together = _seconds_together(takes, classes)
    alone = np.diag(together)
    are_rivals = together <= _MOST_SHARED * np.minimum(alone, alone[:, None])
    facts = []
    for label, own in enumerate(sketches):
        steps = inputs.rate * (durations(takes, label) if len(own) else np.ones(1))
        variances = (squares[label] + _POOLED_EXAMPLES * pooled) / (spare[label] + _POOLED_EXAMPLES)
        weights = ~masks.missing / (variances + _LEAST_VARIANCE)
        gap = min(_GAP_SHARE * np.median(steps), 0.5 * inputs.rate * _short_pause(takes, label))
        facts.append(
            ClassFacts(
                float(min(np.percentile(steps, 10), _SHORT_SHARE * np.median(steps))),
                _WHOLE_SHARE * float(np.percentile(steps, 90)),
                int(min(gap, _native.LONGEST_GAP)),
                [other for other in np.flatnonzero(are_rivals[label]).tolist() if other != label],
                own,
                np.tile(weights.astype(np.float32), (own.shape[1], 1)),
            )
        )
    return facts


def _sketches(
    takes: Sequence[Take], label: int, inputs: Inputs, rng: np.random.Generator
) -> Floats:
    bouts = [(t.recording, *each[1:]) for t in takes for each in t.bouts[t.bouts[:, 0] == label]]
    shape = _native.sketch(inputs.centres[None]).shape
    sketches = []
    for chosen in rng.permutation(len(bouts))[:_MOST_SKETCHES]:
        recording, start, stop = bouts[chosen]
        steps = inputs.describe(recording.joints[start:stop], recording.up, recording.fps)
        sketches.append(_native.sketch(steps))
    return np.array(sketches, np.float32).reshape(-1, *shape)


def _short_pause(takes: Sequence[Take], label: int) -> float:
    """In seconds. Few of the pauses between two of a class's bouts are shorter."""
    pauses = [np.zeros(0)]
    for take in takes:
        own = take.bouts[take.bouts[:, 0] == label]
        pauses.append(np.maximum(own[1:, 1] - own[:-1, 2], 0) / take.recording.fps)
    found = np.concatenate(pauses)
    return float(np.percentile(found, 10)) if len(found) else np.inf


def _seconds_together(takes: Sequence[Take], classes: int) -> Floats:
    """`(classes, classes)`: for how long both are marked at once."""
    together = np.zeros((classes, classes), np.float32)
    for take in takes:
        under_way: list[tuple[int, int]] = []
        for label, start, stop in take.bouts[take.bouts[:, 0] != NO_GESTURE].tolist():
            under_way = [*(each for each in under_way if each[1] > start), (label, stop)]
            for other, end in under_way:
                together[label, other] += (min(stop, end) - start) / take.recording.fps
                together[other, label] = together[label, other]
    return together
