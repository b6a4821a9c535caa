"""Replaces the costly steps of spd_learn with these kernels, and restores them.

Its layers, metrics and models keep their own code, which calls these steps.
"""

from contextlib import AbstractContextManager
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor, nn

from poseseek import spd
from poseseek._checks import FloatArray
from poseseek.nn import _modes, functional
from poseseek.nn._autograd import OnKernels
from poseseek.nn._bilinear import cayley, serves
from poseseek.nn._derivatives import threads_for
from poseseek.nn._layout import check_square
from poseseek.nn._signals import FilterAndMix, Scatter
from poseseek.spd.patching import Function, Patch, hand_back_unless
from poseseek.spd.spectral import Spectral

# On shorter signals, a matrix product is faster than adding up the lanes of each inner product.
_LEAST_TIMES = 48
_GET_EPSILON = "functional.numerical:get_epsilon"


def _is_served(value: object) -> bool:
    if not isinstance(value, Tensor):
        return True
    is_dense = type(value) in (Tensor, nn.Parameter) and value.layout == torch.strided
    is_real = value.dtype in (torch.float32, torch.float64)
    return is_dense and is_real and value.is_cpu and not value.is_nested and value.numel() > 0


def _accepts(ours: Function, arguments: tuple[Any, ...]) -> bool:
    return _modes.is_eager() and all(map(_is_served, arguments))


@cache
def _theirs(path: str) -> Any:
    """Something of spd_learn's that is not replaced."""
    return _PATCH.find(path)


def _is_recorded(x: Tensor) -> bool:
    return x.requires_grad and torch.is_grad_enabled()


def _to_keep(x: Tensor, recorded: bool) -> Tensor:
    """Our nodes keep their input, which spd_learn lets a caller change before the backward pass."""
    return x.clone() if recorded else x


