"""The options that write a search's matches to files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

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
        if self.report:
            from poseseek.viz.page import check_report_path

            check_report_path(self.report)
        if self.files or self.clips:
            from poseseek.outputs import check_matches_path

            for path in self.files or ():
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
            from poseseek.outputs import save_matches

            save_matches(path, matches)
            complain("wrote", path)
        if self.report:
            from poseseek.viz import report

            report(matches, marks=marks, title=title, threads=threads).save(self.report)
            complain("wrote", self.report)
        if self.clips:
            from poseseek.outputs import save_clips

            with progress("Cutting clips") as advance:
                by_frames = self.fps is not None
                save_clips(
                    self.clips,
                    matches,
                    by_frames=by_frames,
                    format="npz" if self.npz_clips else None,
                    progress=advance,
                )
            complain("wrote", f"{len(matches)} clip(s) in {self.clips}")
