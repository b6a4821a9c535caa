"""A detector's results as files: its events, a table by frame, and counts and durations."""

import re
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from poseseek.detect.tally import Tally, frame_flags, labels_in, tally
from poseseek.files import whole_file, write_text
from poseseek.io import spreadsheet
from poseseek.io.annotations import eaf
from poseseek.io.annotations.bouts import OWN_COLUMNS
from poseseek.io.annotations.by_frame import OWN_FRAME_COLUMNS
from poseseek.io.annotations.originals import originals_of
from poseseek.io.annotations.saving import label_tiers, only_video
from poseseek.outputs import tables
from poseseek.outputs.per_recording import NAME, Output, files_for
from poseseek.pose import PoseSequence
from poseseek.pose.labels import Labelled, annotations_by_recording
from poseseek.pose.naming import Recordings, Roster, named, track_name

if TYPE_CHECKING:
    from poseseek.detect.detection import Detection
    from poseseek.detect.detector import Detector

COLUMNS = [*OWN_COLUMNS, "start_time", "stop_time", "probability", "person"]
_CONTENT = "Gestures detected"
_ROWS_AT_ONCE = 1 << 14


EVENTS = Output(
    "a file of detections",
    {
        ".csv": spreadsheet.unedited_opening(COLUMNS),
        ".json": rb'\[\]\n$|\[\n  \{\n    "recording": .*\n    "label": .*\n    "start": \d+,\n',
        ".eaf": re.escape(eaf.prologue(_CONTENT)).encode(),
    },
)
FRAMES = Output(
    "a table by frame", {".csv": ("\ufeff" + ",".join(OWN_FRAME_COLUMNS) + '.*\n("|$)').encode()}
)
COUNTS = Output("a table of counts", {".csv": spreadsheet.unedited_opening(Tally._fields)})


def originals_for(
    path: str | PathLike[str], recordings: Sequence[PoseSequence], add_to: str | PathLike[str]
) -> dict[Path, tuple[Path, float]]:
    """For each output, the ELAN file that it copies, and where that one's timeline begins."""
    if Path(path).suffix.lower() != ".eaf":
        raise ValueError(f"a copy of an ELAN file must end in .eaf, got {str(path)!r}")
    found, originals = originals_of(Path(add_to), list(recordings)), {}
    for file, places in files_for(path, recordings).items():
        if len({recordings[place].name for place in places}) > 1:
            raise ValueError(f"each recording needs its own copy: put {NAME} in {str(path)!r}")
        originals[file] = found[places[0]]
        if file.exists() and file.samefile(originals[file][0]):
            raise ValueError(f"{file} is the original, which is never changed: choose another name")
    return originals


def save_detections(
    path: str | PathLike[str],
    detections: Iterable["Detection"],
    recordings: Recordings,
    *,
    add_to: str | PathLike[str] | None = None,
) -> list[Path]:
    """Write events as .csv, .json, or an ELAN .eaf with a tier for each label. Gives the files.

    An earlier output is replaced. Any other file of that name raises FileExistsError.

    Args:
        path: with "{name}" in it, such as "out/{name}.eaf", each recording gets a file.
        add_to: your own .eaf file, or a folder of them that are named like the recordings. The
            output is then a copy of it, with tiers such as "wave (detected)" added.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1)])
        >>> found = [ps.Detection("wave", "synthetic", 45, 90, 1.5, 3.0, 0.97)]
        >>> [file.name for file in ps.save_detections("{name}.eaf", found, take.recordings)]
        ['synthetic.eaf']
    """
    listed, kind = named(recordings), EVENTS.kind(path)
    originals = {} if add_to is None else originals_for(path, listed, add_to)
    roster = Roster.of(listed)
    own: list[list[Detection]] = [[] for _ in listed]
    for each in detections:
        own[roster.place_of(track_name(each.recording, each.person))].append(each)
    files = EVENTS.prepare(path, listed)
    for file, places in files.items():
        found = [each for place in places for each in own[place]]
        if kind.endings == (".eaf",):
            chosen = [listed[place] for place in places]
            text = _eaf_text(found, chosen, file.resolve().parent, originals.get(file))
        elif kind.endings == (".csv",):
            text = tables.csv_text(found, COLUMNS)
        else:
            text = tables.json_text(found, COLUMNS)
        write_text(file, kind, text)
    return list(files)


