"""Displays without scripts or Matplotlib, so that they also show in a saved notebook."""

import base64
from collections.abc import Sequence
from html import escape

import numpy as np

from poseseek.pose import PoseSequence
from poseseek.retrieval import Match
from poseseek.viz import stage
from poseseek.viz.style import GREY, LIGHT_BLUE, SHADES, label, readable

_POSES, _HEIGHT, _MOST_ROWS = 10, 130, 30


def _strip_svg(sequence: PoseSequence) -> str:
    frames, poses, cell = stage.strip(sequence, _POSES)
    scale = _HEIGHT / cell.max()
    width, height = scale * cell
    points, shapes = poses * [scale, -scale] + [0, height], []
    for bones, colour in zip(stage.bones_by_shade(sequence.skeleton), SHADES, strict=True):
        ends = points[:, bones].reshape(-1, 4)
        path = "".join(
            "M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*line) for line in ends[np.isfinite(ends).all(1)]
        )
        shapes.append(f'<path d="{path}" stroke="{colour}"/>')
    shapes += [
        f'<text x="{(place + 0.5) * width:.0f}" y="{height + 14:.0f}">{frame}</text>'
        for place, frame in enumerate(frames)
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{len(frames) * width:.0f}" '
        f'height="{height + 18:.0f}" stroke-width="2" stroke-linecap="round" fill="{GREY}" '
        f'font-family="sans-serif" font-size="11" text-anchor="middle">{"".join(shapes)}</svg>'
    )


def sequence_html(sequence: PoseSequence) -> str:
    text = f"<code>{escape(readable(repr(sequence), 400))}</code>"
    if not len(sequence):
        return text
    picture = base64.b64encode(_strip_svg(sequence).encode()).decode()
    return (
        f'<div>{text}<br><img alt="poses by frame" style="max-width:100%" '
        f'src="data:image/svg+xml;base64,{picture}"></div>'
    )


def matches_html(matches: Sequence[Match]) -> str:
    if not matches:
        return "<p>No match.</p>"
    shown = matches[:_MOST_ROWS]
    farthest = max(match.distance for match in shown) or 1
    rows = []
    for place, match in enumerate(shown):
        notes = ["mirrored"] * match.mirrored
        notes += [f"example {match.example}"] * bool(match.example)
        notes += [f"coverage {match.coverage:.2f}"] * (match.coverage < 1)
        width = 80 * match.distance / farthest
        cells = [
            place,
            f"<code>{escape(label(match))}</code>",  # or MathJax would typeset "$" in a name
            f"{match.start}:{match.stop}",
            f"{match.start_time:.2f}:{match.stop_time:.2f}",
            f"{match.distance:.4f}",
            f'<div style="background:{LIGHT_BLUE};height:8px;width:{width:.0f}px"></div>',
            f"{match.probability:.2f}",
            f"{match.speed:.2f}",
            ", ".join(notes),
        ]
        rows.append("<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>")
    titles = ("", "recording", "frames", "seconds", "distance", "", "probability", "speed", "")
    head = "".join(f"<th>{title}</th>" for title in titles)
    rest = f"<p>and {len(matches) - len(shown):,} more</p>" * (len(matches) > len(shown))
    return f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table>{rest}"
