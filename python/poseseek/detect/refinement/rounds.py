"""`refine`: what a round starts from, and which matches it returns."""

from poseseek.detect.refinement.archive import Archive
from poseseek.detect.refinement.marks import Marked, Marks, windows_of
from poseseek.detect.refinement.review import Review
from poseseek.retrieval.results import Feedback, Match, Matches, Window
from poseseek.retrieval.sensitivity import Sensitivity, least_probability

# A match is judged among at least this many, most of which should be wrong. If the search gave
# fewer, it is repeated for more.
LEAST_CANDIDATES = 200


def refine(
    matches: Matches,
    accepted: Marked = (),
    rejected: Marked = (),
    *,
    sensitivity: Sensitivity | None = None,
) -> Matches:
    """A better list of matches, best first. No two share a frame.

    Without marks, it reorders the matches by how they resemble one another. With marks, it learns
    from them and searches again from the accepted ones, within the search's filters. That can
    bring new matches, and move the ends of others. The accepted ones come first, followed by as
    many others as the search asked for. The rejected ones are left out.

    Each match has its own window's distance from the query, so distances need not rise along the
    list. Probabilities fall, and have learnt from the marks.

    Args:
        matches: the result of `search`, of `Index.search` or of `refine`. The last remembers its
            marks, and new marks replace those at the same place.
        accepted, rejected: matches or annotations, anywhere in the searched recordings. Only their
            recording, person and frames are read.
        sensitivity: return only the matches that pass it. By default, that is done if the search
            had `max_distance="auto"`.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("kick", 1), ("wave", 2), ("wave", 1.5)])
        >>> matches = ps.search(take.clip(take.gestures[0]), take.recordings, k=5)
        >>> better = ps.refine(matches, accepted=matches[:2], rejected=matches[3:])
        >>> sum(match.probability >= 0.5 for match in better)
        3
    """
    if not isinstance(matches, Matches):
        raise TypeError(
            "refine needs the result of a search or a slice of it, which knows the query and the "
            f"recordings, got {type(matches).__name__}"
        )
    request, options = matches.request, matches.options
    archive = Archive(matches.recordings, options)
    before = matches.feedback or Feedback(list(matches), (), ())
    known = [*before.found, *matches]
    marks = Marks(list(before.accepted), list(before.rejected)).updated(
        windows_of(accepted, "accepted", 2, known, archive),
        windows_of(rejected, "rejected", 1, known, archive),
    )
    sensitivity = before.sensitivity if sensitivity is None else sensitivity
    is_judged = sensitivity is not None or options.max_distance is None

    found, depth = list(before.found), max(LEAST_CANDIDATES, len(before.found))
    while True:
        if len(found) < depth:
            seen = set(map(Window.of, found))
            found += [m for m in archive.best(request, depth) if Window.of(m) not in seen]
        review = Review(request, archive, found, marks, depth)
        others = review.ranked()
        if options.max_distance is not None:
            others = [match for match in others if match.distance <= options.max_distance]
        if not is_judged:
            break
        setting = options.sensitivity if sensitivity is None else sensitivity
        least = least_probability(setting, review.alarms_in)
        others = [match for match in others if match.probability >= least]
        # If most candidates pass, there may be more beyond them.
        if 2 * len(others) <= depth or len(found) < depth or len(others) >= options.count:
            break
        depth = 3 * len(others)

    if not (marks.accepted or marks.rejected or is_judged):
        given = set(map(Window.of, matches))
        others = [match for match in others if Window.of(match) in given]
    refined: list[Match] = review.accepted + others[: options.count]
    return Matches(
        refined, request, matches.recordings, options, Feedback(found, *marks, sensitivity)
    )
