"""Higher derivatives, forward mode and torch.func, against finite differences and closed forms."""

from functools import partial

import numpy as np
import pytest

from poseseek.spd.spectral import Spectral
from tests.reference.spd import positive, with_spectrum

torch = pytest.importorskip("torch")
nn = pytest.importorskip("poseseek.nn")
func, classic, close = torch.func, torch.autograd.functional, torch.testing.assert_close

# PyTorch warns of its own use of torch.jit in forward mode, and of operations that vmap loops over.
pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore:There is a performance drop"
)

OTHER = torch.tensor([[2.0, 0.5, 0], [0.5, 1, 0.2], [0, 0.2, 3]], dtype=torch.float64)
CALLS = {
    "reeig": partial(nn.reeig, eps=0.7),
    "reeig twice": lambda x: nn.logm(nn.reeig(x, 0.7), 0.7),
    "logm": nn.logm,
    "expm": nn.expm,
    "sqrtm": nn.sqrtm,
    "invsqrtm": partial(nn.invsqrtm, eps=0.7),
    "powm": partial(nn.powm, alpha=-1.7),
    "square": partial(nn.powm, alpha=2),
    "log_vector": partial(nn.log_vector, eps=0.7),
    "bimap": lambda x: nn.bimap(x, x[0, :, :2]),
    "riemann": lambda x: nn.distance_riemann(OTHER, x),
    "logeuclid": lambda x: nn.distance_logeuclid(x, OTHER),
    "ReEig": nn.ReEig(0.7, dtype=torch.float64),
    "ReEig autograd": nn.ReEig(0.7, autograd=True, dtype=torch.float64),
    "LogEig autograd": nn.LogEig(autograd=True),
    "ExpEig": lambda x: nn.ExpEig(upper=True)(nn.upper(x)),
}


@pytest.fixture
def repeated(rng):
    return torch.tensor(with_spectrum(rng, [[0.5, 1, 1], [0.3, 0.3, 2]]))


def by_differences(call, x, step=1e-5):
    units = step * torch.eye(x.numel(), dtype=x.dtype).reshape(-1, *x.shape)
    columns = torch.stack([call(x + unit) - call(x - unit) for unit in units], -1) / (2 * step)
    return columns.reshape((*columns.shape[:-1], *x.shape))


def check_second_derivatives(loss, x):
    """Every route to a Hessian, against differences of the plain backward pass."""
    gradient = partial(classic.jacobian, loss)
    close(gradient(x), by_differences(loss, x), rtol=1e-5, atol=1e-6)
    close(func.grad(loss)(x), gradient(x))
    expected = by_differences(gradient, x)
    assert expected.abs().max() > 1e-3
    routes = {
        "classic": classic.hessian(loss, x),
        "vectorized": classic.hessian(loss, x, vectorize=True),
        "forward": classic.hessian(loss, x, vectorize=True, outer_jacobian_strategy="forward-mode"),
        "graph of a vectorized": classic.jacobian(
            partial(gradient, create_graph=True, vectorize=True), x
        ),
    }
    for outer in func.jacrev, func.jacfwd:
        for inner in func.jacrev, func.jacfwd:
            routes[f"{outer.__name__} of {inner.__name__}"] = outer(inner(loss))(x)
    close(routes, dict.fromkeys(routes, expected), rtol=1e-5, atol=1e-5)
    along = torch.arange(x.numel()).reshape(x.shape).to(x).cos()
    product = torch.tensordot(expected, along, x.ndim)
    for route in classic.hvp, classic.vhp:
        close(route(loss, x, along)[1], product, rtol=1e-5, atol=1e-5)
    close(classic.jvp(loss, x, along)[1], (gradient(x) * along).sum())


@pytest.mark.parametrize("name", CALLS)
def test_second_derivatives_at_repeated_eigenvalues(repeated, name):
    check_second_derivatives(lambda x: CALLS[name](x).sin().sum(), repeated)


