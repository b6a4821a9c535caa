"""The steps of every search, whether of a list, of an index or from the command line."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from poseseek._core.judge import furthest_probable
from poseseek._progress import Progress, part_of
from poseseek._warn import warn
from poseseek.pose import PoseSequence, Setup
from poseseek.retrieval import sensitivity
from poseseek.retrieval.options import SearchOptions
from poseseek.retrieval.plan import Plan, Request, UnsuitedError
from poseseek.retrieval.ranking import Listing
from poseseek.retrieval.results import Match
from poseseek.retrieval.threshold import native_calibration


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


PlanFor = Callable[[Request, Setup], Plan]


def plan_for_any_length(request: Request, setup: Setup) -> Plan:
    return Plan(request, setup, sys.maxsize)


def run(
    requests: Sequence[Request],
    collection: Collection,
    options: SearchOptions,
    plan_for: PlanFor = plan_for_any_length,
) -> list[list[Match]]:
    """The matches of each request. Those that suit the same recordings are searched in one pass.

    `plan_for` makes the plans that tell how far a probable match can be. A collection that keeps
    its own plans can lend them.
    """
    groups: dict[frozenset[Setup], list[int]] = {}
    for number, request in enumerate(requests):
        groups.setdefault(suited_setups(request, collection), []).append(number)
    found: dict[int, list[Match]] = {}
    total = len(requests)
    for setups, numbers in groups.items():
        progress = part_of(options.progress, len(found) / total, len(numbers) / total)
        suited = collection.only(setups)
        batch = [
            what_is_wanted(requests[number], suited.setups, options, plan_for) for number in numbers
        ]
        found.update(zip(numbers, suited.best(batch, progress), strict=True))
    return [found[number] for number in range(total)]


def what_is_wanted(
    request: Request, setups: Iterable[Setup], options: SearchOptions, plan_for: PlanFor
) -> Wanted:
    """What the options ask of recordings that have these setups, which all suit the request."""
    if options.max_distance is None:
        least = least_probability(request, options)
        return _probable(request, setups, options.count, least, plan_for)
    return Wanted(request, options.count, options.max_distance)


def least_probability(request: Request, options: SearchOptions) -> float:
    """What the sensitivity asks of a match."""

    def alarms_in(background: list[PoseSequence]) -> list[float]:
        listing, least = Listing(background), sensitivity.LEAST_PROBABILITY
        try:
            wanted = _probable(request, listing.setups, sys.maxsize, least, listing.plan)
        except UnsuitedError as error:
            raise UnsuitedError(f"the background cannot be searched: {error}") from None
        ranking = listing.ranking(wanted.request, options.threads)
        return [match.probability for match in ranking.take(wanted.most, wanted.max_distance)]

    return sensitivity.least_probability(options.sensitivity, alarms_in)


def _probable(
    request: Request, setups: Iterable[Setup], most: int, least: float, plan_for: PlanFor
) -> Wanted:
    """Asks for the matches that have at least this probability."""
    request, limit = replace(request, least_probability=least), 0.0
    for setup in setups:
        own = [native_calibration(request, each) for each in plan_for(request, setup).variants]
        limit = max(limit, furthest_probable(own, least))
    return Wanted(request, most, limit)


def suited_setups(request: Request, collection: Collection) -> frozenset[Setup]:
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
