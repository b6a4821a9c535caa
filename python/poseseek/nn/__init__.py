"""PyTorch layers and functions for symmetric matrices, on the kernels of `poseseek.spd`."""

from poseseek._checks import how_to_install

try:
    import torch  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"poseseek.nn needs PyTorch: {how_to_install('torch')}", name="torch"
    ) from error

from poseseek.nn._spd_learn import patch_spd_learn, unpatch_spd_learn
from poseseek.nn.functional import (
    bimap,
    distance_logeuclid,
    distance_riemann,
    expm,
    invsqrtm,
    log_vector,
    logm,
    powm,
    reeig,
    sqrtm,
    unupper,
    upper,
)
from poseseek.nn.layers import BiMap, ExpEig, LogEig, ReEig

__all__ = [
    "BiMap",
    "ExpEig",
    "LogEig",
    "ReEig",
    "bimap",
    "distance_logeuclid",
    "distance_riemann",
    "expm",
    "invsqrtm",
    "log_vector",
    "logm",
    "patch_spd_learn",
    "powm",
    "reeig",
    "sqrtm",
    "unpatch_spd_learn",
    "unupper",
    "upper",
]
