"""Frames that arrive as lines of text.

The header and the first rows are read as a file is. That settles the columns, the skeleton, the up
axis and the rate, and each later row is then passed on as it arrives.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import TextIO

import numpy as np

from poseseek._checks import FloatArray
from poseseek._warn import warn
from poseseek.io import limits
from poseseek.io.assemble import assemble
from poseseek.io.clocks import seconds_per_unit, time_column
from poseseek.io.errors import LoadWarning
from poseseek.io.formats import table
from poseseek.io.formats.columns import Columns, TableStart
from poseseek.io.formats.records import PointReader, split_people
from poseseek.io.meaning.evidence import sample_of
from poseseek.io.meaning.fields import fields_of
from poseseek.io.meaning.picture import in_true_shape
from poseseek.io.meaning.skeletons import Choice, after_selection, choose_skeleton
from poseseek.io.parsed import Hints, Parsed
from poseseek.io.points import as_float32, take_or_nan
from poseseek.io.stream_clock import Stamped, with_frames
from poseseek.io.text import Line, Rows, filled_lines, is_word, number_in, parse_rows
from poseseek.pose import PoseSequence, Skeleton
from poseseek.pose.anatomy.individuals import individuals_among
from poseseek.pose.joining import joined

_LONGEST_LINE = 1 << 20
# The head ends after so many rows with somebody in them. That delays no event, as even a short
# gesture and the wait after it take as long.
_HEAD_ROWS = 30
_MOST_HEAD_CHARACTERS = 1 << 25
_MOST_LINES_IN_A_CELL = 20
# How the notes begin that do not apply to a stream, which takes those values from `like`.
_TAKEN_FROM_LIKE = "has no frame rate", "does not show which way is up"
# A line that says outright that nobody is in the frame. No line of `_lines` is otherwise this.
_NOBODY = "\n"
_BRACKETS = re.compile(r"[][]")


class _LiveHints(Hints):
    is_live = True


def _lines(source: TextIO) -> Iterator[str]:
    """Each line as a table would have it. A blank one is "", so that `_NOBODY` stands apart."""
    for number, text in enumerate(iter(lambda: source.readline(_LONGEST_LINE), ""), 1):
        if len(text) == _LONGEST_LINE:
            raise ValueError(f"line {number}: expected at most {_LONGEST_LINE:,} characters")
        bare = text.strip("\ufeff\r\n ")
        if len(bare) <= 4 and bare.lower() in ("[]", "null"):
            yield _NOBODY
        else:
            yield (_BRACKETS.sub("", bare) if bare.startswith("[") else bare)


def _head(lines: Iterator[str]) -> list[str]:
    head: list[str] = []
    rows = wordy = size = 0
    for text in lines:
        head.append(text)
        cells = Line(0, text, 0).cells()
        is_wordy = 2 * sum(map(is_word, cells)) > len(cells)
        rows += not is_wordy and sum(bool(number_in(cell)) for cell in cells) >= 4
        wordy, size = wordy + is_wordy, size + len(text)
        if rows == _HEAD_ROWS or wordy > limits.MAX_HEADER_LINES or size > _MOST_HEAD_CHARACTERS:
            break
    return head


def _cut_like(parsed: Parsed, head: Rows, hints: Hints) -> Callable[[FloatArray], FloatArray]:
    """What takes the points from the columns of bare rows as they were taken from the head."""
    track = parsed.tracks["0"]
    before, count = parsed.leading_count, track.shape[1]
    width = (head.values.shape[1] - before) // count
    places = before + np.arange(count * width)
    for columns in places.reshape(count, width), places.reshape(width, count).T:
        fields = fields_of(sample_of(head.values[:, columns]), hints)
        if np.array_equal(as_float32(fields.points(head.values[:, columns], hints)), track, True):
            break
    return lambda cells: fields.points(cells.T[:, columns], hints)


def _renamed(hints: Hints) -> set[str]:
    """The names that the hints replace, in lower case, as a table's names are."""
    return {old.lower() for old in hints.rename or ()}


def _places_of_each(columns: Columns) -> list[FloatArray]:
    """For each individual, where its points are among the table's: (1, points, 1), or NaN."""
    names = [name for _, name in columns.points]
    places = np.arange(len(names), dtype=np.float32).reshape(1, -1, 1)
    return list(split_people(columns, places, names).tracks.values())


