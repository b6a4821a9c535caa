"""`poseseek watch`."""

import dataclasses
import functools
import io
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from typer import Argument, Option

from poseseek.cli import inputs, matching, models
from poseseek.cli import sensitivity as sensitivities
from poseseek.cli.clips import read_clip
from poseseek.cli.terminal import complain, plain
from poseseek.io.datasets.folders import train_and_test
from poseseek.io.parsed import Hints
from poseseek.io.stream import Stream
from poseseek.pose import PoseSequence, Setup
from poseseek.pose.layouts import layout
from poseseek.retrieval import Event, Spotter

if TYPE_CHECKING:
    from poseseek.detect.detection import Detection
    from poseseek.detect.stream import DetectorStream

_BY_DEFAULT = "By default what the stream shows, or else the model's or first template's."


@inputs.with_reader
def watch(
    templates: Annotated[
        list[str],
        Argument(help="A model; or examples as [LABEL=]FILE[@RANGE], or folders named by label."),
    ],
    level: sensitivities.Level = None,
    rate: sensitivities.Rate = None,
    background: sensitivities.Background = None,
    unwanted: matching.CounterExamples = None,
    save: Annotated[
        Path | None,
        Option(help="Only save the examples and options as a model, such as signs.psm."),
    ] = None,
    max_distance: Annotated[float | None, Option(help="By default, one for each example.")] = None,
    patience: Annotated[
        float | None, Option(help="Seconds to wait for a better match; 0.3.")
    ] = None,
    stream_fps: Annotated[float | None, Option(help=_BY_DEFAULT)] = None,
    stream_skeleton: Annotated[str | None, Option(help=_BY_DEFAULT)] = None,
    stream_up: Annotated[str | None, Option(help=_BY_DEFAULT)] = None,
    person: Annotated[str | None, Option(help="Who performs the examples, of several.")] = None,
    parts: matching.Parts = None,
    weights: matching.Weights = None,
    mirror: matching.Mirror = False,
    speed: matching.Speed = None,
    *,
    reader: inputs.Reader,
    as_json: Annotated[bool, Option("--json", help="Print a JSON object for each event.")] = False,
) -> None:
    """Spot gestures in frames from standard input: a line of coordinates for each."""
    reader = reader.given(person=person)
    hints = Hints(
        skeleton=layout(stream_skeleton) if stream_skeleton else None,
        fps=stream_fps,
        up=stream_up,
        min_confidence=reader.hints.get("min_confidence"),
        image_size=reader.hints.get("image_size"),
        rename=reader.hints.get("rename"),
    )
    comparing = matching.matching_options(parts, weights, mirror, speed)
    limits = {"max_distance": max_distance, "patience": patience}
    options: dict[str, Any] = {name: value for name, value in comparing.items() if value}
    options |= {name: value for name, value in limits.items() if value is not None}
    follower_for: Callable[..., Spotter | DetectorStream]
    if any(models.is_model(Path(text)) for text in templates):
        if len(templates) > 1 or options or unwanted or save:
            raise ValueError(
                "a model is watched on its own, without templates or the options that compare them"
            )
        model = models.load_detector_or_spotter(path := Path(templates[0]), None)
        follower_for = (
            functools.partial(model.load, path) if isinstance(model, Spotter) else model.stream
        )
        like = _nobody(models.setup_of(model))
        reader = reader.like(like.setup)
    else:
        labelled = _labelled(templates, reader)
        options["counter_examples"] = [read_clip(clip, reader) for clip in unwanted or ()]
        follower_for = functools.partial(Spotter, labelled, **options)
        like = next(iter(labelled.values()))[0]
    sensitivity = sensitivities.sensitivity_option(level, rate, background, reader)
    setting = {} if sensitivity is None else {"sensitivity": sensitivity}
    # Bad options are reported before the stream is waited for. A background is measured later, as
    # it must be like the stream.
    early = setting if save or not background else {}
    follower = follower_for(skeleton=hints.skeleton, fps=hints.fps, up=hints.up, **early)
    if save and isinstance(follower, Spotter):
        follower.save(save)
        complain("wrote", save)
        return
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(newline=None, errors="backslashreplace")
    stream = Stream(sys.stdin, like, hints)
    follower = follower_for(skeleton=stream.skeleton, fps=stream.fps, up=stream.up, **setting)
    try:
        for frame, pose in stream:
            _print(follower.push(pose, time=frame / stream.fps), follower, as_json)
    finally:
        _print(follower.flush(), follower, as_json)


def _nobody(setup: Setup) -> PoseSequence:
    """A sequence without frames, which tells a stream what to expect."""
    skeleton, dimensions, up, fps = setup
    return PoseSequence(np.empty((0, len(skeleton.joints), dimensions)), skeleton, fps=fps, up=up)


def _labelled(templates: list[str], reader: inputs.Reader) -> dict[str, list[PoseSequence]]:
    labelled: dict[str, list[PoseSequence]] = {}
    for text in templates:
        label, _, clip = ("", "", text) if Path(text).exists() else text.partition("=")
        label, clip = (label, clip) if clip else ("", text)
        if (path := Path(clip)).is_dir():
            for own, example in _in_folder(path, reader, by_class=not label):
                labelled.setdefault(label or own, []).append(example)
        else:
            name = path.stem if path.exists() else path.name
            labelled.setdefault(label or name, []).append(read_clip(clip, reader))
    return labelled


def _in_folder(
    folder: Path, reader: inputs.Reader, by_class: bool
) -> Iterator[tuple[str, PoseSequence]]:
    """Each example with the name of its subfolder, as in training, or else of the folder."""
    if by_class and (parts := train_and_test(folder)):
        folder, _ = parts
    for example in reader.recordings([folder]):
        between = Path(str(example.name)).relative_to(folder).parts[:-1]
        yield between[0] if between else Path(os.path.abspath(folder)).name, example


def _print(
    events: Sequence["Event | Detection"], follower: "Spotter | DetectorStream", as_json: bool
) -> None:
    """A detector also says when a gesture begins, which is before it ends even within one push."""
    lines = [(event, "ended") for event in events]
    if not isinstance(follower, Spotter):
        lines += [(event, "begun") for event in follower.begun]
        lines.sort(key=lambda line: (line[0].start, line[1]))
    for event, state in lines:
        print(_json(event, state) if as_json else _line(event, state), flush=True)


def _json(event: "Event | Detection", state: str) -> str:
    fields = dataclasses.asdict(event)
    if isinstance(event, Event):
        return json.dumps(fields)
    own = {name: fields[name] for name in fields if name not in ("recording", "person", "position")}
    return json.dumps({"state": state, **own})


def _line(event: "Event | Detection", state: str) -> str:
    if state == "begun":
        return f"{event.start_time:.2f}: s  {plain(event.label)}  begins"
    facts = []
    if isinstance(event, Event):
        facts += [f"distance {event.distance:.3f}", f"speed {event.speed:.2f}"]
        facts += ["mirrored"] * event.mirrored
    times = f"{event.start_time:.2f}:{event.stop_time:.2f} s"
    return "  ".join([times, plain(event.label), *facts, f"probability {event.probability:.3f}"])
