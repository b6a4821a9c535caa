"""Tables of joints in delimited text."""

from itertools import islice
from pathlib import Path

from poseseek.io import limits
from poseseek.io.formats.flat import from_rows
from poseseek.io.parsed import Hints, Parsed
from poseseek.io.points import single
from poseseek.io.text import cells_of, delimiter_of, filled_lines, is_number, parse_rows, read_text


def read(path: Path, hints: Hints) -> Parsed:
    text = read_text(path)
    for line in islice(filled_lines(text), limits.MAX_HEADER_LINES):
        delimiter = delimiter_of(line.text)
        cells = cells_of(line.text, delimiter)
        if sum(map(is_number, cells)) >= max(4, len(cells) // 2):
            width = len(cells) - (not cells[-1])
            rows = parse_rows(text[line.start :], line.number, delimiter, "n" * width)
            kept = rows.whole(rows.cells >= width, width)
            parsed = from_rows(single(kept.values), hints)
            parsed.notes += rows.note_on(kept)
            return parsed
    raise ValueError("expected rows of joint coordinates, but found no row of numbers")
