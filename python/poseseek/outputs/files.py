"""A file of matches, in the format that its name asks for."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from poseseek.files import check_file, write_text
from poseseek.outputs import elan, tables
from poseseek.outputs.per_recording import Output
from poseseek.retrieval.results import Match

_MATCHES = Output(
    "a file of matches",
    {".csv": tables.CSV_OPENING, ".json": tables.JSON_OPENING, ".eaf": elan.OPENING},
)


def check_matches_path(path: str | PathLike[str]) -> Path:
    """Raise what `save_matches` would about the path, before a long search. Gives the real path."""
    return check_file(path, _MATCHES.kind(path))


def save_matches(path: str | PathLike[str], matches: Iterable[Match]) -> None:
    """Write matches to a .csv, .json or ELAN .eaf file, which appears whole or not at all.

    An earlier output is replaced. Any other file of that name raises FileExistsError.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("kick", 1)] * 2)
        >>> matches = ps.search(take.clip(take.gestures[0]), take.recordings, k=2)
        >>> ps.save_matches("waves.csv", matches)
        >>> len(Path("waves.csv").read_text().splitlines())
        3
    """
    real, suffix, listed = check_matches_path(path), Path(path).suffix.lower(), list(matches)
    if suffix == ".eaf":
        text = elan.eaf_text(listed, real.parent)
    else:
        text = (tables.csv_text if suffix == ".csv" else tables.json_text)(listed, tables.COLUMNS)
    write_text(path, _MATCHES.kind(path), text)
