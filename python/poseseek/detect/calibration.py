"""Fits the probabilities of frames and of events to recordings that a network has not seen."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek.detect.detection import Detection
from poseseek.detect.model import Calibration, Found, Model
from poseseek.detect.network import Layer, Network
from poseseek.detect.scoring import DEFAULT_OVERLAP, hits_among
from poseseek.detect.stream import streamed
from poseseek.detect.takes import Take

# What holds until the held-out events show otherwise.
PRIOR = Calibration(
    bias=0.0, odds_weight=1.3, shortfall_weight=2.0, distance_weight=8.0, usual_distance=1.0
)
# By how much a bias and a weight are expected to differ from their priors.
_BIAS_DEVIATION, _WEIGHT_DEVIATION = 0.5, 0.25
# Neighbouring frames say the same, so a sample is taken every so many steps and counts as a part.
_SAMPLE_STEPS, _SAMPLE_WEIGHT = 3, 0.2
_MOST_SAMPLES = 50_000
# The least slope or weight that is believed, so that chance cannot turn evidence around.
_LEAST_WEIGHT = 0.5
# Held-out hits up to this percentile of distance from their examples lose no probability.
_USUAL_PERCENTILE = 80
# The steps that a stream may wait after an event, and the F1 that it may lose by a shorter wait.
_WAITS = (1, 2, 3, 5, 8, 12)
_MOST_F1_FOR_SPEED = 0.01


class HeldOut(NamedTuple):
    """A model, and takes that it has not learnt from."""

    model: Model
    takes: Sequence[Take]

    @property
    def taught(self) -> NDArray[np.bool_]:
        return np.array([len(each.sketches) > 0 for each in self.model.classes])


class Rescaling(NamedTuple):
    """Turns a network's log-odds into `slope * log_odds + shifts`."""

    slope: float
    shifts: FloatArray  # of each class

    def of(self, networks: Sequence[Network]) -> list[Network]:
        """Networks whose sums add up to the rescaled mean of these."""
        result = []
        for *rest, (weights, biases, dilation) in networks:
            shifted = self.slope * biases.reshape(-1, len(self.shifts)) + self.shifts
            scaled = (each / len(networks) for each in (self.slope * weights, shifted.ravel()))
            weights, biases = (each.astype(np.float32) for each in scaled)
            result.append([*rest, Layer(weights, biases, dilation)])
        return result


def _logistic(
    values: FloatArray,
    truths: NDArray[np.bool_],
    weight: float,
    prior: Sequence[float],
    deviations: Sequence[float],
    offsets: FloatArray | float = 0.0,
) -> FloatArray:
    """The most probable coefficients of a logistic model with a normal prior, by Newton's method.

    scikit-learn's has no offsets and no prior mean.
    """
    found, precision = np.array(prior, float), np.diag(np.power(deviations, -2.0))
    for _ in range(30):
        fitted = 0.5 + 0.5 * np.tanh(0.5 * (values @ found + offsets))
        slope = weight * values.T @ (fitted - truths) + precision @ (found - prior)
        curvature = weight * (values.T * (fitted * (1 - fitted))) @ values + precision
        step = np.linalg.solve(curvature, slope)
        found -= step / max(1, 2 * np.abs(step).max())
        if np.abs(step).max() < 1e-3:
            break
    return found


def for_frames(held_out: Sequence[HeldOut], classes: int) -> Rescaling:
    """One slope for all classes, and a shift for each."""
    odds: list[list[FloatArray]] = [[np.zeros(0)] for _ in range(classes)]
    truths: list[list[NDArray[np.bool_]]] = [[np.zeros(0, bool)] for _ in range(classes)]
    seconds = sum(take.recording.duration for each in held_out for take in each.takes)
    for each in held_out:
        apart = max(_SAMPLE_STEPS / each.model.inputs.rate, seconds / _MOST_SAMPLES)
        for take in each.takes:
            frames = np.flatnonzero(take.known())[:: max(1, round(apart * take.recording.fps))]
            found = each.model.probabilities(take.recording)[frames].clip(1e-6, 1 - 1e-6)
            marked = np.zeros((len(frames), classes + 1), bool)
            for label, start, stop in take.bouts:
                marked[slice(*np.searchsorted(frames, (start, stop))), label] = True
            for label in np.flatnonzero(each.taught):
                odds[label].append(np.log(found[:, label] / (1 - found[:, label])))
                truths[label].append(marked[:, label])
    values = [np.concatenate(own)[:, None] for own in odds]
    labels = [np.concatenate(own) for own in truths]
    pooled = np.concatenate(values)
    slope, shift = _logistic(
        np.hstack([pooled, np.ones_like(pooled)]),
        np.concatenate(labels),
        _SAMPLE_WEIGHT,
        (1, 0),
        (_WEIGHT_DEVIATION, _BIAS_DEVIATION),
    )
    shifts = [
        _logistic(np.ones_like(x), y, _SAMPLE_WEIGHT, [shift], [_BIAS_DEVIATION], slope * x[:, 0])
        for x, y in zip(values, labels, strict=True)
    ]
    return Rescaling(max(float(slope), _LEAST_WEIGHT), np.concatenate(shifts))


