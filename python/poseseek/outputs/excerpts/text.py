"""Excerpts of the text formats, BVH and TRC."""

import json
import re
from pathlib import Path

import numpy as np

from poseseek.io.formats import trc
from poseseek.io.parsed import Hints
from poseseek.io.steadying import put_on_steady_rate
from poseseek.io.text import Line, filled_lines, number_in
from poseseek.io.timing import frame_indices

_BVH_COUNT = re.compile(r"^(\s*frames\s*:?\s*)\S+(\s*)$", re.IGNORECASE)


class _Text:
    """A file's lines. Bytes that are not Unicode come out as they went in."""

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        self.encoding = json.detect_encoding(data)
        self.text = data.decode(self.encoding, "surrogateescape")
        self.lines = [line for line in filled_lines(self.text) if not _readable(line).is_comment]

    def excerpt(self, rows: list[Line], span: range, count: Line, new_count: str) -> bytes:
        """The header with another text for the line `count`, and then some of the rows."""
        end = rows[span.stop].start if span.stop < len(rows) else len(self.text)
        pieces = (
            self.text[: count.start],
            new_count,
            self.text[count.start + len(count.text) : rows[0].start],
            self.text[rows[span.start].start : end],
        )
        return "".join(pieces).encode(self.encoding, "surrogateescape")


def _readable(line: Line) -> Line:
    return line._replace(text=line.text.encode(errors="replace").decode())


class BvhExcerpts:
    def __init__(self, path: Path) -> None:
        self._file = _Text(path)
        lines = self._file.lines
        place = next(at for at, line in enumerate(lines) if _BVH_COUNT.match(line.text))
        self._count, self._rows = lines[place], lines[place + 2 :]

    def __call__(self, start: int, stop: int) -> bytes:
        count = _BVH_COUNT.sub(rf"\g<1>{stop - start}\2", self._count.text)
        return self._file.excerpt(self._rows, range(start, stop), self._count, count)


class TrcExcerpts:
    """Rows keep their numbers and times, so that they still fit the trial's force files."""

    def __init__(self, path: Path) -> None:
        self._file = _Text(path)
        lines = self._file.lines
        header, _, first = trc.header_of(map(_readable, lines))
        self._rows, self._delimiter = lines[len(header) :], first.delimiter()
        # The line with the count and its place there, or any line if the header has no count.
        self._count, self._column = lines[0], None
        for keys, values in zip(header[:-1], lines[1:], strict=False):
            if "numframes" in (names := [key.lower() for key in keys]):
                self._count, self._column = values, names.index("numframes")
        self._shown = self._rows_by_frame(path)

    def _rows_by_frame(self, path: Path) -> list[int]:
        """For each frame that reading gives, its row, or -1 in a gap."""
        parsed = trc.read(path, Hints())
        length = len(next(iter(parsed.tracks.values())))
        firsts = (_readable(row).cells(self._delimiter)[0] for row in self._rows)
        numbers = np.array([*map(number_in, firsts)], np.float64)
        frames = np.arange(length)
        if len(numbers) > 1 and (np.diff(numbers) > 0).all():
            frames = frame_indices(numbers)
        frames = frames[frames < length]  # the last row may be cut short
        # The rows' numbers take the way through the model of time that their poses took.
        rows = np.full((length, 1, 1), np.nan)
        rows[frames, 0, 0] = np.arange(len(frames))
        parsed.tracks = {"0": rows}
        put_on_steady_rate(parsed, Hints())
        return list(map(int, np.nan_to_num(parsed.tracks["0"][:, 0, 0], nan=-1)))

    def __call__(self, start: int, stop: int) -> bytes:
        shown = [row for row in self._shown[start:stop] if row >= 0]
        span, count = range(min(shown), max(shown) + 1), self._count.text
        if self._column is not None:
            delimiter = _readable(self._count).delimiter()
            cells = count.split(None if delimiter == " " else delimiter)
            cells[self._column : self._column + 1] = [str(len(span))]
            count = ("\t" if delimiter == " " and "\t" in count else delimiter).join(cells)
        return self._file.excerpt(self._rows, span, self._count, count)
