"""Writing labels as a table or as an ELAN file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from poseseek.files import FileKind, check_file, starts_with, write_text
from poseseek.io import spreadsheet
from poseseek.io.annotations import eaf
from poseseek.io.annotations.bouts import OWN_COLUMNS, PARTIAL
from poseseek.io.annotations.marks import NO_GESTURE
from poseseek.io.detection import video_beside
from poseseek.pose import PoseSequence
from poseseek.pose.labels import Annotation, Labelled, annotations_by_recording, checked_annotations
from poseseek.pose.naming import Recordings, Roster, named

_CONTENT = "Labels saved"
_OPENINGS = {
    # A report's marks have the same columns and must be kept, but their last cell has no quotes.
    ".csv": rb'%s|%s[^\n]*"\r\n'
    % (
        spreadsheet.unedited_opening(OWN_COLUMNS),
        spreadsheet.unedited_opening([*OWN_COLUMNS, PARTIAL]),
    ),
    ".eaf": re.escape(eaf.prologue(_CONTENT)).encode(),
}


def _kind_of(path: str | PathLike[str]) -> FileKind:
    if (ending := Path(path).suffix.lower()) not in _OPENINGS:
        raise ValueError(f"a file of labels must end in .csv or .eaf, got {str(path)!r}")
    return FileKind("a file of labels", (ending,), starts_with(_OPENINGS[ending]))


def check_annotations_path(path: str | PathLike[str]) -> Path:
    """Check that labels may be saved at this path, so that a command fails before its work."""
    return check_file(path, _kind_of(path))


def save_annotations(
    path: str | PathLike[str], annotations: Iterable[Labelled], recordings: Recordings
) -> None:
    """Write a .csv table in frames, or an ELAN .eaf file with a tier for each label.

    `load_annotations` reads either back. An earlier output is replaced, unless it has since been
    saved by ELAN or a spreadsheet. Any other file of that name raises FileExistsError.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("kick", 1)])
        >>> ps.save_annotations("take.eaf", take.gestures, take.recordings)
        >>> ps.load_annotations("take.eaf", take.recordings) == take.gestures
        True
    """
    ending, kind = Path(path).suffix.lower(), _kind_of(path)
    folder, listed = check_file(path, kind).parent, named(recordings)
    marks = checked_annotations(annotations)
    by_recording = annotations_by_recording(listed, marks)
    if ending == ".eaf":
        root = eaf.new_document(only_video(listed), folder)
        eaf.add_tiers(root, *label_tiers(listed, by_recording))
        text = eaf.document_text(root, _CONTENT)
    else:
        roster = Roster.of(listed)
        columns = OWN_COLUMNS + [PARTIAL] * any(each.partial for each in marks)
        rows = (
            (
                roster.names[roster.place_of(each.recording)],
                "" if each.label is None else str(each.label),
                each.start,
                each.stop,
                "yes" if each.partial else "no",
            )[: len(columns)]
            for each in marks
        )
        text = spreadsheet.table_text(columns, rows)
    write_text(path, kind, text)


def only_video(recordings: Sequence[PoseSequence]) -> Path | None:
    """An ELAN file has one timeline, on which several recordings' videos would play at once."""
    names = {str(each.name) for each in recordings}
    return video_beside(names.pop()) if len(names) == 1 else None


def label_tiers(
    recordings: Sequence[PoseSequence],
    annotations: Sequence[Sequence[Annotation]],
    *,
    suffix: str = "",
    shift: float = 0.0,
) -> tuple[list[eaf.Tier], str]:
    """A tier for each recording and label, and their linguistic type.

    Args:
        suffix: follows the label in a tier's name.
        shift: the seconds into the recording at which the timeline begins.
    """
    is_one_file = len({each.name for each in recordings}) < 2
    tiers = []
    for recording, name, own in zip(
        recordings, Roster.of(recordings).names, annotations, strict=True
    ):
        who = recording.person if is_one_file else name
        spans = defaultdict(list)
        for each in own:
            label = NO_GESTURE if each.label is None else str(each.label)
            start, stop = (frame / recording.fps - shift for frame in (each.start, each.stop))
            if stop > 0:
                spans[label].append(eaf.Span(max(start, 0), stop, label))
        whose = f" - {who}" if len(recordings) > 1 else ""
        tiers += [eaf.Tier(label + suffix + whose, spans[label], who) for label in sorted(spans)]
    return tiers, eaf.LABELS_TYPE if is_one_file else eaf.RECORDINGS_TYPE
