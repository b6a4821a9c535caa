"""The interface through which `poseseek.nn` computes spectral functions and their derivatives."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek.spd import _codes as codes
from poseseek.spd import _differences, _engine
from poseseek.spd._layout import order_of, triangle

__all__ = ["Spectral", "order_of", "triangle"]


class Spectral:
    """V f(max(Λ, eps)) Vᵀ of a matrix's symmetric part, for the f of a function such as "logm".

    With `lower`, `apply` reads only the lower triangle, as `eigh` does.
    """

    __slots__ = ("_function", "_part", "name")

    def __init__(
        self, name: str, eps: float | None = None, alpha: float = 1.0, lower: bool = False
    ) -> None:
        self.name, self._function = name, _engine.function(name, eps, alpha)
        self._part = codes.LOWER if lower else codes.MEAN

    @property
    def reads_lower(self) -> bool:
        return self._part == codes.LOWER

    @property
    def eps(self) -> float:
        """The `eps` that was given, or −∞ if there was none."""
        return self._function[1]

    @property
    def floor(self) -> float:
        """What eigenvalues are raised to: `eps`, else 0 for a root, else −∞."""
        return max(self.eps, 0) if codes.is_root(self._function) else self.eps

    @property
    def power(self) -> float:
        """The exponent, unless this is "logm" or "expm"."""
        return codes.power_of(self._function)

    def apply(
        self, x: FloatArray, as_vector: bool, record: bool, threads: int
    ) -> tuple[FloatArray, Any, Any]:
        """The result for (..., n, n), and if `record` is set the two arrays for `pull_back`."""
        wanted = codes.VECTOR if as_vector else codes.MATRIX
        wanted |= codes.VALUES | codes.VECTORS if record else 0
        result, values, vectors = _engine.transform(
            x, self._function, wanted, threads, name="x", part=self._part
        )
        return result.reshape(x.shape[:-2] + result.shape[1:]), values, vectors

    def pull_back(
        self,
        values: FloatArray,
        vectors: FloatArray,
        grad: FloatArray,
        batch: tuple[int, ...],
        threads: int,
    ) -> FloatArray:
        """The gradient of sum(grad * result) with respect to x, whose batch axes are `batch`."""
        return _engine.pull_back(self._function, values, vectors, grad, batch, threads)

    def divided_differences(
        self, values: FloatArray, order: int
    ) -> tuple[FloatArray, NDArray[np.int32]]:
        """(table, places) for rising eigenvalues λ of shape (..., n), which may repeat.

        The difference f[λᵢ, λⱼ, …] of order + 1 eigenvalues is `table[..., places[i, j, …]]`.
        """
        return _differences.divided_differences(self._function, values, order)
