"""From the rows of a table with a header to tracks."""

import unicodedata
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek.io import limits
from poseseek.io.clocks import seconds_of, seconds_per_unit, stamps_by_frame, unwrap_clock
from poseseek.io.confidence import confident_columns
from poseseek.io.formats.columns import TEXT_ROLES, Columns
from poseseek.io.owners import by_owner, people_by_names
from poseseek.io.parsed import Hints, Parsed
from poseseek.io.people import id_label, into_tracks, times_seen_before
from poseseek.io.stray_stamps import mend_strays
from poseseek.io.timing import at_frames, frame_indices, frame_step, plain_rate, steady_frames
from poseseek.pose.lost import without_lost
from poseseek.pose.sampling import usable

_SHORTEST_TAKE = 5
# In frames: people who are further apart than this are not in one recording.
_LONGEST_BREAK = 1_000_000

# A table's columns by their places. Those with a role are float64, and may be changed.
Cells = NDArray[np.float64] | Mapping[int, NDArray[Any]]


class Records(NamedTuple):
    """As `text.Rows`, but column by column, so that a data frame need not be copied."""

    cells: Cells
    labels: list[str]
    lines: NDArray[np.int64]


def _merge_labels(columns: Columns, rows: Records) -> None:
    """Make labels that differ only in case or in Unicode form the same as the first of them."""
    firsts: dict[str, int] = {}
    plain = (unicodedata.normalize("NFKC", label).casefold() for label in rows.labels)
    merged = np.array([firsts.setdefault(label, i) for i, label in enumerate(plain)])
    for role in TEXT_ROLES if len(firsts) < len(merged) else ():
        if role in columns.roles:
            codes = rows.cells[columns.roles[role]]
            filled = ~np.isnan(codes)
            codes[filled] = merged[codes[filled].astype(np.intp)]


class PointReader:
    """Takes the points from a table's rows, or from one row of a stream after another."""

    def __init__(self, columns: Columns, hints: Hints) -> None:
        self._coordinates, self._scores, self._hints = (
            columns.coordinates(),
            columns.scores(),
            hints,
        )
        title = columns.header[max(self._scores)].lower() if max(self._scores) >= 0 else ""
        self._tracker = "deeplabcut" if "likelihood" in title else "mediapipe" * ("vis" in title)
        # MediaPipe leaves the visibility at 0 for hands, so a column counts once it has been more.
        self._unused = {-1, *self._scores} if self._tracker == "mediapipe" else {-1}

    def __call__(self, cells: Cells) -> FloatArray:
        """(rows, points, 2 or 3), without the points of low confidence."""
        self._unused = {at for at in self._unused if at < 0 or not (cells[at] > 0).any()}
        # A 2D tracker may leave empty columns of z.
        has_z = any(not np.isnan(cells[z]).all() for at in self._coordinates for z in at[2:])
        return confident_columns(
            [cells[at] for point in self._coordinates for at in point[: 2 + has_z]],
            [None if at in self._unused else cells[at] for at in self._scores],
            self._hints,
            self._tracker,
        )


def _filled(columns: Columns, rows: Records, role: str) -> NDArray[np.float64]:
    values = rows.cells[columns.roles[role]]
    for row in np.flatnonzero(np.isnan(values))[:1]:
        name = columns.header[columns.roles[role]]
        raise ValueError(f"line {rows.lines[row]}: expected a value under {name!r}, got none")
    return values


def _mend_clocks(columns: Columns, rows: Records) -> list[str]:
    roles = columns.roles
    if columns.has_clock_times:
        unwrap_clock(rows.cells[roles["time"]])
    has_people = "person" in roles and columns.title("person") != "id"  # an id may be the row's
    return [
        note
        for column in (roles[role] for role in ("frame", "time") if role in roles)
        for note in mend_strays(
            rows.cells[column],
            columns.header[column],
            lambda row: f"line {rows.lines[row]}",
            rows.cells[roles["person"]] if has_people else None,
        )
    ]


def _times_of_poses(joints: NDArray[np.intp], stamps: NDArray[np.float64]) -> NDArray[np.float64]:
    """A script may read the clock anew for each point. A pose's rows then get its first's time."""
    is_first = np.diff(joints, prepend=joints[0]) <= 0
    firsts = stamps[is_first]
    if len(firsts) < 2:
        return stamps
    own = firsts[is_first.cumsum() - 1]
    return np.where(np.abs(stamps - own) < np.median(np.diff(firsts)) / 2, own, stamps)


