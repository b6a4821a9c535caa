"""A file of matches, in the format that its name asks for."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from poseseek.io import targets
from poseseek.io.exports import elan, tables
from poseseek.retrieval.match import Match

_OPENINGS = {".csv": tables.CSV_OPENING, ".json": tables.JSON_OPENING, ".eaf": elan.OPENING}


def check_matches_path(path: str | PathLike[str]) -> Path:
    """Raise what `save_matches` would about the path, before a long search. Gives the real path."""
    path = Path(path)
    if path.suffix.lower() not in _OPENINGS:
        raise ValueError(f"a file of matches must end in .csv, .json or .eaf, got {str(path)!r}")
    return targets.check_file(path, _OPENINGS[path.suffix.lower()])


def save_matches(path: str | PathLike[str], matches: Iterable[Match]) -> None:
    """Write matches to a .csv, .json or ELAN .eaf file, which appears whole or not at all.

    An earlier output is replaced. Any other file of that name raises FileExistsError.
    """
    real, suffix, listed = check_matches_path(path), Path(path).suffix.lower(), list(matches)
    if suffix == ".eaf":
        text = elan.eaf_text(listed, real.parent)
    else:
        text = (tables.csv_text if suffix == ".csv" else tables.json_text)(listed)
    targets.write_text(real, _OPENINGS[suffix], text)
