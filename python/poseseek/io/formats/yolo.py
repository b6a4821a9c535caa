"""The folders that Ultralytics' `save_txt` writes, with a file for each frame that shows somebody.

Files are named VIDEO_FRAME.txt, counted from 1. A line holds a class; a box's centre, width and
height; x, y and perhaps a visibility for each point; the box's confidence after `save_conf`; and an
id if a tracker gave one. Lengths are shares of the picture. Nothing says which of these a line has,
so the reading is taken that puts the points into their boxes.
"""

import re
import statistics
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek.io import limits
from poseseek.io.confidence import confident
from poseseek.io.formats.frame_files import numbered_files, of_one_video
from poseseek.io.formats.keypoints import LATEST_START, ultralytics_people
from poseseek.io.parsed import FOLDER, Format, Hints, Parsed
from poseseek.io.points import as_float32
from poseseek.io.text import Rows, filled_lines, parse_rows, read_text
from poseseek.io.timing import frame_indices
from poseseek.pose.sampling import evenly_spaced

_LINE = re.compile(r"[-+.e0-9\s]+")
_FIRST_POINT = 5
_FEWEST_POINTS = 3
_USUAL_POINTS = (17, 21)
# The lines from which the reading is chosen; the files, and bytes of each, that tell the format.
_SAMPLED_LINES = 256
_SAMPLED_FILES = 8
_SAMPLED_BYTES = 1 << 14


class _Reading(NamedTuple):
    points: int
    # 3 with a visibility.
    values: int
    # Whether even the shortest lines end in an id.
    all_have_ids: bool

    def of(self, lines: NDArray[np.float64]) -> NDArray[np.float64]:
        stop = _FIRST_POINT + self.points * self.values
        return lines[:, _FIRST_POINT:stop].reshape(-1, self.points, self.values)

    def offsets(self, lines: NDArray[np.float64]) -> "np.ma.MaskedArray":
        """x and y of the points that were seen, where their box reaches from -0.5 to 0.5."""
        values = self.of(lines)
        offsets = (values[..., :2] - lines[:, None, 1:3]) / np.maximum(lines[:, None, 3:5], 1e-6)
        seen = (values[..., :2] != 0).any(axis=2) & np.isfinite(offsets).all(axis=2)
        return np.ma.masked_array(offsets, np.stack([~seen] * 2, axis=2))


def _rows_in(text: str) -> Rows | None:
    if (first := next(filled_lines(text), None)) is None:
        return None
    width = len(first.text.split()) + 1  # a later line may have an id
    limits.check_count(width, limits.MAX_COLUMNS, "values in a line")
    return parse_rows(text, first, " ", "n" * width)


def _readings(rows: Rows) -> list[_Reading]:
    """Those that the length of the lines allows."""
    width = int(rows.cells.min())
    last = rows.values[:, width - 1]
    ends_in_ids = bool(rows.cells.max() == width and ((last >= 1) & (last % 1 == 0)).all())
    readings = []
    for values in (3, 2):
        points, left_over = divmod(width - _FIRST_POINT, values)
        if left_over < 2 or ends_in_ids:
            readings.append(_Reading(points, values, ends_in_ids and left_over > 0))
    # A confidence and an id look like one more point, as does a last y of 1 at the picture's edge.
    bare = readings[-1]
    if (
        ends_in_ids
        and not bare.all_have_ids
        and (last.max() > 1 or bare.points not in _USUAL_POINTS)
    ):
        readings[-1] = _Reading(bare.points - 1, 2, True)
    return [reading for reading in readings if reading.points >= _FEWEST_POINTS]


def _best_reading(rows: Rows) -> _Reading:
    lines = evenly_spaced(rows.values, _SAMPLED_LINES)
    misfits = {}
    for reading in _readings(rows):
        distances = np.abs(reading.offsets(lines)).max(axis=2).compressed()
        if len(distances) and np.median(distances) <= 0.6:
            # A box around the whole picture holds any reading, so the usual counts come first.
            is_usual = reading.points in _USUAL_POINTS and (distances <= 0.6).mean() > 0.9
            misfits[reading] = not is_usual, np.minimum(distances, 1).mean()
    if not misfits:
        raise ValueError(
            "expected lines with a class, a box, and the points of a pose in that box, got "
            f"{rows.cells.min()} values that are not: was it a pose model?"
        )
    return min(misfits, key=misfits.__getitem__)


