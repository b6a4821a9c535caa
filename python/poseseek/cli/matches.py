"""Matches as a table or as JSON, and what is said about them."""

import sys
from collections import Counter
from collections.abc import Sequence

from poseseek.cli.rows import print_rows, range_cells
from poseseek.cli.terminal import plain
from poseseek.pose import PoseSequence
from poseseek.pose.naming import track_name
from poseseek.retrieval import Match
from poseseek.retrieval.results import name_at

# More recordings without a match than this are counted, and not named.
_MOST_EMPTY = 20


def print_matches(matches: Sequence[Match], as_json: bool) -> None:
    if as_json:
        from poseseek.outputs.tables import COLUMNS, json_text

        print(json_text(matches, COLUMNS), end="")
        return
    if not matches:
        print("No match.")
        return
    rows = [
        {
            "recording": match.recording,
            "person": match.person,
            **range_cells(match),
            "distance": f"{match.distance:.4f}",
            "probability": f"{match.probability:.2f}",
            "speed": f"{match.speed:.2f}",
            "coverage": f"{match.coverage:.2f}",
            "mirrored": "yes" * match.mirrored,
        }
        for match in matches
    ]
    # Columns that would say the same in every row are left out.
    hidden = ["coverage"] * all(match.coverage >= 1 for match in matches)
    print_rows(rows, hidden + ["mirrored"] * (not any(match.mirrored for match in matches)))


def _remark(text: str, as_json: bool) -> None:
    """Beside JSON it goes to standard error, so that the output stays one document."""
    print(plain(text), file=sys.stderr if as_json else sys.stdout)


def print_miss(miss: Match, as_json: bool) -> None:
    """Say that nothing passed, and name the nearest place."""
    _remark(
        f"Nothing passed. The nearest miss is {track_name(miss.recording, miss.person)} at frames "
        f"{miss.start}:{miss.stop}, with distance {miss.distance:.4f} and probability "
        f"{miss.probability:.2f}.",
        as_json,
    )


def print_counts(matches: Sequence[Match], searched: Sequence[PoseSequence], as_json: bool) -> None:
    """The occurrences in each recording. Those of `searched` are listed even if they have none."""
    counts = Counter({(name_at(each, at), each.person): 0 for at, each in enumerate(searched)})
    counts.update((match.recording, match.person) for match in matches)
    empty = sum(not count for count in counts.values())
    _remark("", as_json)
    for track, count in counts.items():
        if count or empty <= _MOST_EMPTY:
            _remark(f"{count:>4} in {track_name(*track)}", as_json)
    if empty > _MOST_EMPTY:
        _remark(f"{0:>4} in each of {empty:,} other recordings", as_json)
