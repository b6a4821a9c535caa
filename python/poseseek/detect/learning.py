"""From labelled takes to a model.

Two networks each learn from one half of the takes, and are calibrated on the other. Then both go
on to learn from all of them, and the model is their mean.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from poseseek._blas import blas_threads
from poseseek._progress import Progress, part_of
from poseseek.detect import calibration
from poseseek.detect.bouts import class_facts, step_rate, with_moments_widened
from poseseek.detect.features import inputs_for
from poseseek.detect.inputs import InputMasks, Inputs
from poseseek.detect.model import Calibration, Model
from poseseek.detect.network import DELAYS, Network, new_network, train
from poseseek.detect.staging import staged
from poseseek.detect.takes import Take, halves
from poseseek.detect.tape import Pieces

# The updates are the first of these times √(labelled steps), and at least the second a class.
_UPDATES_A_ROOT, _UPDATES_A_CLASS = 4.5, 30
_FEWEST_UPDATES, _MOST_UPDATES = 120, 3000
# The updates on half of the takes, as a share of the later ones on all of them.
_FIRST_UPDATES = 0.7
# With n bouts of a class, the pose is shifted in training by this many deviations over √n.
_NOISE_OF_ONE_BOUT, _LEAST_NOISE, _MOST_NOISE = 1.9, 0.25, 1.2
# In log-odds. People idle in more ways than staged clips show, so calibration on those is too sure.
_REAL_IDLING = 0.7


def learn(
    takes: Sequence[Take],
    classes: int,
    are_clips: bool,
    rng: np.random.Generator,
    threads: int,
    progress: Progress,
) -> Model:
    """All takes are on one skeleton. Clips are takes that hold one bout and nothing else."""
    takes = with_moments_widened(takes, classes)
    first = takes[0].recording
    inputs, masks = inputs_for(first.skeleton, first.dimensions, step_rate(takes, classes))
    inputs = inputs.standardised((take.recording for take in takes), masks)
    bouts = float(np.median(np.sum([take.counts(classes)[:-1] for take in takes], 0)))
    noise = min(max(_NOISE_OF_ONE_BOUT / bouts**0.5, _LEAST_NOISE), _MOST_NOISE)
    sides = halves(takes, classes)
    if are_clips:
        sides = staged(sides[0], takes, rng), staged(sides[1], takes, rng)
    everything = [*sides[0], *sides[1]]
    seconds = sum(take.known().sum() / take.recording.fps for take in takes)
    # The idle movement around a staged clip is about three times as long as the clip.
    steps = inputs.rate * seconds * (4 if are_clips else 1)
    fewest = _FEWEST_UPDATES + _UPDATES_A_CLASS * classes
    updates = min(max(int(_UPDATES_A_ROOT * steps**0.5), fewest), _MOST_UPDATES)
    networks = [new_network(len(masks.pose), classes, rng) for _ in sides]

    def learn_from(material: Sequence[Sequence[Take]], count: int, report: Progress) -> None:
        trainings = [
            train(network, Pieces(own, classes, inputs), masks, noise, count, own_rng)
            for network, own, own_rng in zip(networks, material, rng.spawn(2), strict=True)
            if own
        ]
        _side_by_side(trainings, count, threads, report)

    # The matrices are too small for BLAS to gain from threads, and its sums would depend on them.
    with blas_threads(1):
        learn_from(sides, int(updates * _FIRST_UPDATES), part_of(progress, 0, 0.4))
        rescaling, fitted, wait = _calibrated(networks, sides, classes, inputs, masks, rng)
        learn_from([everything] * 2, updates, part_of(progress, 0.45, 0.55))
    if are_clips:
        fitted = fitted._replace(bias=fitted.bias - _REAL_IDLING)
    # Not from the halves, whose cuts hide the pauses between bouts.
    facts = class_facts(takes, classes, inputs, masks, rng)
    return Model(inputs, DELAYS, rescaling.of(networks), facts, fitted, wait)


def _side_by_side(
    trainings: Sequence[Iterator[int]], updates: int, threads: int, progress: Progress
) -> None:
    """The calling thread wakes between rounds, so that Ctrl-C stops it."""
    with ThreadPoolExecutor(min(threads, len(trainings))) as pool:
        while (done := min(pool.map(lambda each: next(each, updates), trainings))) < updates:
            progress(done / updates)


def _calibrated(
    networks: Sequence[Network],
    sides: tuple[list[Take], list[Take]],
    classes: int,
    inputs: Inputs,
    masks: InputMasks,
    rng: np.random.Generator,
) -> tuple[calibration.Rescaling, Calibration, int]:
    held_out = []
    for network, own, others in zip(networks, sides, sides[::-1], strict=True):
        if own and others:
            facts = class_facts(own, classes, inputs, masks, rng)
            model = Model(inputs, DELAYS, [network], facts, calibration.PRIOR, 1)
            held_out.append(calibration.HeldOut(model, others))
    rescaling = calibration.for_frames(held_out, classes)
    held_out = [
        each._replace(model=replace(each.model, networks=rescaling.of(each.model.networks)))
        for each in held_out
    ]
    fitted = calibration.for_events(held_out)
    held_out = [each._replace(model=replace(each.model, calibration=fitted)) for each in held_out]
    return rescaling, fitted, calibration.live_wait(held_out)
