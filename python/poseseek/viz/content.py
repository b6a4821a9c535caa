"""What report.js draws, as plain values."""

import base64
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek.pose import PoseSequence, Skeleton
from poseseek.pose.transform import mirrored
from poseseek.retrieval import Match
from poseseek.retrieval.explanation import Comparison
from poseseek.retrieval.plan import Request
from poseseek.retrieval.results import Searched, by_track, recording_of
from poseseek.retrieval.threshold import COPY_DISTANCE
from poseseek.viz import curves, stage
from poseseek.viz.style import label, readable

# Poses are thinned to fit about this many joint positions in the page, and drawn interpolated.
_JOINT_BUDGET = 150_000
_FEWEST_STEPS, _STEPS_A_SECOND = 24, 30
_CURVE_POINTS = 800
_MOST_TIMELINES = 8
_MOST_PARTS = 4
# Coordinates are 16-bit integers, in these parts of a stage's unit.
_UNIT, _MISSING = 1000, -32768


def _rounded(values: NDArray[Any]) -> list[float | None]:
    return [float(f"{v:.4g}") if math.isfinite(v) else None for v in values.tolist()]


def _packed(poses: stage.Stage) -> str:
    whole = np.nan_to_num((poses * _UNIT).round().clip(-32767, 32767), nan=_MISSING)
    return base64.b64encode(whole.astype("<i2").tobytes()).decode()


def _skeleton(skeleton: Skeleton) -> dict[str, Any]:
    return {
        "parts": list(map(readable, skeleton.anatomy.main_parts)),
        "bones": skeleton.bones,
        "left": stage.lighter_bones(skeleton),
        "head": skeleton.anatomy.find("head"),
    }


class _Content:
    def __init__(self, examples: Sequence[PoseSequence], count: int) -> None:
        self._examples, self._count = examples, count
        self._staged: dict[tuple[int, bool], tuple[int, NDArray[np.intp], stage.Stage]] = {}
        self.skeletons: dict[Skeleton, int] = {}
        self.queries: list[dict[str, Any]] = []

    def _figure(self, poses: stage.Stage, skeleton: Skeleton) -> dict[str, Any]:
        number = self.skeletons.setdefault(skeleton, len(self.skeletons))
        return {"poses": _packed(poses), "skeleton": number}

    def query(self, number: int, flipped: bool) -> tuple[int, NDArray[np.intp], stage.Stage]:
        """A variant's place in `queries`, the frames of it that are shown, and their stage."""
        if (number, flipped) not in self._staged:
            example = mirrored(self._examples[number]) if flipped else self._examples[number]
            affordable = _JOINT_BUDGET // ((self._count + 1) * len(example.skeleton.joints))
            steps = max(_FEWEST_STEPS, min(round(example.duration * _STEPS_A_SECOND), affordable))
            frames = stage.spread_frames(len(example), steps)
            poses = stage.staged(example, frames)
            self._staged[number, flipped] = len(self.queries), frames, poses
            name = "Query" if len(self._examples) == 1 else f"Example {number + 1}"
            self.queries.append(
                self._figure(poses, example.skeleton)
                | {
                    "title": name + ", mirrored" * flipped,
                    "seconds": example.duration,
                    "frames": frames.tolist(),
                    "box": [_rounded(corner) for corner in stage.bounds(poses)],
                }
            )
        return self._staged[number, flipped]

    def match(self, match: Match, comparison: Comparison) -> dict[str, Any]:
        why, recording = comparison.explain(match), comparison.recording
        number, steps, model = self.query(match.example, match.mirrored)
        skeleton = self._examples[match.example].skeleton
        places = comparison.places(match)
        poses = stage.staged_like(recording, why.frames[steps], model, skeleton, places)
        parts = [(readable(part), round(share, 3)) for part, share in why.parts.items() if share]
        return self._figure(poses, recording.skeleton) | {
            "query": number,
            "name": label(match),
            "span": [match.start, match.stop],
            "fps": recording.fps,
            "distance": match.distance,
            "speed": match.speed,
            "coverage": match.coverage,
            "frames": why.frames[steps].tolist(),
            "costs": _rounded(np.maximum.reduceat(why.costs, steps)),
            "parts": parts[:_MOST_PARTS] if match.distance > COPY_DISTANCE else [],
            "box": [_rounded(corner) for corner in stage.bounds(model, poses)],
        }


def _timeline(
    comparison: Comparison, match: Match, ranks: list[int], threads: int
) -> dict[str, Any]:
    _, least = curves.pooled_curve(comparison, _CURVE_POINTS, threads)
    return {
        "name": label(match),
        "seconds": comparison.recording.duration,
        "curve": _rounded(least),
        "matches": ranks,
    }


def content(
    request: Request, recordings: Searched, shown: Sequence[Match], threads: int
) -> dict[str, Any]:
    """Each recording is fetched once, and only one is held at a time."""
    made = _Content(request.examples, len(shown))
    made.query(0, False)
    tracks = by_track(shown)
    cards: dict[int, dict[str, Any]] = {}
    timelines: list[dict[str, Any]] = []
    for ranks in tracks:
        comparison = Comparison(request, recording_of(shown[ranks[0]], recordings))
        cards |= {rank: made.match(shown[rank], comparison) for rank in ranks}
        if len(timelines) < _MOST_TIMELINES:
            timelines.append(_timeline(comparison, shown[ranks[0]], ranks, threads))
    return {
        "unit": _UNIT,
        "missing": _MISSING,
        "solid": request.examples[0].dimensions == 3,
        "skeletons": list(map(_skeleton, made.skeletons)),
        "queries": made.queries,
        "matches": [cards[rank] for rank in range(len(shown))],
        "timelines": timelines,
        "recordings": len(tracks),
    }
