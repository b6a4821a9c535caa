"""From a file's marks to annotations: whose they are, and which frames they cover."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from poseseek.io.annotations.finding import Finder
from poseseek.io.annotations.marks import Mark, Sheet, Source
from poseseek.io.detection import is_video
from poseseek.pose import PoseSequence
from poseseek.pose.labels import SPARE_SECONDS, Annotation, clipped
from poseseek.pose.naming import name_and_person, path_parts, some_of, track_name

# For each file of poses: the places of its people, and the source that names it.
_Targets = list[tuple[list[int], Source]]
_DIGITS = re.compile(r"\d+")
# Few gestures are briefer.
_BRIEF_SECONDS = 0.5


@dataclass
class Placer:
    """Places the marks of one file after another.

    Attributes:
        skip_unknown: whether to pass over the marks of recordings that were not given.
        subject: read only this subject's marks, and those of nobody.
        is_alone: whether the caller gave one file, and so says that it belongs to the recordings.
    """

    finder: Finder
    skip_unknown: bool
    subject: str | None
    is_alone: bool

    def __post_init__(self) -> None:
        self.annotations: list[Annotation] = []

    def place(self, sheet: Sheet, by_file_name: list[int]) -> set[int]:
        """Add a sheet, whose file is named like these recordings. It may get further notes.

        Gives the recordings that it speaks for, even if only to say that nothing happens in them.
        """
        covered = set()
        marks = self._of_subject(sheet.marks)
        groups: dict[tuple[Source, ...], set[str]] = defaultdict(set)
        for mark in marks:
            groups[mark.sources] |= {mark.subject} if mark.subject else set()
        self.finder.compare({source.name for sources in groups for source in sources})
        is_sole = len(groups) < 2
        targets = {
            sources: self._targets(sources, sheet, by_file_name, is_sole)
            for sources in groups or [sheet.sources]
        }
        if marks and self.is_alone and not any(targets.values()):
            raise self._unknown(marks[0].sources)
        for mark in marks:
            for places, source in targets[mark.sources]:
                try:
                    for place in self._people(mark, places, groups[mark.sources], sheet):
                        self._add(mark, source, place, sheet)
                        covered.add(place)
                except ValueError as error:
                    raise ValueError(f"{mark.where}: {error}") from None
        found = [places for own in targets.values() for places, _ in own]
        self._note_doubtful_unit(sheet, [place for places in found for place in places])
        return covered | {places[0] for places in found if len(places) == 1}

    def _of_subject(self, marks: list[Mark]) -> list[Mark]:
        if self.subject is None:
            return marks
        subjects = sorted({mark.subject for mark in marks if mark.subject})
        if self.is_alone and self.subject not in subjects:
            known = some_of(subjects) or "none"
            raise ValueError(f"it has no subject {self.subject!r}: its subjects are {known}")
        return [mark for mark in marks if mark.subject in (None, self.subject)]

    def _targets(
        self, sources: tuple[Source, ...], sheet: Sheet, by_file_name: list[int], is_sole: bool
    ) -> _Targets:
        """The files that marks with these sources are for: several only for several cameras.

        `is_sole` says that all the sheet's marks have the same sources.
        """
        finder = self.finder
        found: dict[int, tuple[list[int], Source]] = {}
        for source in sources:
            if places := finder.places_of(source.name):
                found.setdefault(places[0], (places, source))
        first = sources[0] if sources else Source("")
        # A recording's name must be among those given, but a video's may differ from its poses'.
        is_binding = sheet.names_recordings and first.name and not is_video(first.name)
        if is_sole and by_file_name and not is_binding and by_file_name[0] not in found:
            # A copied file may still link the video of its original.
            return [(by_file_name, first)]
        if found:
            self._note_other_folder(sheet, first, next(iter(found)))
            return list(found.values())
        files = {name for name, _ in finder.roster.tracks}
        is_free = not is_binding or files == {"#0"}
        if self.is_alone and len(files) == 1 and is_free and (is_sole or not sources):
            return [(list(range(len(finder.recordings))), first)]
        if self.skip_unknown or not sheet.marks or (is_sole and not self.is_alone):
            return []
        raise self._unknown(sources)

    def _unknown(self, sources: tuple[Source, ...]) -> ValueError:
        given = some_of(dict.fromkeys(name for name, _ in self.finder.roster.tracks))
        if not sources:
            return ValueError(
                f"it does not say which of {given} it labels: name it after its recording, "
                "or add a column 'recording'"
            )
        hint = "" if self.skip_unknown else "; skip_unknown= or --skip-unknown passes over others"
        return ValueError(f"unknown recording {sources[0].name!r}: those given are {given}{hint}")

    def _note_other_folder(self, sheet: Sheet, source: Source, place: int) -> None:
        own = self.finder.roster.tracks[place][0]
        is_same_kind = path_parts(name_and_person(source.name)[0])[1] == path_parts(own)[1] != ""
        if is_same_kind and not is_video(own) and not self.finder.roster.places_of(source.name):
            sheet.notes.append(f"{source.name!r} is taken to be {own!r}")

    def _people(self, mark: Mark, places: list[int], subjects: set[str], sheet: Sheet) -> list[int]:
        """Those of a file's people that a mark is for. A pair gets the marks of both."""
        people = {place: self.finder.recordings[place].person or "" for place in places}

        def called(subject: str | None) -> list[int]:
            return [
                place
                for place, person in people.items()
                if subject and subject.lower() in (person.lower(), *person.lower().split("+"))
            ]

        if own := called(mark.subject):
            return own
        if mark.subject and any(map(called, subjects)) and len(places) == 1:
            return []  # the subject is someone else in the file
        if len(places) > 1:
            who = f"the subject {mark.subject!r} is none" if mark.subject else "it names none"
            raise ValueError(
                f"{who} of the people {some_of(people.values())}: choose one with person= or "
                "--person, or take them together"
            )
        if not mark.subject or self.subject is not None:
            return places
        recording, person = self.finder.recordings[places[0]], people[places[0]]
        if person and _DIGITS.sub("", person) == _DIGITS.sub("", mark.subject):
            if self.skip_unknown:
                return []
            raise self._unknown((Source(track_name(str(recording.name), mark.subject)),))
        # A tracker's numbers, such as individual1, are not expected to agree with a subject's name.
        is_doubtful = len(subjects) > 1 or (person and not _DIGITS.search(person))
        if is_doubtful and not recording.skeleton.anatomy.individuals:
            whom = repr(person) if person else "one individual"
            sheet.notes.append(
                f"the labels of {some_of(sorted(subjects))} are given to {whom} "
                "(choose with subject= or --subject)"
            )
        return places

    def _add(self, mark: Mark, source: Source, place: int, sheet: Sheet) -> None:
        recording = self.finder.recordings[place]
        rate = 1.0 if sheet.in_frames else _rate(source, recording, sheet)
        try:
            for start, stop in _frames(mark, source.shift, rate, recording):
                name = self.finder.roster.names[place]
                self.annotations.append(
                    Annotation(mark.label, name, start, stop, partial=mark.partial)
                )
        except ValueError as error:
            unit = "frames" if sheet.in_frames else "seconds"
            hint = f"; if these are not {unit}, set unit= or --unit" * sheet.unit_is_assumed
            raise ValueError(
                f"{mark.label or 'no gesture'!r} does not fit {recording.name!r}: {error}{hint}"
            ) from None

    def _note_doubtful_unit(self, sheet: Sheet, places: list[int]) -> None:
        if sheet.in_frames and sheet.unit_is_assumed and sheet.marks and places:
            longest = max((self.finder.recordings[at] for at in places), key=lambda r: r.duration)
            is_brief = median(m.stop - m.start for m in sheet.marks) < _BRIEF_SECONDS * longest.fps
            if is_brief and max(mark.stop for mark in sheet.marks) <= longest.duration:
                sheet.notes.append(
                    "its whole numbers are taken as frames, though they are so small that they "
                    "could be seconds (set unit= or --unit)"
                )


