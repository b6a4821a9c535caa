"""From what a reader found, and the hints, to sequences."""

from poseseek._core.survey import prominence
from poseseek.io import limits
from poseseek.io.meaning.picture import Tracks, in_true_shape
from poseseek.io.meaning.skeletons import Choice, after_selection, choose_skeleton
from poseseek.io.meaning.up import up_axis
from poseseek.io.pairs import in_pairs
from poseseek.io.parsed import Hints, Parsed
from poseseek.io.points import take_or_nan
from poseseek.io.steadying import put_on_steady_rate
from poseseek.pose import PoseSequence, Skeleton
from poseseek.pose.lost import without_lost
from poseseek.pose.naming import some_of

_ASSUMED_FPS = 30.0


def _people(parsed: Parsed) -> Tracks:
    """The tracks in which anyone is seen, the most complete first."""
    tracks = parsed.tracks
    if not tracks:
        raise ValueError("expected poses, but nobody is in it, or its layout is not a known one")
    shapes = {joints.shape[1:] for joints in tracks.values()}
    if len(shapes) > 1 or min(shapes)[1:] not in ((2,), (3,)):
        raise ValueError(
            "expected tracks of (frames, points, 2 or 3) with the same points, got "
            f"{[joints.shape for joints in tracks.values()][:4]}"
        )
    if not parsed.is_exact:
        tracks = {label: without_lost(joints) for label, joints in tracks.items()}
    if len(tracks) == 1:
        return tracks
    ranks = {label: prominence(joints) for label, joints in tracks.items()}
    first, *others = sorted(tracks, key=ranks.__getitem__, reverse=True)
    # An array may be padded with people who are never there.
    labels = [first, *(label for label in others if parsed.is_exact or ranks[label][0])]
    return {label: tracks[label] for label in labels}


def _chosen(tracks: Tracks, person: str | None) -> Tracks:
    if person is None:
        return tracks
    if person not in tracks:
        raise ValueError(f"person must be one of {some_of(tracks)}, got {person!r}")
    return {person: tracks[person]}


def _up_of(tracks: Tracks, parsed: Parsed, skeleton: Skeleton) -> tuple[str, bool]:
    return up_axis(parsed, next(iter(tracks.values())), skeleton)


def assemble(parsed: Parsed, hints: Hints, name: str | None) -> list[PoseSequence]:
    """The chosen people, most complete first. What had to be assumed is added to the notes."""
    put_on_steady_rate(parsed, hints)
    people = _people(parsed)
    tracks = _chosen(people, None if hints.together else hints.person)
    fullest = next(iter(tracks.values()))
    limits.check_count(fullest.shape[1], limits.MAX_POINTS, "points")
    if hints.dimensions == 3 and fullest.shape[2] == 2:
        raise ValueError("dimensions=3 was asked for, but the points have only x and y")
    skeleton, points = choose_skeleton(parsed, fullest, hints)
    if points is not None:
        tracks = {label: take_or_nan(joints, points) for label, joints in tracks.items()}
    tracks = in_true_shape(tracks, parsed, skeleton, hints)
    tracks = {label: joints[..., : hints.dimensions] for label, joints in tracks.items()}

    fps = hints.fps or parsed.fps
    if fps is None:
        fps = _ASSUMED_FPS
        parsed.notes.append(f"has no frame rate, so {fps:g} fps is assumed (set fps= or --fps)")
    # The whole body shows which way is up, where a picked arm would not.
    up, is_guess = (hints.up, False) if hints.up else _up_of(tracks, parsed, skeleton)
    skeleton, kept = after_selection(Choice(skeleton), parsed, hints)
    if kept is not None:
        tracks = {label: take_or_nan(joints, kept) for label, joints in tracks.items()}
        if is_guess and hints.rename:  # new names may have made a body of the points
            up, is_guess = _up_of(tracks, parsed, skeleton)
    if is_guess and len(fullest):
        parsed.notes.append(f"does not show which way is up, so {up} is assumed (set up= or --up)")
    several = len(people) > 1
    sequences = [
        PoseSequence(
            joints,
            skeleton,
            fps=fps,
            up=up,
            name=name,
            person=label if several else parsed.person,
            keep_zeros=not parsed.is_exact,  # the lost ones have been looked for
        )
        for label, joints in tracks.items()
    ]
    return in_pairs(sequences, hints.person) if hints.together else sequences