def _sampled_lines(folder: Path) -> list[str]:
    """The sound lines of a few files, or none unless most are numbers and about equally many."""
    names = sorted(numbered_files(folder, ".txt"))
    paths = [folder / name for name in evenly_spaced(names, _SAMPLED_FILES)]
    texts = [read_text(path, _SAMPLED_BYTES) for path in paths if path.is_file()]
    lines = [line.text for text in texts for line in filled_lines(text)]
    usual = statistics.mode([len(line.split()) for line in lines] or [0])
    sound = [one for one in lines if abs(len(one.split()) - usual) <= 1 and _LINE.fullmatch(one)]
    return sound if len(sound) >= 0.75 * len(lines) else []


def holds_poses(folder: Path) -> bool:
    """Labels of boxes, of turned boxes or of outlines do not count, nor do tables of frames."""
    try:
        if (rows := _rows_in("\n".join(_sampled_lines(folder)))) is None:
            return False
        offsets = _best_reading(rows).offsets(rows.values)
    except ValueError:
        return False
    classes, centres, sizes = rows.values[:, 0], rows.values[:, 1:3], rows.values[:, 3:5]
    are_classes = ((classes >= 0) & (classes % 1 == 0)).all()
    count_frames = (np.diff(classes) > 0).mean() > 0.75 if len(classes) > 4 else False
    are_boxes = (sizes > 0).all() and np.median((np.abs(centres - 0.5) + sizes / 2).max(1)) < 0.55
    # A pose spans much of its box and surrounds the centre, which is a corner in other labels.
    low, high = offsets.min(axis=1), offsets.max(axis=1)
    fill_boxes = np.median(np.minimum(-low, high).max(axis=1).filled(0)) > 0.15
    return bool(are_classes and not count_frames and are_boxes and fill_boxes)


def _rows_and_files(folder: Path, names: list[str]) -> tuple[Rows | None, NDArray[np.intp]]:
    """The lines of all files, which are parsed at once, and the place of each line's file."""
    texts = ["".join(f"{line}\n" for line in read_text(folder / n).splitlines()) for n in names]
    try:
        rows = _rows_in("".join(texts))
    except ValueError:
        start = next(filled_lines("".join(texts))).text
        for name, text in zip(names, texts, strict=True):
            try:
                if first := next(filled_lines(text), None):
                    parse_rows(text, first, " ", "n" * (len(start.split()) + 1))
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
        raise
    ends = np.cumsum([text.count("\n") for text in texts])
    return rows, np.searchsorted(ends, [] if rows is None else rows.lines)


def read(path: Path, hints: Hints) -> Parsed:
    if not path.is_dir():
        folder, names, counts = path.parent, [path.name], None
    elif files := numbered_files(path, ".txt"):
        folder, (names, counts) = path, of_one_video(files, hints.key)
    else:
        raise ValueError("expected Ultralytics' numbered .txt files in this folder")
    rows, in_file = _rows_and_files(folder, names)
    if rows is None:
        return Parsed({})
    notes, longest = [], int(rows.cells.max())
    if len(in_file) > 1 and rows.cells[-1] < rows.cells[:-1].max() - 1:
        notes.append(f"the last line of {names[in_file[-1]]} is cut short and was left out")
        rows, in_file = rows.first(len(in_file) - 1), in_file[:-1]
    for short in np.flatnonzero(rows.cells < longest - 1)[:1]:
        raise ValueError(
            f"{names[in_file[short]]}: expected {longest} values in a line, got {rows.cells[short]}"
        )

    reading = _best_reading(rows)
    limits.check_count(reading.points, limits.MAX_POINTS, "points")
    values = reading.of(rows.values)
    points = as_float32(values[..., :2])
    if reading.values == 3:
        points = confident(points, values[..., 2], hints, "ultralytics")
    have_ids = reading.all_have_ids | (rows.cells > rows.cells.min())
    ids = np.where(have_ids, rows.values[:, longest - 1], -1).tolist()
    places = np.arange(len(names))
    if counts is not None:
        least = int(counts.min())
        places = frame_indices(counts, 1 if 1 <= least <= LATEST_START else least)
    parsed = ultralytics_people(points, places[in_file], ids, int(places.max()) + 1)
    parsed.notes += notes
    return parsed


FORMATS = [Format("yolo", read, (FOLDER,), holds_poses, frame_suffixes=(".txt",))]
