"""DeepLabCut's .h5 files, which are pandas data frames, and other tables of poses stored so."""

from pathlib import Path

from poseseek.io.formats import hdf5, pandas_hdf5, table
from poseseek.io.formats.typed_table import from_table
from poseseek.io.parsed import Format, Hints, Parsed
from poseseek.pose.naming import some_of

_SIGNATURE = b"\x89HDF"


def _keys_with_poses(frames: dict[str, hdf5.Group]) -> list[str]:
    return [key for key, group in frames.items() if pandas_hdf5.header_of(group).meaning()]


def _chosen(file: hdf5.Group, key: str | None) -> hdf5.Group:
    if not (frames := dict(pandas_hdf5.frames_in(file))):
        raise ValueError(hdf5.contents(file))
    if key is None:
        keys = list(frames) if len(frames) == 1 else _keys_with_poses(frames)
    else:
        keys = [name for name in frames if name == key.strip("/")]
    if len(keys) != 1:
        raise ValueError(f"it holds the tables {some_of(frames)}: choose one with key= or --key")
    return frames[keys[0]]


def _is_hdf5(path: Path) -> bool:
    if path.suffix.lower() in hdf5.SUFFIXES:
        return True
    if not path.is_file():  # a pipe can be read only once
        return False
    with path.open("rb") as file:
        return file.read(len(_SIGNATURE)) == _SIGNATURE


def read(path: Path, hints: Hints) -> Parsed:
    if not _is_hdf5(path):
        return table.read(path, hints)
    with hdf5.opened(path, "an HDF5 file of DeepLabCut, SLEAP or pandas") as file:
        stored = pandas_hdf5.table_of(_chosen(file, hints.key))
    parsed = from_table(stored, hints)
    parsed.format = parsed.format or "table"
    return parsed


def holds_poses(path: Path) -> bool:
    with hdf5.opened(path, "an HDF5 file") as file:
        return bool(_keys_with_poses(dict(pandas_hdf5.frames_in(file))))


FORMATS = [
    Format(
        "deeplabcut",
        read,
        hdf5.SUFFIXES,
        holds_poses,
        needs=hdf5.NEEDS,
        gives_way_to=lambda other: other.name == "table",
    )
]
