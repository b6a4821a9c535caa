"""NumPy arrays, in memory or in an .npy file."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from poseseek._checks import float_array
from poseseek._platform import mapping_within_the_file
from poseseek.io.errors import library_errors
from poseseek.io.meaning.arrangement import could_be_joints, from_axes, from_rows
from poseseek.io.parsed import Format, Hints, Parsed


def holds_poses(path: Path) -> bool:
    return could_be_joints(_mapped(path).shape)


def from_array(value: ArrayLike, hints: Hints) -> Parsed:
    try:
        array = float_array(value, "the array")
    except TypeError as error:
        raise ValueError(error) from None
    return from_rows(array, hints) if array.ndim == 2 else from_axes(array, hints)


def _mapped(path: Path) -> "np.memmap[Any, Any]":
    npy: Any = np.lib.format
    with library_errors("a whole .npy file of numbers, not of objects"), mapping_within_the_file():
        mapped: np.memmap[Any, Any] = npy.open_memmap(path, mode="r")
    return mapped


def read(path: Path, hints: Hints) -> Parsed:
    """The array is copied into memory, since its file may be rewritten or cut short later."""
    mapped = _mapped(path)  # checks the declared size against the file's, before any is allocated
    order: Literal["C", "F"] = "C" if mapped.flags.c_contiguous else "F"
    with library_errors("a whole .npy file"):
        values = np.fromfile(path, mapped.dtype, mapped.size, offset=mapped.offset)
        array = values.reshape(mapped.shape, order=order)
    return from_array(array, hints)


FORMATS = [Format("npy", read, (".npy",), holds_poses, is_size_limited=False)]
