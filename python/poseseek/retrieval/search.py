"""Search recordings that are in memory for a movement."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import ArrayLike

from poseseek._progress import Progress
from poseseek.pose import PoseSequence, Setup
from poseseek.pose.sequence import Sequences, as_sequences
from poseseek.retrieval import driver
from poseseek.retrieval.driver import Wanted
from poseseek.retrieval.methods import DEFAULT_METHOD, MethodName
from poseseek.retrieval.options import Interpolation, SearchKeywords, SearchOptions
from poseseek.retrieval.plan import Request
from poseseek.retrieval.ranking import Listing, Ranking
from poseseek.retrieval.results import Match, Matches, name_at
from poseseek.retrieval.sensitivity import Sensitivity
from poseseek.retrieval.threshold import COPY_DISTANCE

if TYPE_CHECKING:
    from typing_extensions import Unpack

Recordings = Sequences | Mapping[Any, PoseSequence]


def search(
    query: Sequences,
    recordings: Recordings,
    *,
    k: int | None = 10,
    method: MethodName = DEFAULT_METHOD,
    max_distance: float | Literal["auto"] | None = None,
    sensitivity: Sensitivity | None = None,
    parts: str | Iterable[str] | None = None,
    weights: Mapping[str, float] | None = None,
    mirror: bool = False,
    speed: Sequence[float] | None = None,
    scales: ArrayLike | None = None,
    interpolation: Interpolation = "nearest",
    counter_examples: Sequences | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Matches:
    """The places where the query's movement occurs, best first. No two share a frame.

    Args:
        query: a clip of at least 2 frames, or several examples of one gesture.
        recordings: one, a list, or a dict by name. They may differ in frame rate, up axis and
            skeleton. Those too short to hold a match are passed over, and so, with a warning,
            are those that cannot be compared with the query, as long as others are left.
        k: the most matches to return; None for no limit.
        method: "motion", or "paper" for the published pyramid of bone directions.
        max_distance: the largest distance to return, or "auto" for only the probable matches.
            With `k=None`, that gives all occurrences.
        sensitivity: for "auto", which it implies. A match needs a probability of 1 minus this,
            by default 0.5. `FalseAlarms` sets it from a recording without the gesture.
        parts: compare only these body parts or joints, such as "right arm".
        weights: multiply parts' weights, as in `{"legs": 0.2}`; the others keep 1.
        mirror: also look for the query's mirror image.
        speed: (slowest, fastest) against the query.
        scales: for "paper", the windows' durations over the query's; by default 9 from 0.5 to 2.
        interpolation: for "paper", "nearest" or "linear".
        counter_examples: clips of what is not meant. A place that is nearer to one is left out.
        threads: None for the default.
        progress: called now and then during a long search with the finished share.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("kick", 1), ("wave", 2)])
        >>> wave = take.clip(take.gestures[0])
        >>> own_place, faster = ps.search(wave, take.recordings, k=2)
        >>> round(own_place.distance, 3), round(faster.speed)
        (0.0, 2)
    """
    options = SearchOptions.of(
        k=k,
        method=method,
        max_distance=max_distance,
        sensitivity=sensitivity,
        parts=parts,
        weights=weights,
        mirror=mirror,
        speed=speed,
        scales=scales,
        interpolation=interpolation,
        counter_examples=counter_examples,
        threads=threads,
        progress=progress,
    )
    return search_list(query, recordings, options)


def search_list(query: Sequences, recordings: Recordings, options: SearchOptions) -> Matches:
    """Do the work of `search`, with options that have already been checked."""
    request = Request.of(query, options.matching, options.counter_examples)
    listed = _as_list(recordings)
    return Matches(run_on_list(request, listed, options), request, listed, options)


def run_on_list(
    request: Request, recordings: list[PoseSequence], options: SearchOptions
) -> list[Match]:
    """The matches of a request in recordings that have already been checked."""
    collection = _InMemory(recordings, options.threads)
    return driver.run([request], collection, options, collection.plan)[0]


def suggest_threshold(
    query: Sequences, recordings: Recordings, **options: "Unpack[SearchKeywords]"
) -> float:
    """A `max_distance` that separates the occurrences from the rest, for `search`'s options.

    For one example and one recording it gives the same matches as "auto". Each such pair has its
    own threshold, and for several this is the strictest. `include` and `exclude` choose recordings
    by name, as in `Index.search`.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("kick", 1), ("wave", 1.5), ("bow", 1)])
        >>> wave = take.clip(take.gestures[0])
        >>> limit = ps.suggest_threshold(wave, take.recordings)
        >>> len(ps.search(wave, take.recordings, k=None, max_distance=limit))
        2
    """
    chosen = SearchOptions.of(**options)
    if chosen.where is not None:
        raise TypeError(
            "where= needs an index's metadata, which recordings in memory lack: name them with "
            'include=, or call the index\'s search with max_distance="auto"'
        )
    request = Request.of(query, chosen.matching, chosen.counter_examples)
    collection = _InMemory(_included(_as_list(recordings), chosen), chosen.threads)
    suited = driver.suited_setups(request, collection)
    least = driver.least_probability(request, chosen)
    limits = []
    for done, recording in enumerate(collection.recordings):
        chosen.progress(done / len(collection.recordings))
        if recording.setup in suited:
            limits.append(_threshold(Listing([recording]).ranking(request, chosen.threads), least))
    return min((limit for limit in limits if limit is not None), default=COPY_DISTANCE)


def _threshold(ranking: Ranking, least: float) -> float | None:
    """The distance that parts one recording's probable matches from its others, if it has any."""

    def limit_at(match: Match) -> float:
        return ranking.judge.limit(match.position, match.example, least)

    passed = None
    while (found := ranking.take(1, math.inf)) and found[0].probability >= least:
        [passed] = found
    if not found:
        return None if passed is None else max(passed.distance, limit_at(passed))
    # The core compares distances in float32, so the limit keeps clear of the match that failed.
    limit = min(limit_at(found[0]), found[0].distance * (1 - 1e-6))
    return max(limit, passed.distance if passed else 0.0)


