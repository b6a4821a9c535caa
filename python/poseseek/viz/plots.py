"""Matplotlib plots. Each draws on `ax`, or on a new figure, and returns the axes."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from poseseek._warn import warn
from poseseek.io.errors import extra_module
from poseseek.pose import PoseSequence
from poseseek.pose.sequence import Sequences, as_sequences
from poseseek.retrieval import Match, explain
from poseseek.retrieval.explanation import Comparison, options_behind
from poseseek.retrieval.options import SearchKeywords
from poseseek.retrieval.plan import Request
from poseseek.retrieval.results import Searched, by_track, recording_of
from poseseek.viz import curves, stage
from poseseek.viz.style import BLUE, GREY, ORANGE, SHADES, label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from typing_extensions import Unpack

_CURVE_POINTS = 4000
_MOST_NUMBERED = 30


def titled_axes(ax: "Axes | None", size: tuple[float, float], title: str) -> "Axes":
    if ax is None:
        pyplot = extra_module("matplotlib.pyplot", "Plotting", "plot")
        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_title(title, loc="left", fontsize="medium", parse_math=False, usetex=False)
    return ax


def plot_strip(sequence: PoseSequence, count: int = 8, *, ax: "Axes | None" = None) -> "Axes":
    """`count` poses in a row, evenly spread in time. The left side is lighter.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("wave", 1.5)])
        >>> ax = ps.viz.plot_strip(take.clip(take.gestures[0]), count=5)
        >>> len(ax.get_xticks())
        5
    """
    frames, poses, cell = stage.strip(sequence, count)
    if not len(frames):
        raise ValueError("a strip needs at least one frame, got none")
    ax = titled_axes(ax, (min(1.2 * len(frames) + 0.5, 20), 2.8), label(sequence))
    for bones, colour in zip(stage.bones_by_shade(sequence.skeleton), SHADES, strict=True):
        # A NaN after each bone lifts the pen.
        lines = np.pad(poses[:, bones], [(0, 0), (0, 0), (0, 1), (0, 0)], constant_values=np.nan)
        ax.plot(*lines.reshape(-1, 2).T, color=colour, linewidth=2, solid_capstyle="round")
    ax.set_xticks(
        cell[0] * (np.arange(len(frames)) + 0.5), [f"{f / sequence.fps:.2f}" for f in frames]
    )
    ax.set(xlim=(0, cell[0] * len(frames)), ylim=(0, cell[1]), yticks=[], xlabel="seconds")
    ax.set_aspect("equal")
    ax.spines["left"].set_visible(False)
    return ax


def _own_matches(comparison: Comparison, matches: list[Match]) -> list[tuple[int, Match]]:
    """The matches that were found in this recording, with their ranks.

    Comparing names is not enough: searching a dict renames its recordings, and two slices of one
    recording have the same name. So the matches are grouped by the recording that they name, and a
    group belongs to this recording if its frames give each match's distance again.
    """
    recording = comparison.recording

    def has_same_name(places: list[int]) -> bool:
        first = matches[places[0]]
        return (first.recording, first.person) == (recording.name, recording.person)

    # Several groups may fit if the searched recordings overlap. One that has this recording's name
    # is preferred, and then the largest.
    tracks = sorted(by_track(matches), key=lambda places: (not has_same_name(places), -len(places)))
    for places in tracks:
        if all(comparison.gives(matches[at]) for at in places):
            return [(at + 1, matches[at]) for at in places]
    if any(map(has_same_name, tracks)):
        warn(
            f"the matches in {recording.name!r} are not shaded: they come from another recording "
            "of that name, or from another query or other options than these",
        )
    return []


def plot_distance(
    query: Sequences,
    recording: PoseSequence,
    matches: Iterable[Match] = (),
    *,
    ax: "Axes | None" = None,
    **options: "Unpack[SearchKeywords]",
) -> "Axes":
    """Plot the distance of the best window that ends at each time.

    Those of `matches` that were found in this recording, under any name, are shaded and numbered
    by rank. The curve uses the options of the search that found them, unless others are given.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("wave", 1.5)])
        >>> wave, recording = take.clip(take.gestures[0]), take.recordings["synthetic"]
        >>> ax = ps.viz.plot_distance(wave, recording, ps.search(wave, recording, k=2))
        >>> [rank.get_text() for rank in ax.texts]
        ['1', '2']
    """
    listed = matches if isinstance(matches, list) else list(matches)
    chosen = options_behind(listed, options)
    comparison = Comparison(Request.of(query, chosen.matching), recording)
    own = _own_matches(comparison, listed)
    seconds, least = curves.pooled_curve(comparison, _CURVE_POINTS, chosen.threads)
    ax = titled_axes(ax, (10, 2.8), label(recording))
    ax.plot(seconds, least, color=BLUE, linewidth=1.2)
    spans = [(match.start_time, match.stop_time - match.start_time) for _, match in own]
    ax.broken_barh(spans, (0, 1), transform=ax.get_xaxis_transform(), color=ORANGE, alpha=0.15)
    ax.scatter([m.stop_time for _, m in own], [m.distance for _, m in own], 18, ORANGE, zorder=3)
    for rank, match in own[:_MOST_NUMBERED]:
        ax.annotate(
            str(rank), (match.stop_time, match.distance), (4, 0), textcoords="offset points"
        )
    ax.set(xlim=(0, recording.duration or 1), xlabel="seconds", ylabel="distance")
    ax.set_ylim(bottom=0)
    return ax


def plot_alignment(
    query: Sequences,
    recording: Searched,
    match: Match,
    *,
    ax: "Axes | None" = None,
    **options: "Unpack[SearchKeywords]",
) -> "Axes":
    """Which moment of the match meets each moment of the query, coloured by their difference.

    `recording` is the match's recording, or else the list, dict or index that was searched.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("wave", 1.5)])
        >>> wave, recording = take.clip(take.gestures[0]), take.recordings["synthetic"]
        >>> ax = ps.viz.plot_alignment(wave, recording, ps.search(wave, recording)[1])
        >>> ax.get_xlabel()
        'seconds in the query'
    """
    if not isinstance(recording, PoseSequence):
        recording = recording_of(match, recording)
    examples = as_sequences(query, "the query")
    why = explain(examples, recording, match, **options)
    ax = titled_axes(ax, (5.5, 4.2), label(match))
    query_times = np.arange(len(why.frames)) / examples[match.example].fps
    recording_times = why.frames / recording.fps
    ax.plot(
        query_times[[0, -1]],
        recording_times[[0, -1]],
        "--",
        color=GREY,
        linewidth=1,
        label="even pace",
    )
    ax.plot(query_times, recording_times, color=GREY, linewidth=1)
    dots = ax.scatter(query_times, recording_times, 22, why.costs, cmap="plasma", vmin=0, zorder=3)
    ax.figure.colorbar(dots, ax=ax, label="difference")
    ax.set(xlabel="seconds in the query", ylabel="seconds in the recording")
    ax.legend(frameon=False, loc="upper left")
    return ax
