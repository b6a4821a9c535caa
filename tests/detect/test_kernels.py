"""The C++ core against plain NumPy, and training's gradients against finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

import poseseek as ps
from poseseek._core import detect as native
from poseseek.detect import network
from poseseek.detect.features import inputs_for
from tests.reference import detect as reference


def with_gaps(recording):
    joints = recording.joints.copy()
    joints[40:70, 5:8] = joints[100:125] = np.nan
    return recording.replace(joints=joints)


def expected_steps(inputs, recording):
    descriptor, frames_per_step = inputs.source(recording.up, recording.fps)
    features = descriptor.describe(recording.joints, 0, len(recording), 1)[0][..., 0]
    return reference.steps(features, frames_per_step, inputs.sets, inputs.moving)


@pytest.mark.parametrize("fps", [4, 10, 29.97, 240])
@pytest.mark.parametrize("is_pair", [False, True])
def test_steps(isa, take, fps, is_pair):
    recording = with_gaps(take[:150]).replace(fps=fps)
    if is_pair:
        recording = ps.together([recording, recording.replace(joints=take.joints[150:300] + 1)])
    inputs, kinds = inputs_for(recording.skeleton, 3, 10)
    expected = expected_steps(inputs, recording)
    assert bool(inputs.exchangeable) == is_pair
    found = inputs.describe(recording.joints, "+y", fps)
    np.testing.assert_allclose(found, expected, atol=1e-4)
    inputs = inputs.standardised([recording], kinds)
    expected = reference.standardised(expected, inputs.centres, inputs.scales, inputs.exchangeable)
    np.testing.assert_allclose(inputs.describe(recording.joints, "+y", fps), expected, atol=1e-3)


@pytest.mark.parametrize("classes", [1, 19, 30])
def test_probabilities(isa, detector, take, rng, classes):
    model, recording = detector._model, take[:200].replace(fps=10)
    networks = [network.new_network(len(model.inputs.centres), classes, rng) for _ in range(2)]
    facts = [model.classes[0]._replace(rivals=[])] * classes
    found = replace(model, networks=networks, classes=facts).probabilities(recording)
    rows = model.inputs.describe(recording.joints, "+y", 10)
    odds = sum(reference.log_odds(each, rows) for each in networks)[model.delays[-1] :, -classes:]
    np.testing.assert_allclose(found[: len(odds)], expit(odds), rtol=1e-3)


def test_the_distance_to_the_examples(isa, detector, take):
    model, recording = detector._model, take[::3]
    rows = model.inputs.describe(recording.joints, "+y", recording.fps)
    [events] = model.detect([recording], 0.5, 1)
    assert events
    for event in events:
        own, drawn = model.classes[event.label], reference.sketch(rows[event.start : event.stop])
        np.testing.assert_allclose(native.sketch(rows[event.start : event.stop]), drawn, atol=1e-5)
        expected = reference.sketch_distance(drawn, own.sketches, own.weights)
        assert event.distance == pytest.approx(expected, rel=1e-4)


def test_gradients(rng):
    layers = [
        network.Layer(weights.astype(float), biases + 0.1 * rng.normal(size=biases.shape), dilation)
        for weights, biases, dilation in network.new_network(5, 2, rng)
    ]
    crops = rng.normal(size=(40, 2, 5))
    targets, weights, unknown = rng.random((3, 80, 10))

    def loss():
        odds = np.stack([reference.log_odds(layers, crops[:, at]) for at in range(2)], 1)
        p = expit(odds.reshape(80, 10))
        entropy = -targets * np.log(p) - (1 - targets) * np.log(1 - p)
        return (weights * entropy + unknown * (1 - (1 - p) ** 2) / 2).sum()

    kept = [np.ones((2, 48))] * len(network.DILATIONS)
    given = network.Loss(targets, weights, unknown)
    found = network.gradients(layers, crops.reshape(80, 5), 2, kept, given)
    for values, gradient in zip([a for layer in layers for a in layer[:2]], found, strict=True):
        direction, before = 1e-7 * rng.normal(size=values.shape), loss()
        values += direction
        assert loss() - before == pytest.approx((gradient * direction).sum(), rel=1e-2)
        values -= direction
