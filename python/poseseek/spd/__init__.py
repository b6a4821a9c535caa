"""Batched functions of symmetric matrices, on arrays of shape (..., n, n)."""

from poseseek.spd._functions import (
    EighResult,
    backward,
    eigh,
    eigvalsh,
    expm,
    invsqrtm,
    log_vector,
    logm,
    powm,
    reeig,
    sqrtm,
)
from poseseek.spd._geometry import (
    distance_logeuclid,
    distance_riemann,
    pairwise_distance,
    tangent_space,
    untangent_space,
)
from poseseek.spd._layout import unupper, upper
from poseseek.spd._means import mean_logeuclid, mean_riemann
from poseseek.spd._moments import gaussian_embedding, sliding_covariance
from poseseek.spd._pyriemann import patch_pyriemann, unpatch_pyriemann

__all__ = [
    "EighResult",
    "backward",
    "distance_logeuclid",
    "distance_riemann",
    "eigh",
    "eigvalsh",
    "expm",
    "gaussian_embedding",
    "invsqrtm",
    "log_vector",
    "logm",
    "mean_logeuclid",
    "mean_riemann",
    "pairwise_distance",
    "patch_pyriemann",
    "powm",
    "reeig",
    "sliding_covariance",
    "sqrtm",
    "tangent_space",
    "unpatch_pyriemann",
    "untangent_space",
    "unupper",
    "upper",
]
