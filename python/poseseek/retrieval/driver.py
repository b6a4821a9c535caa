"""The steps of every search, whether of a list, of an index or from the command line."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from poseseek._progress import Progress, part_of, rising
from poseseek._warn import warn
from poseseek.pose import Setup
from poseseek.retrieval import threshold
from poseseek.retrieval.options import SearchOptions
from poseseek.retrieval.plan import Request, UnsuitedError
from poseseek.retrieval.results import Match


class Wanted(NamedTuple):
    """What a collection is asked for: at most `most` matches, none beyond `max_distance`."""

    request: Request
    most: int
    max_distance: float


class Collection(Protocol):
    """Recordings that can be searched: a list in memory, or those chosen from an index."""

    @property
    def setups(self) -> Iterable[Setup]:
        """The distinct setups of its recordings."""

    def name_with(self, setup: Setup) -> str:
        """The name of one recording that has this setup, to show in a message."""

    def only(self, setups: frozenset[Setup]) -> "Collection":
        """A collection of the recordings that have these setups. Their positions do not change."""

    def best(self, batch: Sequence[Wanted], progress: Progress) -> list[list[Match]]:
        """The matches for each entry of the batch, best first."""

    def excerpts(self) -> threshold.Excerpts:
        """A way to sample its recordings without reading them all."""


def run_one(request: Request, collection: Collection, options: SearchOptions) -> list[Match]:
    """The matches of one request, best first."""
    suited = collection.only(_suited_setups(request, collection))
    return _run_together([request], suited, options, options.progress)[0]


def run(
    requests: Sequence[Request], collection: Collection, options: SearchOptions
) -> list[list[Match]]:
    """The matches of each request. Those that suit the same recordings are searched in one pass."""
    groups: dict[frozenset[Setup], list[int]] = {}
    for number, request in enumerate(requests):
        groups.setdefault(_suited_setups(request, collection), []).append(number)
    found: dict[int, list[Match]] = {}
    total = len(requests)
    for setups, numbers in groups.items():
        progress = part_of(options.progress, len(found) / total, len(numbers) / total)
        group = [requests[number] for number in numbers]
        matches = _run_together(group, collection.only(setups), options, progress)
        found.update(zip(numbers, matches, strict=True))
    return [found[number] for number in range(total)]


def suggested_threshold(request: Request, collection: Collection, progress: Progress) -> float:
    """The threshold that a search would use for "auto"."""
    return _threshold(request, collection.only(_suited_setups(request, collection)), progress)


def _run_together(
    requests: Sequence[Request], collection: Collection, options: SearchOptions, progress: Progress
) -> list[list[Match]]:
    """Search for requests that all suit every recording of the collection."""
    count, limit = options.count, options.max_distance
    if limit is not None:
        return collection.best([Wanted(request, count, limit) for request in requests], progress)
    # For "auto", each threshold takes a search of its own. They get the first half of the progress.
    share = 0.5 / len(requests)
    batch = []
    for done, request in enumerate(requests):
        limit = _threshold(request, collection, part_of(progress, done * share, share))
        batch.append(Wanted(request, count, limit))
    return collection.best(batch, part_of(progress, 0.5, 0.5))


def _threshold(request: Request, collection: Collection, progress: Progress) -> float:
    progress = rising(progress)  # this may take several searches, which each report from 0
    nearest = threshold.nearest_other(
        lambda count: collection.best([Wanted(request, count, math.inf)], progress)[0]
    )
    return threshold.for_collection(request, collection.excerpts(), nearest)


def _suited_setups(request: Request, collection: Collection) -> frozenset[Setup]:
    """The collection's setups with which the query can be compared.

    If some cannot, that gives one warning. If none can, it raises UnsuitedError.
    """
    suited, cause = [], ""
    for setup in collection.setups:
        try:
            list(request.compared(setup))
            suited.append(setup)
        except UnsuitedError as error:
            cause = cause or f"{error} (in recording {collection.name_with(setup)!r})"
    if cause and not suited:
        raise UnsuitedError(cause)
    if cause:
        warn(f"recordings of another kind were not searched: {cause}")
    return frozenset(suited)
