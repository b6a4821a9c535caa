"""How labels name recordings, and how such a name finds its recording."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from poseseek.pose.sequence import PoseSequence, Sequences, as_sequences

# A dict's keys replace its recordings' names.
Recordings = Sequences | Mapping[Any, PoseSequence]

_PERSON = ", person "
# A file's ending begins with a letter, but for a few such as .3gp. "take.2" has none.
_ENDING = re.compile(r"(?<=.)\.\d?[a-z][a-z0-9]{0,7}$", re.IGNORECASE)
_MOST_LISTED = 12


def track_name(recording: str, person: str | None) -> str:
    """A caption such as "take.csv, person 2"."""
    who = "" if person is None else f"person {person}"
    return ", ".join(filter(None, (recording, who)))


def name_and_person(track: str) -> tuple[str, str | None]:
    """The reverse of `track_name`."""
    name, found, person = track.rpartition(_PERSON)
    return (name, person) if found else (track, None)


def named(recordings: Recordings) -> list[PoseSequence]:
    """The recordings as a list, with the names that matches give them: "#3" if they have none."""
    if isinstance(recordings, Mapping):
        listed = as_sequences(recordings.values(), "the recordings")
        return [each.replace(name=key) for key, each in zip(recordings, listed, strict=True)]
    return [
        each.replace(name=f"#{place}") if each.name is None else each
        for place, each in enumerate(as_sequences(recordings, "the recordings"))
    ]


def path_parts(name: str) -> tuple[tuple[str, ...], str]:
    """A path's folders and stem, and its ending. It may have been written on any system."""
    *folders, file = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")] or [""]
    stem = _ENDING.sub("", file)
    return (*folders, stem), file[len(stem) :].lower()


def some_of(names: Iterable[str]) -> str:
    """The first few names, for a message."""
    listed = list(names)
    more = f" and {len(listed) - _MOST_LISTED} more" * (len(listed) > _MOST_LISTED)
    return ", ".join(map(repr, listed[:_MOST_LISTED])) + more


class Roster:
    """Finds recordings by name.

    A name finds the recording that has it. Failing that, it finds one whose path it shortens or
    lengthens: "take", "take.csv" and "/data/day1/take.csv" all find "day1/take.csv", and
    "day2/take.csv" does not. ", person 2" after it chooses among the people of a file. An empty
    name stands for the only recording.

    Attributes:
        tracks: each recording's name and person.
        names: what annotations call each. That has the person only if several share the name.
    """

    def __init__(self, tracks: Iterable[tuple[str, str | None]]) -> None:
        self.tracks = list(tracks)
        counts = Counter(name for name, _ in self.tracks)
        self.names = [
            track_name(name, person) if counts[name] > 1 else name for name, person in self.tracks
        ]
        self._by_name: dict[str, list[int]] = defaultdict(list)
        self._by_stem: dict[str, list[int]] = defaultdict(list)
        self._paths = [path_parts(name) for name, _ in self.tracks]
        for place, (name, _) in enumerate(self.tracks):
            self._by_name[name].append(place)
            self._by_stem[self._paths[place][0][-1]].append(place)
        self._known: dict[str, list[int]] = {}

    @staticmethod
    def of(recordings: Iterable[PoseSequence]) -> "Roster":
        """For recordings that `named` gave."""
        return Roster((str(each.name), each.person) for each in recordings)

    def places_of(self, track: str) -> list[int]:
        """The positions of all recordings that a name fits equally well."""
        if track not in self._known:
            name, person = (track, None) if track in self._by_name else name_and_person(track)
            places = self._by_name.get(name) or self._by_path(name)
            self._known[track] = [at for at in places if person in (None, self.tracks[at][1])]
        return self._known[track]

    def _by_path(self, name: str) -> list[int]:
        if not name:
            return list(range(len(self.tracks)))
        parts, ending = path_parts(name)
        # In "take.v2" for "take.v2.csv", what looks like an ending is part of the stem.
        readings = [(parts, ending), ((*parts[:-1], parts[-1] + ending), "")] if ending else []
        fitting = {}
        for steps, own_ending in readings or [(parts, "")]:
            for place in self._by_stem.get(steps[-1], ()):
                other, other_ending = self._paths[place]
                shared = min(len(steps), len(other))
                is_same_file = os.path.abspath(name) == os.path.abspath(self.tracks[place][0])
                endings = {own_ending, other_ending} - {""}
                if is_same_file or (steps[-shared:] == other[-shared:] and len(endings) < 2):
                    fitting[place] = is_same_file, shared
        best = max(fitting.values(), default=None)
        return [place for place, fit in fitting.items() if fit == best]

    def place_of(self, track: str) -> int:
        """The position of the one recording that a name stands for."""
        places = self.places_of(track)
        if len(places) == 1:
            return places[0]
        if not places:
            known = some_of(track_name(*each) for each in self.tracks) or "none"
            raise ValueError(f"unknown recording {track!r}: those given are {known}")
        names = dict.fromkeys(self.names[place] for place in places)
        if len(names) == 1:
            raise ValueError(f"{len(places)} recordings are called {track!r}: give them as a dict")
        raise ValueError(f"the recording {track!r} is ambiguous: name one of {some_of(names)}")
