import numpy as np
import pytest

from poseseek import spd
from tests.reference.spd import assert_close, positive

pyriemann = pytest.importorskip("pyriemann")
base = pytest.importorskip("pyriemann.geometry.base")
distance = pytest.importorskip("pyriemann.geometry.distance")
mean = pytest.importorskip("pyriemann.geometry.mean")
tangentspace = pytest.importorskip("pyriemann.geometry.tangentspace")


@pytest.fixture
def kernel_calls(monkeypatch):
    calls, transform = [], spd._engine._core.transform
    monkeypatch.setattr(spd._engine._core, "transform", lambda *a: calls.append(1) or transform(*a))
    return calls


def test_geometry_has_pyriemanns_conventions(rng):
    x, y, weights = positive(rng, 20, 5), positive(rng, 3, 5), rng.uniform(size=20)
    assert_close(spd.upper(x), tangentspace.upper(x))
    assert_close(spd.tangent_space(x, y[0]), tangentspace.tangent_space(x, y[0]))
    assert_close(spd.pairwise_distance(x, y), distance.pairwise_distance(x, y))
    assert_close(spd.mean_logeuclid(x, weights), mean.mean_logeuclid(x, weights))
    expected = mean.mean_riemann(x, sample_weight=weights)
    np.testing.assert_allclose(spd.mean_riemann(x, sample_weight=weights), expected, atol=1e-7)


@pytest.mark.parametrize("metric", ["riemann", "logeuclid"])
@pytest.mark.parametrize("name", ["MDM", "TSClassifier"])
def test_classifiers_agree_and_the_patch_comes_off(rng, kernel_calls, name, metric):
    x, labels = positive(rng, 60, 6), np.arange(60) % 3

    def probabilities():
        model = getattr(pyriemann.classification, name)(metric=metric)
        return model.fit(x[:40], labels[:40]).predict_proba(x[40:])

    before = dict(vars(mean)), dict(mean.mean_functions)
    with spd.patch_pyriemann():
        result = probabilities()
    assert kernel_calls
    kernel_calls.clear()
    np.testing.assert_allclose(result, probabilities(), atol=1e-6)
    assert not kernel_calls
    assert before == (vars(mean), mean.mean_functions)


def test_patches_nest(kernel_calls):
    spd.patch_pyriemann()
    try:
        with spd.patch_pyriemann():
            imported_meanwhile = base.logm
        base.logm(C=np.eye(2))
    finally:
        spd.unpatch_pyriemann()
    imported_meanwhile(np.eye(2))
    assert len(kernel_calls) == 1


def test_other_input_goes_to_pyriemann(kernel_calls):
    torch = pytest.importorskip("torch")
    hermitian = np.array([[2, 1j], [-1j, 2]])
    with spd.patch_pyriemann():
        root = base.sqrtm(hermitian)
        assert isinstance(base.logm(torch.eye(2)), torch.Tensor)
        assert not kernel_calls
        with pytest.raises(ValueError, match="add regularization"):
            base.logm(np.full((2, 2), np.nan))
    np.testing.assert_allclose(root @ root, hermitian, atol=1e-14)


def test_a_few_large_matrices_go_to_pyriemann(rng, kernel_calls):
    x = positive(rng, 8, 72)
    with spd.patch_pyriemann():
        base.logm(x[0])
        distance.distance_riemann(x[:2], x[2])
        tangentspace.tangent_space(x[:1], x[1])
        assert not kernel_calls
        base.logm(x)
    assert kernel_calls


def test_one_large_distance_is_pyriemanns(rng):
    a, b = positive(rng, 2, 32)
    calls = [(a, b), (a[None], b), (a, b[None]), (a, b, True), (a.astype("f"), b.astype("f"))]
    expected = [distance.distance_riemann(*call) for call in calls]
    with spd.patch_pyriemann():
        for call, theirs in zip(calls, expected, strict=True):
            ours = distance.distance_riemann(*call)
            assert type(ours) is type(theirs)
            np.testing.assert_allclose(ours, theirs, rtol=1e-9, strict=True)
        with pytest.raises(np.linalg.LinAlgError):
            distance.distance_riemann(a, -b)


def test_an_unsupported_version_is_named(monkeypatch):
    monkeypatch.setattr(pyriemann, "__version__", "0.7")
    with pytest.raises(RuntimeError, match=r"pyRiemann 0\.12, but 0\.7 is installed"):
        spd.patch_pyriemann()