class _Verdict(NamedTuple):
    place: int  # among the events that were judged
    is_hit: bool
    # A piece of a long bout may be no hit, and yet its label is right.
    is_right: bool


def _verdicts(take: Take, found: Sequence[Found | Detection]) -> Iterator[_Verdict]:
    """For the events of which the labels can tell whether they are right."""
    known = take.known()
    for label in {each.label for each in found}:
        places = [place for place, each in enumerate(found) if each.label == label]
        spans = [(found[place].start, found[place].stop) for place in places]
        bouts = take.bouts[take.bouts[:, 0] == label]
        hits = hits_among(spans, bouts[:, 1:].tolist(), DEFAULT_OVERLAP)
        marked = take._replace(bouts=bouts).marked()
        for number, (place, (start, stop)) in enumerate(zip(places, spans, strict=True)):
            is_right = number in hits or bool(marked[start:stop].mean() > 0.5)
            if is_right or known[start:stop].mean() > 0.5:
                yield _Verdict(place, number in hits, is_right)


def _detected(held_out: Sequence[HeldOut], least: float) -> Iterator[tuple[Take, list[Found]]]:
    for model, takes in held_out:
        found = model.detect([take.recording for take in takes], least, 1)
        yield from zip(takes, found, strict=True)


def _streamed(held_out: Sequence[HeldOut], wait: int) -> Iterator[tuple[Take, list[Detection]]]:
    for model, takes in held_out:
        labels, recordings = range(len(model.classes)), (take.recording for take in takes)
        found = streamed(replace(model, wait=wait), labels, recordings, 0.5)
        yield from zip(takes, found, strict=True)


def for_events(held_out: Sequence[HeldOut]) -> Calibration:
    """The distance's weight is not fitted: it is for untaught gestures, which labels lack."""
    rows = [
        (is_right, found[place].log_odds, found[place].shortfall, found[place].distance)
        for take, found in _detected(held_out, 0)
        for place, _, is_right in _verdicts(take, found)
    ]
    rights, odds, shortfalls, distances = np.array(rows).reshape(-1, 4).T
    hits = rights > 0
    usual = max(
        PRIOR.usual_distance, np.percentile(distances[hits], _USUAL_PERCENTILE) if hits.any() else 0
    )
    penalties = PRIOR.distance_weight * np.log(np.maximum(distances / usual, 1))
    values = np.stack([np.ones_like(odds), odds, shortfalls], 1)
    deviations = _BIAS_DEVIATION, _WEIGHT_DEVIATION, 2 * _WEIGHT_DEVIATION
    bias, *weights = _logistic(values, hits, 1, PRIOR[:3], deviations, -penalties).tolist()
    odds_weight, shortfall_weight = (max(weight, _LEAST_WEIGHT) for weight in weights)
    return Calibration(bias, odds_weight, shortfall_weight, PRIOR.distance_weight, float(usual))


def live_wait(held_out: Sequence[HeldOut]) -> int:
    """The shortest wait with which a stream is about as accurate as a whole recording."""
    bouts = sum(int((take.bouts[:, 0] >= 0).sum()) for each in held_out for take in each.takes)

    def f1(results: Iterable[tuple[Take, Sequence[Found | Detection]]]) -> float:
        hits = [each.is_hit for take, found in results for each in _verdicts(take, found)]
        return 2 * sum(hits) / max(len(hits) + bouts, 1)

    plain = f1(_detected(held_out, 0.5))
    for wait in _WAITS:
        # One event more or less is chance.
        if f1(_streamed(held_out, wait)) >= plain - _MOST_F1_FOR_SPEED - 1 / max(bouts, 1):
            break
    return wait
