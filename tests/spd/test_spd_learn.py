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


@pytest.mark.parametrize("change", ["hook", "forward", "layer", "stride", "input gradient"])
def test_a_changed_tsmnet_keeps_its_own_convolutions(filter_calls, change):
    model, x = tsmnet(), torch.randn(5, 3, 90, dtype=torch.float64)
    if change == "hook":
        model.cnn[0].register_forward_hook(lambda module, given, result: result.tanh())
    elif change == "forward":
        model.cnn[2].forward = lambda x: x.flatten(2).tanh()
    elif change == "layer":
        model.cnn.append(torch.nn.Tanh())
    elif change == "stride":
        model.cnn[1].stride = (1, 2)
    else:
        x.requires_grad_()
    assert_close(*both(lambda: trained(model, x)))
    assert not filter_calls


def test_an_offset_in_the_signals_does_not_spoil_the_gradients():
    model, x = tsmnet().float(), torch.randn(5, 3, 90) + 1000
    weights = torch.randn(5, 2)

    def gradient(model, x):
        return torch.autograd.grad((model(x) * weights).sum(), model.cnn[0].weight)[0].double()

    exact = gradient(copy.deepcopy(model).double(), x.double())
    with nn.patch_spd_learn():
        assert (gradient(model, x) - exact).norm() < 0.02 * exact.norm()


def test_an_error_in_a_later_layer_does_not_run_the_model_twice():
    model, x = tsmnet(), torch.randn(1, 3, 90, dtype=torch.float64)
    model.head = torch.nn.BatchNorm1d(10)

    def running_mean():
        own = copy.deepcopy(model)
        with pytest.raises(ValueError, match="more than 1 value"):
            own(x)
        return own.spdbnorm.running_mean

    assert_close(*both(running_mean))


def spdnet(**options):
    return models.SPDNet("cov", n_chans=6, n_outputs=2, **{"subspacedim": 4} | options).double()


@pytest.mark.parametrize("threshold", [1e-4, 1.5])
def test_spdnet_decomposes_once(matrices, kernel_calls, threshold):
    model = spdnet(threshold=threshold)
    assert_close(*both(lambda: trained(model, matrices.requires_grad_())))
    assert len(kernel_calls) == 3


@pytest.mark.parametrize("change", ["release", "layer", "flat", "wider", "low floor", "unbatched"])
def test_any_other_spdnet_goes_layer_by_layer(monkeypatch, matrices, kernel_calls, change):
    options = {"flat": {"upper": False}, "wider": {"subspacedim": 8}, "low floor": {"threshold": 0}}
    model = spdnet(**options.get(change, {}))
    if change == "release":
        monkeypatch.setattr(spd_learn, "__version__", "7.0")
    elif change == "layer":
        model.reeig = torch.nn.Sequential(model.reeig, modules.TraceNorm())
    x = matrices[0] if change == "unbatched" else matrices
    assert_close(*both(lambda: trained(model, x)))
    assert len(kernel_calls) == 6


@pytest.mark.parametrize("hooked", ["bimap", "bimap.parametrizations.weight.0", "reeig", "logeig"])
def test_hooks_are_called(matrices, hooked):
    model = spdnet()
    model.get_submodule(hooked).register_forward_hook(lambda module, given, result: 2 * result)
    assert_close(*both(lambda: trained(model, matrices)))


@pytest.mark.parametrize("name", ["SPDNet", "learned power"])
def test_second_derivatives_are_right(matrices, name):
    model, x = spdnet(threshold=1.5), matrices[:2].clone().requires_grad_()
    key = "bimap.parametrizations.weight.original"
    other = model.get_parameter(key) if name == "SPDNet" else torch.tensor([[0.7]]).double()

    def compute(x, other):
        x = (x + x.mT) * other.square().mean()  # one input of the node depends on the other
        if name == "SPDNet":
            return torch.func.functional_call(model, {key: other}, x)
        return functional.matrix_power.apply(x, other)

    inputs = x, other.detach().requires_grad_()
    with nn.patch_spd_learn():
        assert torch.autograd.gradcheck(compute, inputs, fast_mode=True, check_batched_grad=True)
        assert torch.autograd.gradgradcheck(compute, inputs, fast_mode=True)
        plain, recorded = (
            torch.autograd.grad(compute(*inputs).sum(), inputs, create_graph=each)
            for each in (False, True)
        )
    assert_close(plain, recorded)


@pytest.mark.parametrize("shift", [0, 1.5])
def test_a_learned_power_has_spd_learns_gradients(matrices, shift):
    inputs = (matrices - shift * torch.eye(6)).requires_grad_(), torch.tensor(0.7).requires_grad_()

    def gradients():
        y = functional.matrix_power.apply(*inputs)
        return torch.autograd.grad((y * matrices.flip(0).tril()).sum(), inputs)

    assert_close(*both(gradients))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("t", [0.1, 1, -0.5, torch.tensor(0.3)])
def test_geodesics_agree(matrices, t):
    assert_close(*both(lambda: functional.airm_geodesic(matrices, matrices.flip(0), t)))


@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.parametrize("name", ["matrix_sqrt", "matrix_inv_sqrt", "matrix_log", "matrix_power"])
def test_floors_and_the_lower_triangle_are_spd_learns(matrices, name, create_graph):
    x = (matrices.tril() - 1.5 * torch.eye(6)).requires_grad_()
    scales = {f"eigval_{each}_scale": 1e15 for each in ("log", "sqrt")}
    scales |= {f"eigval_{each}_scale": 2e15 for each in ("inv_sqrt", "power")}

    def compute():
        y = getattr(functional, name).apply(x, *[-0.3] * (name == "matrix_power"))
        return y, torch.autograd.grad((y * matrices.flip(0)).sum(), x, create_graph=create_graph)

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
        assert functional.bimap_transform(matrices.numpy(), matrices.numpy()).shape == (9, 6, 6)
    assert not kernel_calls


@pytest.mark.parametrize("make", [modules.LogEig, lambda: modules.BiMap(6, 4).double(), spdnet])
def test_an_input_may_change_before_the_backward_pass(matrices, make):
    layer = make()

    def gradient():
        x = matrices.requires_grad_() * 1
        y = layer(x)
        x.zero_()
        return torch.autograd.grad(y.sum(), matrices)

    assert_close(*both(gradient))


def test_a_weight_may_change_before_the_backward_pass(matrices):
    model = spdnet()

    def gradient():
        own = copy.deepcopy(model)
        y, weight = own(matrices), own.bimap.parametrizations.weight.original
        with torch.no_grad():
            weight.zero_()
        return torch.autograd.grad(y.sum(), weight)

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
    assert doctest.DocTestRunner().run(example) == (0, 4)