@pytest.mark.parametrize("name", sorted(set(CALLS) - {"reeig twice"}))
def test_pytorchs_own_checks(repeated, name):
    x, options = repeated.requires_grad_(), {"check_batched_grad": True, "fast_mode": True}
    assert torch.autograd.gradcheck(
        CALLS[name], x, check_forward_ad=True, check_batched_forward_grad=True, **options
    )
    assert torch.autograd.gradgradcheck(CALLS[name], x, check_fwd_over_rev=True, **options)


@pytest.mark.parametrize("mode", [func.grad, func.jacfwd])
@pytest.mark.parametrize("gap", [0, 1e-13, 1e-8, 1e-4, 0.019, 0.021, 1])
def test_derivatives_up_to_the_fourth_at_close_eigenvalues(rng, mode, gap):
    x, along = torch.tensor(with_spectrum(rng, [1, 1 + gap, 1 + 2 * gap])), OTHER - 1
    for ours, theirs in [
        (nn.expm, torch.linalg.matrix_exp),
        (partial(nn.powm, alpha=-1), torch.linalg.inv),
        (lambda x: nn.expm(-nn.logm(x)), torch.linalg.inv),
    ][: 3 if gap == 0 else 2]:
        calls = [lambda t, f=f: f(x + t * along)[0, 1] for f in (ours, theirs)]
        for _ in range(4):
            calls = [mode(calls[0]), func.grad(calls[1])]
            close(*(call(x.new_zeros(())) for call in calls), rtol=1e-6, atol=1e-7)


def test_hvp_needs_no_third_derivative(repeated, monkeypatch):
    orders, real = [], Spectral.divided_differences
    monkeypatch.setattr(
        Spectral, "divided_differences", lambda *given: orders.append(given[2]) or real(*given)
    )
    classic.hvp(lambda x: nn.logm(x).square().sum(), repeated, repeated)
    assert max(orders) == 2


@pytest.mark.parametrize("name", ["distance_riemann", "distance_logeuclid"])
def test_the_squared_distance_curves_where_it_is_zero(name):
    check_second_derivatives(lambda x: getattr(nn, name)(x, OTHER, squared=True), OTHER)


@pytest.mark.parametrize(
    "call",
    [
        nn.reeig,
        nn.logm,
        nn.sqrtm,
        nn.invsqrtm,
        nn.log_vector,
        nn.powm,
        lambda x, eps: nn.powm(x, 1.5, eps),
        lambda x, both: nn.powm(x, both, both),
        nn.functional.clamp_eigvals.apply,
        lambda x, eps: func.functional_call(nn.ReEig(0.1), {"threshold_": eps}, x),
    ],
)
def test_thresholds_and_exponents_have_derivatives(repeated, call):
    setting = torch.tensor([0.7], dtype=torch.float64)
    check_second_derivatives(lambda value: call(repeated, value).sin().sum(), setting)
    settings = torch.tensor([0.4, 1.5], dtype=torch.float64)
    expected = torch.stack([call(repeated, value) for value in settings])
    close(func.vmap(partial(call, repeated))(settings), expected)