def _as_list(recordings: Recordings) -> list[PoseSequence]:
    """The recordings as a list. A dict's keys replace their names."""
    if not isinstance(recordings, Mapping):
        return as_sequences(recordings, "the recordings")
    found = as_sequences(recordings.values(), "the recordings")
    return [each.replace(name=name) for name, each in zip(recordings, found, strict=True)]


def _included(recordings: list[PoseSequence], options: SearchOptions) -> list[PoseSequence]:
    if (options.include or options.exclude) and recordings and not any(r.name for r in recordings):
        raise ValueError("include= and exclude= need recordings that have names: give a dict")
    return [each for each in recordings if options.takes_name(each.name)]


class _InMemory(Listing):
    """A list of recordings as a `driver.Collection`."""

    def __init__(self, recordings: list[PoseSequence], threads: int) -> None:
        super().__init__(recordings)
        self._threads = threads

    def name_with(self, setup: Setup) -> str:
        return next(name_at(r, at) for at, r in enumerate(self.recordings) if r.setup == setup)

    def only(self, setups: frozenset[Setup]) -> "_InMemory":
        if len(setups) == len(self.setups):
            return self
        # Each unwanted recording is replaced by an empty one, so that the others keep their
        # positions. A match in an unnamed recording is named by that position.
        empty = next(each for each in self.recordings if each.setup in setups)[:0]
        kept = [each if each.setup in setups else empty for each in self.recordings]
        return _InMemory(kept, self._threads)

    def best(self, batch: Sequence[Wanted], progress: Progress) -> list[list[Match]]:
        return [
            self.ranking(request, self._threads).take(most, limit, progress)
            for request, most, limit in batch
        ]
