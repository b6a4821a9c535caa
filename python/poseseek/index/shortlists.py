"""Searching by the coarse level, which estimates every distance and so gives a shortlist."""

import math
import sys
from collections.abc import Sequence

import numpy as np

from poseseek._core import index as _index
from poseseek._core import search as _native
from poseseek._progress import Progress
from poseseek.index.cache import Cache
from poseseek.index.parts import Prepared, ShardPart, frames_read
from poseseek.retrieval.driver import Wanted
from poseseek.retrieval.ranking import Ranking
from poseseek.retrieval.results import Match

# More would give an exact search a slightly better first limit, and cost more than that saves.
_SECTIONS_FOR_A_LIMIT = 16
# A list is trusted if its matches stand high on it. Fewer than this might do so by luck.
_FEWEST_MATCHES = 10


def likely_distance(part: ShardPart, prepared: Prepared, most: int, threads: int) -> float:
    """Somewhat above the distance of a shard's match of this rank, or inf if that is not quickly
    known. No answer depends on it, so what it reads need not be checked."""
    if not _has_level([part], prepared):
        return math.inf
    sections = part.unchecked_sections(prepared.cache, _SECTIONS_FOR_A_LIMIT)
    estimates = _index.Estimates(prepared.coarse, [(sections, 0, part.extents)], threads, None)
    codes = [part.unchecked_codes(prepared.cache)]
    shortlist = _index.Shortlist(prepared.bounds, estimates, codes, most, math.inf, False, threads)
    if not shortlist.serves:
        return math.inf
    ranking = _native.Ranking(prepared.plan.native(), [part.joints], shortlist)
    try:
        windows = ranking.take(most, math.inf, threads, None)
    except OverflowError:  # from damaged poses, which the search itself reports
        return math.inf
    return windows[-1][0] if windows else math.inf


def approximate(
    parts: Sequence[ShardPart], prepared: Prepared, wanted: Wanted, threads: int, progress: Progress
) -> list[tuple[ShardPart, Match]] | None:
    """The best matches on a shortlist, or None where only an exact search will do."""
    if not _has_level(parts, prepared):
        return None
    enough, limit = wanted.most, wanted.max_distance
    most = max(enough, _FEWEST_MATCHES)
    cache = prepared.cache
    levels = [(p.unchecked_sections(cache), p.reader.shard.frames, p.extents) for p in parts]
    for part in parts:
        part.reader.check_cache(cache.coarse_suffix)
    estimates = _index.Estimates(prepared.coarse, levels, threads, progress)
    codes = [part.unchecked_codes(cache) for part in parts]
    # The list is made longer if the poses or the counter-examples overrule its best places. Only
    # the last can show that there are fewer matches than were asked for.
    for length in dict.fromkeys(min(most * times, sys.maxsize) for times in (1, 4, sys.maxsize)):
        shortlist = _index.Shortlist(
            prepared.bounds, estimates, codes, length, limit, True, threads
        )
        _check_codes(shortlist, parts, cache)
        if not shortlist.serves:
            break
        found = _best_on(shortlist, length, parts, prepared, wanted._replace(most=most), threads)
        if found is not None and (len(found) >= enough or length == sys.maxsize):
            return found[:enough]
    return None


def _has_level(parts: Sequence[ShardPart], prepared: Prepared) -> bool:
    suffixes = prepared.cache.suffix, prepared.cache.coarse_suffix
    return bool(prepared.coarse) and all(part.has(each) for part in parts for each in suffixes)


def _check_codes(shortlist: _index.Shortlist, parts: Sequence[ShardPart], cache: Cache) -> None:
    read = shortlist.frames_read()
    tiles = np.add(read[:, 1:], [0, _index.CODE_FRAMES - 1]) // _index.CODE_FRAMES
    edges = np.searchsorted(read[:, 0], np.arange(1, len(parts)))
    for part, own in zip(parts, np.split(tiles * cache.tile_bytes, edges), strict=True):
        part.reader.check_cache(cache.suffix, own)


def _best_on(
    shortlist: _index.Shortlist,
    length: int,
    parts: Sequence[ShardPart],
    prepared: Prepared,
    wanted: Wanted,
    threads: int,
) -> list[tuple[ShardPart, Match]] | None:
    """None if the list, which was made for `length` matches, was too short to be trusted."""
    request, most, limit = wanted
    places = shortlist.recordings()  # each one's part, and its position there
    used, unread = set(places[:, 0].tolist()), np.empty((0, 0, 0), np.float32)
    joints = [part.joints if number in used else unread for number, part in enumerate(parts)]
    native = _native.Ranking(prepared.plan.native(), joints, shortlist)
    ranking = Ranking(
        request,
        native,
        lambda at: parts[places[at, 0]][places[at, 1]],
        lambda _: prepared.plan,
        threads,
    )
    try:
        matches = ranking.take(most, limit)
    finally:  # also after an error, which damaged poses may have caused
        read = frames_read(request, native, ranking)
        owners, read[:, 0] = places[read[:, 0]].T
        for number in set(owners.tolist()):
            parts[number].check_read(read[owners == number])
    vouched = (shortlist.vouches_for(match.position, match.stop - 1) for match in matches)
    if ranking.windows_taken > length or not all(vouched):
        return None
    found = []
    for match in matches:
        number, match.position = places[match.position].tolist()
        found.append((parts[number], match))
    return found
