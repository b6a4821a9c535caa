"""The groups, datasets and attributes of an HDF5 file that is not trusted."""

import importlib.util
import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from poseseek.io import limits
from poseseek.io.errors import extra_module, library_errors
from poseseek.io.formats.hdf5_heaps import CheckedFile
from poseseek.pose.naming import some_of

# h5py is optional and has no type stubs. A file is a group, and a node is a group or a dataset.
Group: TypeAlias = Any
Dataset: TypeAlias = Any
Node: TypeAlias = Any

SUFFIXES = (".h5", ".hdf5", ".hdf")
NEEDS = ("h5py", "formats")
_MOST_LINKS = 64


def _h5py() -> Any:
    return extra_module("h5py", "Reading HDF5")


@contextmanager
def opened(path: Path, expected: str) -> Iterator[Group]:
    """The file. Whatever goes wrong in reading it is reported as a ValueError."""
    # Each dataset is read once and whole, so a cache of chunks would only add a copy.
    with (
        library_errors(expected),
        CheckedFile(path) as source,
        _h5py().File(source, "r", rdcc_nbytes=0) as file,
    ):
        yield file


def contents(group: Group) -> str:
    """What a group holds, in words for an error."""
    return f"it holds {some_of(group) or 'nothing'}"


def member(group: Group, path: str) -> Node:
    """The group or dataset at a path, or None. Links are followed, but never to another file."""
    h5py, steps = _h5py(), path.split("/")
    for _ in range(_MOST_LINKS):
        if not steps:
            return group
        step = steps.pop(0)
        link = group.get(step, getlink=True) if isinstance(group, h5py.Group) else None
        if link is None:
            return None
        if isinstance(link, h5py.HardLink):
            group = group[step]
        elif isinstance(link, h5py.SoftLink):
            group = group.file if link.path.startswith("/") else group
            steps[:0] = filter(None, link.path.split("/"))
        else:
            raise ValueError(f"{path!r} is stored in another file")
    raise ValueError(f"the links to {path!r} never end")


def groups_in(group: Group) -> Iterator[tuple[str, Group]]:
    """The groups that are stored in a group, without those that it only links to."""
    h5py = _h5py()
    for name in group:
        is_stored = isinstance(group.get(name, getlink=True), h5py.HardLink)
        if is_stored and group.get(name, getclass=True) is h5py.Group:
            yield name, group[name]


def _is_sound(dtype: np.dtype[Any]) -> bool:
    """h5py widens a damaged field of a record, and then writes past the end of its buffer."""
    end = 0
    for field, offset, *_ in sorted((dtype.fields or {}).values(), key=lambda field: field[1]):
        if offset < end or not _is_sound(field.base):
            return False
        end = offset + field.itemsize
    return end <= dtype.itemsize


def dataset(group: Group, name: str) -> Dataset:
    """A dataset, unless it lies in another file or declares far more than the file holds."""
    found = member(group, name)
    if not isinstance(found, _h5py().Dataset):
        raise ValueError(f"it has no dataset {name!r}")
    if found.external or found.is_virtual:
        raise ValueError(f"{name!r} is stored in another file")
    if not _is_sound(found.dtype):
        raise ValueError(f"the type of {name!r} is damaged")
    check_bytes(group, found.size * found.dtype.itemsize, name)
    return found


def _check_plain(stored: Any, name: str) -> None:
    """HDF5 takes a string whose type is damaged for a sequence, and crashes in reading it."""
    if stored.dtype.hasobject and stored.get_type().get_class() != _h5py().h5t.STRING:
        raise ValueError(f"{name!r} is neither text nor numbers")


def attribute(found: Node, name: str, default: Any = None) -> Any:
    """A text or a number. Without a default, it must be there."""
    if name not in found.attrs:
        if default is None:
            raise ValueError(f"{found.name} lacks the attribute {name!r}")
        return default
    _check_plain(found.attrs.get_id(name), name)
    return found.attrs[name]


def check_bytes(group: Group, declared: int, name: str) -> None:
    limits.check_count(declared, limits.unpacked_bytes(_file_bytes(group)), f"bytes in {name}")


def _file_bytes(group: Group) -> int:
    return int(_h5py().h5i.get_file_id(group.id).get_filesize())


def array(group: Group, name: str) -> NDArray[Any]:
    return values_of(dataset(group, name))


def values_of(found: Dataset) -> NDArray[Any]:
    """All that a `dataset` holds."""
    _check_plain(found.id, found.name)
    if _is_only_deflated(found) and importlib.util.find_spec("deflate"):
        return _inflated(found, _file_bytes(found))
    try:
        if (
            found.dtype.hasobject
            or not found.size
            or found.id.get_type().get_size() != found.dtype.itemsize
        ):
            return np.asarray(found[()])
        # Asked for in its stored type, a table of records is not converted field by field.
        values, everything = np.empty(found.shape, found.dtype), _h5py().h5s.ALL
        found.id.read(everything, everything, values, found.id.get_type())
        return values
    except OSError:
        _check_filters(found)
        raise


def _check_filters(found: Dataset) -> None:
    settings = found.id.get_create_plist()
    for code, _, _, name in map(settings.get_filter, range(settings.get_nfilters())):
        if not _h5py().h5z.filter_avail(code):
            raise ValueError(
                f"it is compressed with {text(name) or code}, which h5py lacks: save it with zlib, "
                "or install and import hdf5plugin first"
            )


def text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def texts(group: Group, name: str) -> list[str]:
    """The strings in a dataset of any shape; none if there is no such dataset."""
    return list(map(text, array(group, name).ravel().tolist())) if name in group else []


def _is_only_deflated(found: Dataset) -> bool:
    """Whether it holds floats, deflate is its one filter, and every chunk has been written."""
    if found.dtype.kind != "f" or found.compression != "gzip":
        return False
    chunks = math.prod(-(-n // step) for n, step in zip(found.shape, found.chunks, strict=True))
    return bool(
        found.id.get_create_plist().get_nfilters() == 1 and found.id.get_num_chunks() == chunks
    )


def _inflated(found: Dataset, file_bytes: int) -> NDArray[Any]:
    """Unpacking takes most of the time, and libdeflate does it twice as fast as HDF5's zlib."""
    import deflate

    values, chunk = np.empty(found.shape, found.dtype), found.chunks
    size = math.prod(chunk) * values.itemsize
    limits.check_count(size, limits.unpacked_bytes(file_bytes), "bytes in a chunk")
    limits.check_count(found.id.get_storage_size(), file_bytes, "bytes of chunks")
    starts = list(map(range, itertools.repeat(0), values.shape, chunk))
    spans = ([slice(at, at + axis.step) for at in axis] for axis in starts)
    read = found.id.read_direct_chunk
    for corner, span in zip(itertools.product(*starts), itertools.product(*spans), strict=True):
        is_raw, data = read(corner)
        data = data if is_raw else deflate.zlib_decompress(data, size)
        block, place = np.ndarray(chunk, values.dtype, data), values[span]
        # A chunk at the edge is stored whole.
        place[...] = block if place.shape == chunk else block[tuple(map(slice, place.shape))]
    return values
