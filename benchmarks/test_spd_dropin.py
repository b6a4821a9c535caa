"""Whole spd_learn and pyRiemann workloads with and without poseseek, on synthetic covariances."""

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from benchmarks.conftest import best_time
from benchmarks.test_spd import covariances
from poseseek import spd

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.mark.parametrize("rectified", [False, True], ids=["above-floor", "rectified"])
@pytest.mark.parametrize(
    ("batch", "orders"), [(32, (22, 16)), (256, (22, 16)), (256, (32, 20, 10)), (64, (64, 32, 16))]
)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_spdnet(race, report, threads, dtype, batch, orders, rectified):
    torch = pytest.importorskip("torch")
    modules = pytest.importorskip("spd_learn.modules")
    from poseseek import nn

    x = torch.from_numpy(covariances(batch, orders[0], dtype))
    labels = torch.arange(batch) % 4

    def network(library):
        torch.manual_seed(0)
        layers = []
        for depth, order in enumerate(orders[1:]):
            floor = 0.8 + 0.2 * depth if rectified else 1e-4
            layers += [library.BiMap(orders[depth], order), library.ReEig(floor)]
        head = torch.nn.Linear(orders[-1] * (orders[-1] + 1) // 2, 4)
        return torch.nn.Sequential(*layers, library.LogEig(), head).to(x.dtype)

    def step(model):
        loss = torch.nn.functional.cross_entropy(model(x), labels)
        return torch.autograd.grad(loss, list(model.parameters()))

    ours, theirs = network(nn), network(modules)
    torch.testing.assert_close(step(ours), step(theirs), atol=1e-3, rtol=1e-3)
    seconds = race(lambda: step(ours), spd_learn=lambda: step(theirs))
    report(
        "SPDNet, forward and backward, ms",
        threads=threads,
        dtype=dtype,
        batch=batch,
        orders=orders,
        rectified="yes" if rectified else "no",
        **{name: time * 1e3 for name, time in seconds.items()},
        ratio=seconds["spd_learn"] / seconds["ours"],
    )


@pytest.mark.parametrize("shape", [(32, 22, 500), (32, 22, 1000), (64, 64, 250), (16, 8, 250)])
@pytest.mark.parametrize("name", ["SPDNet", "TSMNet"])
def test_spd_learn(race, report, threads, name, shape):
    """A step of Adam on raw signals of shape (batch, channels, times), in four classes."""
    torch = pytest.importorskip("torch")
    models = pytest.importorskip("spd_learn.models")
    from poseseek.nn import patch_spd_learn

    torch.manual_seed(0)
    x, labels = torch.randn(shape), torch.arange(shape[0]) % 4
    options = {"subspacedim": shape[1]} if name == "SPDNet" else {}
    model = getattr(models, name)(n_chans=shape[1], n_outputs=4, **options)
    optimiser = torch.optim.Adam(model.parameters())

    def gradients():
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model(x), labels).backward()
        return [parameter.grad for parameter in model.parameters()]

    def step():
        gradients()
        optimiser.step()

    expected = gradients()
    with patch_spd_learn():
        torch.testing.assert_close(gradients(), expected, atol=1e-3, rtol=1e-3)
        ours = race(step)["ours"]
    theirs = best_time(step)
    report(
        "spd_learn's models with and without the patch, a training step, ms",
        threads=threads,
        model=name,
        signals=" × ".join(map(str, shape)),
        patched=ours * 1e3,
        unpatched=theirs * 1e3,
        ratio=theirs / ours,
    )


@pytest.mark.parametrize("name", ["MDM", "TSClassifier"])
def test_pyriemann(race, report, threads, name):
    """Four classes and 288 trials each to fit and to predict, at 22 channels."""
    classifier = getattr(pytest.importorskip("pyriemann.classification"), name)
    rng = np.random.default_rng(0)
    labels = np.arange(576) % 4
    gains = np.exp(0.08 * rng.normal(size=(4, 22, 1))[labels] + 0.2 * rng.normal(size=(576, 22, 1)))
    signals = rng.normal(size=(22, 22)) @ (gains * rng.normal(size=(576, 22, 250)))
    x = signals @ signals.swapaxes(1, 2) / 250

    def fit_predict():
        return classifier().fit(x[:288], labels[:288]).predict(x[288:])

    expected = fit_predict()
    with spd.patch_pyriemann():
        assert np.array_equal(fit_predict(), expected)
        ours = race(fit_predict)["ours"]
    theirs = best_time(fit_predict)
    table = "pyRiemann, fit and predict, ms"
    report(
        table,
        threads=threads,
        classifier=name,
        ours=ours * 1e3,
        pyriemann=theirs * 1e3,
        ratio=theirs / ours,
    )


@pytest.mark.parametrize("channels", [22, 48, 64, 128])
@pytest.mark.parametrize("name", ["MDM", "TSClassifier"])
def test_pyriemann_on_one_trial(race, report, name, channels):
    """As an online interface predicts."""
    x = covariances(9, channels)
    model = getattr(pytest.importorskip("pyriemann.classification"), name)()
    with threadpool_limits(1):
        with spd.patch_pyriemann():
            model.fit(x[:8], np.arange(8) % 4)
            ours = race(lambda: model.predict(x[8:]))["ours"]
        theirs = best_time(lambda: model.predict(x[8:]))
    report(
        "pyRiemann, predicting one trial on one thread, ms",
        classifier=name,
        channels=channels,
        ours=ours * 1e3,
        pyriemann=theirs * 1e3,
        ratio=theirs / ours,
    )
