"""The report of what `discover` found: a group of clips for each motif and each duplicate."""

from collections.abc import Iterable

from poseseek.pairs import Motifs
from poseseek.pose.labels import Annotation
from poseseek.pose.naming import track_name
from poseseek.retrieval import Match
from poseseek.viz.groups import Group, page_of_groups, place_in
from poseseek.viz.page import Report
from poseseek.viz.style import counted

# A copy and its original play for at most this long.
_COPY_SECONDS = 10


def report_motifs(
    motifs: Motifs, marks: Iterable[Annotation], limit: int, title: str | None
) -> Report:
    def opening(position: int, start: int, stop: int) -> Match:
        recording = motifs.recordings[position]
        stop = min(stop, start + round(_COPY_SECONDS * recording.fps))
        return place_in(str(recording.name), recording.person, position, start, stop)

    groups = []
    for motif in motifs:
        facts = f"{counted(len(motif.matches), 'time')}, {motif.example.duration:.1f} s"
        groups.append(Group(f"{motif.name.capitalize()}: {facts}", motif.name, motif.matches))
    for number, copy in enumerate(motifs.duplicates, 1):
        ours = track_name(copy.recording, copy.person)
        theirs = track_name(copy.original, copy.original_person)
        clips = [
            opening(copy.position, copy.start, copy.stop),
            opening(copy.original_position, copy.original_start, copy.original_stop),
        ]
        groups.append(
            Group(f"Duplicate {number}: {ours} repeats {theirs}", f"duplicate {number}", clips)
        )
    heading = "Movements that recur" if title is None else title
    return page_of_groups(groups, motifs.recordings, marks, limit, heading)
