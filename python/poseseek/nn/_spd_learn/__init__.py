"""Replaces the costly steps of spd_learn with these kernels, and restores them.

Its layers, metrics and models keep their own code, which calls these steps.
"""

from contextlib import AbstractContextManager
from functools import partial

from poseseek.nn._spd_learn import calls, functions, layers
from poseseek.spd.patching import Patch

_PATCH = Patch(
    "spd_learn",
    "0.2",
    {
        **{
            f"functional.core:{name}.apply": partial(functions.apply, name)
            for name in functions.SPECTRAL
        },
        "functional.autograd:modeig_forward": functions.modeig_forward,
        "functional.bilinear:bimap_transform": functions.bimap_transform,
        "functional.core:sym_to_upper": functions.sym_to_upper,
        "functional.metrics.affine_invariant:airm_geodesic": functions.airm_geodesic,
        "models.spdnet:SPDNet.forward": layers.spdnet_forward,
        "models.tsmnet:TSMNet.forward": layers.tsmnet_forward,
        "modules.bilinear:BiMap.forward": layers.bimap_forward,
        "modules.covariance:CovLayer.forward": layers.cov_layer_forward,
    },
    calls.accepts,
    relied_on={
        **{f"functional.core:{name}.forward": ours for name, ours in functions.SPECTRAL.items()},
        **{path: lambda input: None for path in layers.DDOFS},
        calls.GET_EPSILON: lambda dtype, name="eigval_clamp": None,
    },
)


def patch_spd_learn() -> AbstractContextManager[object]:
    """Make spd_learn use these kernels in this process, until `unpatch_spd_learn()`.

    It holds for models made before and after, and as a `with` block it lasts for the block. Other
    devices and types, and all else that the kernels refuse, still go to spd_learn's own code. A
    release whose functions take other parameters raises RuntimeError, and is left as it is.

    Example:
        >>> import torch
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
