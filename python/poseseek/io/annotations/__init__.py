"""Files of labels."""

import csv
import re
from os import PathLike
from pathlib import Path

from poseseek.io.text import read_text
from poseseek.pose.labels import Annotation, annotations_by_recording
from poseseek.pose.naming import Recordings, named

_BOUT = re.compile(r"^\s*(\d+)\s+(\d+)\s+(\S+)", re.MULTILINE)


def load_annotations(path: str | PathLike[str], recording: Recordings) -> list[Annotation]:
    """Read a file of the Caltech Behavior Annotator, or a CSV of label, start and stop."""
    text, listed = read_text(Path(path)), named(recording)
    if text.startswith("Caltech Behavior Annotator"):
        bouts = [bout for bout in _BOUT.findall(text) if bout[2] != "base"]
        found = [Annotation(label, "", int(first) - 1, int(last)) for first, last, label in bouts]
    else:
        found = [
            Annotation(r["label"] or None, r.get("recording", ""), int(r["start"]), int(r["stop"]))
            for r in csv.DictReader(text.splitlines())
        ]
    return [each for own in annotations_by_recording(listed, found) for each in own]
