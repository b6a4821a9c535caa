import pickle
from functools import partial

import numpy as np
import pytest

from poseseek import spd
from poseseek.spd._engine import function
from poseseek.spd.spectral import Spectral
from tests.reference.spd import FUNCTIONS, assert_close, positive, with_spectrum

torch = pytest.importorskip("torch")
nn = pytest.importorskip("poseseek.nn")


def leaf(array):
    return torch.tensor(array, requires_grad=True)


@pytest.fixture
def repeated(rng):
    return leaf(with_spectrum(rng, [[0.5, 1, 1, 2, 2], [0.3, 0.3, 0.3, 1, 3]]))


@pytest.mark.parametrize("name", [*FUNCTIONS, "log_vector"])
def test_gradcheck_at_repeated_eigenvalues(repeated, name):
    options = FUNCTIONS[name][0] if name in FUNCTIONS else {"eps": 0.7}
    call = partial(getattr(nn, name), **options)
    assert_close(call(repeated).detach().numpy(), getattr(spd, name)(repeated.detach(), **options))
    assert torch.autograd.gradcheck(call, repeated)


def test_gradcheck_of_the_rest(repeated, rng):
    other = leaf(positive(rng, 5))
    assert torch.autograd.gradcheck(nn.reeig, repeated)
    assert torch.autograd.gradcheck(nn.distance_riemann, (repeated, other))
    assert torch.autograd.gradcheck(nn.distance_logeuclid, (repeated, other))
    assert torch.autograd.gradcheck(
        nn.bimap, (leaf(rng.normal(size=(2, 5, 5))), leaf(rng.normal(size=(1, 5, 3))))
    )


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("name", ["distance_riemann", "distance_logeuclid"])
def test_the_gradient_of_the_distance_from_a_matrix_to_itself_is_zero(rng, name, squared):
    matrices = positive(rng, 3, 4)
    a, b = leaf(matrices), leaf(matrices)
    distances = getattr(nn, name)(a, b, squared)
    distances.sum().backward()
    assert not distances.any()
    assert not a.grad.any()
    assert not b.grad.any()


@pytest.mark.parametrize("eps", [None, 0.7])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_path_for_other_devices_agrees(repeated, rng, name, eps):
    alpha = 0.3 if name == "powm" else None
    eps = eps or (1e-4 if name == "reeig" else None)
    result = nn._autograd.OnDevice.apply(repeated, Spectral(name, eps, alpha or 1))
    grad = rng.normal(size=result.shape)
    result.backward(torch.tensor(grad))
    a = repeated.detach().numpy()
    assert_close(result.detach().numpy(), spd._engine.apply(a, function(name, eps, alpha or 1), 1))
    assert_close(repeated.grad.numpy(), spd.backward(name, a, grad, eps=eps, alpha=alpha))


def test_a_tensor_on_another_device_stays_there():
    x = torch.empty(4, 5, 5, device="meta", requires_grad=True)
    result = torch.nn.Sequential(nn.ReEig(1e-4), nn.LogEig()).to("meta")(x)
    result.sum().backward()
    assert (result.device.type, result.shape, x.grad.shape) == ("meta", (4, 15), x.shape)


def test_input_is_not_copied(monkeypatch):
    seen, transform = [], spd._engine._core.transform
    monkeypatch.setattr(spd._engine._core, "transform", lambda *a: seen.append(a) or transform(*a))
    x = torch.eye(3).repeat(8, 1, 1)[::2].mT
    nn.logm(x)
    assert np.shares_memory(seen[0][0], x.numpy())


def test_odd_tensors():
    assert nn.logm(torch.eye(3, dtype=torch.bfloat16)).dtype == torch.bfloat16
    empty = torch.empty(0, 3, 3, requires_grad=True)
    nn.LogEig()(empty).sum().backward()
    assert empty.grad.shape == (0, 3, 3)
    assert pickle.loads(pickle.dumps(nn.ReEig(2.0)))(torch.eye(2)).equal(2 * torch.eye(2))
    with pytest.raises(TypeError, match="real floating-point"):
        nn.logm(torch.eye(2, dtype=torch.complex64))
    with pytest.raises(ValueError, match=r"matrix x\[1\] holds a NaN"):
        nn.reeig(torch.stack([torch.eye(2), torch.full((2, 2), torch.nan)]))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("name", "options", "shape"),
    [
        ("ReEig", {"threshold": 0.7}, (3, 2, 6)),
        ("ReEig", {}, (6,)),
        ("LogEig", {}, (3, 6)),
        ("LogEig", {"upper": False}, (3, 6)),
        ("LogEig", {"upper": False, "flatten": False}, (3, 6)),
        ("ExpEig", {}, (3, 6)),
        ("ExpEig", {"upper": True}, (3, 6)),
        ("ExpEig", {"flatten": True}, (3, 4)),
        ("BiMap", {"in_features": 6, "out_features": 4}, (3, 6)),
        ("BiMap", {"in_features": 6, "out_features": 4, "init_method": "stiefel"}, (6,)),
        ("BiMap", {"in_features": 6, "out_features": 4, "depthwise": 2}, (3, 2, 6)),
        ("BiMap", {"in_features": 66, "out_features": 4}, (3, 66)),
        ("BiMap", {"in_features": 6, "out_features": 8}, (3, 6)),
    ],
)
def test_layers_replace_spd_learns(rng, name, options, shape):
    modules = pytest.importorskip("spd_learn.modules")
    theirs, ours = (getattr(m, name)(**options, dtype=torch.float64) for m in (modules, nn))
    for parameter in theirs.parameters():
        parameter.data += torch.tensor(rng.normal(size=parameter.shape))
    ours.load_state_dict(theirs.state_dict(), strict=options.get("out_features") != 8)
    x = positive(rng, *shape)
    x = leaf(
        x.reshape(3, -1) if options.get("flatten") else spd.upper(x) if options.get("upper") else x
    )
    expected, result = theirs(x), ours(x)
    torch.testing.assert_close(result, expected)
    grad = torch.tensor(rng.normal(size=result.shape))
    torch.testing.assert_close(
        torch.autograd.grad(result, [x, *ours.parameters()], grad),
        torch.autograd.grad(expected, [x, *theirs.parameters()], grad),
    )
