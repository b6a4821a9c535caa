"""NumPy arrays, in memory or in an .npy file."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from poseseek._checks import float_array
from poseseek.io import limits
from poseseek.io.formats.flat import from_rows
from poseseek.io.parsed import Hints, Parsed
from poseseek.io.points import coordinates_of


def from_array(value: ArrayLike, hints: Hints) -> Parsed:
    try:
        array = float_array(value, "the array")
    except TypeError as error:
        raise ValueError(error) from None
    if array.ndim == 2:
        return from_rows(array, hints)
    if array.ndim not in (3, 4) or array.shape[-1] not in (2, 3, 4, 7):
        raise ValueError(
            "expected an array of (frames, joints, 2 or 3), (frames, people, joints, 2 or 3) or "
            f"(frames, values), got {array.shape}"
        )
    if array.ndim == 3:
        return Parsed({"0": coordinates_of(array, hints)})
    people = array if array.shape[0] < array.shape[1] else array.swapaxes(0, 1)
    limits.check_count(len(people), limits.MAX_PEOPLE_IN_FRAME, "people")
    return Parsed({str(i): coordinates_of(one, hints) for i, one in enumerate(people)})


def read(path: Path, hints: Hints) -> Parsed:
    try:
        array: Any = np.lib.format.open_memmap(path, mode="r")  # type: ignore[no-untyped-call,unused-ignore]
    except OSError:
        raise
    except Exception as error:  # the header's parser raises several kinds
        raise ValueError(f"expected a whole .npy file of numbers, not objects: {error}") from None
    return from_array(array, hints)
