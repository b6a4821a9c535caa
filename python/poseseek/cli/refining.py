"""The options with which `poseseek search` refines its matches."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
from typer import Option

from poseseek.cli.terminal import complain
from poseseek.pose import PoseSequence
from poseseek.pose.labels import Annotation
from poseseek.pose.naming import some_of
from poseseek.retrieval import Matches

if TYPE_CHECKING:
    from poseseek.index import Index

Refine = Annotated[
    bool, Option("--refine", help="Order the matches by how they resemble one another too.")
]
MarksFile = Annotated[
    Path | None,
    Option("--marks", help="Refine with these accepted and rejected places, as a report saves."),
]
Label = Annotated[
    str | None, Option("--label", help="The label in --marks that is sought; others are rejected.")
]


@dataclass
class Refinement:
    """What the options ask for. Call `read` and `depth` before the search, and `apply` after it.

    Attributes:
        count: the most matches that the user wants besides the accepted ones, if there is a limit.
        marks: all the rows of the file.
    """

    is_asked: bool
    path: Path | None
    label: str | None
    count: int | None
    marks: Sequence[Annotation] = ()

    def __post_init__(self) -> None:
        if self.label is not None and self.path is None:
            raise ValueError("--label chooses among the labels of --marks, which was not given")
        self.is_asked |= self.path is not None

    @property
    def depth(self) -> int | None:
        """The matches to search for. The best few are picked from many."""
        if not self.is_asked or self.count is None or self.count < 1:
            return self.count
        from poseseek.detect.refinement.rounds import LEAST_CANDIDATES

        return max(self.count, LEAST_CANDIDATES)

    def read(self, searched: "list[PoseSequence] | Index") -> None:
        if self.path is None:
            return
        from poseseek.io.annotations import load_annotations

        recordings = searched if isinstance(searched, list) else _stand_ins(searched)
        try:
            self.marks = load_annotations(self.path, recordings)
        except ValueError:
            # One file often serves several searches, each of some of its recordings.
            self.marks = load_annotations(self.path, recordings, skip_unknown=True)
            if not self.marks:
                raise
            complain("warning", f"{self.path}: marks in unsearched recordings are not used")
        labels = list(dict.fromkeys(mark.label for mark in self.marks if mark.label is not None))
        if self.label is None and len(labels) > 1:
            raise ValueError(
                f"{self.path} has the labels {some_of(labels)}: say which is sought with --label"
            )
        if self.label is not None and labels and self.label not in labels:
            raise ValueError(f"{self.path} has no label {self.label!r}, only {some_of(labels)}")
        self.label = next(iter(labels), None) if self.label is None else self.label

    def apply(self, matches: Matches) -> Matches:
        if not self.is_asked:
            return matches
        from poseseek.detect.refinement import refine

        accepted = [m for m in self.marks if m.label is not None and m.label == self.label]
        # Labels may overlap, so the same frames can have another label too.
        places = {(m.recording, m.start, m.stop) for m in accepted}
        rejected = [m for m in self.marks if (m.recording, m.start, m.stop) not in places]
        refined = refine(matches, accepted, rejected)
        assert refined.feedback is not None
        if self.count is None:
            return refined
        return refined[: len(refined.feedback.accepted) + self.count]


def _stand_ins(index: "Index") -> list[PoseSequence]:
    """Recordings without poses. Reading labels needs only their names, lengths and rates."""
    return [
        PoseSequence(
            np.broadcast_to(np.float32("nan"), (entry.frames, len(entry.skeleton.joints), 3)),
            entry.skeleton,
            fps=entry.fps,
            name=entry.name,
            person=entry.person,
            keep_zeros=True,
        )
        for entry in index.entries()
    ]