@pytest.mark.parametrize("make", [nn.ReEig, lambda eps: nn.LogEig(eps=eps)])
def test_a_layer_learns_a_threshold_that_is_a_parameter(repeated, make):
    threshold = torch.nn.Parameter(torch.tensor(0.7, dtype=torch.float64))
    make(threshold)(repeated).sum().backward()
    expected = by_differences(lambda t: make(t).double()(repeated).sum(), threshold.detach(), 1e-2)
    close(threshold.grad, expected, rtol=1e-3, atol=0)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"out_features": 3},
        {"out_features": 4},
        {"depthwise": 2},
        {"parametrized": False},
        {"orthogonal_map": "matrix_exp"},
        {"orthogonal_map": "householder"},
    ],
)
def test_a_network_under_torch_func(rng, options):
    bimap = nn.BiMap(**{"in_features": 3, "out_features": 2, "seed": 0} | options)
    model = torch.nn.Sequential(bimap, nn.ReEig(1e-2), nn.LogEig()).double()
    ((name, weight),) = model.named_parameters()
    moved = weight.detach() + torch.tensor(rng.uniform(0, 0.3, weight.shape)).tril(-1)
    x = torch.tensor(positive(rng, 4, 2, 3))

    def loss(change, x=x):
        # The Householder map reads the diagonal as signs, which must stay as they are.
        return func.functional_call(model, {name: moved + change.tril(-1)}, x).sin().sum()

    zero = torch.zeros_like(moved)
    check_second_derivatives(loss, zero)
    one_by_one = torch.stack([classic.jacobian(partial(loss, x=sample), zero) for sample in x])
    close(func.vmap(func.grad(loss), (None, 0))(zero, x), one_by_one)
    ensemble = torch.stack([zero, zero + 0.1])
    close(func.vmap(loss)(ensemble), torch.stack([loss(each) for each in ensemble]))


def test_a_gradient_penalty_reaches_the_weights(repeated):
    model = torch.nn.Sequential(nn.BiMap(3, 2), nn.ReEig(0.7), nn.LogEig()).double()
    ((name, weight),) = model.named_parameters()

    def penalty(weight):
        x = repeated.clone().requires_grad_()
        score = func.functional_call(model, {name: weight}, x).sum()
        return torch.autograd.grad(score, x, create_graph=True)[0].square().sum()

    assert torch.autograd.gradcheck(penalty, weight)


def test_vmap_over_any_axis(repeated):
    close(func.vmap(nn.log_vector, 2)(repeated.permute(1, 2, 0)), nn.log_vector(repeated))


def test_autograd_computes_without_the_kernels(repeated, monkeypatch):
    expected = nn.LogEig()(nn.ReEig(0.7)(nn.ExpEig()(repeated)))
    monkeypatch.delattr(Spectral, "apply")
    layers = nn.ExpEig(autograd=True), nn.ReEig(0.7, autograd=True), nn.LogEig(autograd=True)
    close(torch.nn.Sequential(*layers)(repeated), expected)


def test_a_derivative_that_does_not_exist_or_fit_is_an_error():
    singular = torch.diag(torch.tensor([0.0, 1.0]))
    with pytest.raises(np.linalg.LinAlgError, match="no finite derivative of order 2"):
        func.hessian(lambda x: nn.powm(x, 1.5).sum())(singular)
    with pytest.raises(ValueError, match="order 2 take matrices of up to 406 rows"):
        Spectral("logm").divided_differences(np.ones(407), 2)
    with pytest.raises(ValueError, match="eps must be one number"):
        nn.reeig(singular, torch.ones(2))


@pytest.mark.parametrize("distance", [nn.distance_riemann, nn.distance_logeuclid])
@pytest.mark.parametrize(
    "second",
    [
        classic.hessian,
        partial(classic.hessian, vectorize=True),
        lambda f, x: classic.hvp(f, x, x)[1],
        lambda f, x: func.hessian(f)(x),
        lambda f, x: func.jacfwd(func.jacfwd(f))(x),
        lambda f, x: func.vmap(func.jacrev(func.jacrev(f)))(x[None]),
    ],
)
def test_squaring_the_distance_is_right_or_an_error(distance, second):
    apart = OTHER + torch.eye(3)
    squared = partial(distance, b=OTHER, squared=True)
    close(second(lambda x: distance(x, OTHER) ** 2, apart), second(squared, apart))
    with pytest.raises(np.linalg.LinAlgError, match="squared=True"):
        second(lambda x: distance(x, OTHER) ** 2, OTHER.clone())
    assert not func.grad(distance)(OTHER, OTHER).any()
