"""Search recordings for a movement."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike

from poseseek import _checks
from poseseek.pose import PoseSequence
from poseseek.retrieval import threshold
from poseseek.retrieval.collection import Loaded
from poseseek.retrieval.match import Match
from poseseek.retrieval.ranking import Ranking, count_and_limit
from poseseek.retrieval.request import Examples, Request, sequences
from poseseek.retrieval.results import Matches

Recordings = PoseSequence | Iterable[PoseSequence] | Mapping[str, PoseSequence]


def search(
    query: Examples,
    recordings: Recordings,
    *,
    k: int | None = 10,
    method: str = "motion",
    max_distance: float | Literal["auto"] | None = None,
    parts: str | Iterable[str] | None = None,
    weights: Mapping[str, float] | None = None,
    mirror: bool = False,
    speed: Sequence[float] | None = None,
    scales: ArrayLike | None = None,
    interpolation: str = "nearest",
    counter_examples: Examples | None = None,
    threads: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> list[Match]:
    """The places where the query's movement occurs, best first. No two share a frame.

    Args:
        query: a clip of at least 2 frames, or several examples of one gesture.
        recordings: one, a list, or a dict by name. They may differ in frame rate, up axis and
            skeleton; those too short to hold a match are passed over.
        k: the most matches to return; None for no limit.
        method: "motion", or "paper" for the published pyramid of bone directions.
        max_distance: the largest distance to return, or "auto" for `suggest_threshold`'s. With
            `k=None`, that gives all occurrences.
        parts: compare only these body parts or joints, such as "right arm".
        weights: multiply parts' weights, as in `{"legs": 0.2}`; the others keep 1.
        mirror: also look for the query's mirror image.
        speed: (slowest, fastest) against the query.
        scales: for "paper", the windows' durations over the query's; by default 9 from 0.5 to 2.
        interpolation: for "paper", "nearest" or "linear".
        counter_examples: clips of what is not meant. A place that is nearer to one is left out.
        threads: None for the default.
        progress: called now and then during a long search with the finished share.
    """
    request = Request(
        query,
        method=method,
        parts=parts,
        weights=weights,
        mirror=mirror,
        speed=speed,
        scales=scales,
        interpolation=interpolation,
        counter_examples=counter_examples,
    )
    count, limit = count_and_limit(k, max_distance)
    listing = listed(recordings)
    ranking = Ranking(request, Loaded(listing), _checks.thread_count(threads), progress)
    if limit is not None:
        return Matches(ranking.take(count, limit))
    limit, taken = _suggested(request, listing, ranking)
    taken = [match for match in taken if match.distance <= limit][:count]
    return Matches(taken + ranking.take(count - len(taken), limit))


def suggest_threshold(
    query: Examples,
    recordings: Recordings,
    *,
    include: str | Iterable[str] | None = None,
    exclude: str | Iterable[str] | None = (),
    threads: int | None = None,
    progress: Callable[[float], object] | None = None,
    **options: Any,
) -> float:
    """A `max_distance` that separates the occurrences from the rest, for `search`'s options.

    It lies between the best match that is not a copy of an example and the distance of an ordinary
    place in the recordings, so unlike a distance it depends on the collection.

    Args:
        include, exclude: names of recordings to use, and to leave out, as in `Index.search`.
    """
    if options.get("where") is not None:
        raise TypeError(
            "where= needs an index's metadata, which recordings in memory lack: name them with "
            'include=, or call the index\'s search with max_distance="auto"'
        )
    request, listing = Request.of_search(query, options), listed(recordings)
    if include is not None:
        wanted = _names(include, "include", listing)
        listing = [recording for recording in listing if recording.name in wanted]
    unwanted = _names(() if exclude is None else exclude, "exclude", listing)
    listing = [recording for recording in listing if recording.name not in unwanted]
    ranking = Ranking(request, Loaded(listing), _checks.thread_count(threads), progress)
    return _suggested(request, listing, ranking)[0]


def _names(given: str | Iterable[str], option: str, recordings: list[PoseSequence]) -> set[str]:
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"{option} must hold recordings' names as text, got {names!r:.80}")
    if names and recordings and not any(recording.name for recording in recordings):
        raise ValueError(f"{option}= needs recordings that have names: give them as a dict")
    return set(names)


def _suggested(
    request: Request, recordings: list[PoseSequence], ranking: Ranking
) -> tuple[float, list[Match]]:
    """The threshold, and the matches that were taken to find it."""
    taken: list[Match] = []

    def best(count: int) -> list[Match]:
        taken.extend(ranking.take(count - len(taken), math.inf))
        return taken

    nearest, lengths = threshold.nearest_other(best), list(map(len, recordings))
    return threshold.for_collection(
        request, lengths, lambda at, frames: recordings[at][frames(recordings[at])], nearest
    ), taken


def listed(recordings: Recordings) -> list[PoseSequence]:
    if not isinstance(recordings, Mapping):
        return sequences(recordings, "the recordings")
    found = sequences(recordings.values(), "the recordings")
    return [each.replace(name=name) for name, each in zip(recordings, found, strict=True)]
