"""A closer look at a search: why a match has its distance, and the distance at every frame."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import NDArray

from poseseek import _checks
from poseseek._checks import FloatArray
from poseseek._core import patterns as _native
from poseseek.pose import PoseSequence
from poseseek.pose.sequence import Sequences
from poseseek.pose.transform import Places
from poseseek.retrieval.gauge import Gauge
from poseseek.retrieval.options import MatchingKeywords, SearchKeywords, SearchOptions
from poseseek.retrieval.plan import Request, Variant
from poseseek.retrieval.results import Match, Matches

if TYPE_CHECKING:
    from typing_extensions import Unpack

# A distance that is computed again differs by rounding at most.
_SAME_DISTANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Explanation:
    """How a match lines up with the query.

    Attributes:
        frames: for each frame of the query, the frame of the recording that it meets.
        costs: for each frame of the query, how unlike that frame it is, on the distance's scale.
        parts: each body part's share of the difference, largest first; they add up to 1, or are
            all 0 for an exact copy. Parts are named as they are in the recording, if it has them.
    """

    frames: NDArray[np.intp]
    costs: FloatArray
    parts: dict[str, float]


def options_behind(matches: Iterable[Match], given: SearchKeywords) -> SearchOptions:
    """The options that found these matches, except where others are given."""
    known: MatchingKeywords = {}
    if isinstance(matches, Matches):  # which may be empty
        known = matches.request.matching.keywords()
    for match in matches:
        if match.matching is not None:
            known = match.matching.keywords()
            break
        if match.mirrored:  # all that a match which was made by hand can tell
            known["mirror"] = True
    return SearchOptions.of(**cast(SearchKeywords, {**known, **given}))


class Comparison:
    """A request beside one recording."""

    def __init__(self, request: Request, recording: PoseSequence) -> None:
        if not isinstance(recording, PoseSequence):
            got = type(recording).__name__
            raise TypeError(f"the recording must be one PoseSequence, got {got}")
        self.request, self.recording = request, recording.without_lost()
        self._gauge = Gauge(request, recording.setup, len(recording))

    def curve(self, threads: int = 0) -> FloatArray:
        """For each frame, the distance of the best window that ends there."""
        try:
            return _native.curve(*self._gauge.plan.native(), self.recording.joints, threads)
        except OverflowError:
            raise _checks.overflow_error(self.recording.joints, "the recording") from None

    def gives(self, match: Match) -> bool:
        """Whether the match's frames of this recording have the match's distance."""
        try:
            self._aligned(match)
        except ValueError:
            return False
        return True

    def places(self, match: Match) -> Places:
        """For each of the recording's joints, the example's joint that it meets in this match."""
        return self._aligned(match)[0].compared.places

    def explain(self, match: Match) -> Explanation:
        variant, path, shares = self._aligned(match)
        method, skeleton = self.request.method, self.recording.skeleton
        features, lacking = method.features(skeleton, self.recording.dimensions), variant.lacking
        parts = features.by_part(skeleton, shares.sum(0), variant.compared.weights > 0)
        for part, share in variant.lacking_parts.items():
            parts[part] = parts.get(part, 0.0) + share * lacking.distance
        total = sum(parts.values())
        parts = {part: value / total if total > 1e-6 else 0.0 for part, value in parts.items()}
        rows, every_frame = method.row_frames(variant.sequence), np.arange(len(variant.sequence))
        return Explanation(
            match.start + np.rint(np.interp(every_frame, rows, path)).astype(np.intp),
            np.interp(every_frame, rows, shares.sum(1) * len(rows)) + lacking.distance,
            dict(sorted(parts.items(), key=lambda part: -part[1])),
        )

    def _aligned(self, match: Match) -> tuple[Variant, list[int], FloatArray]:
        """The variant that matched, its rows' frames, and each feature's share of the distance."""
        cause = "they allow no such match"
        if 0 <= match.start <= match.stop - 2 and match.stop <= len(self.recording):
            only = match.example, match.mirrored
            if found := self._gauge.measure(self.recording, match.start, match.stop, only):
                if not abs(found.distance - match.distance) > _SAME_DISTANCE:
                    path, shares, _ = found.variant.pattern.explain(*found.described)
                    return found.variant, path, shares
                cause = f"with these its distance is {found.distance:.4f}"
        raise ValueError(
            "expected the query, recording and options (such as method, parts, weights and speed) "
            f"that gave {match}, but {cause}"
        )


def explain(
    query: Sequences, recording: PoseSequence, match: Match, **options: "Unpack[SearchKeywords]"
) -> Explanation:
    """Align a match with the query, and tell which body parts differ.

    A match knows its search's options, so only one that was made by hand needs `options`. If the
    query and the recording do not give the match's distance, that is a ValueError.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("wave", 1.5)])
        >>> wave, recording = take.clip(take.gestures[0]), take.recordings["synthetic"]
        >>> why = ps.explain(wave, recording, ps.search(wave, recording)[1])
        >>> len(why.frames) == len(wave), next(iter(why.parts))
        (True, 'right arm')
    """
    request = Request.of(query, options_behind([match], options).matching)
    return Comparison(request, recording).explain(match)


def distance_curve(
    query: Sequences, recording: PoseSequence, **options: "Unpack[SearchKeywords]"
) -> FloatArray:
    """For each frame, the distance of the best window that ends there, or inf if none fits.

    Takes the options of `search`.

    Example:
        >>> import poseseek as ps
        >>> recording = ps.synthetic.perform([("wave", 1)]).recordings["synthetic"]
        >>> int(ps.distance_curve(recording[50:100], recording).argmin())
        99
    """
    chosen = SearchOptions.of(**options)
    return Comparison(Request.of(query, chosen.matching), recording).curve(chosen.threads)
