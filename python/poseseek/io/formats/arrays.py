"""NumPy arrays, in memory or in an .npy file."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from poseseek._checks import float_array
from poseseek.io import limits
from poseseek.io.errors import library_errors
from poseseek.io.formats.flat import STRIDES, fits_a_layout, from_rows
from poseseek.io.parsed import Format, Hints, Parsed
from poseseek.io.points import coordinates_of, without_lost


def could_be_joints(shape: tuple[int, ...]) -> bool:
    is_flat = len(shape) == 2 and fits_a_layout(shape[1])
    return is_flat or (len(shape) in (3, 4) and shape[-1] in STRIDES)


def holds_poses(path: Path) -> bool:
    """Whether it has the shape of joints. A damaged file counts, to be reported."""
    try:
        return could_be_joints(_mapped(path).shape)
    except ValueError:
        return True


def from_array(value: ArrayLike, hints: Hints) -> Parsed:
    parsed = _as_it_is(value, hints)
    # A pose in 3D is left unread, since it may be a long capture that is mapped from its file.
    parsed.tracks = {
        label: without_lost(track) if track.shape[2] == 2 else track
        for label, track in parsed.tracks.items()
    }
    return parsed


def _as_it_is(value: ArrayLike, hints: Hints) -> Parsed:
    try:
        array = float_array(value, "the array")
    except TypeError as error:
        raise ValueError(error) from None
    if array.ndim == 2:
        return from_rows(array, hints)
    if array.ndim not in (3, 4) or array.shape[-1] not in STRIDES:
        raise ValueError(
            "expected an array of (frames, joints, 2 or 3), (frames, people, joints, 2 or 3) or "
            f"(frames, values), got {array.shape}"
        )
    if array.ndim == 3:
        return Parsed({"0": coordinates_of(array, hints)})
    people = array if array.shape[0] < array.shape[1] else array.swapaxes(0, 1)
    limits.check_count(len(people), limits.MAX_PEOPLE_IN_FRAME, "people")
    return Parsed({str(i): coordinates_of(one, hints) for i, one in enumerate(people)})


def _mapped(path: Path) -> Any:
    npy: Any = np.lib.format
    with library_errors("a whole .npy file of numbers, not of objects"):
        return npy.open_memmap(path, mode="r")


def read(path: Path, hints: Hints) -> Parsed:
    """What is loaded must not depend on the file, which may be rewritten or cut short later."""
    mapped = _mapped(path)  # checks the declared size against the file's, before any is allocated
    order: Literal["C", "F"] = "C" if mapped.flags.c_contiguous else "F"
    with library_errors("a whole .npy file"):
        values = np.fromfile(path, mapped.dtype, mapped.size, offset=mapped.offset)
        array = values.reshape(mapped.shape, order=order)
    return from_array(array, hints)


FORMATS = [Format("npy", read, (".npy",), holds_poses, is_size_limited=False)]
