"""Replaces some of pyRiemann's functions with these kernels, and restores them."""

import functools
import importlib
import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from poseseek._checks import FloatArray
from poseseek.spd import _functions, _geometry, _large, _means

_SUPPORTED = "0.12"

_Function = Callable[..., Any]


def _mean_riemann(X: FloatArray, *, init: Any = None, sample_weight: Any = None) -> FloatArray:
    """The mean in float64, as pyRiemann gives it.

    `tol` and `maxiter` are left out on purpose. With them the result depends on the steps taken, so
    the TypeError sends such a call to pyRiemann's own iteration.
    """
    return _means.mean_riemann(np.asarray(X, float), init=init, sample_weight=sample_weight)


def _one_distance(A: FloatArray, B: FloatArray, squared: bool = False) -> Any:
    """The LAPACK call that pyRiemann makes for one pair, without the checks around it."""
    is_pair = type(A) is type(B) is np.ndarray and A.dtype == B.dtype == np.float64
    if not (is_pair and B.ndim == 2 and A.shape in (B.shape, (1, *B.shape))):
        raise TypeError("expected two matrices")
    if len(B) != B.shape[1] or not math.isfinite(np.vdot(A, B)):
        raise ValueError("expected square matrices of finite values")
    lapack = importlib.import_module("scipy.linalg.lapack")  # pyRiemann depends on SciPy
    values, _, failed = lapack.dsygv(A.reshape(B.shape), B, jobz="N")
    if failed or not values[0] > 0:
        raise ValueError("expected positive definite matrices")
    logs = np.log(values).reshape(A.shape[:-1])
    squares = (logs * logs).sum(-1)
    return squares if squared else np.sqrt(squares)


# The keys are paths under pyriemann.geometry, and the lambdas have pyRiemann's parameter names.
# The rest of pyRiemann calls these functions, and so gets faster too.
_REPLACEMENTS: dict[str, _Function] = {
    "base.expm": lambda C: _functions.expm(C),
    "base.invsqrtm": lambda C: _functions.invsqrtm(C),
    "base.logm": lambda C: _functions.logm(C),
    "base.powm": lambda C, alpha: _functions.powm(C, alpha),
    "base.sqrtm": lambda C: _functions.sqrtm(C),
    "distance.distance_riemann": _geometry.distance_riemann,
    "distance._pairwise_distance_riemann": lambda X, Y=None, squared=False: (
        _geometry.pairwise_distance(X, Y, squared=squared)
    ),
    "mean.mean_riemann": _mean_riemann,
    "tangentspace.tangent_space": _geometry.tangent_space,
}

# The kernels solve a matrix in each SIMD lane, and take as long for one as for a full register.
# LAPACK keeps up with them on a single matrix of about this order, on two of twice it, and so on.
# pyRiemann's distance is the hardest to beat, since it needs no eigenvectors.
_EVEN_ORDER = 64
_EVEN_ORDERS = {"distance.distance_riemann": 20}
# What is tried where the kernels are not worth it.
_WITHOUT_KERNELS: dict[str, _Function] = {"distance.distance_riemann": _one_distance}

# From each original function to its replacement. It is empty while pyRiemann is not patched.
_installed: dict[_Function, _Function] = {}


def _is_worth_it(arguments: tuple[object, ...], even_order: int) -> bool:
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
    return order <= _large.NEVER_BATCHED and size * even_order >= order**3


def _with_fallback(original: _Function, path: str) -> _Function:
    even_order = _EVEN_ORDERS.get(path, _EVEN_ORDER)
    with_kernels, without = _REPLACEMENTS[path], _WITHOUT_KERNELS.get(path)

    @functools.wraps(original)
    def function(*args: Any, **kwargs: Any) -> Any:
        ours = with_kernels if _is_worth_it((*args, *kwargs.values()), even_order) else without
        if _installed and ours:
            try:
                return ours(*args, **kwargs)
            except (ValueError, TypeError):
                pass  # What we refuse gets pyRiemann's own answer or error.
        return original(*args, **kwargs)

    return function


def _rebind(swaps: dict[_Function, _Function]) -> None:
    """Swap functions wherever pyRiemann keeps them: in its modules and their dicts by metric."""
    by_id = {id(old): new for old, new in swaps.items()}
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] != "pyriemann" or module is None:
            continue
        scope = vars(module)
        tables = [t for key, t in scope.items() if type(t) is dict and key != "__builtins__"]
        for table in (scope, *tables):
            table.update({key: by_id[id(old)] for key, old in table.items() if id(old) in by_id})


def unpatch_pyriemann() -> None:
    """Give pyRiemann its own functions back. Does nothing if it is not patched."""
    _rebind({ours: original for original, ours in _installed.items()})
    _installed.clear()


class _Patch:
    def __init__(self, is_outermost: bool) -> None:
        self._is_outermost = is_outermost

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        if self._is_outermost:
            unpatch_pyriemann()


def patch_pyriemann() -> _Patch:
    """Make pyRiemann use these kernels in this process, until `unpatch_pyriemann()`.

    As a `with` block, it lasts for the block. Complex matrices, tensors and all else that the
    kernels refuse still go to pyRiemann's own code, and so do a few large matrices, for which that
    is faster.
    """
    version = importlib.import_module("pyriemann").__version__
    if version.split(".")[:2] != _SUPPORTED.split("."):
        raise RuntimeError(
            f"poseseek can patch pyRiemann {_SUPPORTED}, but {version} is installed. "
            f"Install it with: pip install 'pyriemann=={_SUPPORTED}.*'"
        )
    if _installed:
        return _Patch(is_outermost=False)
    found = {}
    for path in _REPLACEMENTS:
        module, name = path.split(".")
        original = getattr(importlib.import_module(f"pyriemann.geometry.{module}"), name)
        found[original] = _with_fallback(original, path)
    _installed.update(found)
    _rebind(found)
    return _Patch(is_outermost=True)
