"""A file for each match: a piece of its video or motion capture file, or else its poses."""

import importlib.util
import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Literal

from poseseek._checks import how_to_install
from poseseek._warn import warn
from poseseek.files import check_folder
from poseseek.io.detection import video_beside
from poseseek.io.saving import save
from poseseek.outputs.excerpts.source import Source
from poseseek.retrieval.results import Match, Matches, Searched, recording_of


def video_of(match: Match) -> Path | None:
    """The video that a match's file is, or that lies beside that file under the same name."""
    return video_beside(match.recording, match.source)


def _free_path(folder: Path, rank: str, match: Match, suffix: str) -> Path:
    who = "" if match.person is None else f"_{match.person[:12]}"
    label = re.sub(r"[^\w-]+", "_", Path(match.recording).stem[:40] + who).strip("_")
    stem = f"{rank}_{label}_{match.start}-{match.stop}"
    paths = (folder / f"{stem}{f'_{copy}' * (copy > 1)}{suffix}" for copy in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def save_clips(
    folder: str | PathLike[str],
    matches: Iterable[Match],
    recordings: Searched | None = None,
    *,
    format: Literal["npz"] | None = None,
    by_frames: bool = False,
    progress: Callable[[float], object] | None = None,
) -> list[Path]:
    """Write each match to a new file in `folder`, and give the paths. No file is replaced.

    A match in a video becomes an .mp4 file without sound. One in a BVH, C3D or TRC file is cut in
    that format, if the file still has its poses at its frames. Any other becomes an .npz file.

    Args:
        recordings: what was searched; a search's result knows that itself.
        format: "npz" saves the poses of every match, whatever its file.
        by_frames: count a video's frames instead of going by its clock; for a video that was
            loaded with `fps=`.
        progress: called with the finished share.
    """
    if format not in (None, "npz"):
        raise ValueError(f'format must be "npz" or None, got {format!r}')
    if recordings is None:
        if not isinstance(matches, Matches):
            raise TypeError("save_clips needs the recordings, unless it is given a search's result")
        recordings = matches.recordings
    folder, listed = Path(folder), list(matches)
    check_folder(folder)
    # Each file is read once, so its matches are cut together.
    by_file: dict[tuple[str, str | None], list[int]] = {}
    for place, match in enumerate(listed):
        by_file.setdefault((match.recording, match.source), []).append(place)
    videos = {} if format else {file: video_of(listed[at[0]]) for file, at in by_file.items()}
    if any(videos.values()) and importlib.util.find_spec("cv2") is None:
        warn(f"the clips hold poses only; to cut the videos, {how_to_install('video')}")
        videos = {}
    folder.mkdir(parents=True, exist_ok=True)
    paths: dict[int, Path] = {}
    for (name, indexed), places in by_file.items():
        video = videos.get((name, indexed))
        source = None if format else Source.at(Path(indexed or name))
        for place in places:
            match, rank = listed[place], str(place + 1).zfill(max(2, len(str(len(listed)))))
            free_path = partial(_free_path, folder, rank, match)
            if source or not video:
                found = recording_of(match, recordings)[match.start : match.stop]
                if source and source.cut(found, match.start, path := free_path(source.suffix)):
                    paths[place] = path
                elif not video:
                    paths[place] = free_path(".npz")
                    save(paths[place], found)
            if video:
                from poseseek.outputs.cutting import cut

                paths[place] = free_path(".mp4")
                cut(video, match, paths[place], by_frames)
            if progress:
                progress(len(paths) / len(listed))
    return [paths[place] for place in range(len(listed))]
