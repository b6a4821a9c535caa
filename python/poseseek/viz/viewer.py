"""The page of whole recordings, in which to find a range, label it and copy its search."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._platform import shell_word, shell_word_around
from poseseek.pose import PoseSequence
from poseseek.pose.labels import Annotation, annotations_by_recording
from poseseek.pose.naming import Recordings, named
from poseseek.viz import stage
from poseseek.viz.content import Content, Values, packed
from poseseek.viz.hands import hands_of
from poseseek.viz.page import Report, page
from poseseek.viz.style import counted, shortened

# A page of this many coordinates has about 25 MB. Beyond it, frames are left out evenly.
_MOST_COORDINATES = 8_000_000
# Fewer poses than this would no longer show a movement.
_FEWEST_STEPS_A_SECOND = 2
_PACE_SECONDS = 0.1


class Command(NamedTuple):
    """The words of `poseseek search` other than the query: where to search, and the options."""

    paths: Sequence[str]
    options: Sequence[str]


def _search_text(name: str, person: str | None, command: Command | None) -> tuple[str, str]:
    """What stands before and after a range such as 40:70."""
    if command is None:
        return "ps.search(recording[", "], recordings)"
    query, *paths = ("./" * path.startswith("-") + path for path in (name, *command.paths))
    who = [] if person is None else [f"--person={person}"]
    rest = map(shell_word, [*paths, *who, *command.options, "--report", "matches.html"])
    before, after = shell_word_around(query, "@")
    return f"poseseek search {before}", " ".join([after, *rest])


def _seen_range(recording: PoseSequence) -> range:
    """From the first to the last frame with a pose. A passer-by's track is mostly empty."""
    seen = np.flatnonzero(np.isfinite(recording.joints[..., 0]).any(1))
    return range(seen[0], seen[-1] + 1) if len(seen) else range(1)


def _strides(recordings: Sequence[PoseSequence], ranges: Sequence[range]) -> list[int]:
    """For each recording, the frames from one pose that the page keeps to the next."""
    rates = np.array([recording.fps for recording in recordings])
    sizes = [len(stage.drawn_joints(each.skeleton)) * each.dimensions for each in recordings]
    coordinates = np.multiply(sizes, list(map(len, ranges)))
    if coordinates.sum() <= _MOST_COORDINATES:
        return [1] * len(recordings)
    affordable = _MOST_COORDINATES / (coordinates / rates).sum()
    if affordable < _FEWEST_STEPS_A_SECOND:
        hours = (list(map(len, ranges)) / rates).sum() / 3600
        raise ValueError(
            f"a page holds about {hours * affordable / _FEWEST_STEPS_A_SECOND:.1f} hours of such "
            f"poses, counting each person, got {hours:.1f}: view fewer recordings, people or joints"
        )
    return [math.ceil(rate / affordable) for rate in rates]


def _pace(whole: stage.Whole, lag: int) -> NDArray[np.float64]:
    """How fast the joints move at each step, from 1 to 255, or 0 where there is no pose."""
    steps = np.arange(len(whole.poses))
    before, after = (steps - lag).clip(0), (steps + lag).clip(max=steps[-1])
    total, count = np.zeros((2, len(steps)))
    for joint in whole.poses.transpose(1, 0, 2):
        places = joint + whole.path
        moved = np.linalg.norm(places[after] - places[before], axis=1)
        total += np.nan_to_num(moved)
        count += np.isfinite(moved)
    pace = total / count.clip(1)
    # The highest are left out of the scale, since they are often a tracker's glitches.
    highest = np.quantile(pace[pace > 0], 0.99) if pace.any() else 1.0
    is_seen = np.isfinite(whole.poses[..., 0]).any(1)
    return np.asarray(is_seen * (1 + 254 * np.minimum(pace / highest, 1)))


def _whole(content: Content, recording: PoseSequence, seen: range, stride: int) -> Values:
    frames = np.unique([*seen[::stride], seen[-1]])
    whole = stage.whole(recording, frames)
    lag = max(1, round(_PACE_SECONDS * recording.fps / stride))
    return {
        "figure": content.figure(recording, frames, whole.poses, whole.box, hands_of(recording)),
        "path": packed(whole.path.clip(-1e30, 1e30), "<f4"),
        "pace": packed(_pace(whole, lag), "u1"),
        "size": whole.size,
        "turn": -whole.turn,  # the page turns the camera, and not the figure
    }


def view(
    recordings: Recordings,
    annotations: Iterable[Annotation] = (),
    *,
    title: str | None = None,
    command: Command | None = None,
) -> Report:
    """A page in which to play whole recordings, select ranges and label them.

    Args:
        recordings: one, a list, or a dict by name. The people of one file are shown together.
        annotations: those with which the page's marks begin.
        title: the page's heading.
        command: the rest of the `poseseek search` command that the page offers for a range.
            Without it, the page offers the call in Python.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("kick", 1)])
        >>> page = ps.view(take.recordings, take.gestures)
        >>> "kick" in page.html  # page.save("take.html") writes it
        True
    """
    listed = named(recordings)
    if not listed or not all(map(len, listed)):
        raise ValueError("expected recordings with at least one frame each, got none")
    names = [str(recording.name) for recording in listed]
    ranges = list(map(_seen_range, listed))
    strides = _strides(listed, ranges)
    marks = [mark for own in annotations_by_recording(listed, annotations) for mark in own]
    content, wholes = Content(marks), []
    for recording, name, seen, stride in zip(listed, names, ranges, strides, strict=True):
        content.track(recording, name, recording.person)
        search = _search_text(name, recording.person, command)
        wholes.append(_whole(content, recording, seen, stride) | {"search": search})
    files, first = len(set(names)), listed[0]
    facts = [
        *[counted(files, "recording")] * (files > 1),
        *[counted(len(listed), "track")] * (len(listed) > files),
        *[f"{max(map(len, listed)):,} frames at {first.fps:.4g} fps"] * (files == 1),
        *[f"one pose in {max(strides)} is kept, and the rest interpolated"] * (max(strides) > 1),
    ]
    if title is None:
        title = shortened(names[0]) + f" and {files - 1:,} more" * (files > 1)
    return page("view", title, facts, content, {"wholes": wholes})
