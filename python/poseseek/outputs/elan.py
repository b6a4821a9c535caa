"""Matches in the ELAN Annotation Format, version 3.0."""

import re
from collections.abc import Sequence
from pathlib import Path

from poseseek.io.annotations import eaf
from poseseek.outputs.clips import video_of
from poseseek.pose.naming import track_name
from poseseek.retrieval.results import Match, by_track

_CONTENT = "Matches found"
OPENING = re.escape(eaf.prologue(_CONTENT)).encode()


def _span(match: Match, rank: int) -> eaf.Span:
    value = (
        f"match {rank}: distance {match.distance:.4f}, speed {match.speed:.2f}"
        + ", mirrored" * match.mirrored
        + f", probability {match.probability:.2f}" * (match.probability < 1)
    )
    return eaf.Span(match.start_time, match.stop_time, value)


def eaf_text(matches: Sequence[Match], folder: Path) -> str:
    """A tier for each recording and person. `folder` is where the file will lie."""
    # A file has one timeline, on which the videos of several recordings would play at once.
    files = {(match.recording, match.source) for match in matches}
    root = eaf.new_document(video_of(matches[0]) if len(files) == 1 else None, folder)
    tiers = (
        eaf.Tier(
            track_name(matches[places[0]].recording, matches[places[0]].person),
            [_span(matches[at], at + 1) for at in places],
        )
        for places in sorted(by_track(matches), key=lambda places: matches[places[0]].position)
    )
    eaf.add_tiers(root, tiers, eaf.MATCHES_TYPE)
    return eaf.document_text(root, _CONTENT)
