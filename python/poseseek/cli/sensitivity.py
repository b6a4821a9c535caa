"""The options that trade misses for false alarms."""

from pathlib import Path
from typing import Annotated, Literal

from typer import BadParameter, Option

from poseseek.cli.inputs import Reader
from poseseek.retrieval import sensitivity

Level = Annotated[
    float | None,
    Option("--sensitivity", help="From 0 to 1; higher finds more. The default is 0.5."),
]
Rate = Annotated[
    float | None,
    Option("--false-alarms", help="Instead, allow this many a minute in --background."),
]
Background = Annotated[
    list[Path] | None, Option("--background", help="A recording without any gesture. Repeatable.")
]


def sensitivity_option(
    level: float | None, rate: float | None, background: list[Path] | None, reader: Reader
) -> sensitivity.Sensitivity | None:
    """The setting as the API takes it, or None if no option gave it."""
    if rate is None and not background:
        return level
    if level is not None:
        raise BadParameter("give --sensitivity or --false-alarms, not both")
    if rate is None or not background:
        raise BadParameter("--false-alarms and --background go together")
    return sensitivity.FalseAlarms(rate, reader.recordings(background))


def limit_option(
    max_distance: float | None, every: bool, sensitivity: sensitivity.Sensitivity | None
) -> float | Literal["auto"] | None:
    """`max_distance` as the API takes it. `every` is --all, which a sensitivity implies."""
    if not every and sensitivity is None:
        return max_distance
    if max_distance is not None:
        given = "--all" if every else "a sensitivity"
        raise ValueError(f"give either {given} or --max-distance, got both")
    return "auto"
