"""Reading labels from a file or a folder, and putting them on their recordings."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple, get_args

from poseseek import _checks
from poseseek._ordering import natural_order
from poseseek._warn import warn
from poseseek.io import limits
from poseseek.io.annotations import caltech, elan, tables
from poseseek.io.annotations.finding import Finder
from poseseek.io.annotations.marks import LabelsFrom, NotLabelsError, Options, Sheet, Unit
from poseseek.io.annotations.placing import Placer
from poseseek.io.detection import holds_poses
from poseseek.io.errors import LoadWarning
from poseseek.io.text import read_bytes, read_text
from poseseek.pose import PoseSequence
from poseseek.pose.labels import Annotation
from poseseek.pose.naming import Recordings, named, some_of

_ENDINGS = (".eaf", ".csv", ".tsv", ".txt", ".annot", ".lab", ".json")
_OPENING_BYTES = 1024
_MOST_NOTES = 3


class Labels(NamedTuple):
    annotations: list[Annotation]
    # The positions of the recordings that the files speak for, with or without a mark.
    covered: set[int]
    # Those of them that a file labels throughout.
    whole: set[int]
    # Whether a complete list for many recordings was read. One without a gesture has no row in it.
    is_list: bool


def load_annotations(
    path: str | PathLike[str],
    recording: Recordings,
    *,
    unit: Unit | None = None,
    tiers: str | Iterable[str] = (),
    labels_from: LabelsFrom | None = None,
    subject: str | None = None,
    skip_unknown: bool = False,
) -> list[Annotation]:
    """Read the labels of ELAN, BORIS, the Caltech annotator, Bento, Audacity or a plain table.

    An end less than a second past the last frame is clipped. A label further out, an unknown
    recording or an unpaired START raises ValueError. docs/annotations.md describes the formats.

    Args:
        path: a file, or a folder of files that are named like the recordings.
        recording: what was labelled, or a list or dict of recordings. A single one picks its own
            labels from a file that covers several.
        unit: "frames", "seconds" or "milliseconds", for a table whose header does not say. By
            default whole numbers are frames and others are seconds.
        tiers: read only these ELAN tiers. A name may have * in it.
        labels_from: whether ELAN's "values" or the names of its "tiers" are the labels. By default
            the values, except on a tier that mostly lacks them.
        subject: read only this BORIS subject or ELAN participant.
        skip_unknown: pass over the labels of recordings that are not in the list or dict.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1)]).recordings["synthetic"]
        >>> _ = Path("labels.csv").write_text("label,start,stop\\nwave,1.5,0:03\\n")
        >>> ps.load_annotations("labels.csv", take)
        [Annotation(label='wave', recording='synthetic', start=45, stop=90)]
    """
    return read_labels(
        path,
        recording,
        unit=unit,
        tiers=tiers,
        labels_from=labels_from,
        subject=subject,
        skip_unknown=skip_unknown,
    ).annotations


def read_labels(
    path: str | PathLike[str],
    recordings: Recordings,
    *,
    unit: Unit | None = None,
    tiers: str | Iterable[str] = (),
    labels_from: LabelsFrom | None = None,
    subject: str | None = None,
    skip_unknown: bool = False,
) -> Labels:
    """As `load_annotations`, and which recordings have been labelled at all."""
    if unit is not None:
        _checks.one_of(unit, "unit", get_args(Unit))
    if labels_from is not None:
        _checks.one_of(labels_from, "labels_from", get_args(LabelsFrom))
    if not (listed := named(recordings)):
        raise ValueError("expected the recordings that were labelled, got none")
    if not (path := Path(path)).exists():
        raise FileNotFoundError(f"{path}: no such file or folder")
    finder, is_folder = Finder(listed), path.is_dir()
    chosen = [tiers] if isinstance(tiers, str) else list(tiers)
    options = Options(unit, chosen, labels_from, finder.seconds_of, is_folder)
    skip_unknown = skip_unknown or isinstance(recordings, PoseSequence)
    placer, is_list = Placer(finder, skip_unknown, subject, is_alone=not is_folder), False
    files = label_files(path, listed) if is_folder else [path]
    whole: set[int] = set()
    first_file: dict[int, Path] = {}
    for file, by_name in zip(files, places_by_name(files, finder), strict=True):
        known = len(placer.annotations)
        try:
            sheet = _read(file, options)
            covered = placer.place(sheet, by_name)
        except ValueError as error:
            # A folder may hold other files. One that is named like a recording should be its poses.
            is_other_file = is_folder and isinstance(error, NotLabelsError)
            if is_other_file and (not by_name or holds_poses(file)):
                continue
            raise ValueError(f"{file}: {error}") from None
        added = placer.annotations[known:]
        partly = {m.recording for m in added} - {m.recording for m in added if not m.partial}
        whole |= {place for place in covered if finder.roster.names[place] not in partly}
        if both := [first_file[place] for place in covered if place in first_file]:
            sheet.notes.append(f"it labels the same recording as {both[0]}, and both are read")
        first_file |= {place: file for place in covered if place not in first_file}
        is_partial = any(mark.partial for mark in sheet.marks)
        is_list |= sheet.names_recordings and not (by_name or is_partial)
        if covered and (notes := list(dict.fromkeys(sheet.notes))):
            more = f"; and {len(notes) - _MOST_NOTES} more" * (len(notes) > _MOST_NOTES)
            warn(f"{file}: {'; '.join(notes[:_MOST_NOTES])}{more}", LoadWarning)
    if is_folder and not first_file:
        raise ValueError(
            f"{path}: found no file of labels that is named like {some_of(finder.roster.names)}"
        )
    marks = placer.annotations
    if isinstance(recordings, PoseSequence) and recordings.name is None:
        # As "#0", the labels of several such calls would all go to the first of a later list.
        marks = [replace(mark, recording="") for mark in marks]
    return Labels(marks, set(first_file), whole, is_list)


def label_files(folder: Path, recordings: Iterable[PoseSequence]) -> list[Path]:
    """The files under a folder that may hold labels."""
    own = {os.path.realpath(str(each.name)) for each in recordings}

    def under(parent: Path) -> Iterator[Path]:
        for name in sorted(os.listdir(parent), key=natural_order):
            path = parent / name
            if name.startswith((".", "__", "~$")) or os.path.realpath(path) in own:
                continue
            if path.is_dir() and not path.is_symlink():
                yield from under(path)
            elif path.suffix.lower() in _ENDINGS and path.is_file():
                yield path

    return list(under(folder))


def places_by_name(files: list[Path], finder: Finder) -> list[list[int]]:
    """For each file, the people of the recording that it is named like."""
    finder.compare(map(str, files))
    places = []
    for file in files:
        try:
            places.append(finder.places_of(str(file)))
        except ValueError:  # it fits several, so only what it holds can tell
            places.append([])
    return places


def _read(path: Path, options: Options) -> Sheet:
    if path.stat().st_size > limits.MAX_LABEL_BYTES:
        raise NotLabelsError(f"expected labels in at most {limits.MAX_LABEL_BYTES:,} bytes")
    opening = " ".join(read_text(path, _OPENING_BYTES).lower().split())
    if "\0" in opening.rstrip("\0") or opening.startswith("pk\x03"):
        raise NotLabelsError("expected text, got another kind of file: save a spreadsheet as CSV")
    if opening.startswith(("<?xml", "<!", "<annotation_document")):
        return elan.read(read_bytes(path), options)
    if not opening:
        return Sheet([], in_frames=True)
    text = read_text(path)
    if caltech.ANNOTATOR_OPENING in opening:
        return caltech.read_annotator(text)
    if caltech.BENTO_OPENING in opening:
        return caltech.read_bento(text)
    if opening.startswith(("[", "{")):
        return tables.read_json(text, options)
    return tables.read_table(text, options)
