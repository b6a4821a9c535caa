"""`poseseek export`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import poseseek
from poseseek.cli import inputs, matching, models
from poseseek.cli import sensitivity as sensitivities
from poseseek.cli.clips import read_clip
from poseseek.cli.terminal import complain
from poseseek.description import EXPORT
from poseseek.files import check_file
from poseseek.pose.layouts import layout
from poseseek.retrieval import Spotter

_BY_DEFAULT = "Of the program's frames; by default the model's or first example's."


@inputs.with_reader
def export(
    sources: Annotated[
        list[str], Argument(help="A model; or the examples of a query, as FILE[@RANGE].")
    ],
    output: Annotated[Path, Option("-o", "--output", help="The file to write, such as signs.psx.")],
    stream_fps: Annotated[float | None, Option(help=_BY_DEFAULT)] = None,
    stream_skeleton: Annotated[str | None, Option(help=_BY_DEFAULT)] = None,
    stream_up: Annotated[str | None, Option(help=_BY_DEFAULT)] = None,
    level: sensitivities.Level = None,
    rate: sensitivities.Rate = None,
    background: sensitivities.Background = None,
    max_distance: Annotated[float | None, Option(help="Give no match beyond this.")] = None,
    every: Annotated[bool, Option("--all", help="Give only the probable matches.")] = False,
    unwanted: matching.CounterExamples = None,
    person: Annotated[str | None, Option(help="Who performs the examples, of several.")] = None,
    parts: matching.Parts = None,
    weights: matching.Weights = None,
    mirror: matching.Mirror = False,
    speed: matching.Speed = None,
    *,
    reader: inputs.Reader,
) -> None:
    """Write a model or a query to one file that the C library runs without Python."""
    check_file(output, EXPORT)
    reader = reader.given(person=person)
    skeleton = layout(stream_skeleton) if stream_skeleton else None
    setup: dict[str, Any] = {"skeleton": skeleton, "fps": stream_fps, "up": stream_up}
    comparing = matching.matching_options(parts, weights, mirror, speed)
    has_sensitivity = level is not None or rate is not None or background
    path = Path(sources[0])
    if not any(models.is_model(Path(text)) for text in sources):
        sensitivity = sensitivities.sensitivity_option(level, rate, background, reader)
        poseseek.export(
            [read_clip(text, reader) for text in sources],
            output,
            max_distance=sensitivities.limit_option(max_distance, every, sensitivity),
            sensitivity=sensitivity,
            counter_examples=[read_clip(text, reader) for text in unwanted or ()],
            **comparing,
            **setup,
        )
    elif (
        len(sources) > 1 or every or unwanted or max_distance is not None or any(comparing.values())
    ):
        raise ValueError(
            "a model is exported on its own, without examples or the options that compare them"
        )
    elif models.finds_gestures(path):
        model = models.load_detector_or_spotter(path, None)
        reader = reader.like(models.setup_of(model))
        setup["sensitivity"] = sensitivities.sensitivity_option(level, rate, background, reader)
        if isinstance(model, Spotter):
            Spotter.load(path, **setup).export(output)
        else:
            model.export(output, **setup)
    elif has_sensitivity or skeleton or stream_fps is not None:
        raise ValueError("of these options, a classifier takes only --stream-up")
    else:
        poseseek.GestureClassifier.load(path).export(output, up=stream_up)
    complain("wrote", output)
