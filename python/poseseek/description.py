"""Plain descriptions, from which the C++ core builds its models and which an exported file holds.

cpp/bindings/description.hpp says what one may contain, and cpp/core/prepared reads them.
"""

from collections.abc import Iterable
from os import PathLike
from typing import Literal

from poseseek._checks import positive_number
from poseseek._core.prepared import FILE_MARK, encoded
from poseseek.files import FileKind, starts_with, whole_file
from poseseek.pose import Setup, Skeleton, as_skeleton
from poseseek.pose.axes import axis_and_sign, checked_up

Description = dict[str, object]

EXPORT = FileKind("an exported model", (".psx",), starts_with(FILE_MARK), needs_ending=False)


def header(
    kind: Literal["spotter", "detector", "classifier", "query"],
    setup: Setup,
    labels: Iterable[object],
) -> Description:
    """What every kind of model states: the frames that it reads, and what it calls its answers."""

    def named(names: Iterable[object]) -> list[Description]:
        return [{"name": str(name).encode(errors="backslashreplace")} for name in names]

    axis, sign = axis_and_sign(setup.up)
    return {
        "kind": kind,
        "joints": named(setup.skeleton.joints),
        "labels": named(labels),
        "dimensions": setup.dimensions,
        "fps": setup.fps,
        "up_axis": axis,
        "up_sign": sign,
    }


def setup_like(
    usual: Setup, skeleton: Skeleton | str | None, fps: float | None, up: str | None
) -> Setup:
    """A model's usual setup, with whatever the user gave in its place."""
    return Setup(
        usual.skeleton if skeleton is None else as_skeleton(skeleton),
        usual.dimensions,
        usual.up if up is None else checked_up(up, usual.dimensions),
        usual.fps if fps is None else positive_number(fps, "fps"),
    )


def write_export(path: str | PathLike[str], description: Description) -> None:
    """The file appears whole or not at all, and replaces only an earlier export."""
    with whole_file(path, EXPORT) as partial:
        partial.write_bytes(encoded(description))