def _eaf_text(
    found: list["Detection"],
    recordings: list[PoseSequence],
    folder: Path,
    original: tuple[Path, float] | None,
) -> str:
    by_recording = annotations_by_recording(recordings, found)
    if original is None:
        root = eaf.new_document(only_video(recordings), folder)
        eaf.add_tiers(root, *label_tiers(recordings, by_recording))
    else:
        path, shift = original
        root = eaf.parse(path.read_bytes())
        eaf.move_links(root, path.resolve().parent, folder)
        tiers, kind = label_tiers(recordings, by_recording, suffix=" (detected)", shift=shift)
        eaf.add_tiers(root, tiers, kind)
    return eaf.document_text(root, _CONTENT)


def save_frame_table(
    path: str | PathLike[str],
    detections: Iterable[Labelled],
    recordings: Recordings,
    *,
    detector: "Detector | None" = None,
) -> list[Path]:
    """Write a .csv with a row for each frame, and a column of 0 and 1 for each label.

    It takes annotations too, and "{name}" as in `save_detections`. With `detector`, each of its
    classes also gets a column of probabilities.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("kick", 1)])
        >>> [file] = ps.save_frame_table("frames.csv", take.gestures, take.recordings)
        >>> file.read_text("utf-8-sig").splitlines()[:2]
        ['recording,person,frame,time,kick,wave', '"synthetic","",0,0.0,0,0']
    """
    listed = named(recordings)
    own = annotations_by_recording(listed, detections)
    classes = [] if detector is None else list(map(str, detector.classes_))
    labels = labels_in(own, classes)
    columns = [*OWN_FRAME_COLUMNS, *labels, *(f"{label} probability" for label in classes)]

    def chunks(place: int) -> Iterator[str]:
        recording = listed[place]
        frames, flags = np.arange(len(recording)), frame_flags(own[place], labels, len(recording))
        numbers = [frames, (frames / recording.fps).round(6), *flags.view(np.uint8)]
        if detector is not None:
            numbers += list(np.asarray(detector.predict_proba(recording), float).round(4).T)
        whose = recording.name, recording.person or ""
        for start in range(0, len(recording), _ROWS_AT_ONCE):
            cells = (column[start : start + _ROWS_AT_ONCE].tolist() for column in numbers)
            yield spreadsheet.rows_text((*whose, *row) for row in zip(*cells, strict=True))

    files = FRAMES.prepare(path, listed)
    for file, places in files.items():
        with (
            whole_file(file, FRAMES.kind(file)) as partial,
            partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream,
        ):
            stream.write(spreadsheet.header_text(columns))
            for place in places:
                stream.writelines(chunks(place))
    return list(files)


def save_tally(
    path: str | PathLike[str],
    detections: Iterable[Labelled],
    recordings: Recordings,
    *,
    labels: Iterable[str] = (),
) -> list[Path]:
    """Write what `tally` gives as a .csv. The path may have "{name}" as in `save_detections`.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("kick", 1)])
        >>> [file] = ps.save_tally("counts.csv", take.gestures, take.recordings)
        >>> len(file.read_text().splitlines())
        3
    """
    listed = named(recordings)
    rows, files = tally(detections, listed, labels=labels), COUNTS.prepare(path, listed)
    count = len(rows) // max(len(listed), 1)  # every recording has a row for every label
    for file, places in files.items():
        own = (row for place in places for row in rows[place * count : (place + 1) * count])
        write_text(file, COUNTS.kind(file), spreadsheet.table_text(Tally._fields, own))
    return list(files)
