"""Replaces some of pyRiemann's functions with these kernels, and restores them."""

import importlib
import math
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from poseseek._checks import FloatArray
from poseseek.spd import _functions, _geometry, _large, _means
from poseseek.spd.patching import Function, Patch, hand_back_unless

# The kernels solve a matrix in each SIMD lane, and take as long for one as for a full register.
# LAPACK keeps up with them on a single matrix of about this order, on two of twice it, and so on.
# pyRiemann's distance is the hardest to beat, since it needs no eigenvectors.
_BREAK_EVEN_ORDER = 64
_BREAK_EVEN_ORDER_OF_DISTANCE = 20


def _is_worth_it(arguments: tuple[object, ...], break_even_order: int) -> bool:
    """Whether the kernels take these arguments, and are faster for them than pyRiemann."""
    order = size = 0
    for value in arguments:
        if type(value) is np.ndarray:
            if value.dtype.char not in "fd":
                return False
            if value.ndim > 1 and value.size > size:
                order, size = value.shape[-1], value.size
        elif not (value is None or isinstance(value, (str, int, float, np.floating, np.integer))):
            return False
    return order <= _large.NEVER_BATCHED and size * break_even_order >= order**3


def _mean_riemann(X: FloatArray, *, init: Any = None, sample_weight: Any = None) -> FloatArray:
    """The mean in float64, as pyRiemann gives it.

    `tol` and `maxiter` are left out on purpose. With them the result depends on the steps taken, so
    the TypeError sends such a call to pyRiemann's own iteration.
    """
    return _means.mean_riemann(np.asarray(X, float), init=init, sample_weight=sample_weight)


def _one_distance(A: FloatArray, B: FloatArray, squared: bool = False) -> Any:
    """The LAPACK call that pyRiemann makes for one pair, without the checks around it."""
    is_pair = type(A) is type(B) is np.ndarray and A.dtype == B.dtype == np.float64
    hand_back_unless(is_pair and B.ndim == 2 and A.shape in (B.shape, (1, *B.shape)))
    hand_back_unless(len(B) == B.shape[1] and math.isfinite(np.vdot(A, B)))
    lapack = importlib.import_module("scipy.linalg.lapack")  # pyRiemann depends on SciPy
    values, _, failed = lapack.dsygv(A.reshape(B.shape), B, jobz="N")
    hand_back_unless(not failed and values[0] > 0)
    logs = np.log(values).reshape(A.shape[:-1])
    squares = (logs * logs).sum(-1)
    return squares if squared else np.sqrt(squares)


def _distance_riemann(A: FloatArray, B: FloatArray, squared: bool = False) -> Any:
    if _is_worth_it((A, B, squared), _BREAK_EVEN_ORDER_OF_DISTANCE):
        return _geometry.distance_riemann(A, B, squared)
    return _one_distance(A, B, squared)


# The rest of pyRiemann calls these functions, and so gets faster too.
_REPLACEMENTS: dict[str, Function] = {
    "geometry.base:expm": lambda C: _functions.expm(C),
    "geometry.base:invsqrtm": lambda C: _functions.invsqrtm(C),
    "geometry.base:logm": lambda C: _functions.logm(C),
    "geometry.base:powm": lambda C, alpha: _functions.powm(C, alpha),
    "geometry.base:sqrtm": lambda C: _functions.sqrtm(C),
    "geometry.distance:distance_riemann": _distance_riemann,
    "geometry.distance:_pairwise_distance_riemann": lambda X, Y=None, squared=False: (
        _geometry.pairwise_distance(X, Y, squared=squared)
    ),
    "geometry.mean:mean_riemann": _mean_riemann,
    "geometry.tangentspace:tangent_space": lambda X, Cref, *, metric="riemann": (
        _geometry.tangent_space(X, Cref, metric=metric)
    ),
}


def _accepts(ours: Function, arguments: tuple[object, ...]) -> bool:
    """The distance decides for itself, since it has a quicker way for one large pair too."""
    return ours is _distance_riemann or _is_worth_it(arguments, _BREAK_EVEN_ORDER)


_PATCH = Patch("pyriemann", "0.12", _REPLACEMENTS, _accepts)


def patch_pyriemann() -> AbstractContextManager[object]:
    """Make pyRiemann use these kernels in this process, until `unpatch_pyriemann()`.

    As a `with` block, it lasts for the block. Complex matrices, tensors and all else that the
    kernels refuse still go to pyRiemann's own code, and so do a few large matrices, for which that
    is faster. A release whose functions take other parameters raises RuntimeError.
    """
    return _PATCH.install()


def unpatch_pyriemann() -> None:
    """Give pyRiemann its own functions back. Does nothing if it is not patched."""
    _PATCH.remove()
