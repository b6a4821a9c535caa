"""The datasets of an HDF5 file that is not trusted."""

import importlib.util
import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek.io import limits
from poseseek.io.errors import extra_module


def _dataset(file: Any, name: str) -> Any:
    """A dataset, unless it lies in another file or declares far more than the file holds."""
    h5py = extra_module("h5py", "Reading HDF5")
    if not isinstance(file.get(name, getlink=True), h5py.HardLink):
        raise ValueError(f"it has no dataset {name!r}")
    found = file[name]
    if found.external or found.is_virtual:
        raise ValueError(f"{name!r} is stored in another file")
    declared = math.prod(found.shape) * found.dtype.itemsize
    limits.check_count(declared, limits.unpacked_bytes(file.id.get_filesize()), f"bytes in {name}")
    return found


def array(file: Any, name: str) -> NDArray[Any]:
    found = _dataset(file, name)
    if _is_only_deflated(found) and importlib.util.find_spec("deflate"):
        return _inflated(found, file.id.get_filesize())
    return np.asarray(found[()])


def _is_only_deflated(found: Any) -> bool:
    """Whether it holds floats, deflate is its one filter, and every chunk has been written."""
    if found.dtype.kind != "f" or found.compression != "gzip":
        return False
    chunks = math.prod(-(-n // step) for n, step in zip(found.shape, found.chunks, strict=True))
    return bool(
        found.id.get_create_plist().get_nfilters() == 1 and found.id.get_num_chunks() == chunks
    )


def _inflated(found: Any, file_bytes: int) -> NDArray[Any]:
    """Unpacking takes most of the time, and libdeflate does it twice as fast as HDF5's zlib."""
    import deflate

    values, chunk = np.empty(found.shape, found.dtype), found.chunks
    size = math.prod(chunk) * values.itemsize
    limits.check_count(size, limits.unpacked_bytes(file_bytes), "bytes in a chunk")
    limits.check_count(found.id.get_storage_size(), file_bytes, "bytes of chunks")
    for corner in itertools.product(*map(range, itertools.repeat(0), values.shape, chunk)):
        is_raw, data = found.id.read_direct_chunk(corner)
        block = np.frombuffer(data if is_raw else deflate.zlib_decompress(data, size), values.dtype)
        place = values[tuple(slice(at, at + n) for at, n in zip(corner, chunk, strict=True))]
        # A chunk at the edge is stored whole.
        place[...] = block.reshape(chunk)[tuple(map(slice, place.shape))]
    return values
