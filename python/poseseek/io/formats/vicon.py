"""The CSV export of Vicon Nexus, and of Workstation before it.

It is a series of sections, such as Devices, Model Outputs and Trajectories. Each has a line with
its title, a line with its rate, a row of names, a row of axes, in Nexus a row of units, and then
the frames.
"""

import re
from collections.abc import Sequence
from itertools import islice, pairwise

from poseseek.io.formats.columns import TableStart, columns_of, start_under
from poseseek.io.text import Line, filled_lines, number_in

# In the order in which they are preferred.
_WITH_POINTS = ("trajectories", "model outputs", "segments")
_TITLES = (
    *_WITH_POINTS,
    "joints",
    "devices",
    "events",
    "analog",
    "force plates",
    "analysis",
    "gait cycle parameters",
)
_TITLE = rf'[ "]*({"|".join(_TITLES)})[ "]*(?:[,;|\t][ ",;|\t]*)?(?![^\r\n])'
_IS_TITLE = re.compile(_TITLE, re.IGNORECASE)
_SEGMENT_AXES = {"tx": "x", "ty": "y", "tz": "z"}


def is_vicon(top: Sequence[Line]) -> bool:
    """Whether a file's first lines have a section's title over its rate, or over its headings."""
    return any(
        _IS_TITLE.match(line.text) and (_rate(below) or "context" in below.text.lower())
        for line, below in pairwise(top)
    )


def _rate(line: Line) -> float | None:
    first, *others = line.cells(" " if re.fullmatch(r"\d+,\d+", line.text) else None)
    return number_in(first) if all(cell.lower() in ("", "hz") for cell in others) else None


def _section(text: str, first: int, stop: int) -> TableStart | None:
    lines = filled_lines(text, first, stop)
    if len(top := list(islice(lines, 4))) < 4:
        return None
    delimiter = top[3].delimiter()
    axes = [_SEGMENT_AXES.get(cell.lower(), cell) for cell in top[3].cells(delimiter)]
    if (columns := columns_of([top[2].cells(delimiter), axes])) is None:
        return None
    start = start_under(columns, delimiter, lines)
    return start._replace(stop=stop, fps=_rate(top[1]), up="+z") if columns.points else None


def find_start(text: str) -> TableStart:
    """The markers' section, or else the one with a model's points."""
    # A search for a line break and a title is far quicker than one for the start of a line.
    ending = "\n" if "\n" in text else "\r"
    later = re.finditer(ending + r"(?![-\d])" + _TITLE, text, re.IGNORECASE)
    titles = list(filter(None, [_IS_TITLE.match(text), *later]))
    stops = [title.start() + 1 for title in titles[1:]] + [len(text)]
    sections = {t[1].lower(): (t.start(), stop) for t, stop in zip(titles, stops, strict=False)}
    for title in _WITH_POINTS:
        if title in sections and (start := _section(text, *sections[title])):
            return start
    raise ValueError(
        "expected positions under Trajectories, Model Outputs or Segments in a Vicon export, got "
        f"none under {', '.join(map(str.title, sections))}"
    )
