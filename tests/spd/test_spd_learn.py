"""spd_learn with the patch, against spd_learn without it."""

import copy
import doctest
import pickle
from contextlib import nullcontext

import pytest

from poseseek._core import signals
from tests.reference.spd import positive

torch = pytest.importorskip("torch")
spd_learn = pytest.importorskip("spd_learn")
nn = pytest.importorskip("poseseek.nn")
functional, modules, models = spd_learn.functional, spd_learn.modules, spd_learn.models
assert_close = torch.testing.assert_close


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


@pytest.fixture
def matrices(rng):
    return torch.tensor(positive(rng, 9, 6))


@pytest.fixture
def filter_calls(monkeypatch):
    calls, call = [], signals.filter_and_mix
    monkeypatch.setattr(signals, "filter_and_mix", lambda *a: calls.append(1) or call(*a))
    return calls


def both(compute):
    """The results with the patch and without."""
    with nn.patch_spd_learn():
        patched = compute()
    return patched, compute()


def trained(module, x):
    """All that two steps of training and an evaluation give, for a copy of the module."""
    torch.manual_seed(1)
    module, found = copy.deepcopy(module), []
    inputs = [each for each in (x, *module.parameters()) if each.requires_grad]
    for _ in range(2):
        y = module(x)
        loss = (y * torch.randn(y.shape)).sum()
        gradients = torch.autograd.grad(loss, inputs, materialize_grads=True)
        found += [y, gradients]
        for parameter, gradient in zip(inputs, gradients, strict=True):
            if parameter is not x:
                parameter.data -= 1e-2 * gradient / (1 + gradient.norm())
    return found, module.state_dict(), module.eval()(x)


def tsmnet(**options):
    sizes = {"n_spatiotemp_filters": 7, "n_bimap_filters": 4, "n_outputs": 2}
    return models.TSMNet(n_chans=3, **sizes, **options).double()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ReEig", {"threshold": 1.0}),
        ("LogEig", {}),
        ("LogEig", {"upper": False}),
        ("ExpEig", {}),
        ("SymmetricPositiveDefinite", {"mapping": "softplus"}),
        ("SPDBatchNormMean", {"num_features": 6, "n_iter": 2}),
        ("SPDBatchNormMeanVar", {"num_features": 6}),
        ("SPDBatchNormMeanVar", {"num_features": 6, "affine": False}),
        ("SPDBatchNormLie", {"num_features": 6, "theta": 0.5, "congruence": "eig"}),
        ("SPDBatchNormLie", {"num_features": 6, "metric": "LEM"}),
        ("SPDBatchNormLie", {"num_features": 6, "metric": "LCM", "theta": 1.5}),
    ],
)
def test_layers_train_alike_on_the_kernels(matrices, kernel_calls, name, options):
    layer = getattr(modules, name)(**options, dtype=torch.float64)
    assert_close(*both(lambda: trained(layer, matrices.requires_grad_())))
    assert kernel_calls


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"out_features": 6},
        {"out_features": 8},
        {"depthwise": 3},
        {"parametrized": False},
        {"orthogonal_map": "householder"},
    ],
)
def test_bimap_trains_alike(matrices, options):
    layer = modules.BiMap(6, **{"out_features": 4} | options, dtype=torch.float64)
    x = matrices.view(3, 3, 6, 6).requires_grad_()
    assert_close(*both(lambda: trained(layer, x)))


@pytest.mark.parametrize("method", ["covariance", "sample_covariance", "real_covariance"])
@pytest.mark.parametrize("shape", [(5, 70), (2, 70, 5), (2, 3, 5, 70)])
def test_covariances_train_alike(method, shape):
    x = torch.randn(shape, dtype=torch.float64).add(5).requires_grad_()
    assert_close(*both(lambda: trained(modules.CovLayer(getattr(functional, method)), x)))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", models.__all__)
def test_every_model_trains_alike(kernel_calls, name):
    options = {"Green": {"dtype": torch.float64}, "TensorCSPNet": {"n_freqs": 2}}.get(name, {})
    model = getattr(models, name)(n_chans=22, n_outputs=2, **options).double()
    x = torch.randn(4, *([2] if name == "TensorCSPNet" else []), 22, 400, dtype=torch.float64)
    assert_close(*both(lambda: trained(model, x)), atol=1e-5, rtol=1e-5)
    assert kernel_calls


@pytest.mark.parametrize("length", [25, 6])
def test_tsmnets_filters_run_on_the_kernels(filter_calls, length):
    model, x = tsmnet(temp_kernel_length=length), torch.randn(5, 3, 90, dtype=torch.float64)
    assert_close(*both(lambda: trained(model, x)))
    assert filter_calls


def test_second_derivatives_pass_through_the_filters_and_covariances(filter_calls):
    model, x = tsmnet(temp_kernel_length=6), torch.randn(5, 3, 90, dtype=torch.float64)
    model.spdnet, model.spdbnorm, model.logeig, model.head = [torch.nn.Identity()] * 4

    def penalty_gradients():
        weights = list(model.parameters())[::2]
        first = torch.autograd.grad(model(x).square().sum(), weights, create_graph=True)
        return first, torch.autograd.grad(sum(each.square().sum() for each in first), weights)

    assert_close(*both(penalty_gradients))
    assert filter_calls


