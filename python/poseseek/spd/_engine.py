"""The routine behind every spectral function. It picks the solver and writes error messages."""

import math
from numbers import Real
from typing import Any

import numpy as np

from poseseek._checks import FloatArray, positive_number, thread_count
from poseseek._core import spd as _core
from poseseek.spd import _codes as codes
from poseseek.spd import _large

_KINDS = {
    "reeig": codes.IDENTITY,
    "logm": codes.LOG,
    "expm": codes.EXP,
    "sqrtm": codes.SQRT,
    "invsqrtm": codes.INVSQRT,
    "powm": codes.POWER,
}
_LEAST_SINGLE = float(np.finfo(np.float32).smallest_subnormal)


def function(name: str, eps: float | None = None, alpha: float = 1.0) -> codes.Function:
    """A spectral function by its public name, with an optional floor under the eigenvalues."""
    kind = _KINDS[name]
    if kind == codes.POWER and not (isinstance(alpha, Real) and math.isfinite(alpha)):
        raise ValueError(f"alpha must be a finite real number, got {alpha!r}")
    if eps is None:
        return kind, codes.NO_FLOOR, float(alpha)
    if kind == codes.IDENTITY and eps == 0:
        return kind, 0.0, 1.0
    return kind, positive_number(eps, "eps"), float(alpha)


def flatten(array: FloatArray, kept: int = 2) -> FloatArray:
    """Merge all but the last `kept` axes into one."""
    if array.ndim == kept + 1:
        return array
    return array.reshape(math.prod(array.shape[:-kept]), *array.shape[-kept:])


def subscript(name: str, index: int, batch: tuple[int, ...]) -> str:
    """How a message names a matrix, such as "a[2, 0]", from its index in the flattened batch."""
    return f"{name}[{', '.join(map(str, np.unravel_index(index, batch)))}]" if batch else name


def _readable_error(
    error: Exception, name: str, batch: tuple[int, ...], dtype: object, whitened: bool = False
) -> ValueError:
    fault, index, least, greatest = error.args
    spectrum = f"its least eigenvalue is {least:.3g} and its greatest {greatest:.3g}"
    if whitened:
        spectrum = f"relative to the other matrix, {spectrum}"
    remedy = f"Put a floor under the eigenvalues with {'' if whitened else 'eps= or '}reeig"
    reason = {
        codes.NOT_FINITE: "holds a NaN or an infinity",
        codes.DOMAIN: f"is not positive definite in {dtype}: {spectrum}. {remedy}",
        codes.OVERFLOW: f"gives a result too large for {dtype}: {spectrum}",
        codes.NO_DERIVATIVE: f"has no finite gradient: {spectrum}. {remedy}",
    }[fault]
    return np.linalg.LinAlgError(f"matrix {subscript(name, index, batch)} {reason}")


def transform(
    a: FloatArray,
    function: codes.Function,
    wanted: int,
    threads: int | None,
    *,
    name: str = "a",
    part: int = codes.LOWER,
    whiteners: FloatArray | None = None,
    pairing: int = codes.MATCHED,
) -> tuple[Any, Any, Any]:
    """Return (result, values, vectors) with one batch axis, and None for those not wanted."""
    flat = flatten(a)
    if 0 < function[1] < _LEAST_SINGLE and a.itemsize == 4:
        raise ValueError(f"eps={function[1]!r} rounds to 0 in float32")
    large = a.shape[-1] > _large.ALWAYS_BATCHED and _large.is_faster(flat)
    solve = _large.transform if large else _core.transform
    try:
        return solve(flat, function, part, wanted, whiteners, pairing, thread_count(threads))
    except _core.MatrixError as error:
        raise _readable_error(error, name, a.shape[:-2], a.dtype, whiteners is not None) from None


def apply(
    a: FloatArray, function: codes.Function, threads: int | None, name: str = "a"
) -> FloatArray:
    """The function of each matrix, in the shape of `a`. Errors call the argument `name`."""
    result: FloatArray = transform(a, function, codes.MATRIX, threads, name=name)[0]
    return result if a.ndim == 3 else result.reshape(a.shape)


def pull_back(
    function: codes.Function,
    values: FloatArray,
    vectors: FloatArray,
    gradients: FloatArray,
    batch: tuple[int, ...],
    threads: int | None,
) -> FloatArray:
    """The backward pass: from the gradients of the results, those of the input matrices.

    `values` and `vectors` must be as `transform` gave them, without SORTED.
    """
    flat = flatten(gradients, gradients.ndim - len(batch))
    pull = _large.pull_back if vectors.shape[-1] > _large.ALWAYS_BATCHED else _core.pull_back
    try:
        result = pull(function, values, vectors, flat, thread_count(threads))
    except _core.MatrixError as error:
        raise _readable_error(error, "a", batch, values.dtype) from None
    return result.reshape(batch + vectors.shape[1:])
