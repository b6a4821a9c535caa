"""The options that decide how movements are compared."""

from typing import Annotated

from typer import Option

from poseseek.retrieval.options import CommonKeywords

Parts = Annotated[
    list[str] | None, Option("--part", help="Compare only this, such as 'right arm'. Repeatable.")
]
Weights = Annotated[list[str] | None, Option("--weight", help="Such as legs=0.2. Repeatable.")]
Mirror = Annotated[bool, Option("--mirror", help="Also look for the mirror image.")]
CounterExamples = Annotated[
    list[str] | None, Option("--not", help="A counter-example, as FILE@RANGE. Repeatable.")
]
Speed = Annotated[str | None, Option("--speed", help="SLOWEST:FASTEST, such as 0.5:2.")]


def matching_options(
    parts: list[str] | None, weights: list[str] | None, mirror: bool, speed: str | None
) -> CommonKeywords:
    """As `search` and `Spotter` take them."""
    try:
        by_part = {part: float(weight) for part, weight in (w.split("=") for w in weights or ())}
    except ValueError:
        raise ValueError(f"--weight must be like legs=0.2, got {' '.join(weights or ())}") from None
    try:
        limits = None if speed is None else [float(limit) for limit in speed.split(":")]
    except ValueError:
        raise ValueError(f"--speed must be like 0.5:2, got {speed}") from None
    return {"parts": parts or None, "weights": by_part, "mirror": mirror, "speed": limits}
