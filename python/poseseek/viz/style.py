"""What the plots and the notebook displays have in common with the report."""

import re
from collections.abc import Sequence
from itertools import takewhile

from poseseek.pose import PoseSequence
from poseseek.pose.naming import track_name
from poseseek.retrieval import Match

BLUE, LIGHT_BLUE, ORANGE, GREY = "#2563eb", "#8db4f8", "#ea6a12", "#8491a5"
SHADES = LIGHT_BLUE, BLUE  # of a skeleton's bones


def readable(text: str, most: int = 200) -> str:
    """The last `most` characters of a text, with unprintable ones written as escapes."""
    text = text if len(text) <= most else "…" + text[-most:]
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def label(of: Match | PoseSequence) -> str:
    """The recording's name and person, as a caption."""
    name = readable((of.recording if isinstance(of, Match) else of.name) or "")
    return track_name(name, of.person and readable(of.person))


def shortened(path: str, most: int = 70) -> str:
    """A long path without as many of its first folders as it takes."""
    cuts = [slash.start() for slash in re.finditer(r"[/\\]", path)]
    if len(path) <= most or not cuts:
        return path
    return "…" + path[next((cut for cut in cuts if len(path) - cut < most), cuts[-1]) :]


def _shared_length(lists: list[list[str]]) -> int:
    """How many items all of them start with."""
    return len(list(takewhile(lambda items: len(set(items)) == 1, zip(*lists, strict=False))))


def short_names(paths: Sequence[str]) -> list[str]:
    """Without the folders at their start, and those before the file, that all of them share."""
    parts = [re.split(r"(?<=[/\\])", path) for path in paths]
    first = _shared_length([each[:-1] for each in parts])
    last = _shared_length([each[first:-1][::-1] for each in parts])
    return [
        "".join([*each[first : len(each) - 1 - last], "…/" * bool(last), each[-1]]) or path
        for path, each in zip(paths, parts, strict=True)
    ]


def counted(count: int, noun: str) -> str:
    """Such as "No match", "1 match" or "1,200 matches"."""
    plural = noun + ("es" if noun.endswith("ch") else "s")
    return f"{count:,} {plural}" if count > 1 else f"{count or 'No'} {noun}"
