"""Replacements for the functions of `spd_learn.functional`, with their parameters."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from poseseek import spd
from poseseek._checks import FloatArray
from poseseek.nn import functional
from poseseek.nn._autograd import OnKernels, gradients_through
from poseseek.nn._bilinear import MOST_ROWS, serves
from poseseek.nn._derivatives import from_lower
from poseseek.nn._layout import check_square
from poseseek.nn._modes import is_plain_backward, is_recorded
from poseseek.nn._spd_learn.calls import check_stack, floor_of, theirs, to_keep, version
from poseseek.nn._threads import threads_for
from poseseek.spd.patching import Function, hand_back_unless
from poseseek.spd.spectral import Spectral


class _Unclamped(Spectral):
    """Hands the call back if an eigenvalue is not above the floor."""

    def apply(
        self, x: FloatArray, as_vector: bool, record: bool, threads: int
    ) -> tuple[FloatArray, Any, Any]:
        result, values, vectors = super().apply(x, as_vector, True, threads)
        hand_back_unless(values[:, :-1].min() > self.eps)  # the last column is the rounding error
        return result, values, vectors


def _spectral(x: Tensor, f: Spectral) -> Tensor:
    check_stack(x)
    result: Tensor = OnKernels.apply(to_keep(x), f, False, is_recorded(x))  # type: ignore[no-untyped-call]
    return result


def _number(value: float | Tensor, x: Tensor) -> float:
    """A setting that is one number, and would not give x's eigenvalues more axes."""
    if not isinstance(value, Tensor):
        return value
    hand_back_unless(value.numel() == 1 and value.ndim < x.ndim)
    return value.item()


class _LearnedPower(torch.autograd.Function):
    """x to a power that needs a gradient too, as in batch normalisation. `f` is that function."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, exponent: Tensor, f: Spectral) -> Tensor:
        ctx.f, ctx.threads = f, threads_for(x)
        result, values, vectors = f.apply(x.numpy(force=True), False, True, ctx.threads)
        ctx.save_for_backward(x, exponent, torch.from_numpy(values), torch.from_numpy(vectors))
        return torch.from_numpy(result)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, exponent, *decomposition = ctx.saved_tensors
        if not is_plain_backward(grad):

            def power(x: Tensor, exponent: Tensor) -> Tensor:
                logarithm = functional.logm(from_lower(x), ctx.f.eps)
                return functional.expm(exponent.reshape(()) * logarithm)

            return *gradients_through(power, (x, exponent), grad), None
        values, vectors = (each.numpy() for each in decomposition)
        g = grad.numpy(force=True)
        by_x = ctx.f.pull_back(values, vectors, g, tuple(x.shape[:-2]), ctx.threads)
        with np.errstate(all="ignore"):
            by_values = np.einsum("bij,bij->bj", g.reshape(vectors.shape) @ vectors, vectors)
            slopes = values[:, :-1] ** ctx.f.power * np.log(values[:, :-1])
        by_exponent = torch.full_like(exponent, float(np.vdot(by_values, slopes)))
        return torch.from_numpy(by_x), by_exponent, None


def _matrix_power(ctx: None, X: Tensor, exponent: float | Tensor) -> Tensor:
    check_stack(X)
    floor, power = floor_of(X, "eigval_power"), _number(exponent, X)
    if not (isinstance(exponent, Tensor) and is_recorded(exponent)):
        return _spectral(X, Spectral("powm", floor, power, lower=True))
    # spd_learn gives the exponent no gradient from clamped eigenvalues, and in 0.1 none at all.
    hand_back_unless(not version().startswith("0.1."))
    f = _Unclamped("powm", floor, power, lower=True)
    result: Tensor = _LearnedPower.apply(to_keep(X, exponent), to_keep(exponent), f)  # type: ignore[no-untyped-call]
    return result


def _matrix_log(ctx: None, X: Tensor) -> Tensor:
    """If spd_learn is to warn of clamped eigenvalues, it gets such calls back."""
    config = getattr(theirs("functional.numerical"), "numerical_config", None)
    kind = _Unclamped if getattr(config, "warn_on_clamp", True) else Spectral
    return _spectral(X, kind("logm", floor_of(X, "eigval_log"), lower=True))


def _clamp_eigvals(ctx: None, X: Tensor, threshold: float | Tensor) -> Tensor:
    hand_back_unless(not (isinstance(threshold, Tensor) and is_recorded(threshold)))
    return _spectral(X, Spectral("reeig", _number(threshold, X), lower=True))


def _with_floor(name: str, floor: str) -> Function:
    return lambda ctx, X: _spectral(X, Spectral(name, floor_of(X, floor), lower=True))


# spd_learn's autograd functions, with the parameters of their `forward`.
SPECTRAL: dict[str, Function] = {
    "clamp_eigvals": _clamp_eigvals,
    "matrix_exp": lambda ctx, X: _spectral(X, Spectral("expm", lower=True)),
    "matrix_inv_sqrt": _with_floor("invsqrtm", "eigval_inv_sqrt"),
    "matrix_log": _matrix_log,
    "matrix_power": _matrix_power,
    "matrix_sqrt": _with_floor("sqrtm", "eigval_sqrt"),
}


def apply(name: str, *args: Any) -> Any:
    """The class method `apply` of the autograd function with this name."""
    cls, X, *settings = args
    # A subclass inherits `apply`, but computes something else.
    hand_back_unless(cls is theirs(f"functional.core:{name}") and isinstance(X, Tensor))
    return SPECTRAL[name](None, X, *settings)


def modeig_forward(X: Tensor, applied_fct: Function, *args: Any) -> tuple[Tensor, ...]:
    """The decomposition for every other function of eigenvalues, such as softplus."""
    check_stack(X)
    hand_back_unless(not is_recorded(X))  # with autograd=True, PyTorch differentiates its own eigh
    values, vectors = map(torch.from_numpy, spd.eigh(X.numpy(force=True), threads=threads_for(X)))
    mapped = applied_fct(values, *args)
    return vectors * mapped.to(X.dtype).unsqueeze(-2) @ vectors.mT, values, vectors, mapped


def sym_to_upper(X: Tensor, preserve_norm: bool = True, upper: bool = True) -> Tensor:
    hand_back_unless(preserve_norm and upper)
    return functional.upper(X)


def bimap_transform(X: Tensor, W: Tensor) -> Tensor:
    check_square(X)
    hand_back_unless(isinstance(W, Tensor) and W.ndim >= 2 and serves(X, W))
    return functional.bimap(to_keep(X, W), W)


def airm_geodesic(A: Tensor, B: Tensor, t: float) -> Tensor:
    """A^½ (A^-½ B A^-½)ᵗ A^½ without a gradient, as for a batch normalisation's running mean."""
    check_square(A)
    hand_back_unless(isinstance(B, Tensor) and (A.shape, A.dtype) == (B.shape, B.dtype))
    hand_back_unless(A.shape[-1] <= MOST_ROWS and not (is_recorded(A) or is_recorded(B)))
    threads = threads_for(A)
    values, vectors = spd.eigh(A.numpy(force=True), threads=threads)
    hand_back_unless(values.min() > 0)
    with np.errstate(all="ignore"):
        # V Λ^½ can stand for the root of A = V Λ Vᵀ, since a power commutes with rotations.
        roots = np.sqrt(values)[..., None, :]
        root, whitener = vectors * roots, vectors / roots
        whitened = whitener.swapaxes(-1, -2) @ B.numpy(force=True) @ whitener
        result = root @ spd.powm(whitened, t, threads=threads) @ root.swapaxes(-1, -2)
    return torch.from_numpy(result)
