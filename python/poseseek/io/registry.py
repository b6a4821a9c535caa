"""The formats that `load` reads: the built-in ones, and those that a program adds."""

from poseseek._checks import one_of
from poseseek.io.formats import (
    arrays,
    bvh,
    c3d,
    deeplabcut,
    json_poses,
    npz,
    ntu,
    nwb,
    openpose,
    parquet,
    pose_format,
    sleap,
    table,
    trc,
    yolo,
)
from poseseek.io.parsed import Format
from poseseek.io.video import reading as video

# Of the formats that share an ending, the first that recognises a file reads it.
_BUILT_IN = (
    arrays,
    npz,
    table,
    bvh,
    c3d,
    trc,
    ntu,
    sleap,
    deeplabcut,
    nwb,
    parquet,
    pose_format,
    yolo,
    openpose,
    json_poses,
    video,
)
_formats: dict[str, Format] = {
    format.name: format for module in _BUILT_IN for format in module.FORMATS
}
_BUILT_IN_NAMES = frozenset(_formats)


def register_format(format: Format) -> None:
    """Teach `load`, `find_recordings` and `Index.add_files` a format, in this process.

    It is asked before the built-in formats with the same ending. Registering a name again replaces
    the earlier format of that name, unless that one is built in.
    """
    global _formats
    if not isinstance(format, Format):
        raise TypeError(f"expected a poseseek.io.Format, got {type(format).__name__}")
    if format.name in _BUILT_IN_NAMES:
        raise ValueError(f"{format.name!r} is a built-in format: choose another name")
    others = {name: other for name, other in _formats.items() if name != format.name}
    _formats = {format.name: format} | others


def all_formats() -> list[Format]:
    return list(_formats.values())


def format_named(name: str) -> Format:
    return _formats[one_of(name, "format", tuple(_formats))]


def formats_with_suffix(suffix: str) -> list[Format]:
    return [format for format in _formats.values() if suffix in format.suffixes]
