"""Frames that arrive as lines of text."""

import math
import re
from collections.abc import Iterator
from typing import TextIO

import numpy as np

from poseseek._checks import FloatArray
from poseseek.io.text import Line, is_number

_LONGEST_LINE = 1 << 20
_MOST_HEADER_LINES = 20
_MISSING = {"", "null", "none", "na", "n/a", "#n/a"}
_BRACKETS = re.compile(r"[][]")


def read_frames(source: TextIO, shape: tuple[int, int]) -> Iterator[FloatArray]:
    """A `(joints, dimensions)` frame for each line of numbers or JSON array, as it arrives.

    A frame number or a time may come first. Empty cells, `nan` and `null` are missing values, and
    `[]` or `null` alone is a frame with nobody. Empty lines and a header are passed over.
    """
    size, frames, headers, trailing = math.prod(shape), 0, 0, 0
    for number, text in enumerate(iter(lambda: source.readline(_LONGEST_LINE), ""), 1):
        if len(text) == _LONGEST_LINE:
            raise ValueError(f"line {number}: expected at most {_LONGEST_LINE:,} characters")
        text = text.strip("\ufeff\r\n ")
        if text.lower() in ("[]", "null"):
            cells = [""] * size
        elif not text.strip(",;\t "):
            continue
        else:
            cells = Line(number, _BRACKETS.sub("", text), 0).cells()
        words = [cell for cell in cells if not is_number(cell) and cell.lower() not in _MISSING]
        if words and not frames and headers < _MOST_HEADER_LINES:
            headers += 1
            continue
        if not frames and len(cells) > size and not cells[-1]:
            # It ends in a separator. Whichever way the first frame is read, so are the others.
            trailing = 1
        cells = cells[: len(cells) - (trailing and not cells[-1])]
        if words or len(cells) not in (size, size + 1):
            raise ValueError(
                f"line {number}: expected {size} numbers ({shape[0]} joints in {shape[1]}D), "
                f"got {repr(words[0]) if words else len(cells)}"
            )
        frames += 1
        values = [
            float(cell.replace(",", ".").replace("−", "-")) if is_number(cell) else math.nan
            for cell in cells[-size:]
        ]
        yield np.reshape(values, shape)
    if headers and not frames:
        raise ValueError(f"expected lines of {size} numbers, got only text")
