"""When each gesture occurs, as bars along the time."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from poseseek.detect.tally import labels_in
from poseseek.io.errors import extra_module
from poseseek.pose.labels import Annotation, Labelled, annotations_by_recording
from poseseek.pose.naming import Recordings, named, track_name
from poseseek.viz.plots import titled_axes
from poseseek.viz.style import label, readable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKED = "#334155"
_MOST_INCHES = 60
_LONGEST_NAME = 40


def ethogram_size(recordings: int, labels: int) -> tuple[float, float]:
    """The inches that it needs."""
    rows = 0.35 * labels if recordings == 1 else recordings * min(0.15 + 0.1 * labels, 1)
    return 11, min(1.2 + rows, _MOST_INCHES)


def plot_ethogram(
    detections: Iterable[Labelled],
    recordings: Recordings,
    *,
    annotations: Iterable[Annotation] = (),
    labels: Iterable[str] = (),
    ax: "Axes | None" = None,
) -> "Axes":
    """A bar for each detection. One recording has a row for each label, and several a row each.

    Args:
        annotations: drawn as dark lines under the bars, to compare with.
        labels: those to show even if they never occur, such as a detector's `classes_`.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("kick", 1)])
        >>> ax = ps.viz.plot_ethogram(take.gestures, take.recordings)
        >>> [tick.get_text() for tick in ax.get_yticklabels()]
        ['kick', 'wave']
    """
    if not (listed := named(recordings)):
        raise ValueError("an ethogram needs at least one recording, got none")
    found, marked = (annotations_by_recording(listed, own) for own in (detections, annotations))
    names = labels_in(found + marked, labels)
    is_single, lanes = len(listed) == 1, max(len(names), 1)
    ax = titled_axes(ax, ethogram_size(len(listed), lanes), label(listed[0]) if is_single else "")
    palette = extra_module("matplotlib", "Plotting", "plot").colormaps["tab20"].colors
    # Its dark shades come first, and then the light ones.
    colours = {name: (palette[::2] + palette[1::2])[at % 20] for at, name in enumerate(names)}
    lane_of = {name: lane for lane, name in enumerate(names)}
    # A lane is one unit high, and half a unit lies between recordings.
    tops = [place * (lanes + 0.5) for place in range(len(listed))]
    for top, recording, bars, lines in zip(tops, listed, found, marked, strict=True):
        ax.broken_barh([(0, recording.duration)], (top, lanes), color="#f1f5f9", linewidth=0)
        for own, offset, height in ((bars, 0.1, 0.65 if any(marked) else 0.8), (lines, 0.8, 0.15)):
            spans = defaultdict(list)
            for each in own:
                seconds = each.start / recording.fps, (each.stop - each.start) / recording.fps
                if each.label is not None:
                    spans[str(each.label)].append(seconds)
            for name, ranges in spans.items():
                colour = colours[name] if own is bars else _MARKED
                # The outline keeps a brief event visible in a long recording.
                band = top + lane_of[name] + offset, height
                ax.broken_barh(ranges, band, color=colour, linewidth=0.3)
    rows = names if is_single else [track_name(str(r.name), r.person) for r in listed]
    middles = (
        [lane + 0.5 for lane in range(len(names))]
        if is_single
        else [top + lanes / 2 for top in tops]
    )
    ax.set_yticks(middles, [readable(row, _LONGEST_NAME) for row in rows], parse_math=False)
    longest = max(each.duration for each in listed)
    ax.set(xlim=(0, longest or 1), ylim=(tops[-1] + lanes, 0), xlabel="seconds")
    _add_legend(ax, ({} if is_single else colours) | ({"marked": _MARKED} if any(marked) else {}))
    return ax


def _add_legend(ax: "Axes", colours: dict[str, object]) -> None:
    if colours:
        patch = extra_module("matplotlib.patches", "Plotting", "plot").Patch
        legend = ax.legend(
            [patch(color=colour) for colour in colours.values()],
            [readable(name, _LONGEST_NAME) for name in colours],
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
