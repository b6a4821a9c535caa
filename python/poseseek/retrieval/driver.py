"""The steps of every search, whether of a list, of an index or from the command line."""

import math
import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from poseseek._progress import Progress, part_of, rising
from poseseek.pose import Setup
from poseseek.retrieval import threshold
from poseseek.retrieval.options import SearchOptions
from poseseek.retrieval.plan import Request, UnsuitedError
from poseseek.retrieval.results import Match


class Wanted(NamedTuple):
    """The best `most` matches of a request, as far as they are within `max_distance`."""

    request: Request
    most: int
    max_distance: float


class Collection(Protocol):
    """Recordings that can be searched: a list in memory, or those chosen from an index."""

    @property
    def setups(self) -> Iterable[Setup]:
        """Each setup that its recordings have, once."""

    def name_with(self, setup: Setup) -> str:
        """A recording that has this setup, for a message."""

    def only(self, setups: frozenset[Setup]) -> "Collection":
        """Those of its recordings that have these setups. They keep their positions."""

    def best(self, batch: Sequence[Wanted], progress: Progress) -> list[list[Match]]:
        """The matches for each entry of the batch, best first."""

    def excerpts(self) -> threshold.Excerpts:
        """A way to sample its recordings without reading them all."""


def run(
    requests: Sequence[Request], collection: Collection, options: SearchOptions
) -> list[list[Match]]:
    """Each request's matches. Requests that suit the same recordings share a pass over them."""
    groups: dict[frozenset[Setup], list[int]] = {}
    for number, request in enumerate(requests):
        groups.setdefault(_suited_setups(request, collection), []).append(number)
    found: dict[int, list[Match]] = {}
    report = options.progress
    for setups, numbers in groups.items():
        suited = collection.only(setups)
        progress = part_of(report, len(found) / len(requests), len(numbers) / len(requests))
        # A suggested threshold takes a search of its own, before the one for the whole group.
        share = 0.5 / len(numbers) if options.max_distance is None else 0
        batch = []
        for done, number in enumerate(numbers):
            limit = options.max_distance
            if limit is None:
                limit = _threshold(requests[number], suited, part_of(progress, done * share, share))
            batch.append(Wanted(requests[number], options.count, limit))
        rest = part_of(progress, share * len(batch), 1 - share * len(batch))
        found.update(zip(numbers, suited.best(batch, rest), strict=True))
    return [found[number] for number in range(len(requests))]


def suggested_threshold(request: Request, collection: Collection, progress: Progress) -> float:
    """The threshold that `run` would use for "auto"."""
    return _threshold(request, collection.only(_suited_setups(request, collection)), progress)


def _threshold(request: Request, collection: Collection, progress: Progress) -> float:
    progress = rising(progress)  # it may take several searches
    nearest = threshold.nearest_other(
        lambda count: collection.best([Wanted(request, count, math.inf)], progress)[0]
    )
    return threshold.for_collection(request, collection.excerpts(), nearest)


def _suited_setups(request: Request, collection: Collection) -> frozenset[Setup]:
    """The others are passed over with one warning, or are an error if that leaves none."""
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
        warnings.warn(f"recordings of another kind were not searched: {cause}", stacklevel=4)
    return frozenset(suited)
