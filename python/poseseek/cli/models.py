"""Model files, as the commands that detect take them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import poseseek
from poseseek.pose import Setup
from poseseek.retrieval import Spotter

if TYPE_CHECKING:
    from poseseek.detect.detector import Detector

Live = Annotated[
    bool, Option("--live", help="Let a detector look only as far ahead as `watch` can.")
]


def is_model(path: Path) -> bool:
    """By its content, as a model may have any name."""
    from poseseek.model_file import MODEL

    return path.is_file() and (path.suffix.lower() == ".psm" or MODEL.is_earlier_output(path))


def _kind(path: Path) -> str:
    from poseseek.model_file import read_model

    if not path.is_file():
        raise FileNotFoundError(f"expected a model's file first, got {path}")
    return str(read_model(path)[0].get("estimator"))


def finds_gestures(path: Path) -> bool:
    """Whether a file holds a detector or a Spotter, as opposed to a classifier of clips."""
    return is_model(path) and _kind(path) in ("Detector", "Spotter")


def load_detector(path: Path, threads: int | None) -> "Detector":
    if (kind := _kind(path)) != "Detector":
        raise ValueError(
            f"{path} holds a {kind}, and this needs a detector: train one with --annotations, or "
            "with --method detector"
        )
    detector = poseseek.Detector.load(path)
    detector.threads = threads
    return detector


def load_detector_or_spotter(path: Path, threads: int | None) -> "Detector | Spotter":
    return Spotter.load(path) if _kind(path) == "Spotter" else load_detector(path, threads)


def setup_of(model: "Detector | Spotter") -> Setup:
    if isinstance(model, Spotter):
        return Setup(model.skeleton, model.dimensions, model.up, model.fps)
    return Setup(model.skeleton_, model.dimensions_, model.up_, model.fps_)
