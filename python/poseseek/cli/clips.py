"""Clips as they are typed: `file`, `file@40:70` in frames, or `file@1.5s:3s` in seconds."""

import math
import re
from pathlib import Path

from poseseek.cli.inputs import Reader
from poseseek.pose import PoseSequence

_RANGE = re.compile(r"\s*([\d.]*)\s*(s?)\s*[:-]\s*([\d.]*)\s*(s?)\s*")


def cut(sequence: PoseSequence, text: str, seconds: bool = False) -> PoseSequence:
    """The half-open range START:STOP, of which either end may be left out."""
    parts = _RANGE.fullmatch(text)
    seconds = seconds or bool(parts and (parts[2] or parts[4]))
    number = r"(\d{1,15}(\.\d*)?|\.\d+)?" if seconds else r"\d{0,15}"
    if not parts or not all(re.fullmatch(number, parts[end]) for end in (1, 3)):
        raise ValueError(
            f"a range must be like 40:70 in frames or 1.5s:3s in seconds, got {text!r}"
        )
    per_unit = sequence.fps if seconds else 1
    start = math.floor(float(parts[1] or 0) * per_unit + 0.5)
    stop = math.floor(float(parts[3]) * per_unit + 0.5) if parts[3] else len(sequence)
    if not start < stop <= len(sequence):
        raise ValueError(
            f"the range must run forwards within the {len(sequence)} frames "
            f"({sequence.duration:.2f} s) of {sequence.name}, got {text}"
        )
    return sequence[start:stop]


def read_clip(text: str, reader: Reader) -> PoseSequence:
    path, _, span = text.rpartition("@")
    if path and not Path(text).exists() and Path(path).exists():
        return cut(reader.query(path), span)
    return reader.query(text)
