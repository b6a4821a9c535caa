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
    mean_logeuclid,
    mean_riemann,
    pairwise_distance,
    tangent_space,
    untangent_space,
)
from poseseek.spd._layout import unupper, upper
from poseseek.spd._moments import gaussian_embedding, sliding_covariance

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
    "powm",
    "reeig",
    "sliding_covariance",
    "sqrtm",
    "tangent_space",
    "untangent_space",
    "unupper",
    "upper",
]
