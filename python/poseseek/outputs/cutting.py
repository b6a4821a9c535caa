"""Cutting a match out of a video, with the OpenCV that the `video` extra brings."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2

from poseseek.files import FileKind, whole_file
from poseseek.retrieval.results import Match

# Nothing in a video tells that it was cut here, so a clip replaces none.
_CLIP = FileKind("a clip", (".mp4",), lambda path: False)


def _pictures(video: Any) -> Iterator[tuple[float, Any]]:
    while (read := video.read())[0]:
        yield video.get(cv2.CAP_PROP_POS_MSEC) / 1000, read[1]


def _opened(path: Path, stack: ExitStack) -> Any:
    # Resolved, because FFmpeg could take a relative name for an address.
    video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    stack.callback(video.release)
    # Upright, as the poses were found: a phone only notes how its pictures are to be turned.
    video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    return video


def _by_time(path: Path, match: Match, fps: float, stack: ExitStack) -> Iterator[Any]:
    """For each of the match's frames the picture nearest in time, as the video reader chooses."""
    video = _opened(path, stack)
    video.grab()
    origin = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
    # Seeking trusts the declared rate and can land late, so it is checked, and tried earlier.
    for lead in (0.5, 10, math.inf):
        if match.start_time > lead:
            video.set(cv2.CAP_PROP_POS_MSEC, 1000 * (match.start_time - lead))
        else:
            video = _opened(path, stack)
        pictures = _pictures(video)
        shown = next(pictures, None)
        if shown and (match.start_time <= lead or 0 < shown[0] - origin <= match.start_time):
            break
    else:
        return
    coming = next(pictures, None)
    for frame in range(match.start, match.stop):
        time = origin + frame / fps
        while coming and coming[0] + shown[0] < 2 * time:
            shown, coming = coming, next(pictures, None)
        if not coming and time > shown[0] + 1 / fps:
            return
        yield shown[1]


def _by_count(path: Path, match: Match, stack: ExitStack) -> Iterator[Any]:
    video = _opened(path, stack)
    video.set(cv2.CAP_PROP_POS_FRAMES, match.start)
    return (p for _, (_, p) in zip(range(match.start, match.stop), _pictures(video), strict=False))


def cut(video: Path, match: Match, target: Path, by_frames: bool) -> None:
    fps = match.stop / match.stop_time
    with whole_file(target, _CLIP) as partial, ExitStack() as stack:
        pictures = (
            _by_count(video, match, stack) if by_frames else _by_time(video, match, fps, stack)
        )
        writer, written = None, 0
        for picture in pictures:
            if writer is None:
                codec, size = cv2.VideoWriter.fourcc(*"mp4v"), picture.shape[1::-1]
                # The codec's clock has 16 bits, which two decimals of a rate fit.
                rate = round(fps, 2 if fps < 600 else 0)
                writer = cv2.VideoWriter(str(partial.resolve()), cv2.CAP_FFMPEG, codec, rate, size)
                stack.callback(writer.release)
            writer.write(picture)
            written += 1
        if writer is None or written < match.stop - match.start:
            raise ValueError(
                f"{video}: expected frames {match.start}:{match.stop}, got {written} of them"
            )
        writer.release()
        # OpenCV's writer reports no failure, such as a full disk.
        if _opened(partial, stack).get(cv2.CAP_PROP_FRAME_COUNT) != written:
            raise OSError(f"{target}: the video could not be written")
