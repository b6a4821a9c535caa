"""What a search looked through, whether a list or an index, so that it can be searched again."""

import math
import warnings
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, cast

from poseseek._progress import or_silent
from poseseek.pose import PoseSequence
from poseseek.pose.naming import Recordings, Roster, named, track_name
from poseseek.retrieval.options import SearchOptions
from poseseek.retrieval.plan import Request
from poseseek.retrieval.results import ByMatch, Match, Searched, Track, name_at
from poseseek.retrieval.search import run_on_list

if TYPE_CHECKING:
    from poseseek.index import Index

# An index's recordings are read when needed, and this many are kept.
_KEPT_RECORDINGS = 512


class Archive:
    """The recordings of a search, with its filters."""

    def __init__(self, recordings: Searched, options: SearchOptions) -> None:
        self._index = cast("Index", recordings)
        self._listed: list[PoseSequence] | None = None
        if isinstance(recordings, list):
            self._listed = recordings
        elif not isinstance(recordings, ByMatch):
            self._listed = named(cast(Recordings, recordings))
        # A Dask client may have been closed since the search. The index is then read here.
        client = options.client if getattr(options.client, "status", "") == "running" else None
        self.options = replace(options, client=client, progress=or_silent(None))
        self.recording = lru_cache(_KEPT_RECORDINGS)(self._fetch)

    def best(self, request: Request, count: int) -> list[Match]:
        """The nearest matches within the search's filters, however far they are."""
        options = replace(self.options, count=count, max_distance=math.inf)
        with warnings.catch_warnings():
            # The first search has already said so.
            warnings.filterwarnings("ignore", "recordings of another kind")
            if self._listed is None:
                return self._index.run([request], options)[0]
            return run_on_list(request, self._listed, options)

    def track(self, name: str, person: str | None) -> Track:
        """Names are understood as in annotations. An unknown or ambiguous one is a ValueError."""
        if self._listed is None:
            return self._index.track(track_name(name, person))
        position = self._roster.place_of(track_name(name, person))
        return Track(*self._roster.tracks[position], position, None)

    @cached_property
    def _roster(self) -> Roster:
        listed = enumerate(self._listed or ())
        return Roster((name_at(each, at), each.person) for at, each in listed)

    def _fetch(self, track: Track) -> PoseSequence:
        with suppress(KeyError, IndexError):
            if self._listed is None:
                return self._index.get(track.recording, track.person)
            if name_at(found := self._listed[track.position], track.position) == track.recording:
                return found
        raise ValueError(f"{track.recording!r} is not among the searched recordings: search again")
