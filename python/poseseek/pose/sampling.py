"""A quick look at a long recording, which need not read all of a memory-mapped file."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Items = TypeVar("Items", NDArray[Any], list[str])


def evenly_spaced(items: Items, count: int) -> Items:
    """Every nth item, so that at least `count` are left, or else all."""
    return items[:: max(1, len(items) // count)]


def is_usable(values: NDArray[Any]) -> NDArray[np.bool_]:
    """False for NaN, and for a damaged file's huge values, whose sums would overflow."""
    return np.asarray(np.abs(values) < 1e30)


def usable(values: NDArray[Any]) -> NDArray[np.float64]:
    """A float64 copy, with NaN for the values that are not usable."""
    copy = np.array(values, np.float64)
    copy[~is_usable(copy)] = np.nan
    return copy