def _side_by_side(one: Choice, individuals: list[FloatArray]) -> Choice:
    """Several individuals, who each have the skeleton and the points of this one."""
    own = individuals if one.points is None else [take_or_nan(at, one.points) for at in individuals]
    places = np.nan_to_num(np.concatenate(own, axis=None), nan=-1).astype(int)
    return Choice(joined((one.skeleton,) * len(own)), tuple(places.tolist()))


def _scale_of(points: FloatArray, parsed: Parsed, skeleton: Skeleton, hints: Hints) -> FloatArray:
    """The factor for each axis that turns the head's shares of a picture into pixels, or 1."""
    if not hints.image_size:
        return np.ones(3)
    shaped = in_true_shape({"0": points}, parsed, skeleton, hints)["0"]
    before, after = (np.nansum(np.abs(one), (0, 1), float) for one in (points, shaped))
    return np.asarray(np.nan_to_num(after / before, nan=1))


class Stream:
    """One person's poses, from a table with a row for each frame or from JSON arrays.

    If `like` is several individuals together, the stream must have as many.

    Making it waits for the head. What that does not show is taken from `like`, and the hints win
    over both. `null`, `[]` or an unnumbered row of empty cells is a frame with nobody.
    """

    def __init__(self, source: TextIO, like: PoseSequence, hints: Hints) -> None:
        self.skeleton = hints.skeleton or like.skeleton
        self.up, self.fps = hints.up or like.up, hints.fps or like.fps
        lines = _lines(source)
        head = _head(lines)
        self._lines = enumerate(chain(head, lines), 1)
        self._start: TableStart | None = None
        text = "".join(line.strip("\n") + "\n" for line in head)
        if any(filled_lines(text)):
            with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
                self._learn_from_head(
                    text, like, replace(_LiveHints(**vars(hints)), dimensions=like.dimensions)
                )

    def _learn_from_head(self, text: str, like: PoseSequence, hints: Hints) -> None:
        """Decide the columns, the skeleton, the up axis and the rate."""
        self._start = start = table.find_start(text)
        columns = start.columns
        if columns and columns.is_long:
            raise ValueError("expected a row for each frame of a stream, got one for each joint")
        if columns and any(who != "single" for who, _ in columns.points):
            columns.points = {key: at for key, at in columns.points.items() if key[0] != "single"}
        self._kinds = table.kinds_for(start)
        self._surplus = bool(columns and columns.allows_surplus)
        head, cut_short = table.rows_of(text, start)  # such a row is an error when its turn comes
        parsed, hints = self._parse_head(text, start, like, hints)
        self._points = PointReader(columns, hints) if columns else _cut_like(parsed, head, hints)
        points = self._points(head.values.T)
        if points.shape[2] < like.dimensions:
            raise ValueError("expected x, y and z in the stream, as the templates have, got no z")
        parsed.up = parsed.up or like.up
        first, *others = assemble(parsed, hints, None)
        individuals = _places_of_each(columns) if columns else []
        wanted = like.skeleton.anatomy.individuals
        track = next(iter(parsed.tracks.values()))
        are_together = len(individuals) == len(wanted) > 1
        if not are_together and (others or track.shape[1] != points.shape[1]):
            raise ValueError(
                f"expected {len(wanted)} individuals in each row, as the templates have"
                if wanted
                else "expected one person in the stream, got several: watch each apart"
            )
        self.up, self.fps = first.up, hints.fps or parsed.fps or like.fps
        muted = (*_TAKEN_FROM_LIKE, *cut_short)
        if notes := [note for note in parsed.notes if not note.startswith(muted)]:
            message = f"the stream: {'; '.join(notes)}".replace("fps= or --fps", "--stream-fps")
            warn(message, LoadWarning)

        points = track if are_together else points
        choice = after_selection(choose_skeleton(parsed, points, hints), parsed, hints)
        self.skeleton, self._order = _side_by_side(choice, individuals) if are_together else choice
        self._scale = _scale_of(points, parsed, choice.skeleton, hints)[: like.dimensions]
        self._nobody = np.full((len(self.skeleton.joints), like.dimensions), np.nan)
        leading = min(map(min, columns.coordinates())) if columns else parsed.leading_count
        self._is_numbered, self._last_title = leading > 0, table.last_title_line(text, start)
        self._find_clocks(start, parsed, head)

    @staticmethod
    def _parse_head(
        text: str, start: TableStart, like: PoseSequence, hints: Hints
    ) -> tuple[Parsed, Hints]:
        """The head, and the hints to read it by: unnamed points are those of `like` if they fit."""
        # The joints of `like` have their new names already.
        alike = replace(hints, skeleton=hints.skeleton or like.skeleton, rename=None)
        if start.columns:
            parsed, names = table.parse(text, start, hints), [n for _, n in start.columns.points]
            if hints.skeleton or len(names) != len(like.skeleton.joints) or not parsed.tracks:
                return parsed, hints
            if len(_places_of_each(start.columns)) > 1 or set(names) & _renamed(hints):
                return parsed, hints
            if all(name[-1].isdigit() for name in names) or individuals_among(names):
                return parsed, alike
            own = choose_skeleton(parsed, next(iter(parsed.tracks.values())), Hints()).skeleton
            return parsed, alike if set(own.joints).isdisjoint(like.skeleton.joints) else hints
        try:
            return table.parse(text, start, alike), alike
        except ValueError as error:
            try:
                return table.parse(text, start, hints), hints
            except ValueError:
                raise error from None

    def _find_clocks(self, start: TableStart, parsed: Parsed, head: Rows) -> None:
        """The columns of frame numbers and times, each with the frames in one of its units."""
        roles = start.columns.roles if start.columns else {}
        number, time = roles.get("frame"), roles.get("time")
        if parsed.leading is not None:
            time = time_column(parsed.leading)
        self._number = self._time = None
        if time is not None and parsed.seconds is not None and parsed.fps:
            title = start.columns.time_title if start.columns else ""
            stamps = head.values[:, time]
            # A clock that ticks less often than the rows come gives only the rate.
            if 2 * len(np.unique(stamps)) > len(stamps) and (
                unit := seconds_per_unit(stamps, title)
            ):
                self._time = time, unit * parsed.fps
        elif number is None:
            number = time  # it counts frames
        if number is not None and np.diff(head.values[:, number]).all():
            self._number = number, 1 / parsed.frame_step

    def _parse(self, number: int, text: str, start: TableStart) -> Rows:
        """A line's row. A quote that stays open takes in the lines up to its end."""
        if text.count('"') % 2:
            for _, more in islice(self._lines, _MOST_LINES_IN_A_CELL):
                text += "\n" + more.strip("\n")
                if more.count('"') % 2:
                    break
        line = Line(number, "", 0)
        rows = parse_rows(text, line, start.delimiter, self._kinds, allow_surplus=self._surplus)
        if len(rows.cells) and rows.cells.min() < len(self._kinds):
            for short in np.flatnonzero(~table.are_whole(rows, start))[:1]:
                raise rows.too_short(short, len(self._kinds))
        return rows

    def _rows(self, start: TableStart) -> Iterator[Stamped]:
        for number, text in self._lines:
            rows = self._parse(number, text, start) if number >= start.line.number else None
            if rows is None or not len(rows.lines):
                # Where rows are numbered, an empty one is a spreadsheet's blank row.
                is_empty = not self._is_numbered and number > self._last_title
                cells = Line(number, text, 0).cells(start.delimiter) if is_empty else []
                if text == _NOBODY or (len(cells) >= self._nobody.size and not any(cells)):
                    yield Stamped(number, self._nobody)
                continue
            points, dimensions = self._points(rows.values.T), len(self._scale)
            if self._order is not None:
                points = take_or_nan(points, self._order)
            for line, pose, values in zip(rows.lines.tolist(), points, rows.values, strict=True):
                yield Stamped(
                    line,
                    pose[:, :dimensions] * self._scale
                    if pose.shape[1] >= dimensions
                    else self._nobody,
                    float(values[self._number[0]]) * self._number[1] if self._number else math.nan,
                    float(values[self._time[0]]) * self._time[1] if self._time else math.nan,
                )

    def __iter__(self) -> Iterator[tuple[int, FloatArray]]:
        """Each pose with its frame, counted from the first. Frames that are left out are gaps."""
        return with_frames(self._rows(self._start) if self._start else ())
