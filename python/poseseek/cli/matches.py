"""Matches as a table or as JSON."""

from collections.abc import Sequence

from poseseek.cli.terminal import print_table
from poseseek.retrieval import Match


def print_matches(matches: Sequence[Match], as_json: bool) -> None:
    if as_json:
        from poseseek.outputs.tables import json_text

        print(json_text(matches), end="")
        return
    if not matches:
        print("No match.")
        return
    # Columns that would say the same in every row are left out.
    columns = {
        "recording": [m.recording for m in matches],
        "person": any(m.person for m in matches) and [m.person or "" for m in matches],
        "frames": [f"{m.start}:{m.stop}" for m in matches],
        "seconds": [f"{m.start_time:.2f}:{m.stop_time:.2f}" for m in matches],
        "distance": [f"{m.distance:.4f}" for m in matches],
        "probability": [f"{m.probability:.2f}" for m in matches],
        "speed": [f"{m.speed:.2f}" for m in matches],
        "coverage": any(m.coverage < 1 for m in matches) and [f"{m.coverage:.2f}" for m in matches],
        "mirrored": any(m.mirrored for m in matches) and ["yes" * m.mirrored for m in matches],
    }
    shown = {name: cells for name, cells in columns.items() if isinstance(cells, list)}
    print_table(list(shown), zip(*shown.values(), strict=True), text=["recording", "person"])
