"""A file for each match: a piece of its video, or else its poses."""

import importlib.util
import os
import re
import warnings
from collections.abc import Callable, Iterable
from itertools import count
from os import PathLike
from pathlib import Path

from poseseek.files import check_folder
from poseseek.io.detection import is_video
from poseseek.io.registry import format_named, formats_with_suffix
from poseseek.io.saving import save
from poseseek.retrieval.results import Match, Matches, Searched, recording_of


def video_of(match: Match) -> Path | None:
    """The video that a match's file is, or that lies beside that file under the same name."""
    path = match.recording
    # The name is kept where it leads to the file, since a link may have the video beside it.
    if match.source and not (os.path.exists(path) and os.path.realpath(path) == match.source):
        path = match.source
    stem, suffix = os.path.splitext(path)
    candidates = [path] if is_video(path) else []
    if not candidates and (os.path.exists(path) or formats_with_suffix(suffix.lower())):
        endings = " ".join(format_named("video").suffixes)
        candidates = [stem + ending for ending in f"{endings} {endings.upper()}".split()]
    return next(map(Path, filter(os.path.isfile, candidates)), None)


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
    by_frames: bool = False,
    progress: Callable[[float], object] | None = None,
) -> list[Path]:
    """Write each match to a new file in `folder`, and give the paths. No file is replaced.

    A match in a video becomes an .mp4 file without sound, and any other an .npz file of its poses.

    Args:
        recordings: what was searched; a search's result knows that itself.
        by_frames: count a video's frames instead of going by its clock; for a video that was
            loaded with `fps=`.
        progress: called with the finished share.
    """
    if recordings is None:
        if not isinstance(matches, Matches):
            raise TypeError("save_clips needs the recordings, unless it is given a search's result")
        recordings = matches.recordings
    folder, listed = Path(folder), list(matches)
    check_folder(folder)
    videos = {file: video_of(m) for file, m in {(m.recording, m.source): m for m in listed}.items()}
    if any(videos.values()) and importlib.util.find_spec("cv2") is None:
        warnings.warn(
            'the clips hold poses only; to cut the videos, pip install "poseseek[video]"',
            stacklevel=2,
        )
        videos = {}
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for rank, match in enumerate(listed, 1):
        video = videos.get((match.recording, match.source))
        number = str(rank).zfill(max(2, len(str(len(listed)))))
        paths.append(path := _free_path(folder, number, match, ".mp4" if video else ".npz"))
        if video:
            from poseseek.outputs.cutting import cut

            cut(video, match, path, by_frames)
        else:
            save(path, recording_of(match, recordings)[match.start : match.stop])
        if progress:
            progress(rank / len(listed))
    return paths
