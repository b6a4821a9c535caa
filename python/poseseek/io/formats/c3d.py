"""C3D marker files. The c3d package reads the parameters; the frames are decoded all at once."""

import itertools
import re
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek.io.errors import extra_module, library_errors
from poseseek.io.owners import people_by_names
from poseseek.io.parsed import Format, Hints, Parsed
from poseseek.io.points import as_float32, blank_zeros
from poseseek.io.timing import stored_rate
from poseseek.pose.naming import some_of

_BLOCK = 512
_WORD = 1 << 16
# Groups of points that hold a model's output rather than a position.
_NOT_POSITIONS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")
# Programs that rewrite a file often lose those groups, but keep names such as LHipAngles.
_OUTPUT_NAME = re.compile(r"[A-Za-z_](Angles?|Forces?|Moments?|Powers?|GRF)$")


def _reader(file: BinaryIO) -> Any:
    class Reader(extra_module("c3d", "Reading C3D").Reader):  # type: ignore[misc]
        def _check_metadata(self) -> None:
            """Real files contradict themselves about the analog channels, which are not needed."""

    return Reader(file)


def _texts(reader: Any, name: str) -> list[str]:
    """A parameter holds 255 texts at most; LABELS2 and so on hold the rest of LABELS."""
    texts: list[str] = []
    for part in itertools.chain([""], itertools.count(2)):
        if (parameter := reader.get(f"POINT:{name}{part}")) is None or not parameter.bytes:
            break
        width, data = (parameter.dimensions or [1])[0], parameter.bytes
        cells = (data[at : at + width].strip(b" \0") for at in range(0, len(data), width))
        texts += map(reader._dtypes.decode_string, cells)
    return texts


def _count(reader: Any, name: str) -> int:
    """A count that is stored as a float, or as one or two unsigned words; 0 if there is none."""
    parameter = reader.get(name)
    if parameter is None or not parameter.bytes:
        return 0
    if parameter.bytes_per_element == 4:
        value = float(parameter.float_value)
        return int(value) if 0 < value < 2**32 else 0
    words = np.frombuffer(parameter.bytes, ">u2" if reader.proc_type == "MIPS" else "<u2")
    return sum(int(word) * _WORD**place for place, word in enumerate(words[:2]))


class _Declared(NamedTuple):
    """The numbers of frames that a file declares, in its several places."""

    counts: list[int]
    # The most that is declared in a field which is full, and so may stand for any greater number.
    at_least: int


def _declared(reader: Any) -> _Declared:
    spans = [
        (int(reader.header.first_frame), int(reader.header.last_frame)),
        (1, _count(reader, "POINT:FRAMES")),
        (1, _count(reader, "POINT:LONG_FRAMES")),
        (_count(reader, "TRIAL:ACTUAL_START_FIELD"), _count(reader, "TRIAL:ACTUAL_END_FIELD")),
    ]
    counts = [last - first + 1 for first, last in spans if 0 < last != _WORD - 1 and first <= last]
    full = [last - first + 1 for first, last in spans if last == _WORD - 1]
    return _Declared(counts, max(full, default=0))


def _frame_count(declared: _Declared, data_bytes: int, frame_bytes: int) -> int | None:
    """How many frames there should be, or None if only the end of the data tells.

    Writers leave some of the counts stale, or let them wrap around at 65,536. The right one
    accounts for the data up to the padding of the last block.
    """
    held = data_bytes // frame_bytes
    unwrapped = [
        count + (held - count) // _WORD * _WORD for count in declared.counts if count < held
    ]
    for count in (*declared.counts, *unwrapped):
        if 0 <= data_bytes - count * frame_bytes <= _BLOCK:
            return count
    most = max([*declared.counts, declared.at_least])
    return most if most > declared.at_least or most >= held else None


def _without_padding(words: NDArray[Any], least: int) -> NDArray[Any]:
    """Drops the frames of zeros that fill the last block."""
    sure = max(least, len(words) - _BLOCK // words[0].nbytes)
    filled = np.flatnonzero(words[sure:].any(axis=1))
    return words[: sure + (filled[-1] + 1 if len(filled) else 0)]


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
            declared = _declared(reader)
            labels = (_texts(reader, "LABELS") + [""] * count)[:count]
            # The rotations of segments, in a file that has them, follow the frames.
            rotations = _count(reader, "ROTATION:USED") and _count(reader, "ROTATION:DATA_START")
            derived = {label for group in _NOT_POSITIONS for label in _texts(reader, group)}
            screen_up = "".join(_texts(reader, "Y_SCREEN")).lower()
        if not count or header.data_block < 1:
            raise ValueError("expected markers, but it has none")
        start = (int(header.data_block) - 1) * _BLOCK
        width = 4 * count + int(header.analog_count)
        frame_bytes = width * (4 if scale < 0 else 2)
        end = path.stat().st_size
        if rotations > header.data_block:
            end = min(end, (rotations - 1) * _BLOCK)
        data_bytes = max(0, end - start)
        expected = _frame_count(declared, data_bytes, frame_bytes)
        frames = data_bytes // frame_bytes
        frames = frames if expected is None else min(frames, expected)
        file.seek(start)
        words = _words(file.read(frames * frame_bytes), reader.proc_type, scale < 0)
        surplus = file.read(data_bytes - frames * frame_bytes).rstrip(b"\0")
    words = words.reshape(frames, width)
    if expected is None:
        words = _without_padding(words, declared.at_least)
    values = words[:, : 4 * count].reshape(len(words), count, 4)
    points = as_float32(values[..., :3] if scale < 0 else values[..., :3] * np.float32(scale))
    points[values[..., 3] < 0] = np.nan  # the residual
    outputs = {label for label in labels if label in derived or _OUTPUT_NAME.search(label)} - {""}
    markers = [i for i, label in enumerate(labels) if label not in outputs]
    if not markers:
        raise ValueError(f"expected markers, but it has only a model's outputs: {some_of(labels)}")
    if len(markers) < count:
        points = points.take(markers, axis=1)

    parsed = people_by_names(blank_zeros(points), [labels[i] for i in markers])
    parsed.fps = stored_rate(rate)
    parsed.up = screen_up if screen_up in ("+x", "+y", "+z") else "+z"
    parsed.has_floor = True
    parsed.note_frame_count(expected or 0, frames)
    if len(surplus) >= _BLOCK + frame_bytes:
        parsed.notes.append(
            f"declares {frames} frames, and the {len(surplus):,} bytes after them are left out"
        )
    return parsed


FORMATS = [Format("c3d", read, (".c3d",), needs=("c3d", "formats"))]
