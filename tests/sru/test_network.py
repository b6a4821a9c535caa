"""The fused passes against plain PyTorch and finite differences."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from poseseek.classify.sru.network import Design, Network
from poseseek.classify.sru.training import Adam, Trainer

SHORT = Design(frames=14, lookbacks=(2, 5), strides=(2, 3))
DESIGNS = {
    "whole": SHORT,
    "plain joints": replace(SHORT, concatenate=False),
    "h1": replace(SHORT, orders=(1,)),
    "h2": replace(SHORT, orders=(2,)),
    "default": Design(),
}


def problem(design, clips=2):
    """Wandering fingers, parameters away from their start, and a gradient by the features."""
    rng = np.random.default_rng(0)
    steps = rng.normal(0, 0.05, (clips, 5, design.frames, 4, 3))
    fingers = steps.cumsum(axis=2) + rng.normal(0, 0.5, (clips, 5, 1, 4, 3))
    parameters = {
        name: start + rng.normal(0, 0.03 if start.ndim == 3 else 0.3, start.shape)
        for name, start in design.untrained().items()
    }
    return fingers, parameters, rng.normal(size=(clips, design.features))


@cache
def expected(design):
    torch = pytest.importorskip("torch")
    from tests.reference import sru_hos

    fingers, parameters, by_features = problem(design)
    leaves = {name: torch.tensor(value, requires_grad=True) for name, value in parameters.items()}
    features = sru_hos.representation(torch.tensor(fingers), leaves, design)
    features.backward(torch.tensor(by_features))
    return features.detach().numpy(), {name: leaf.grad.numpy() for name, leaf in leaves.items()}


def error(actual, wanted):
    return np.linalg.norm(actual - wanted) / np.linalg.norm(wanted)


def test_the_published_sizes():
    assert sum(value.size for value in Design().untrained().values()) == 18_894
    assert Design().features == 47_880


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_outputs_and_gradients_equal_pytorch(design, isa, dtype):
    features, gradients = expected(design)
    fingers, parameters, by_features = problem(design)
    double = dtype == np.float64
    network = Network(design, parameters, double=double)
    actual = network.forward(fingers.astype(dtype), record=True)
    assert actual.dtype == dtype
    assert error(actual, features) < (1e-9 if double else 2e-3)
    actual = network.backward(by_features)
    assert actual.keys() == gradients.keys()
    for name, wanted in gradients.items():
        assert error(actual[name], wanted) < (1e-6 if double else 5e-2), name


@pytest.mark.parametrize("name", SHORT.untrained())
def test_gradients_equal_finite_differences(name, rng):
    fingers, parameters, by_features = problem(SHORT, clips=1)
    network = Network(SHORT, parameters, double=True)
    network.forward(fingers, record=True)
    step = rng.normal(0, 1e-7, parameters[name].shape)
    rise = 2 * np.vdot(network.backward(by_features)[name], step)
    above, below = (
        Network(SHORT, parameters | {name: parameters[name] + each}, double=True).forward(fingers)
        for each in (step, -step)
    )
    assert np.vdot(above - below, by_features) == pytest.approx(rise, rel=1e-3)


def test_results_depend_on_neither_batch_nor_threads_nor_earlier_passes(isa):
    fingers, parameters, by_features = problem(SHORT, clips=5)
    fingers, network = fingers.astype(np.float32), Network(SHORT, parameters)
    together = network.forward(fingers, record=True, threads=1)
    gradients = network.backward(by_features, threads=1)
    np.testing.assert_array_equal(network.forward(fingers[3:4]), together[3:4])
    for earlier in (fingers[:2], fingers[::-1]):
        network.forward(earlier, record=True)
        np.testing.assert_array_equal(network.forward(fingers, record=True, threads=3), together)
        np.testing.assert_equal(network.backward(by_features, threads=3), gradients)


def test_misuse_is_refused():
    fingers, parameters, by_features = problem(SHORT)
    network = Network(SHORT, parameters)
    network.forward(fingers)
    with pytest.raises(ValueError, match="needs a recorded forward pass"):
        network.backward(by_features)
    network.forward(fingers, record=True)
    with pytest.raises(ValueError, match="shape of the recorded features"):
        network.backward(by_features[:1])
    parameters["matrix2"][3, 0, 0] = np.nan
    with pytest.raises(ValueError, match="not finite"):
        network.forward(fingers)


def test_the_softmax_layer_equals_pytorch(rng):
    torch = pytest.importorskip("torch")
    from tests.reference import sru_hos

    fingers, parameters, _ = problem(SHORT, clips=3)
    trainer = Trainer(Network(SHORT, parameters, double=True), fingers, 4, None)
    trainer.layer += rng.normal(0, 0.02, trainer.layer.shape)
    targets = np.array([3, 0, 1])
    loss, gradients = trainer.gradients(fingers, targets)
    every = parameters | {"layer": trainer.layer, "bias": trainer.bias}
    leaves = {name: torch.tensor(value).double().requires_grad_() for name, value in every.items()}
    features = sru_hos.representation(torch.tensor(fingers), leaves, SHORT)
    logits = (features - torch.tensor(trainer.centre)) @ leaves["layer"].T + leaves["bias"]
    wanted = torch.nn.functional.cross_entropy(logits, torch.tensor(targets))
    wanted.backward()
    assert loss == pytest.approx(wanted.item())
    for name, leaf in leaves.items():
        assert error(gradients[name], leaf.grad.numpy()) < 1e-5, name


def test_adam_equals_pytorch(rng):
    torch = pytest.importorskip("torch")
    values = rng.normal(size=7)
    leaf = torch.tensor(values, requires_grad=True)
    ours, theirs = Adam(values, 0.2), torch.optim.Adam([leaf], 0.1)
    for gradient in rng.normal(size=(20, 7)):
        leaf.grad = torch.tensor(gradient)
        theirs.step()
        ours.step(gradient, 0.5)
    np.testing.assert_allclose(values, leaf.detach().numpy(), atol=1e-6)
