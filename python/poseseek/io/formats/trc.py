"""Motion Analysis and OpenSim marker files."""

from collections.abc import Iterable
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from poseseek.io import limits
from poseseek.io.clocks import stamps_by_frame
from poseseek.io.owners import people_by_names
from poseseek.io.parsed import Format, Hints, Parsed
from poseseek.io.points import as_float32, blank_zeros
from poseseek.io.text import Line, filled_lines, is_number, number_in, parse_rows, read_text
from poseseek.io.timing import at_frames, frame_indices, frame_step, has_pause


def _marker_names(cells: list[str]) -> list[str]:
    """A name is followed by two empty cells, unless the writer left them out."""
    while cells and not cells[-1]:
        cells.pop()
    return [cell for cell in cells if cell] if any(cells[1::3] + cells[2::3]) else cells[::3]


def header_of(lines: Iterable[Line]) -> tuple[list[list[str]], list[str], Line]:
    """The cells of each line above the frames, the markers' names, and the first frame's line."""
    header: list[list[str]] = []
    names: list[str] = []
    for line in islice(lines, limits.MAX_HEADER_LINES):
        cells = line.cells()
        if names and is_number(cells[0]):
            return header, names, line
        if len(cells) > 2 and cells[0].lower().startswith("frame") and not names:
            names = _marker_names(cells[2:])
        header.append(cells)
    raise ValueError("expected a line of Frame#, Time and the markers' names, then frames")


def read(path: Path, hints: Hints) -> Parsed:
    text = read_text(path)
    header, names, line = header_of(filled_lines(text))
    fields = {
        key.lower(): number_in(value)
        for keys, values in pairwise(header)
        if "datarate" in map(str.lower, keys)
        for key, value in zip(keys, values, strict=False)
    }

    width = 2 + 3 * len(names)
    # Motion Analysis writes the markers that it could not name after the others.
    rows = parse_rows(text, line, line.delimiter(), "n" * width, allow_surplus=True)
    # A row may stop after any marker, but one that stops at the very end of the file was cut off.
    is_whole = (rows.cells >= width) | (np.isfinite(rows.values[:, 2:]).sum(axis=1) % 3 == 0)
    is_whole[-1:] &= (rows.cells[-1:] >= width) | text.endswith(("\n", "\r"))
    kept, notes = rows.whole(is_whole, width)
    points = blank_zeros(as_float32(kept.values[:, 2:].reshape(-1, len(names), 3)))
    frames, step = np.arange(len(points)), 1
    if len(points) > 1 and (kept.values[1:, 0] > kept.values[:-1, 0]).all():
        frames = frame_indices(kept.values[:, 0])
        points, step = at_frames(points, frames), frame_step(kept.values[:, 0], frames)

    parsed = people_by_names(points, names)
    parsed.frame_step = step
    parsed.declare_rate(fields.get("datarate") or 0)
    # DataRate is the format's rate. Writers round the times, and some add up the rounded steps.
    seconds = stamps_by_frame(frames, kept.values[:, 1])
    if parsed.fps is None or has_pause(seconds):
        parsed.seconds = seconds
    parsed.note_frame_count(fields.get("numframes") or 0, len(frames))
    parsed.notes = parsed.notes or notes
    return parsed


FORMATS = [Format("trc", read, (".trc",), openings=("pathfiletype",))]
