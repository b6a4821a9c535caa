"""BORIS's tabular and aggregated events, from before version 8 and after.

Times are seconds on the observation's clock. That includes its time offset, and runs on through
the videos that the first player shows one after another. Older tabular exports state the
observation's name, videos and offset above the header, and newer ones in every row.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from poseseek.io.annotations.bouts import starts_with_stops
from poseseek.io.annotations.grid import Grid, Row, time_in
from poseseek.io.annotations.marks import Mark, Options, Sheet, Source, label_of
from poseseek.io.text import number_in, squeezed

_MEDIA = ["mediafilename", "mediafilepath", "mediafile"]
_BEHAVIOR = ["behavior", "behaviour"]
_NOBODY = ("", "No focal subject")
_NO_MEDIA = ("", "NA", "Not found", "LIVE")


class _Bout(NamedTuple):
    row: Row
    start: float
    stop: float


def is_export(grid: Grid) -> bool:
    has_name = "observationid" in grid.names or _above(grid, "observationid")
    return bool(has_name or "mediafilepath" in grid.names) and grid.column(_BEHAVIOR) is not None


def _above(grid: Grid, name: str) -> list[str]:
    return [row.at(1) for row in grid.above if squeezed(row.at(0)) == name]


def _stated(grid: Grid, row: Row, *names: str) -> str:
    return row.at(grid.column(names)) or "".join(_above(grid, names[0])[:1])


def _of_first_player(cell: str) -> list[str]:
    """As in "player #1:a.mp4;b.mp4|player #2:c.mp4"."""
    return [part.strip() for part in cell.split("|")[0].removeprefix("player #1:").split(";")]


def _bouts(grid: Grid) -> Iterator[_Bout]:
    start, stop = grid.column(["starts", "start"]), grid.column(["stops", "stop"])
    if start is not None and stop is not None:
        for row in grid.rows:
            if "UNPAIRED" in row.cells:
                raise ValueError(f"{row.where}: the START has no STOP")
            is_point = row.at(grid.column(["behaviortype"])) == "POINT"
            ends = (time_in(row, end, "seconds") for end in (start, start if is_point else stop))
            yield _Bout(row, *ends)
    elif (time := grid.column(["time", "times"])) is not None:
        keys = [grid.column(["observationid"]), grid.column(["subject"])]
        bouts = starts_with_stops(
            grid, lambda r: time_in(r, time, "seconds"), grid.column(_BEHAVIOR), keys
        )
        yield from sorted(map(_Bout._make, bouts))
    else:
        raise ValueError("expected BORIS's column 'Time', or 'Start (s)' and 'Stop (s)'")


def _videos(grid: Grid, bouts: list[_Bout]) -> list[Source]:
    """An observation's videos in their order, with the lengths that are stated."""
    row, media = bouts[0].row, grid.column(_MEDIA)
    source = row.at(grid.column(["source"]))
    by_time = sorted(bouts, key=lambda bout: bout.start)
    names = _of_first_player(source) if source.startswith("player #1:") else _above(grid, "player1")
    names = names or list(dict.fromkeys(bout.row.at(media) for bout in by_time))
    names = [name for name in names if name not in _NO_MEDIA]

    def for_each(*titles: str) -> list[float | None]:
        cells = _of_first_player(row.at(grid.column(titles)))
        return list(map(number_in, cells)) if len(cells) == len(names) else [None] * len(names)

    rates, lengths = for_each("fps", "fpsframes"), for_each("mediadurations", "totallength")
    return [Source(name, 0.0, *own) for name, *own in zip(names, rates, lengths, strict=True)]


def _pieces(
    bout: _Bout, videos: list[Source], offset: float, options: Options
) -> Iterator[tuple[float, float, Source]]:
    """The part of a bout that lies in each video."""
    begins = offset
    for video in videos:
        seconds = (
            math.inf if video is videos[-1] else video.seconds or options.seconds_of(video.name)
        )
        if seconds is None:
            raise ValueError(
                f"{bout.row.where}: its times run on through several videos, and this export does "
                f"not say how long {video.name!r} is: give that recording too"
            )
        ends = begins + seconds
        if bout.start < ends:
            start = bout.start if video is videos[0] else max(bout.start, begins)
            yield start, min(bout.stop, ends), video._replace(shift=-begins)
            if bout.stop <= ends:
                return
        begins = ends


def read(grid: Grid, options: Options) -> Sheet:
    observations: dict[str, list[_Bout]] = defaultdict(list)
    for bout in _bouts(grid):
        observations[_stated(grid, bout.row, "observationid")].append(bout)
    behavior, subject = grid.column(_BEHAVIOR), grid.column(["subject"])
    marks = []
    for name, bouts in observations.items():
        offset = number_in(_stated(grid, bouts[0].row, "timeoffsets")) or 0.0
        videos = _videos(grid, bouts)
        is_split = len(videos) > 1 and any(options.seconds_of(video.name) for video in videos)
        whole = videos[0] if len(videos) == 1 else Source(name)
        whole = whole._replace(shift=-offset)
        for bout in bouts:
            row = bout.row
            person = None if row.at(subject) in _NOBODY else row.at(subject)
            sources = whole, whole._replace(name=name)
            mark = Mark(label_of(row.at(behavior)), *bout[1:], row.where, sources, person)
            if is_split:
                marks += [
                    mark._replace(start=start, stop=stop, sources=(video,))
                    for start, stop, video in _pieces(bout, videos, offset, options)
                ]
            else:
                marks.append(mark)
    return Sheet(marks, in_frames=False)
