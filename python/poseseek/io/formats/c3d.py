"""C3D marker files. The c3d package reads the parameters; the frames are decoded all at once."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from poseseek.io.errors import extra_module, library_errors
from poseseek.io.parsed import Format, Hints, Parsed
from poseseek.io.people import named
from poseseek.io.points import blank_zeros, single
from poseseek.io.timing import stored_rate

_BLOCK = 512
# Groups of points that hold a model's output rather than a position.
_NOT_POSITIONS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")


def _reader(file: BinaryIO) -> Any:
    class Reader(extra_module("c3d", "Reading C3D").Reader):  # type: ignore[misc]
        def _check_metadata(self) -> None:
            """Real files contradict themselves about the analog channels, which are not needed."""

    return Reader(file)


def _texts(reader: Any, name: str) -> list[str]:
    parameter = reader.get(f"POINT:{name}")
    if parameter is None or not parameter.bytes:
        return []
    return [str(text).strip(" \0") for text in np.ravel(parameter.string_array)]


def _labels(reader: Any, count: int) -> list[str]:
    """A parameter holds 255 labels at most; LABELS2 and so on hold the rest."""
    labels, part = _texts(reader, "LABELS"), 2
    while len(labels) < count and (more := _texts(reader, f"LABELS{part}")):
        labels, part = labels + more, part + 1
    return (labels + [""] * count)[:count]


def _words(data: bytes, processor: str, is_float: bool) -> NDArray[Any]:
    order = ">" if processor == "MIPS" else "<"
    if not is_float:
        return np.frombuffer(data, f"{order}i2")
    if processor != "DEC":
        return np.frombuffer(data, f"{order}f4")
    # A DEC float has its halves swapped, and an exponent that is larger by two.
    bits = np.frombuffer(data, "<u4")
    return np.asarray(((bits << 16) | (bits >> 16)).view(np.float32) / 4)


def read(path: Path, hints: Hints) -> Parsed:
    with path.open("rb") as file:
        with library_errors("a C3D file"):
            reader = _reader(file)
            header = reader.header
            count, scale, rate = int(header.point_count), header.scale_factor, header.frame_rate
            declared = int(reader.last_frame) - int(reader.first_frame) + 1
            labels = _labels(reader, count)
            derived = {label for group in _NOT_POSITIONS for label in _texts(reader, group)}
            screen_up = "".join(_texts(reader, "Y_SCREEN")).lower()
        if not count or header.data_block < 1:
            raise ValueError("expected markers, but it has none")
        start = (int(header.data_block) - 1) * _BLOCK
        width = 4 * count + int(header.analog_count)
        frame_bytes = width * (4 if scale < 0 else 2)
        frames = max(0, min(declared, (path.stat().st_size - start) // frame_bytes))
        file.seek(start)
        words = _words(file.read(frames * frame_bytes), reader.proc_type, scale < 0)
    values = words.reshape(frames, width)[:, : 4 * count].reshape(frames, count, 4)
    points = single(values[..., :3] if scale < 0 else values[..., :3] * np.float32(scale))
    points[values[..., 3] < 0] = np.nan  # the residual
    markers = [i for i, label in enumerate(labels) if not label or label not in derived]
    if len(markers) < count:
        points = points.take(markers, axis=1)

    parsed = named(blank_zeros(points), [labels[i] for i in markers])
    parsed.fps = stored_rate(rate)
    parsed.up = screen_up if screen_up in ("+x", "+y", "+z") else "+z"
    parsed.has_floor = True
    parsed.note_frame_count(declared, frames)
    return parsed


FORMATS = [Format("c3d", read, (".c3d",), needs=("c3d", "formats"))]