def _poses_of_long(
    columns: Columns, rows: Records, points: FloatArray, moments: NDArray[np.float64]
) -> tuple[FloatArray, list[str], NDArray[np.intp]]:
    """Gather a row per point into poses. Also gives the names, and a row of each pose."""
    count = len(rows.labels) + 1
    codes = _filled(columns, rows, "joint").astype(np.int64)
    if "group" in columns.roles:
        codes += count * (np.nan_to_num(rows.cells[columns.roles["group"]], nan=-1) + 1).astype(int)
    distinct, first, joints = np.unique(codes, return_index=True, return_inverse=True)
    if len(distinct) > 0.9 * len(codes) and len(np.unique(moments)) > 2:
        raise ValueError(
            f"expected the names under {columns.header[columns.roles['joint']]!r} to come again in "
            f"each frame, got {len(distinct):,} different ones in {len(codes):,} rows, such as "
            f"{rows.labels[codes[0] % count][:40]!r}: write each joint's name or number there"
        )
    limits.check_count(len(distinct), limits.MAX_POINTS, "points")
    joints = np.argsort(np.argsort(first))[joints]
    groups = ["", *(f"{label}_" for label in rows.labels)]
    names = [
        groups[code // count] + rows.labels[code % count].removesuffix(".0")
        for code in distinct[np.argsort(first)]
    ]

    if "frame" not in columns.roles:
        moments = _times_of_poses(joints, moments)
    poses = np.unique(moments, return_inverse=True)[1]
    if "person" in columns.roles:
        people = np.nan_to_num(rows.cells[columns.roles["person"]], nan=-1) + 1
        poses = poses * count + people.astype(np.int64)
    # A joint that comes again in the same frame belongs to another body.
    slots = np.unique(poses, return_inverse=True)[1] * len(names) + joints
    again = times_seen_before(slots)
    bodies = slots // len(names) * (again.max() + 1) + again
    _, pose_rows, poses = np.unique(bodies, return_index=True, return_inverse=True)
    limits.check_count(
        len(pose_rows) * len(names), limits.padded_values(points.size) // 3, "points"
    )
    gathered = np.full((len(pose_rows), len(names), points.shape[2]), np.nan, np.float32)
    gathered[poses, joints] = points[:, 0]
    return gathered, [name.lower() for name in names], pose_rows


def _repeats_are_one_body(points: FloatArray, frames: NDArray[np.int64]) -> bool:
    """Whether rows with the same number are one person whose tracker's counter is slow."""
    repeats = np.flatnonzero(frames[1:] == frames[:-1])
    if not len(repeats) or (frames[1:] < frames[:-1]).any():
        return False
    before, after = (without_lost(usable(points[repeats[:256] + step])) for step in (0, 1))
    size = np.fmax.reduce(np.fmax.reduce(before, axis=1) - np.fmin.reduce(before, axis=1), axis=1)
    return bool((np.abs(after - before) > 0.3 * size[:, None, None]).mean() < 0.05)


def _within_ticks(ticks: NDArray[np.int64], labels: NDArray[np.str_]) -> NDArray[np.int64]:
    """Each row's frame. Under a slow clock, a person's rows with one time are frames in a row."""
    again = times_seen_before(np.unique(labels, return_inverse=True)[1] * len(ticks) + ticks)
    if 2 * np.count_nonzero(again) < len(again):
        return ticks
    return np.unique(ticks * len(ticks) + again, return_inverse=True)[1]


def _are_separate_takes(stamps: NDArray[np.float64], labels: NDArray[np.str_]) -> bool:
    """Whether the people were recorded one after another, hours or days apart."""
    steps, is_change = np.diff(stamps), labels[1:] != labels[:-1]
    if not 0 < is_change.sum() < len(set(labels.tolist())) or (steps[~is_change] <= 0).any():
        return False
    usual = np.median(steps[~is_change]) if not is_change.all() else np.inf
    return bool(np.abs(steps[is_change]).max() > _LONGEST_BREAK * usual)


def _frames(
    columns: Columns, moments: NDArray[np.float64], labels: NDArray[np.str_] | None
) -> tuple[NDArray[np.int64], int]:
    """Each pose's frame, from its frame number, its time or its row; and the numbers' step."""
    order = columns.ordered_by
    if labels is not None and (
        order is None or (order == "time" and _are_separate_takes(moments, labels))
    ):
        return times_seen_before(labels), 1
    if order == "time" and seconds_per_unit(np.unique(moments), columns.time_title):
        frames = np.unique(moments, return_inverse=True)[1]  # the times later decide the gaps
        return frames if labels is None or columns.is_long else _within_ticks(frames, labels), 1
    # SLEAP's frame_idx counts the video's frames, from before anyone appears.
    frames = frame_indices(moments, 0 if order and columns.title(order) == "frameidx" else None)
    return frames, frame_step(moments, frames)


def _takes(frames: NDArray[np.int64]) -> NDArray[np.int64] | None:
    """Each row's take, if the numbers start again because takes stand one after another."""
    steps = np.diff(frames, prepend=frames[0] - 1)
    takes: NDArray[np.int64] = np.cumsum(steps < 0)
    return takes if steps.all() and np.bincount(takes).min() >= _SHORTEST_TAKE else None


def _labels(columns: Columns, rows: Records, codes: NDArray[np.float64]) -> NDArray[np.str_] | None:
    """Each row's person, or "" where it names none. None if the column tells nobody apart."""
    are_row_ids = columns.title("person") == "id" and len(np.unique(codes)) == len(codes)
    if are_row_ids:
        return None
    names = np.array([*(id_label(label[:100]) for label in rows.labels), ""])
    labels: NDArray[np.str_] = names[np.nan_to_num(codes, nan=-1).astype(np.intp)]
    # Without a frame or a time, only a row's label says where it belongs.
    is_enough = (labels != "").any() if columns.ordered_by else (labels != "").all()
    return labels if is_enough else None


def split_people(columns: Columns, points: FloatArray, names: list[str]) -> Parsed:
    people = {person for person, _ in columns.points}
    if people == {""}:
        return people_by_names(points, names)
    # DeepLabCut's "single" holds the points of the scene that belong to no animal.
    scene = "single" if len(people) > 1 else None
    return by_owner(points, [("" if who == scene else who, name) for who, name in columns.points])


def stated_rate(values: NDArray[np.float64], is_timed: bool) -> float:
    """The rate in a column, or 0. One that varies was measured frame by frame, as times are."""
    values = values[values > 0]
    if not len(values) or not np.ptp(values):
        return float(values.max(initial=0))
    return 0 if is_timed else plain_rate(float(np.median(values)), 0.02)


def _set_times(
    parsed: Parsed,
    title: str,
    frames: NDArray[np.int64],
    stamps: NDArray[np.float64],
    owners: NDArray[np.generic] | None,
) -> None:
    """Set the frames' times, or only the rate. `owners` has each row's person or take, if any."""
    by_frame = stamps_by_frame(frames, stamps)
    apart = np.abs(by_frame[frames] - stamps)
    if owners is not None and (apart * (seconds_per_unit(by_frame, title) or 1) > 0.5).any():
        # Each has a clock of its own, so they can share only a rate.
        distinct, counts = np.unique(owners, return_counts=True)
        own = owners == distinct[counts.argmax()]
        seconds = seconds_of(stamps_by_frame(frames[own], stamps[own]), title)
        parsed.fps = None if seconds is None else steady_frames(seconds)[1]
    else:
        parsed.seconds = seconds_of(by_frame, title)


def from_records(columns: Columns, rows: Records, hints: Hints) -> Parsed:
    if not len(rows.lines):
        raise ValueError("expected rows of numbers under the header, got none")
    roles, order = columns.roles, columns.ordered_by
    _merge_labels(columns, rows)
    notes = _mend_clocks(columns, rows)
    points = PointReader(columns, hints)(rows.cells)
    names = [name for _, name in columns.points]
    moments = _filled(columns, rows, order) if order else np.arange(len(points), dtype=np.float64)
    of_poses: slice | NDArray[np.intp] = slice(None)
    if columns.is_long:
        if order is None:
            raise ValueError(f"expected a column of frames or times, got {list(columns.header)}")
        points, names, of_poses = _poses_of_long(columns, rows, points, moments)
    moments = moments[of_poses]
    values = {role: rows.cells[column][of_poses] for role, column in roles.items()}
    labels = _labels(columns, rows, values["person"]) if "person" in roles else None

    frames, step = _frames(columns, moments, labels)
    is_alone = labels is None or len(np.unique(labels[labels != ""])) == 1
    # Rows that share a clock's whole second follow one another, however far the body moves.
    is_coarse = order == "time" and columns.has_clock_times and not (moments % 1).any()
    is_coarse = is_coarse and not np.diff(frames).all()
    if is_alone and (is_coarse or _repeats_are_one_body(points, frames)):
        frames, step = np.arange(len(points)), 1

    owners: NDArray[np.generic] | None = None
    if is_alone and ((frames[1:] > frames[:-1]).all() or np.diff(np.sort(frames)).all()):
        parsed = split_people(columns, at_frames(points, frames), names)
    else:
        owners = _takes(frames) if labels is None else labels
        # Lost points would mislead the linking.
        parsed = into_tracks(without_lost(points), frames, owners)
        parsed.points = names
    parsed.notes += notes
    if columns.without_z and hints.dimensions != 2:
        lost = "every z" if points.shape[2] == 2 else "that"
        parsed.notes.append(
            f"has no z for {', '.join(columns.without_z[:5])}, so {lost} is left out"
        )
    parsed.frame_step = step
    if "time" in roles:
        _set_times(parsed, columns.time_title, frames, values["time"], owners)
    if "fps" in values:
        parsed.declare_rate(stated_rate(values["fps"], parsed.seconds is not None))
    return parsed
