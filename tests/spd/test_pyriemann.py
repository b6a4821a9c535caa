import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from poseseek import spd
from tests.reference.spd import assert_close, positive

pyriemann = pytest.importorskip("pyriemann")
base = pytest.importorskip("pyriemann.geometry.base")
distance = pytest.importorskip("pyriemann.geometry.distance")
mean = pytest.importorskip("pyriemann.geometry.mean")
tangentspace = pytest.importorskip("pyriemann.geometry.tangentspace")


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


def test_threads_that_patch_at_once_patch_once(monkeypatch):
    before = dict(vars(base))
    monkeypatch.setattr(spd.patching.Patch, "_misfits", lambda self: time.sleep(0.05) or [])
    with ThreadPoolExecutor(2) as pool:
        for started in [pool.submit(spd.patch_pyriemann) for _ in range(2)]:
            started.result()
    spd.unpatch_pyriemann()
    assert vars(base) == before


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


def test_a_new_release_that_fits_is_patched(monkeypatch, kernel_calls):
    monkeypatch.setattr(pyriemann, "__version__", "3.1")
    monkeypatch.setattr(base, "logm", lambda C, check=True, **options: "theirs")
    with spd.patch_pyriemann():
        assert not base.logm(np.eye(2)).any()
        assert base.logm(np.eye(2), check=False) == base.logm(np.eye(2), False) == "theirs"
    assert len(kernel_calls) == 1


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        (None, "it has no function geometry.tangentspace.tangent_space"),
        (lambda X, center, *, metric="riemann": 0, r"takes \(X, center, .*expected \(X, Cref, "),
        (lambda Cref, X, *, metric="riemann": 0, r"takes \(Cref, X, "),
        (lambda X, Cref, *, metric="euclid": 0, "takes .*'euclid'.*expected .*'riemann'"),
        (lambda X, Cref, scale, *, metric="riemann": 0, r"takes \(X, Cref, scale, "),
    ],
)
def test_a_release_that_does_not_fit_is_refused_and_left_alone(monkeypatch, changed, reason):
    monkeypatch.setattr(pyriemann, "__version__", "3.1")
    monkeypatch.setattr(tangentspace, "tangent_space", changed)
    before = dict(vars(base))
    with pytest.raises(RuntimeError, match=rf"pyriemann 3\.1: .*{reason}.*'pyriemann==0\.12\.\*'"):
        spd.patch_pyriemann()
    assert vars(base) == before
