"""The CSV export of OptiTrack's Motive.

Its first line is pairs of a key and a value. Then each column has a row for its type, its name, its
id, in Motive 3 its parent, what it measures (Position, Rotation, ...) and its axis.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from poseseek.io.formats.columns import Columns, TableStart, start_under
from poseseek.io.text import Line, filled_lines, number_in

_MOST_HEADER_ROWS = 8
# A column's type, its name, its axis and its place.
_Position = tuple[str, str, str, int]


def is_motive(top: Sequence[Line]) -> bool:
    return any(map(_is_first_line, top))


def _is_first_line(line: Line) -> bool:
    return line.text[:20].lstrip(' ",;\t').lower().startswith("format version")


def _positions(rows: list[list[str]]) -> Iterator[_Position]:
    columns = zip(rows[0], rows[1], rows[-2], rows[-1], strict=False)
    for column, (kind, name, quantity, axis) in enumerate(columns):
        if quantity.lower() == "position":
            is_unlabelled = name.lower().startswith(("unlabeled", "marker_"))
            yield "unlabelled" if is_unlabelled else kind.lower(), name, axis.lower(), column


def _wanted(kinds: set[str], is_local: bool) -> set[str]:
    """A skeleton's joints, else the markers that were seen, else those that a model expects."""
    if "bone" in kinds and not is_local:
        return {"bone"}
    for markers in "marker", "bone marker", "rigid body marker":
        if markers in kinds:
            return {markers, "rigid body"}
    if "bone" in kinds:
        raise ValueError(
            "expected positions in the room, but each bone's is relative to its parent: export "
            "from Motive with world coordinates"
        )
    return {"rigid body"} if "rigid body" in kinds else kinds


def find_start(text: str) -> TableStart:
    lines = filled_lines(text)
    first = next(filter(_is_first_line, lines))
    cells = first.cells(delimiter := first.delimiter())
    about = {key.lower(): value for key, value in pairwise(cells)}
    rows = []
    for line in islice(lines, _MOST_HEADER_ROWS):
        rows.append(line.cells(delimiter))
        if "frame" in map(str.lower, rows[-1][:2]) and len(rows) > 3:
            break
    else:
        raise ValueError(f"line {first.number}: expected Motive's rows of types, names and axes")
    positions = list(_positions(rows))
    is_local = about.get("coordinate space", "").lower() == "local"
    wanted = _wanted({kind for kind, *_ in positions}, is_local)
    bodies = {name for kind, name, *_ in positions if kind == "rigid body"}
    columns = Columns(rows[-1])
    for kind, name, axis, column in positions:
        if kind in wanted:
            # A prefix names a person, unless it is a rigid body's.
            is_thing = kind == "unlabelled" or name.partition(":")[0] in bodies
            columns.add("", name.replace(":", "_") if is_thing else name, axis, column)
    if not columns.finish().points:
        raise ValueError("expected positions in a Motive export, got none")
    fps = number_in(about.get("export frame rate", ""))
    return start_under(columns, delimiter, lines)._replace(fps=fps, up="+y")
