"""The options and steps by which a command reads recordings with their labels."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from typer import BadParameter, Option

from poseseek.cli.inputs import Reader, check_exist, listed_values, with_options
from poseseek.cli.terminal import complain
from poseseek.pose import PoseSequence
from poseseek.pose.labels import Annotation, LabelledClips, annotations_by_recording
from poseseek.pose.naming import Roster, some_of

Partial = Annotated[
    bool | None,
    Option(
        "--partial/--complete",
        help="Whether unmarked frames may hold gestures too. By default only with a page's marks.",
    ),
]


class Marked(NamedTuple):
    recordings: list[PoseSequence]
    annotations: list[Annotation]
    # None if only some recordings are labelled throughout, and the annotations say which.
    complete: bool | None

    def clips(self) -> LabelledClips:
        """The marked gestures, cut out."""
        own = annotations_by_recording(self.recordings, self.annotations)
        marked = [
            (recording[mark.start : mark.stop], mark.label)
            for recording, marks in zip(self.recordings, own, strict=True)
            for mark in marks
            if mark.label is not None
        ]
        clips, labels = zip(*marked, strict=True)
        return LabelledClips(list(clips), np.array(labels, np.str_))


class _Read(NamedTuple):
    marks: list[Annotation]
    # The positions of the recordings that the files speak for, and of those that are labelled
    # throughout, by a file that does not call itself partial.
    covered: set[int]
    whole: set[int]


class LabelFiles:
    """The files of labels that were given, if any, and how to read them."""

    def __init__(
        self,
        annotations: Annotated[
            list[Path] | None,
            Option(
                help="A file of labels, or a folder of them named like the recordings. Repeatable."
            ),
        ] = None,
        unit: Annotated[
            str | None, Option(help="frames, seconds or milliseconds, if a table does not say.")
        ] = None,
        tier: Annotated[
            list[str] | None, Option(help="Read only this ELAN tier. Repeatable.")
        ] = None,
        labels_from: Annotated[
            str | None, Option(help="Whether ELAN's values or its tiers are the labels.")
        ] = None,
        subject: Annotated[
            str | None, Option(help="Read only this BORIS subject or ELAN participant.")
        ] = None,
        labels: Annotated[
            list[str] | None,
            Option("--label", help="Use only these labels, with commas between them."),
        ] = None,
        skip_unknown: Annotated[
            bool, Option("--skip-unknown", help="Pass over the labels of other recordings.")
        ] = False,
    ) -> None:
        self.paths, self._labels = annotations or [], labels or []
        self._keywords: dict[str, Any] = {
            "unit": unit,
            "tiers": tier or (),
            "labels_from": labels_from,
            "subject": subject,
            "skip_unknown": skip_unknown,
        }
        if not self.paths and (self._labels or any(self._keywords.values())):
            raise BadParameter(
                "--unit, --tier, --labels-from, --subject, --label and --skip-unknown "
                "need --annotations"
            )
        check_exist(self.paths)

    def __bool__(self) -> bool:
        return bool(self.paths)

    def annotations(self, recordings: list[PoseSequence]) -> list[Annotation]:
        return self._read(recordings).marks

    def with_recordings(self, paths: list[Path], reader: Reader, partial: bool | None) -> Marked:
        """Only the labelled recordings, as one that nobody looked at is no counter-example."""
        recordings = reader.recordings(paths)
        marks, covered, whole = self._read(recordings)
        if partial is not None:
            whole = set() if partial else covered
        names = Roster.of(recordings).names
        if others := [name for place, name in enumerate(names) if place not in covered]:
            complain("warning", f"left out, as they have no labels: {some_of(others)}")
        marked = {mark.recording for mark in marks}
        if empty := [names[at] for at in sorted(whole) if names[at] not in marked]:
            complain("warning", f"taken to hold no gesture, as none is marked: {some_of(empty)}")
        if not any(mark.label is not None for mark in marks):
            raise ValueError(f"found no labelled gesture in {', '.join(map(str, self.paths))}")
        kept = [recordings[place] for place in sorted(covered)]
        if whole in (covered, set()):
            return Marked(kept, marks, bool(whole))
        # Among partial labels, a complete recording needs an annotation that says so.
        throughout = {names[at] for at in whole}
        marks = [replace(mark, partial=mark.recording not in throughout) for mark in marks]
        for at in sorted(whole):
            if names[at] not in marked and len(recordings[at]):
                marks.append(Annotation(None, names[at], 0, len(recordings[at])))
        return Marked(kept, marks, None)

    def _read(self, recordings: list[PoseSequence]) -> _Read:
        from poseseek.io.annotations.loading import read_labels

        marks: list[Annotation] = []
        covered, whole, unlisted = set[int](), set[int](), set[int]()
        for path in self.paths:
            found = read_labels(path, recordings, **self._keywords)
            marks += found.annotations
            covered |= found.covered
            whole |= found.whole
            if found.is_list:
                files = {recordings[place].name for place in found.covered}
                unlisted |= {at for at, each in enumerate(recordings) if each.name not in files}
        whole |= unlisted - covered
        return _Read(self._chosen(marks), covered | whole, whole)

    def _chosen(self, marks: list[Annotation]) -> list[Annotation]:
        """Frames with another label still count as looked at, and as free of the chosen ones."""
        if not self._labels:
            return marks
        known = {mark.label for mark in marks if mark.label is not None}
        wanted = {
            label
            for text in self._labels
            for label in ([text] if text in known else listed_values([text]))
        }
        if unknown := sorted(wanted - known):
            raise ValueError(f"nothing has the label {unknown[0]!r}, only {some_of(sorted(known))}")
        return [m if m.label in wanted else replace(m, label=None) for m in marks]


# Puts these options in the place of a command's `label_files` argument.
with_label_files = with_options("label_files", LabelFiles)
