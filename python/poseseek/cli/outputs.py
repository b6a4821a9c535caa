"""The options that write a search's matches to files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

import poseseek
from poseseek.cli.terminal import complain, progress
from poseseek.files import check_folder
from poseseek.pose.labels import Annotation
from poseseek.retrieval import Matches

Report = Annotated[
    Path | None, Option("--report", help="Write an .html page that plays the matches.")
]
Files = Annotated[
    list[Path] | None,
    Option("-o", "--output", help="Write the matches as .csv, .json or ELAN .eaf. Repeatable."),
]
Clips = Annotated[
    Path | None,
    Option("--clips", help="Cut each match from its video or file, into this folder."),
]
NpzClips = Annotated[
    bool, Option("--npz-clips", help="Save every clip as .npz, not in its recording's format.")
]


def check_report(path: Path | None) -> None:
    if path:
        from poseseek.viz.page import check_report_path  # only if needed, as it is slow to import

        check_report_path(path)


@dataclass(frozen=True)
class Outputs:
    """The files that a command is to write.

    Creating this checks the paths, so do that before the search. `fps` is the value of --fps.
    """

    report: Path | None = None
    files: Sequence[Path] | None = None
    clips: Path | None = None
    fps: float | None = None
    npz_clips: bool = False

    def __post_init__(self) -> None:
        check_report(self.report)
        for path in self.files or ():
            from poseseek.outputs import check_matches_path

            check_matches_path(path)
        if self.clips:
            check_folder(self.clips)

    def write(
        self,
        matches: Matches,
        title: str | None = None,
        threads: int | None = None,
        marks: Sequence[Annotation] = (),
    ) -> None:
        """The report begins with `marks`, so that the file which it saves holds them too."""
        for path in self.files or ():
            poseseek.save_matches(path, matches)
            complain("wrote", path)
        if self.report:
            poseseek.report(matches, marks=marks, title=title, threads=threads).save(self.report)
            complain("wrote", self.report)
        if self.clips:
            with progress("Cutting clips") as advance:
                poseseek.save_clips(
                    self.clips,
                    matches,
                    by_frames=self.fps is not None,
                    format="npz" if self.npz_clips else None,
                    progress=advance,
                )
            complain("wrote", f"{len(matches)} clip(s) in {self.clips}")