def _rate(source: Source, recording: PoseSequence, sheet: Sheet) -> float:
    """The recording's rate, or the video's if only that gives the number of frames.

    Many pose files state no rate, and with an assumed one the labels would drift.
    """
    if not (source.fps and source.seconds):
        return recording.fps
    own, stated = (
        abs(fps * source.seconds - len(recording)) for fps in (recording.fps, source.fps)
    )
    if stated + 1 >= own or stated >= SPARE_SECONDS * source.fps:
        return recording.fps
    if abs(source.fps / recording.fps - 1) > 0.01:
        sheet.notes.append(
            f"the video has {source.fps:g} fps, which places the labels, but the recording was "
            f"loaded with {recording.fps:g} (set fps= or --fps)"
        )
    return source.fps


def _frames(
    mark: Mark, shift: float, rate: float, recording: PoseSequence
) -> Iterator[tuple[int, int]]:
    """The mark's frames, unless none of them is in the recording."""
    if mark.stop < mark.start:
        raise ValueError(f"it ends at {mark.stop:g}, before its start at {mark.start:g}")
    ends = [(end + shift) * rate for end in (mark.start, mark.stop)]
    if not all(abs(end) < 2**53 for end in ends):
        raise ValueError(f"its times {mark.start:g} and {mark.stop:g} are too large")
    # A time that is halfway between two frames goes to the later, whichever unit it was written in.
    start, stop = (math.floor(end + 0.5 + 1e-9) for end in ends)
    if -start >= SPARE_SECONDS * recording.fps:
        raise ValueError(f"it starts {-start} frames before the recording")
    if start == stop:
        # The frame that is showing at that moment; a time may have been rounded down a little.
        start = math.floor(ends[0] + 0.1)
        start -= start == len(recording)
        stop = start + 1
    start, stop = clipped(max(start, 0), stop, recording)
    if start < stop:
        yield start, stop
