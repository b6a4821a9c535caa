"""Replaces some of pyRiemann's functions with these kernels, and restores them."""

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from poseseek._checks import FloatArray
from poseseek.spd import _functions, _geometry, _means

_SUPPORTED = "0.12"

_Function = Callable[..., Any]


def _mean_riemann(X: FloatArray, *, init: Any = None, sample_weight: Any = None) -> FloatArray:
    """The mean in float64, as pyRiemann gives it.

    `tol` and `maxiter` are left out on purpose. With them the result depends on the steps taken, so
    the TypeError sends such a call to pyRiemann's own iteration.
    """
    return _means.mean_riemann(np.asarray(X, float), init=init, sample_weight=sample_weight)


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

# From each original function to its replacement. It is empty while pyRiemann is not patched.
_installed: dict[_Function, _Function] = {}


def _is_supported(value: object) -> bool:
    if type(value) is np.ndarray:
        return value.dtype.char in "fd"
    return value is None or isinstance(value, (str, int, float, np.floating, np.integer))


def _with_fallback(original: _Function, ours: _Function) -> _Function:
    @functools.wraps(original)
    def function(*args: Any, **kwargs: Any) -> Any:
        if _installed and all(map(_is_supported, (*args, *kwargs.values()))):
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
    kernels refuse still go to pyRiemann's own code.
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
    for path, ours in _REPLACEMENTS.items():
        module, name = path.split(".")
        original = getattr(importlib.import_module(f"pyriemann.geometry.{module}"), name)
        found[original] = _with_fallback(original, ours)
    _installed.update(found)
    _rebind(found)
    return _Patch(is_outermost=True)
