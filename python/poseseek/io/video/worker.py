"""Runs MediaPipe over a video: `worker.py VIDEO body|hands|auto OUT.npz`.

It is a process of its own because MediaPipe and FFmpeg write to the terminal from native code, and
can crash on a damaged file. Lines of standard output are the finished share, or "error: cause".
"""

import sys
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from mediapipe.python.solutions.hands import Hands
from mediapipe.python.solutions.pose import Pose

# "auto" looks at this many frames, spread over the video.
_PROBES = 12
_SHOULDERS = (11, 12)
_HIPS = (23, 24)


def _opened(path: str) -> Any:
    video = cv2.VideoCapture(path, cv2.CAP_FFMPEG)
    # A phone stores its pictures as the sensor lay, and notes how to turn them.
    video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    return video


def _frames(video: Any) -> Iterator[tuple[float, Any]]:
    while (read := video.read())[0]:
        yield video.get(cv2.CAP_PROP_POS_MSEC) / 1000, cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB)


def _pixels(landmarks: Any, picture: Any) -> Any:
    return np.array([(point.x, point.y) for point in landmarks.landmark]) * picture.shape[1::-1]


def _shows_only_hands(path: str) -> bool:
    """Whether hands are found more than twice as often as a body.

    MediaPipe sees a small body in a lone hand, so a body's trunk must be well longer than a hand.
    """
    video = _opened(path)
    places = np.linspace(0, video.get(cv2.CAP_PROP_FRAME_COUNT), _PROBES, False, dtype=int)
    bodies = hands = 0
    with Pose(static_image_mode=True) as body_model, Hands(static_image_mode=True) as hand_model:
        for place in np.unique(places):
            video.set(cv2.CAP_PROP_POS_FRAMES, place)
            if (frame := next(_frames(video), None)) is None:
                continue
            picture, hand_size = frame[1], 0
            if found := hand_model.process(picture).multi_hand_landmarks:
                hands += 1
                hand_size = np.ptp(_pixels(found[0], picture), axis=0).max()
            if found := body_model.process(picture).pose_landmarks:
                body = _pixels(found, picture)
                trunk = np.linalg.norm((body[_SHOULDERS, :] - body[_HIPS, :]).mean(axis=0))
                bodies += bool(trunk > 1.5 * hand_size)
    return hands > 2 * bodies


def _detections(result: Any, is_hands: bool) -> list[tuple[Any, Any]]:
    if is_hands:
        image, world = result.multi_hand_landmarks, result.multi_hand_world_landmarks
        return list(zip(image or (), world or (), strict=True))
    return [(result.pose_landmarks, result.pose_world_landmarks)] if result.pose_landmarks else []


def main(path: str, subject: str, out: str) -> None:
    video = _opened(path)
    is_hands = subject == "hands" or (subject == "auto" and _shows_only_hands(path))
    declared = max(video.get(cv2.CAP_PROP_FRAME_COUNT), 1)
    seconds, frames, landmarks, size = [], [], [], (0, 0)
    with Hands() if is_hands else Pose() as model:
        for index, (time, picture) in enumerate(_frames(video)):
            seconds.append(time)
            size = picture.shape[1::-1]
            for pair in _detections(model.process(picture), is_hands):
                frames.append(index)
                values = [[(p.x, p.y, p.z, p.visibility) for p in one.landmark] for one in pair]
                landmarks.append(np.array(values, np.float32))
            print(min((index + 1) / declared, 1), flush=True)
    if not seconds:
        print("error: expected a video, but no frame of it can be decoded")
        return
    np.savez(
        out,
        seconds=seconds,
        frames=np.array(frames, np.int64),
        # (detections, picture or world, joints, x y z visibility)
        landmarks=np.array(landmarks, np.float32).reshape(-1, 2, 21 if is_hands else 33, 4),
        size=size,
        declared_fps=video.get(cv2.CAP_PROP_FPS),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
