"""NTU RGB+D .skeleton files.

A count of frames; for each, a count of bodies; for each of those, a line that starts with its id,
a count of joints, and a line for each joint that starts with x, y, z and ends with its state.
"""

from pathlib import Path

import numpy as np

from poseseek.io.parsed import Format, Hints, Parsed
from poseseek.io.people import id_labels, into_tracks
from poseseek.io.points import as_float32, blank_zeros
from poseseek.io.text import filled_lines, parse_rows, read_text
from poseseek.pose import Skeleton

_JOINTS = 25
_JOINT_VALUES = 12
_BODY_VALUES = 10


def read(path: Path, hints: Hints) -> Parsed:
    text = read_text(path)
    if (start := next(filled_lines(text), None)) is None:
        raise ValueError("expected a count of frames, but it is empty")
    rows = parse_rows(text, start, " ", "n" * _JOINT_VALUES)
    cells, firsts = rows.cells, rows.values[:, 0]
    total = len(cells) - (len(cells) > 1 and cells[-1] not in (1, _JOINT_VALUES))

    def check(row: int, holds: bool, expected: str) -> None:
        if not holds:
            raise ValueError(f"line {rows.lines[row]}: expected {expected}")

    def count_at(row: int, things: str) -> int:
        is_count = cells[row] == 1 and firsts[row] >= 0 and firsts[row] % 1 == 0
        check(row, is_count, f"a count of {things}")
        return int(firsts[row])

    if not total:
        raise ValueError("expected a count of frames, but it has only comments")
    declared = count_at(0, "frames")
    bodies: list[int] = []
    frames: list[int] = []
    row, length = 1, 0
    while row < total:
        stop = row + 1 + count_at(row, "bodies") * (2 + _JOINTS)
        is_whole = stop < total or (stop == total and (stop == row + 1 or cells[stop - 1] > 1))
        for body in range(row + 1, min(stop, total - 2), 2 + _JOINTS):
            check(body, cells[body] == _BODY_VALUES, "a body's id and 9 values")
            check(body + 1, count_at(body + 1, "joints") == _JOINTS, f"{_JOINTS} joints")
            if is_whole:
                bodies.append(body)
                frames.append(length)
        length += bool(is_whole)
        row = stop

    joint_rows = np.array(bodies, np.intp)[:, None] + 2 + np.arange(_JOINTS)
    for short in joint_rows[cells[joint_rows] != _JOINT_VALUES][:1]:
        check(short, False, f"{_JOINT_VALUES} values for a joint, got {cells[short]}")
    points = blank_zeros(as_float32(rows.values[joint_rows, :3]))
    points[rows.values[joint_rows, -1] == 0] = np.nan  # not tracked
    # Ids go past 2^53, where two of them can be the same float, so they are taken as text.
    lines = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    labels = ["".join(lines[number - 1].split()[:1]) for number in rows.lines[bodies].tolist()]
    places = np.array(frames, np.int64)

    parsed = into_tracks(points, places, id_labels(labels, places), length=length)
    parsed.points, parsed.fps = Skeleton.preset("kinect25"), 30.0
    parsed.up, parsed.up_is = "+y", "certain"
    parsed.note_frame_count(declared, length)
    return parsed


FORMATS = [Format("ntu", read, (".skeleton",))]
