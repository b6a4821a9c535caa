"""The Caltech Behavior Annotator's .txt, and Bento's .annot.

Both count frames from 1 and include the last. Their channels may overlap, and are all read.
"""

import re

from poseseek.io.annotations.marks import FILLERS, Mark, Sheet, label_of
from poseseek.io.text import Line, filled_lines, number_in

ANNOTATOR_OPENING = "caltech behavior annotator"
BENTO_OPENING = "bento annotation file"

_CHANNEL = re.compile(r"S\d+\s*:")
_BOUT = re.compile(r"(\d{1,15})[\s,;]+(\d{1,15})[\s,;]+(.+)")
# Bento's readers take this rate for files from before it was written down.
_BENTO_FPS = 30.0


def _bare(line: Line) -> str:
    """Without the quotes and empty cells that a spreadsheet adds."""
    return line.text.replace('"', "").strip(" \t,;\x1a\xa0")


def _mark(label: str, first: float, last: float, line: Line) -> Mark:
    if last < first:
        raise ValueError(f"line {line.number}: the bout ends before it starts")
    return Mark(label_of(label), first - 1, last, f"line {line.number}")


def read_annotator(text: str) -> Sheet:
    marks, in_channel = [], False
    for line in filled_lines(text):
        bare = _bare(line)
        if _CHANNEL.match(bare):
            in_channel = True
        elif in_channel and bare.strip("-") and not line.is_comment:
            if not (bout := _BOUT.fullmatch(bare)):
                raise ValueError(
                    f"line {line.number}: expected a first frame, a last frame and a behaviour, "
                    f"got {bare[:60]!r}"
                )
            if bout[3].lower() not in FILLERS:
                marks.append(_mark(bout[3], int(bout[1]), int(bout[2]), line))
    if not in_channel:
        raise ValueError("expected a channel that begins with 'S1:', found none")
    return Sheet(marks, in_frames=True)


def read_bento(text: str) -> Sheet:
    settings: dict[str, float | None] = {}
    bouts: list[tuple[str, list[str], Line]] = []
    label = None
    for line in filled_lines(text):
        bare = _bare(line)
        if bare.startswith(">"):
            label = bare[1:].strip()
        elif label is None:
            name, _, value = bare.partition(":")
            settings[name.lower().removeprefix("annotation ")] = number_in(value)
        elif not bare.endswith("---") and not bare.lower().startswith("start"):
            bouts.append((label, bare.split(), line))
    fps = settings.get("framerate") or _BENTO_FPS
    first = settings.get("start frame") or round((settings.get("start time") or 0) * fps, 0)
    if first > 1:
        raise ValueError(
            f"its labels begin at frame {first:g} of the video, and Bento's versions differ in "
            "how they count from there: save them from the first frame"
        )
    # Times are frame numbers over the rate. Only their fractions tell them from frames.
    in_seconds = any("." in cell for _, cells, _ in bouts for cell in cells)
    marks = []
    for label, cells, line in bouts:
        ends = [end for end in map(number_in, cells[:2]) if end is not None]
        if len(ends) < 2:
            raise ValueError(f"line {line.number}: expected a start and a stop, got {cells[0]!r}")
        start, stop = (round(end * (fps if in_seconds else 1), 0) for end in ends)
        if label.lower() not in FILLERS:
            marks.append(_mark(label, start, stop, line))
    return Sheet(marks, in_frames=True)
