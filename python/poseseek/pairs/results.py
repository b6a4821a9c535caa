"""What discovery returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import SupportsIndex, overload

from poseseek.pose import PoseSequence
from poseseek.pose.labels import Annotation
from poseseek.retrieval import Matches


@dataclass(frozen=True, eq=False)
class Motif:
    """A movement that recurs.

    Attributes:
        name: "motif 1" for the best, and so on.
        example: the clip that stands for it.
        matches: its occurrences, as a search for the example gives them. The first is the
            example's own place.
    """

    name: str
    example: PoseSequence
    matches: Matches
    # What annotations call each recording. Where a file has several people, that says which.
    _tracks: list[str]

    def annotations(self, label: str | None = None) -> list[Annotation]:
        """An annotation for each match, with this label or else the motif's name.

        They are `partial`, since the matches need not be all its occurrences.
        """
        label = self.name if label is None else label
        return [
            Annotation(label, self._tracks[m.position], m.start, m.stop, partial=True)
            for m in self.matches
        ]

    def __repr__(self) -> str:
        first = self.matches[0]
        return (
            f"<Motif {self.name!r}: {len(self.matches)} matches, "
            f"such as {first.recording!r} {first.start}:{first.stop}>"
        )


@dataclass(frozen=True)
class Duplicate:
    """A recording that holds the same take as another, which is longer or was listed earlier.

    Attributes:
        recording, person: whose frames are a copy.
        start, stop: the half-open range of those frames.
        original, original_person, original_start, original_stop: the same for the other recording.
        position, original_position: the two recordings' places among those that were given.
    """

    recording: str
    person: str | None
    start: int
    stop: int
    original: str
    original_person: str | None
    original_start: int
    original_stop: int
    position: int
    original_position: int


class Motifs(list[Motif]):
    """The result of `discover`: a list of motifs, best first.

    Attributes:
        duplicates: the takes that were given more than once. No match lies in a copy.
        recordings: those that were given, as a list.
    """

    __slots__ = ("duplicates", "recordings")

    def __init__(
        self, motifs: Iterable[Motif], duplicates: list[Duplicate], recordings: list[PoseSequence]
    ) -> None:
        super().__init__(motifs)
        self.duplicates, self.recordings = duplicates, recordings

    def annotations(self) -> list[Annotation]:
        """An annotation for each match of each motif, labelled with the motif's name."""
        return [annotation for motif in self for annotation in motif.annotations()]

    @overload
    def __getitem__(self, place: SupportsIndex) -> Motif: ...
    @overload
    def __getitem__(self, place: slice) -> "Motifs": ...
    def __getitem__(self, place: SupportsIndex | slice) -> "Motif | Motifs":
        if isinstance(place, slice):
            return Motifs(super().__getitem__(place), self.duplicates, self.recordings)
        return super().__getitem__(place)
