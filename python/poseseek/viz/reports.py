"""`report`, which picks the page for what it is given."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TypeGuard, cast

from poseseek._checks import whole_number
from poseseek.detect.detection import Detection
from poseseek.io.annotations.marks import UNNAMED
from poseseek.pairs import Motifs
from poseseek.pose.labels import Annotation
from poseseek.pose.naming import track_name
from poseseek.pose.sequence import Sequences
from poseseek.retrieval import Match
from poseseek.retrieval.explanation import options_behind
from poseseek.retrieval.options import SearchKeywords
from poseseek.retrieval.plan import Request
from poseseek.retrieval.results import Matches, Searched
from poseseek.viz.groups import MOST_CLIPS, report_events
from poseseek.viz.matches import report_matches
from poseseek.viz.motifs import report_motifs
from poseseek.viz.page import Report

if TYPE_CHECKING:
    from typing_extensions import Unpack


def report(
    query: Sequences | Matches | Motifs | Sequence[Detection],
    recordings: Searched | None = None,
    matches: Iterable[Match] | None = None,
    *,
    marks: Iterable[Annotation] = (),
    limit: int = MOST_CLIPS,
    title: str | None = None,
    **options: "Unpack[SearchKeywords]",
) -> Report:
    """A page in which to play matches or a detector's events, and to accept or reject each.

    A match plays in step with the query, and the page shows where they differ. Events come least
    sure first. The page saves its marks as an annotation file.

    Args:
        query: the result of `search` or `discover`, and then `recordings` and `matches` may be
            left out. Or a detector's events, and then `matches` is. Otherwise the query that was
            searched for.
        recordings: what was searched: one, a list, or anything that gives one by name. Only those
            that are shown are fetched.
        matches: some or all of that search's matches.
        marks: annotations with which the page's marks begin, such as those of an earlier round.
            By default a result of `refine` begins with the marks that it learnt from.
        limit: how many of the first matches or events to show.
        title: the page's heading.
        options: the search's options. They are needed only for matches that were made by hand.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("wave", 1.5)])
        >>> page = ps.report(ps.search(take.clip(take.gestures[0]), take.recordings, k=2))
        >>> "2 matches" in page.html  # page.save("matches.html") writes it
        True
    """
    limit = whole_number(limit, "limit", 1)
    if isinstance(query, Motifs):
        return report_motifs(query, marks, limit, title)
    if isinstance(query, Matches):
        marks = list(marks) or _marks_behind(query)
        recordings = query.recordings if recordings is None else recordings
        matches = query if matches is None else matches
        query = query.request.original_examples
    elif recordings is not None and matches is None and _are_events(query):
        return report_events(query, recordings, marks, limit, title)
    if recordings is None or matches is None:
        raise TypeError(
            "report takes a search's result; or a detector's events and the recordings; "
            "or else a query, recordings and matches"
        )
    listed = matches if isinstance(matches, Matches) else list(matches)
    chosen = options_behind(listed, options)
    request = Request.of(cast(Sequences, query), chosen.matching)
    return report_matches(request, recordings, listed, marks, limit, title, chosen.threads)


def _marks_behind(matches: Matches) -> list[Annotation]:
    if (feedback := matches.feedback) is None:
        return []
    return [
        Annotation(label, track_name(track.recording, track.person), start, stop)
        for label, windows in ((UNNAMED, feedback.accepted), (None, feedback.rejected))
        for track, start, stop in windows
    ]


def _are_events(given: object) -> TypeGuard[Sequence[Detection]]:
    return isinstance(given, Sequence) and all(isinstance(each, Detection) for each in given)
