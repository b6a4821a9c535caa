"""Biovision hierarchy files: a rig, then a row of channel values for each frame."""

import re
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from poseseek._checks import FloatArray
from poseseek._core.io import forward_kinematics
from poseseek.io import limits
from poseseek.io.parsed import Format, Hints, Parsed
from poseseek.io.text import filled_lines, number_in, parse_rows, read_text
from poseseek.io.timing import plain_rate

_CHANNELS = [axis + kind for kind in ("position", "rotation", "scale") for axis in "xyz"]
_TOKEN = re.compile(r"[{}]|[^\s{}]+")
_FRAMES = re.compile(r"\s*frames\s*:?\s*(\S+)\s*", re.IGNORECASE)
_FRAME_TIME = re.compile(r"\s*frame\s*time\s*:?\s*(\S+)\s*", re.IGNORECASE)


@dataclass
class _Joint:
    name: str | None  # None for an end site
    parent: int
    offset: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    channels: list[int] = field(default_factory=list)


class _Tokens:
    def __init__(self, text: str) -> None:
        self.lines = filled_lines(text)
        self.rest: list[str] = []
        self.number = 1

    def take(self) -> str:
        while not self.rest:
            if (line := next(self.lines, None)) is None:
                raise self.error("a whole hierarchy and then MOTION", "the end of the file")
            self.number, self.rest = line.number, _TOKEN.findall(line.text)[::-1]
        return self.rest.pop()

    def value(self) -> float:
        if (value := number_in(token := self.take())) is None:
            raise self.error("a number", token)
        return value

    def name(self) -> str:
        """The rest of the line, since names may hold spaces."""
        name = []
        while self.rest and self.rest[-1] != "{":
            name.append(self.rest.pop())
        return " ".join(name)

    def error(self, expected: str, got: str) -> ValueError:
        return ValueError(f"line {self.number}: expected {expected}, got {got[:40]!r}")


def _channels(tokens: _Tokens) -> list[int]:
    count = tokens.value()
    if count not in range(len(_CHANNELS) + 1):
        raise tokens.error("a count of 0 to 9 channels", f"{count:g}")
    names = [tokens.take() for _ in range(int(count))]
    if unknown := [name for name in names if name.lower() not in _CHANNELS]:
        raise tokens.error("a channel such as Xrotation", unknown[0])
    return [_CHANNELS.index(name.lower()) for name in names]


def _hierarchy(tokens: _Tokens) -> list[_Joint]:
    while tokens.take().lower() != "hierarchy":
        if tokens.number > limits.MAX_HEADER_LINES:
            raise ValueError("expected HIERARCHY at the start")
    joints: list[_Joint] = []
    current = -1
    while (word := (token := tokens.take()).lower()) != "motion" or current >= 0 or not joints:
        if word == "root" if current < 0 else word in ("joint", "end"):
            name = tokens.name()
            if (brace := tokens.take()) != "{":
                raise tokens.error("{", brace)
            joints.append(_Joint(None if word == "end" else name, current))
            limits.check_count(len(joints), limits.MAX_POINTS, "joints")
            current = len(joints) - 1
        elif current >= 0 and word == "offset":
            joints[current].offset = [tokens.value() for _ in range(3)]
        elif current >= 0 and word == "channels":
            joints[current].channels = _channels(tokens)
        elif current >= 0 and word == "}":
            current = joints[current].parent
        else:
            inside = "JOINT, End Site, OFFSET, CHANNELS or }"
            raise tokens.error("ROOT or MOTION" if current < 0 else inside, token)
    return joints


def _rate(frame_time: str) -> float | None:
    seconds = number_in(frame_time)
    if seconds is None or not 1e-9 < seconds < 1e9:
        return None
    decimals = len(re.split("[.,]", frame_time)[-1])
    return plain_rate(1 / seconds, min(0.011, 10.0**-decimals / seconds))


def _rig(joints: list[_Joint], positions: FloatArray) -> Parsed:
    """The points are the joints, and then the end sites that have a length."""
    names = {i: joint.name for i, joint in enumerate(joints) if joint.name is not None}
    same_place: list[int] = []
    for index, joint in enumerate(joints):
        is_apart = joint.parent < 0 or any(joint.offset) or min(joint.channels, default=3) < 3
        same_place.append(index if is_apart else same_place[joint.parent])
        if joint.name is None and is_apart:
            names[index] = f"{names.get(joint.parent, 'site')}_end"
    places = {index: place for place, index in enumerate(names)}
    bones = [(places[joints[i].parent], places[i]) for i in names if joints[i].parent in places]
    points = positions.take(list(names), axis=1)
    points[np.isinf(points)] = np.nan
    return Parsed({"0": points}, list(names.values()), bones, [same_place[i] for i in names])


def read(path: Path, hints: Hints) -> Parsed:
    text = read_text(path)
    tokens = _Tokens(text)
    joints = _hierarchy(tokens)
    lines = list(islice(tokens.lines, 3))
    header = [
        p.fullmatch(line.text) for p, line in zip((_FRAMES, _FRAME_TIME), lines, strict=False)
    ]
    if len(header) < 2 or not header[0] or not header[1]:
        raise ValueError(f"line {tokens.number}: expected Frames: and Frame Time: after MOTION")
    width = sum(len(joint.channels) for joint in joints)
    if len(lines) < 3 or not width:
        raise ValueError(f"line {lines[1].number}: expected frames of motion, got none")
    delimiter = lines[2].delimiter().replace("\t", " ")
    rows = parse_rows(text, lines[2], delimiter, "n" * width)
    kept, notes = rows.whole(rows.cells >= width, width)
    size = len(kept.values) * len(joints) * 3
    limits.check_count(size, limits.padded_values(kept.values.size), "coordinates")
    positions = forward_kinematics([(j.parent, j.offset, j.channels) for j in joints], kept.values)
    parsed = _rig(joints, positions)
    parsed.fps, parsed.is_exact = _rate(header[1][1]), True
    parsed.note_frame_count(number_in(header[0][1]) or 0, len(positions))
    parsed.notes = parsed.notes or notes
    return parsed


FORMATS = [Format("bvh", read, (".bvh",), openings=("hierarchy",))]
