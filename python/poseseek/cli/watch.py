"""`poseseek watch`."""

import dataclasses
import functools
import io
import json
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from poseseek.cli import inputs, matching
from poseseek.cli.clips import read_clip
from poseseek.cli.terminal import plain
from poseseek.io.datasets.folders import train_and_test
from poseseek.io.parsed import Hints
from poseseek.io.stream import Stream
from poseseek.pose import PoseSequence
from poseseek.pose.layouts import layout
from poseseek.retrieval import Event, Spotter

_BY_DEFAULT = "By default what the stream shows, or else the first template's."


@inputs.with_reader
def watch(
    templates: Annotated[
        list[str], Argument(help="Examples as [LABEL=]FILE[@RANGE], or folders named by label.")
    ],
    max_distance: Annotated[float | None, Option(help="By default, one for each example.")] = None,
    patience: Annotated[float, Option(help="Seconds to wait for a better match.")] = 0.3,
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
    spotter_for = functools.partial(
        Spotter,
        labelled,
        max_distance=max_distance,
        patience=patience,
        **matching.matching_options(parts, weights, mirror, speed),
    )
    hints = Hints(
        skeleton=layout(stream_skeleton) if stream_skeleton else None,
        fps=stream_fps,
        up=stream_up,
        min_confidence=reader.hints.get("min_confidence"),
        image_size=reader.hints.get("image_size"),
        rename=reader.hints.get("rename"),
    )
    # Bad options are reported before the stream is waited for.
    spotter_for(skeleton=hints.skeleton, fps=hints.fps, up=hints.up)
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(newline=None, errors="backslashreplace")
    stream = Stream(sys.stdin, next(iter(labelled.values()))[0], hints)
    spotter = spotter_for(skeleton=stream.skeleton, fps=stream.fps, up=stream.up)
    try:
        for frame, pose in stream:
            _print(spotter.push(pose, time=frame / stream.fps), as_json)
    finally:
        _print(spotter.flush(), as_json)


def _in_folder(
    folder: Path, reader: inputs.Reader, by_class: bool
) -> Iterator[tuple[str, PoseSequence]]:
    """Each example with the name of its subfolder, as in training, or else of the folder."""
    if by_class and (parts := train_and_test(folder)):
        folder, _ = parts
    for example in reader.recordings([folder]):
        between = Path(str(example.name)).relative_to(folder).parts[:-1]
        yield between[0] if between else Path(os.path.abspath(folder)).name, example


def _print(events: Iterable[Event], as_json: bool) -> None:
    for event in events:
        line = (
            f"{event.start_time:.2f}:{event.stop_time:.2f} s  {plain(event.label)}  "
            f"distance {event.distance:.3f}  speed {event.speed:.2f}{'  mirrored' * event.mirrored}"
        )
        print(json.dumps(dataclasses.asdict(event)) if as_json else line, flush=True)