@pytest.mark.parametrize("change", ["hook", "layer", "stride", "input gradient"])
def test_a_changed_tsmnet_keeps_its_own_convolutions(filter_calls, change):
    model, x = tsmnet(), torch.randn(5, 3, 90, dtype=torch.float64)
    if change == "hook":
        model.cnn[0].register_forward_hook(lambda module, given, result: result.tanh())
    elif change == "layer":
        model.cnn.append(torch.nn.Tanh())
    elif change == "stride":
        model.cnn[1].stride = (1, 2)
    else:
        x.requires_grad_()
    assert_close(*both(lambda: trained(model, x)))
    assert not filter_calls


@pytest.mark.parametrize("name", ["matrix_sqrt", "matrix_inv_sqrt", "matrix_log", "matrix_power"])
def test_floors_and_the_lower_triangle_are_spd_learns(matrices, name):
    x = (matrices.tril() - 1.5 * torch.eye(6)).requires_grad_()
    scales = {f"eigval_{each}_scale": 1e15 for each in ("log", "sqrt")}
    scales |= {f"eigval_{each}_scale": 2e15 for each in ("inv_sqrt", "power")}

    def compute():
        y = getattr(functional, name).apply(x, *[-0.3] * (name == "matrix_power"))
        return y, torch.autograd.grad((y * matrices.flip(0)).sum(), x)

    with functional.NumericalContext(warn_on_clamp=False, **scales):
        assert_close(*both(compute))


def test_warnings_and_errors_are_spd_learns(matrices):
    with nn.patch_spd_learn():
        with pytest.warns(UserWarning, match="clamping occurred in matrix_log"):
            modules.LogEig()(-matrices)
        with pytest.raises(RuntimeError, match="square"):
            modules.ReEig()(matrices[..., :5])
        assert modules.ExpEig()(1e4 * matrices).isnan().any()


def test_other_input_goes_to_spd_learn(matrices, kernel_calls):
    class doubled(functional.matrix_exp):
        @staticmethod
        def forward(ctx, X):
            return 2 * X

    with nn.patch_spd_learn():
        assert modules.ExpEig()(matrices.to("meta")).is_meta
        assert modules.ExpEig()(matrices.to(torch.complex128)).is_complex()
        assert modules.ExpEig()(matrices[:0]).shape == (0, 6, 6)
        assert modules.ExpEig()(torch.eye(64)).shape == (64, 64)  # LAPACK is faster for one
        assert modules.ExpEig(autograd=True)(matrices.clone().requires_grad_()).requires_grad
        assert_close(
            torch.func.vmap(modules.ExpEig(autograd=True))(matrices), matrices.matrix_exp()
        )
        assert_close(doubled.apply(matrices), 2 * matrices)
    assert not kernel_calls


def test_an_input_may_change_before_the_backward_pass(matrices):
    def gradient():
        x = matrices.requires_grad_() * 1
        y = modules.LogEig()(x)
        x.zero_()
        return torch.autograd.grad(y.sum(), matrices)

    assert_close(*both(gradient))


def test_the_patch_comes_off_whole(matrices, kernel_calls):
    places = functional, functional.core, functional.matrix_log, modules.BiMap, models.TSMNet
    before = [dict(vars(place)) for place in places]
    nn.patch_spd_learn()
    try:
        layer = modules.SymmetricPositiveDefinite()  # which keeps matrix_exp.apply
        stored, pending = pickle.dumps(layer), layer(matrices.requires_grad_())
    finally:
        nn.unpatch_spd_learn()
    assert before == [vars(place) for place in places]
    kernel_calls.clear()
    result = layer(matrices)
    assert_close(pickle.loads(stored)(matrices), pending)
    assert_close(*(torch.autograd.grad(each.sum(), matrices) for each in (pending, result)))
    assert not kernel_calls


@pytest.mark.parametrize(
    ("forward", "fits"), [(lambda ctx, X, warn=True: X, True), (lambda ctx, X, floor: X, False)]
)
def test_a_new_release_is_judged_by_its_signatures(monkeypatch, forward, fits):
    monkeypatch.setattr(spd_learn, "__version__", "7.0")
    monkeypatch.setattr(functional.matrix_log, "forward", staticmethod(forward))
    message = r"spd_learn 7\.0: .*matrix_log\.forward takes \(ctx, X, floor\), expected \(ctx, X\)"
    with (
        nullcontext() if fits else pytest.raises(RuntimeError, match=message),
        nn.patch_spd_learn(),
    ):
        assert "apply" in vars(functional.matrix_log)
    assert "apply" not in vars(functional.matrix_log)


def test_the_docstrings_example_runs():
    [example] = doctest.DocTestFinder().find(nn.patch_spd_learn)
    assert doctest.DocTestRunner().run(example) == (0, 3)
