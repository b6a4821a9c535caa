"""Trains the network that cpp/core/detect/network.hpp runs.

Activations are `(steps * crops, channels)` with the crops of one step together, so a convolution
is a sum of products of contiguous slices, and BLAS does nearly all the work.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from poseseek.detect.inputs import Floats, InputMasks
from poseseek.detect.optimiser import Optimiser
from poseseek.detect.tape import ABSENT, PRESENT, UNKNOWN, Pieces

# A layer's three taps lie this many steps apart. Together they look 62 steps back.
DILATIONS = (1, 2, 4, 8, 16)
# How many steps late each head answers.
DELAYS = (0, 2, 5, 10, 18)
_TAPS = 3
_CROPS, _CROP_STEPS = 12, 128
# The share of channels and inputs that are dropped, and the deviation of an input's gain.
_DROPPED, _GAIN = 0.1, 0.15
# A class's steps get more weight as if it were up to this many times as common.
_MOST_BOOST = 25
# How often each step of a tape is seen, and the most updates that one tape serves.
_REUSE, _MOST_UPDATES_A_TAPE = 12, 600
# The pull of unmarked frames towards "no gesture", beside 1 for marked ones.
_UNKNOWN_WEIGHT = 0.3
_DISTORTIONS, _UPDATES_A_ROUND = 256, 20


class Layer(NamedTuple):
    weights: Floats  # (taps, inputs, outputs)
    biases: Floats
    dilation: int


# The entry, a layer for each dilation, and the heads side by side: (delays * classes) outputs.
Network = list[Layer]


def new_network(inputs: int, classes: int, rng: np.random.Generator) -> Network:
    def layer(taps: int, rows: int, columns: int, gain: float, dilation: int = 1) -> Layer:
        weights = rng.standard_normal((taps, rows, columns), np.float32)
        weights *= gain / np.sqrt(taps * rows)
        return Layer(weights, np.zeros(columns, np.float32), dilation)

    channels = 48 if classes <= 32 else 96
    heads = layer(1, channels, len(DELAYS) * classes, 0.2)
    # It starts by expecting no gesture in most steps.
    heads.biases[:] = -np.log(2 * classes + 1)
    hidden = [layer(_TAPS, channels, channels, 0.7, dilation) for dilation in DILATIONS]
    return [layer(1, inputs, channels, 1), *hidden, heads]


def gradients(
    network: Network, inputs: Floats, crops: int, kept: Sequence[Floats], loss: "Loss"
) -> list[Floats]:
    """Of each layer's weights and biases in turn. `kept` is each hidden layer's dropout."""
    entry, *hidden, heads = network
    states, slopes = [np.maximum(_forward(entry, inputs, crops), 0)], []
    for layer, own in zip(hidden, kept, strict=True):
        sums = _forward(layer, states[-1], crops)
        slopes.append(((sums > 0).reshape(-1, *own.shape) * own).reshape(sums.shape))
        sums *= slopes[-1]
        sums += states[-1]
        states.append(sums)
    error = loss.gradient(_forward(heads, states[-1], crops))
    found = _of_layer(heads, states.pop(), error, crops)
    error = error @ heads.weights[0].T
    for layer, rows, slope in zip(hidden[::-1], states[::-1], slopes[::-1], strict=True):
        slope *= error
        found = _of_layer(layer, rows, slope, crops) + found
        for tap, weights in enumerate(layer.weights):
            shift = tap * layer.dilation * crops
            error[: len(error) - shift] += slope[shift:] @ weights.T
    error *= states[0] > 0
    return _of_layer(entry, inputs, error, crops) + found


def _forward(layer: Layer, rows: Floats, crops: int) -> Floats:
    sums: Floats = rows @ layer.weights[0]
    sums += layer.biases
    for tap in range(1, len(layer.weights)):
        shift = tap * layer.dilation * crops
        sums[shift:] += rows[:-shift] @ layer.weights[tap]
    return sums


def _of_layer(layer: Layer, rows: Floats, error: Floats, crops: int) -> list[Floats]:
    shifts = (tap * layer.dilation * crops for tap in range(len(layer.weights)))
    of_weights = np.stack([rows[: len(rows) - shift].T @ error[shift:] for shift in shifts])
    return [of_weights, np.ones(len(error), np.float32) @ error]


class Loss(NamedTuple):
    """Cross-entropy for each class on its own. All have the shape of the heads' outputs.

    An unknown step costs 1 - (1 - p)², halved. That pulls it towards "no gesture" while it looks
    unlike one, and lets go once it looks like one.
    """

    targets: Floats
    weights: Floats
    unknown: Floats | None

    def gradient(self, log_odds: Floats) -> Floats:
        probabilities = 0.5 + 0.5 * np.tanh(0.5 * log_odds)
        gradient: Floats = (probabilities - self.targets) * self.weights
        if self.unknown is not None:
            gradient += self.unknown * probabilities * (1 - probabilities) ** 2
        return gradient


def train(
    network: Network,
    pieces: Pieces,
    masks: InputMasks,
    noise: float,
    updates: int,
    rng: np.random.Generator,
) -> Iterator[int]:
    """Change the network in place. It pauses often, with the number of updates made.

    `noise` is by how many deviations a piece's pose is shifted, as another person's would be.
    """
    optimiser = Optimiser([array for layer in network for array in layer[:2]], updates)
    steps, delays = np.arange(_CROP_STEPS)[:, None], np.array(DELAYS)
    shape = _CROP_STEPS * _CROPS, -1
    channels = len(network[0].biases)
    for update in range(updates):
        if update % _MOST_UPDATES_A_TAPE == 0:
            wanted = min(updates - update, _MOST_UPDATES_A_TAPE) * shape[0] // _REUSE
            tape = pieces.tape(wanted + 2 * _CROP_STEPS, rng)
            targets, weights, unknown = _targets(tape.labels)
        if update % _UPDATES_A_ROUND == 0:
            yield update
            gains, shifts = _distortions(masks, noise, rng)
        places = rng.integers(len(tape.inputs) - _CROP_STEPS, size=_CROPS) + steps
        chosen = (tape.pieces[places] + rng.integers(_DISTORTIONS, size=_CROPS)) % _DISTORTIONS
        inputs = tape.inputs[places]
        inputs *= gains[chosen]
        inputs += shifts[chosen]
        # The step that each head answers for. One before the crop gets the row without weight.
        answered = np.where((steps >= delays)[:, None], places[..., None] - delays, -1)
        loss = Loss(
            targets[answered].reshape(shape),
            weights[answered].reshape(shape),
            None if unknown is None else unknown[answered].reshape(shape),
        )
        kept = _dropout((len(DILATIONS), _CROPS, channels), rng)
        optimiser.step(gradients(network, inputs.reshape(shape), _CROPS, list(kept), loss))


def _targets(labels: np.ndarray) -> tuple[Floats, Floats, Floats | None]:
    """For the fields of `Loss`, with a last row that counts for nothing."""
    present = (labels == PRESENT).astype(np.float32)
    steps = present.sum(0) + 1
    # A short or rare class would otherwise be the last to be learnt.
    boost = np.clip(np.percentile(steps, 75) / steps, 1, _MOST_BOOST) ** 0.5
    weights = (labels == ABSENT) + present * boost.astype(np.float32)
    unknown = (labels == UNKNOWN) * np.float32(_UNKNOWN_WEIGHT)
    weights[-1] = unknown[-1] = 0
    return present, weights, unknown if unknown.any() else None


def _dropout(shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    return (rng.random(shape) >= _DROPPED) * np.float32(1 / (1 - _DROPPED))


def _distortions(
    masks: InputMasks, noise: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Gains and shifts of the inputs, each for a whole piece.

    They spare how much the whole body moves, so that with few examples it is trusted the most.
    """
    shape = _DISTORTIONS, len(masks.pose)
    gains = np.where(masks.overall, 1, _dropout(shape, rng))
    gains *= 1 + _GAIN * rng.standard_normal(shape)
    gains[rng.random(_DISTORTIONS) < _DROPPED] *= ~masks.pose
    of_motion = 0.5 * noise**2 * ~(masks.overall | masks.missing)
    shifts = np.where(masks.pose, noise, of_motion) * rng.standard_normal(shape)
    return gains.astype(np.float32), shifts.astype(np.float32)