def _check_stack(x: Tensor) -> None:
    """A pack of matrices costs about as much as n / 24 calls of LAPACK, however few it holds."""
    check_square(x)
    n = x.shape[-1]
    hand_back_unless(n <= 256 and x.numel() // n**2 >= n / 24)


class _UnclampedLog(Spectral):
    """Leaves it to spd_learn to clamp eigenvalues, with its warning."""

    def apply(
        self, x: FloatArray, as_vector: bool, record: bool, threads: int
    ) -> tuple[FloatArray, Any, Any]:
        result, values, vectors = super().apply(x, as_vector, True, threads)
        hand_back_unless(values[:, :-1].min() >= self.eps)  # the last column is the rounding error
        return result, values, vectors


def _spectral(x: Tensor, name: str, eps: float | None, alpha: float = 1.0) -> Tensor:
    _check_stack(x)
    warns = name == "logm" and _theirs("functional.numerical:numerical_config").warn_on_clamp
    f = (_UnclampedLog if warns else Spectral)(name, eps, alpha, lower=True)
    recorded = _is_recorded(x)
    result: Tensor = OnKernels.apply(_to_keep(x, recorded), f, False, recorded)  # type: ignore[no-untyped-call]
    return result


def _floor(x: Tensor, name: str) -> float:
    check_square(x)
    return float(_theirs(_GET_EPSILON)(x.dtype, name))


def _constant(number: float | Tensor) -> float:
    if not isinstance(number, Tensor):
        return number
    hand_back_unless(number.numel() == 1 and number.ndim <= 1 and not _is_recorded(number))
    return number.item()


# spd_learn's autograd functions, with the parameters of their `forward`.
_SPECTRAL: dict[str, Function] = {
    "clamp_eigvals": lambda ctx, X, threshold: _spectral(X, "reeig", _constant(threshold)),
    "matrix_exp": lambda ctx, X: _spectral(X, "expm", None),
    "matrix_inv_sqrt": lambda ctx, X: _spectral(X, "invsqrtm", _floor(X, "eigval_inv_sqrt")),
    "matrix_log": lambda ctx, X: _spectral(X, "logm", _floor(X, "eigval_log")),
    "matrix_power": lambda ctx, X, exponent: _spectral(
        X, "powm", _floor(X, "eigval_power"), _constant(exponent)
    ),
    "matrix_sqrt": lambda ctx, X: _spectral(X, "sqrtm", _floor(X, "eigval_sqrt")),
}


def _apply(name: str, *args: Any) -> Any:
    cls, *inputs = args
    # A subclass inherits `apply`, but computes something else.
    hand_back_unless(cls is _theirs(f"functional.core:{name}"))
    return _SPECTRAL[name](None, *inputs)


def _modeig_forward(X: Tensor, applied_fct: Function, *args: Any) -> tuple[Tensor, ...]:
    """The decomposition for every other function of eigenvalues, such as a learned power."""
    _check_stack(X)
    hand_back_unless(not _is_recorded(X))  # with autograd=True, PyTorch differentiates its own eigh
    values, vectors = map(torch.from_numpy, spd.eigh(X.numpy(force=True), threads=threads_for(X)))
    mapped = applied_fct(values, *args)
    return vectors * mapped.to(X.dtype).unsqueeze(-2) @ vectors.mT, values, vectors, mapped


def _sym_to_upper(X: Tensor, preserve_norm: bool = True, upper: bool = True) -> Tensor:
    hand_back_unless(preserve_norm and upper)
    return functional.upper(X)


def _bimap_transform(X: Tensor, W: Tensor) -> Tensor:
    hand_back_unless(W.ndim >= 2 and serves(X, W))
    return functional.bimap(X, W)


class _With:
    """A module as its own `forward` sees it, but with some attributes in place of its own."""

    def __init__(self, module: nn.Module, **attributes: Any) -> None:
        vars(self).update(attributes, _module=module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._module, name, value)


def _is_plain(module: Any, kind: type[nn.Module]) -> bool:
    """Whether calling the module would do only what its class does."""
    return type(module) is kind and not _modes.has_hooks(module)


_BIMAP = "modules.bilinear:BiMap.forward"


def _bimap_forward(self: Any, X: Tensor) -> Any:
    hand_back_unless(nn.utils.parametrize.is_parametrized(self, "weight"))
    steps = self.parametrizations.weight
    hand_back_unless(len(steps) == 1 and _modes.is_cayley_map(steps[0]))
    weight, base = steps.original, steps[0].base
    hand_back_unless(_is_served(weight) and weight.shape[-2] >= weight.shape[-1])
    hand_back_unless(serves(base, weight))
    return _PATCH.originals[_BIMAP](_With(self, weight=cayley(weight, base)), X)


def _covariance(x: Tensor, ddof: int) -> Tensor:
    hand_back_unless(x.ndim >= 3 and x.shape[-1] >= _LEAST_TIMES)
    result: Tensor = Scatter.apply(_to_keep(x, _is_recorded(x)).flatten(0, -3))  # type: ignore[no-untyped-call]
    return result.view(*x.shape[:-1], -1) / (x.shape[-1] - ddof)


_COV_LAYER = "modules.covariance:CovLayer.forward"
_DDOFS = {"functional.covariance:covariance": 0, "functional.covariance:sample_covariance": 1}


def _cov_layer_forward(self: Any, x: Tensor) -> Any:
    """The layer and not its method is replaced, since it accepts only spd_learn's own functions."""
    method = getattr(self, "_method", None)
    ddofs = [ddof for path, ddof in _DDOFS.items() if _theirs(path) is method]
    hand_back_unless(ddofs)
    return _PATCH.originals[_COV_LAYER](_With(self, _method=partial(_covariance, ddof=ddofs[0])), x)


def _filter_and_mix(cnn: nn.Sequential, x: Tensor) -> Tensor:
    """TSMNet's convolutions over time and then over channels, of (batch, 1, channels, times)."""
    over_time: Any
    over_channels: Any
    over_time, over_channels, _ = cnn
    taps, mix = over_time.weight, over_channels.weight
    hand_back_unless(x.ndim == 4 and x.shape[1:3] == (1, mix.shape[2]))
    hand_back_unless(all(_is_served(each) and each.dtype == x.dtype for each in cnn.parameters()))
    bias = over_channels.bias + mix.sum((2, 3)) @ over_time.bias
    signals = _to_keep(x[:, 0], torch.is_grad_enabled())
    result: Tensor = FilterAndMix.apply(signals, taps[:, 0, 0], mix[..., 0], bias)  # type: ignore[no-untyped-call]
    return result


def _is_tsmnets_cnn(cnn: Any) -> bool:
    kinds = nn.Conv2d, nn.Conv2d, nn.Flatten
    if not (_is_plain(cnn, nn.Sequential) and len(cnn) == 3 and all(map(_is_plain, cnn, kinds))):
        return False
    over_time, over_channels, flatten = cnn
    return (
        all(
            (each.stride, each.dilation, each.groups) == ((1, 1), (1, 1), 1)
            and each.bias is not None
            for each in (over_time, over_channels)
        )
        and (over_time.in_channels, over_time.kernel_size[0]) == (1, 1)
        and (over_time.padding, over_time.padding_mode) == ("same", "reflect")
        and (over_channels.kernel_size[1], over_channels.padding) == (1, (0, 0))
        and (flatten.start_dim, flatten.end_dim) == (2, -1)
    )


_TSMNET = "models.tsmnet:TSMNet.forward"


def _tsmnet_forward(self: Any, x: Tensor) -> Any:
    hand_back_unless(_is_tsmnets_cnn(getattr(self, "cnn", None)) and not _is_recorded(x))
    return _PATCH.originals[_TSMNET](_With(self, cnn=partial(_filter_and_mix, self.cnn)), x)


_PATCH: Patch = Patch(
    "spd_learn",
    "0.2",
    {
        **{f"functional.core:{name}.apply": partial(_apply, name) for name in _SPECTRAL},
        "functional.autograd:modeig_forward": _modeig_forward,
        "functional.bilinear:bimap_transform": _bimap_transform,
        "functional.core:sym_to_upper": _sym_to_upper,
        _BIMAP: _bimap_forward,
        _COV_LAYER: _cov_layer_forward,
        _TSMNET: _tsmnet_forward,
    },
    _accepts,
    relied_on={
        **{f"functional.core:{name}.forward": ours for name, ours in _SPECTRAL.items()},
        **{path: lambda input: None for path in _DDOFS},
        _GET_EPSILON: lambda dtype, name="eigval_clamp": None,
    },
)


def patch_spd_learn() -> AbstractContextManager[object]:
    """Make spd_learn use these kernels in this process, until `unpatch_spd_learn()`.

    It holds for models made before and after, and as a `with` block it lasts for the block. Other
    devices and types, and all else that the kernels refuse, still go to spd_learn's own code. A
    release whose functions take other parameters raises RuntimeError, and is left as it is.

    Example:
        >>> from spd_learn.models import TSMNet
        >>> model = TSMNet(n_chans=22, n_outputs=4)
        >>> with patch_spd_learn():
        ...     model(torch.randn(8, 22, 250)).shape
        torch.Size([8, 4])
    """
    return _PATCH.install()


def unpatch_spd_learn() -> None:
    """Give spd_learn its own functions back. Does nothing if it is not patched."""
    _PATCH.remove()
