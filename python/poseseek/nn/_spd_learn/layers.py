"""Replacements for the `forward` of spd_learn's layers and models.

Each gives a stand-in for the module, with faster parts, on which spd_learn's own method then runs.
"""

from functools import partial
from typing import Any

from torch import Tensor, nn

from poseseek.nn import _modes
from poseseek.nn._bilinear import cayley, serves
from poseseek.nn._signals import FilterAndMix, covariance
from poseseek.nn._spd_learn.calls import check_stack, floor_of, is_served, theirs, to_keep, version
from poseseek.nn._tangent import TangentFeatures
from poseseek.spd.patching import StandIn, hand_back_unless, with_fallback
from poseseek.spd.spectral import Spectral

# What each covariance function takes off the number of samples before it divides.
DDOFS = {"functional.covariance:covariance": 0, "functional.covariance:sample_covariance": 1}
# On shorter signals, a matrix product is faster than adding up the lanes of each inner product.
_LEAST_TIMES = 48
# The releases in which SPDNet is known to run BiMap, ReEig and LogEig with nothing between them.
_PLAIN_SPDNET = ("0.2.0", "0.2.1")


def _is_plain(module: Any, kind: type[nn.Module]) -> bool:
    """Whether calling the module would do only what its class does."""
    return type(module) is kind and not _modes.is_altered(module)


def _cayley_parameters(bimap: Any) -> tuple[Tensor, Tensor]:
    """The weight and the base from which PyTorch's Cayley map would make a BiMap's weight."""
    steps = _modes.parametrisations(bimap, "weight")
    hand_back_unless(_is_plain(steps, nn.utils.parametrize.ParametrizationList))
    step, *others = steps
    hand_back_unless(not others and _modes.is_cayley_map(step) and not _modes.is_altered(step))
    weight, base = steps.original, step.base
    hand_back_unless(is_served(weight) and weight.shape[-2] >= weight.shape[-1])
    hand_back_unless(serves(base, weight))
    return weight, base


def bimap_forward(self: Any, X: Tensor) -> StandIn:
    return StandIn(self, weight=cayley(*_cayley_parameters(self)))


def _covariance(ddof: int, x: Tensor) -> Tensor:
    hand_back_unless(isinstance(x, Tensor) and is_served(x))
    hand_back_unless(x.ndim >= 3 and x.shape[-1] >= _LEAST_TIMES)
    return covariance(to_keep(x), ddof)


def cov_layer_forward(self: Any, x: Tensor) -> StandIn:
    """The layer and not its method is replaced, since it accepts only spd_learn's own functions."""
    method: Any = getattr(self, "_method", None)
    ddofs = [ddof for path, ddof in DDOFS.items() if theirs(path) is method]
    hand_back_unless(ddofs)
    return StandIn(self, _method=partial(with_fallback, partial(_covariance, ddofs[0]), method))


def _tangent_features(bimap: Any, reeig: Any, x: Tensor) -> Tensor:
    weight, base = _cayley_parameters(bimap)
    hand_back_unless(is_served(x) and serves(x, weight) and not base.requires_grad)
    check_stack(x)
    hand_back_unless(x.ndim > 2 and len(weight) == 1 and x.shape[-1] == weight.shape[-2])
    threshold = reeig._get_threshold(x).item()
    hand_back_unless(threshold > floor_of(x, "eigval_log"))
    f = Spectral("logm", threshold, lower=True)
    result: Tensor = TangentFeatures.apply(to_keep(x, weight), to_keep(weight, x), base, f)  # type: ignore[no-untyped-call]
    return result


def _unchanged(x: Tensor) -> Tensor:
    return x


def spdnet_forward(self: Any, X: Tensor) -> StandIn:
    """Its BiMap, ReEig and LogEig become one node, with one decomposition."""
    hand_back_unless(version() in _PLAIN_SPDNET)
    bimap, reeig, logeig = self.bimap, self.reeig, self.logeig
    # A parametrisation gives a module a class of its own, derived from the one that it had.
    hand_back_unless(type(bimap).__base__ is theirs("modules:BiMap"))
    hand_back_unless(not (_modes.is_altered(bimap) or bimap.increase_dim))
    hand_back_unless(_is_plain(reeig, theirs("modules:ReEig")))
    hand_back_unless(_is_plain(logeig, theirs("modules:LogEig")))
    hand_back_unless(logeig.upper and logeig.device is None)
    hand_back_unless(not (reeig.autograd_ or logeig.autograd_))
    fused = partial(
        with_fallback, partial(_tangent_features, bimap, reeig), lambda x: logeig(reeig(bimap(x)))
    )
    return StandIn(self, bimap=fused, reeig=_unchanged, logeig=_unchanged)


def _filter_and_mix(cnn: nn.Sequential, x: Tensor) -> Tensor:
    """TSMNet's convolutions over time and then over channels, of (batch, 1, channels, times)."""
    over_time: Any
    over_channels: Any
    over_time, over_channels, _ = cnn
    parameters = over_time.weight, over_time.bias, over_channels.weight, over_channels.bias
    taps, filter_bias, mix, output_bias = parameters
    hand_back_unless(is_served(x) and not _modes.is_recorded(x))
    hand_back_unless(x.ndim == 4 and x.shape[1:3] == (1, mix.shape[2]))
    hand_back_unless(all(is_served(each) and each.dtype == x.dtype for each in parameters))
    bias = output_bias + mix.sum((2, 3)) @ filter_bias
    signals = to_keep(x[:, 0], *parameters)
    result: Tensor = FilterAndMix.apply(signals, taps.flatten(1), mix.squeeze(3), bias)  # type: ignore[no-untyped-call]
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


def tsmnet_forward(self: Any, x: Tensor) -> StandIn:
    cnn: Any = getattr(self, "cnn", None)
    hand_back_unless(_is_tsmnets_cnn(cnn))
    return StandIn(self, cnn=partial(with_fallback, partial(_filter_and_mix, cnn), cnn))
