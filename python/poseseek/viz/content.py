"""What every page holds, as the plain values that its scripts read.

A track is one person in one recording. A figure is some frames of a track, ready to draw: the
scripts interpolate between them. A clip is a range of a track that can be marked.
"""

import base64
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek.io.detection import video_beside
from poseseek.pose import PoseSequence, Skeleton
from poseseek.pose.labels import Annotation, checked_annotations
from poseseek.pose.naming import track_name
from poseseek.viz import stage
from poseseek.viz.hands import Hand
from poseseek.viz.style import readable, short_names

Values = dict[str, Any]

# Clips are thinned to fit about this many joint positions in the page.
_JOINT_BUDGET = 100_000
_FEWEST_STEPS, _STEPS_A_SECOND = 24, 30
# A clip comes with the frames around it, so that its ends can be moved outwards.
_LEAST_MARGIN_SECONDS = 0.5
# Coordinates are 16-bit integers, in these parts of a stage's unit.
_UNIT, _MISSING = 1000, -32768


def short_number(value: float) -> float | None:
    """Short, and None where JSON has no such number."""
    return float(f"{value:.4g}") if math.isfinite(value) else None


def rounded(values: NDArray[Any]) -> list[float | None]:
    return list(map(short_number, values.tolist()))


def packed(values: NDArray[Any], dtype: str) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode()


def step_count(clip: PoseSequence, clips: int) -> int:
    """How many of its poses a clip keeps in a page with this many clips."""
    affordable = _JOINT_BUDGET // (clips * len(stage.drawn_joints(clip.skeleton)) or 1)
    return max(_FEWEST_STEPS, min(round(clip.duration * _STEPS_A_SECOND), affordable))


def with_margins(
    recording: PoseSequence, start: int, stop: int, steps: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The frames to keep of a clip and of half its length on each side, and the steps' places."""
    margin = max((stop - start) // 2, round(_LEAST_MARGIN_SECONDS * recording.fps))
    outwards = stage.spread_frames(margin + 1, max(len(steps), _FEWEST_STEPS) // 4 + 1)
    wanted = np.concatenate([start - outwards, steps, stop - 1 + outwards])
    frames = np.unique(wanted.clip(0, len(recording) - 1))
    return frames, np.searchsorted(frames, steps)


def _skeleton(skeleton: Skeleton) -> Values:
    anatomy, drawn = skeleton.anatomy, stage.drawn_joints(skeleton)
    head = "nose" if anatomy.kind == "animal" else "head"
    individuals = anatomy.individuals or [range(len(skeleton.joints))]
    return {
        "parts": [readable(anatomy.main_parts[joint]) for joint in drawn],
        "bones": np.searchsorted(drawn, skeleton.bones).tolist(),
        "left": [anatomy.sides[joint] == "left" for joint in drawn],
        "head": [anatomy.names[joint].rpartition("/")[2] == head for joint in drawn],
        "individual": [sum(joint >= span.stop for span in individuals) for joint in drawn.tolist()],
    }


def _hand(hand: Hand, poses: stage.Stage, drawn: NDArray[np.intp]) -> Values | None:
    """With the radius that usually holds it. None if it is never seen."""
    joints = np.flatnonzero(np.isin(drawn, hand.joints))
    points = poses[:, joints]
    points = points[np.isfinite(points).any((1, 2))]
    if not len(points):
        return None
    points = points[stage.spread_frames(len(points), 1000)]
    radii = np.nanmax(np.linalg.norm(points - np.nanmean(points, 1)[:, None], axis=2), 1)
    radius = float(f"{np.quantile(radii, 0.75):.3g}")
    return {"side": hand.side, "joints": joints.tolist(), "radius": radius} if radius else None


def _short(file: str, person: str | None) -> str:
    if person is None:
        return file
    return f"{file} · {'person ' * person.isdigit()}{person}"


class Content:
    """Collects the tracks and skeletons to which a page's figures and clips refer by number."""

    def __init__(self, marks: Iterable[Annotation] = ()) -> None:
        self._marks = checked_annotations(marks)
        self._skeletons: dict[Skeleton, int] = {}
        self._tracks: list[Values] = []
        self.videos: list[Path | None] = []

    def track(
        self, recording: PoseSequence, name: str, person: str | None, source: str | None = None
    ) -> int:
        self.videos.append(video_beside(name, source))
        self._tracks.append(
            {
                "name": track_name(name, person),
                "file": readable(name, 400),
                "person": person and readable(person),
                "fps": recording.fps,
                "frames": len(recording),
            }
        )
        return len(self._tracks) - 1

    def figure(
        self,
        sequence: PoseSequence,
        frames: NDArray[np.intp],
        poses: stage.Stage,
        box: tuple[stage.Stage, stage.Stage],
        hands: Sequence[Hand],
    ) -> Values:
        """`poses` is a stage of these frames, with all joints or only the drawn ones."""
        drawn = stage.drawn_joints(sequence.skeleton)
        poses = poses if poses.shape[1] == len(drawn) else poses[:, drawn]
        whole = (poses[..., : sequence.dimensions] * _UNIT).round().clip(-32767, 32767)
        return {
            "skeleton": self._skeletons.setdefault(sequence.skeleton, len(self._skeletons)),
            "axes": sequence.dimensions,
            "frames": frames.tolist(),
            "poses": packed(np.nan_to_num(whole, copy=False, nan=_MISSING), "<i2"),
            "box": [rounded(corner) for corner in box],
            "hands": list(filter(None, (_hand(hand, poses, drawn) for hand in hands))),
        }

    def values(self) -> Values:
        files = short_names([track["file"] for track in self._tracks])
        tells_people_apart = len({track["person"] for track in self._tracks}) > 1
        return {
            "unit": _UNIT,
            "missing": _MISSING,
            "skeletons": list(map(_skeleton, self._skeletons)),
            "tracks": [
                track
                | {
                    "caption": track_name(track["file"], track["person"]),
                    "short": _short(file, track["person"] if tells_people_apart else None),
                }
                for track, file in zip(self._tracks, files, strict=True)
            ],
            "marks": [
                {
                    "recording": mark.recording,
                    "label": "" if mark.label is None else str(mark.label),
                    "start": int(mark.start),
                    "stop": int(mark.stop),
                }
                for mark in self._marks
            ],
        }
