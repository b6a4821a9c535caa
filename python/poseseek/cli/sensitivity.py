"""The options that trade misses for false alarms."""

from pathlib import Path
from typing import Annotated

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
