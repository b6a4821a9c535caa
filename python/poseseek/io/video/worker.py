"""Runs MediaPipe over a video: `worker.py VIDEO body|whole|hands|auto OUT.npz`.

"whole" is a body with its hands, and "auto" chooses between that and hands alone.

It is a process of its own because MediaPipe and FFmpeg write to the terminal from native code, and
can crash on a damaged file. Lines of standard output are the finished share, or "error: cause".
"""

import io
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import mediapipe
import numpy as np
from mediapipe.python.solutions.hands import Hands
from mediapipe.python.solutions.pose import Pose
from mediapipe.tasks.python import BaseOptions, vision
from mediapipe.tasks.python.metadata.metadata_writers import metadata_writer, writer_utils
from numpy.typing import NDArray

# (height, width, red green blue).
Picture = NDArray[np.uint8]
# (picture or world, joints, x y z visibility). In the picture, x and y are pixels.
Detection = NDArray[np.floating[Any]]

# "auto" looks at this many frames, spread over the video.
_PROBES = 12
_SHOULDERS = (11, 12)
_HIPS = (23, 24)

_MOST_PEOPLE = 6
# Newcomers are looked for at this interval in seconds, and in so many frames in a row at the start
# and after someone is lost.
_LOOK_EVERY = 0.25
_EAGER_LOOKS = 4
# Two detections are of one body if their joints are typically nearer than this share of its size.
_SAME_BODY = 0.15

# A body's wrist, little finger and index finger on its left and right, and the same on a hand.
_ARM_ENDS = ([15, 17, 19], [16, 18, 20])
_PALM = [0, 17, 5]
_TIPS = [4, 8, 12, 16, 20]
_HAND_METRES = 0.18
# How far a flat hand's tips may seem to lie behind its palm.
_MOST_BACKWARD_METRES = 0.012
# The fingers of a hand that is shorter than this are guessed more than seen.
_LEAST_HAND_PIXELS = 64
# A hand is looked for in a square that is so many hands wide, scaled to the hand model's input.
_CROP_HANDS = 3
_CROP_PIXELS = 384
# From the end of the arm, in lengths of a hand.
_FURTHEST_HAND = 0.75
_WRONG_SIDE_COST = 0.2


def _opened(path: str) -> cv2.VideoCapture:
    video = cv2.VideoCapture(path, cv2.CAP_FFMPEG)
    # A phone stores its pictures as the sensor lay, and notes how to turn them.
    video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    return video


def _frames(video: cv2.VideoCapture) -> Iterator[tuple[float, Picture]]:
    while (read := video.read())[0]:
        yield video.get(cv2.CAP_PROP_POS_MSEC) / 1000, cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB)


def _pixels(landmarks: Any, picture: Picture) -> Any:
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


def _detection(image: Any, world: Any, picture: Picture) -> Detection:
    values = [[(p.x, p.y, p.z, p.visibility or 0) for p in marks] for marks in (image, world)]
    detection = np.array(values, np.float32)
    detection[0, :, :2] *= picture.shape[1::-1]
    return detection


def _hands_in(result: Any, picture: Picture) -> list[Detection]:
    image, world = result.multi_hand_landmarks or (), result.multi_hand_world_landmarks or ()
    return [_detection(i.landmark, w.landmark, picture) for i, w in zip(image, world, strict=True)]


def _pose_task() -> bytes:
    """The task file that PoseLandmarker wants, made of the two models in MediaPipe's package."""
    modules, packed = Path(mediapipe.__file__).with_name("modules"), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as task:
        for name, file, pixel_mean, pixel_deviation in (
            ("pose_detector", "pose_detection/pose_detection.tflite", 127.5, 127.5),
            ("pose_landmarks_detector", "pose_landmark/pose_landmark_full.tflite", 0, 255),
        ):
            model = bytearray((modules / file).read_bytes())
            writer = metadata_writer.MetadataWriter.create(model)
            writer.add_general_info(name).add_image_input([pixel_mean], [pixel_deviation])
            for output in writer_utils.get_output_tensor_names(model):
                writer.add_feature_output(output)
            task.writestr(f"{name}.tflite", bytes(writer.populate()[0]))
    return packed.getvalue()


def _is_new(body: Detection, others: list[Detection]) -> bool:
    def is_same(one: NDArray[Any], other: NDArray[Any]) -> bool:
        size = max(np.ptp(one, axis=0).max(), np.ptp(other, axis=0).max())
        return bool(np.median(np.linalg.norm(one - other, axis=1)) < _SAME_BODY * size)

    return not any(is_same(body[0, :, :2], other[0, :, :2]) for other in others)


def _only_around(body: Detection, picture: Picture) -> Picture:
    """The picture in black, but for this body."""
    points = body[0, :, :2]
    margin = 0.2 * np.ptp(points, axis=0).max()
    corners = np.maximum([points.min(axis=0) - margin, points.max(axis=0) + margin], 0)
    (left, top), (right, bottom) = corners.astype(int)
    masked = np.zeros_like(picture)
    masked[top:bottom, left:right] = picture[top:bottom, left:right]
    return masked


class _Follower:
    """Finds one body, and stays with it for as long as it is seen."""

    def __init__(self) -> None:
        self._model = Pose()
        # The left and right hands' own followers, which are made when they are first needed.
        self.hand_models: list[Hands | None] = [None, None]

    def body_in(self, picture: Picture) -> Detection | None:
        result = self._model.process(picture)
        if not result.pose_landmarks:
            return None
        image, world = result.pose_landmarks, result.pose_world_landmarks
        return _detection(image.landmark, world.landmark, picture)

    def let_go(self, picture: Picture) -> None:
        self._model.process(np.zeros_like(picture))


class _People:
    """Gives each person a follower.

    PoseLandmarker finds several people, but it is slower, and it smooths none of them. So it only
    shows where the newcomers are, and a person gets the same poses in company as alone.
    """

    def __init__(self) -> None:
        options = BaseOptions(model_asset_buffer=_pose_task())
        self._finder = vision.PoseLandmarker.create_from_options(
            vision.PoseLandmarkerOptions(options, num_poses=_MOST_PEOPLE)
        )
        self._idle: list[_Follower] = []
        self._bodies: dict[_Follower, Detection] = {}
        self._looked_at, self._eager_looks = 0.0, _EAGER_LOOKS

    def _follow(self, follower: _Follower, picture: Picture) -> bool:
        body = follower.body_in(picture)
        if body is not None and _is_new(body, list(self._bodies.values())):
            self._bodies[follower] = body
            return True
        if body is not None:
            follower.let_go(picture)
        self._idle.append(follower)
        return False

    def _start(self, picture: Picture) -> None:
        self._follow(self._idle.pop() if self._idle else _Follower(), picture)

    def _look(self, picture: Picture) -> None:
        result = self._finder.detect(mediapipe.Image(mediapipe.ImageFormat.SRGB, picture))
        for pair in zip(result.pose_landmarks, result.pose_world_landmarks, strict=True):
            body = _detection(*pair, picture)
            if len(self._bodies) < _MOST_PEOPLE and _is_new(body, list(self._bodies.values())):
                self._start(_only_around(body, picture))

    def bodies_in(self, picture: Picture, time: float) -> dict[_Follower, Detection]:
        followers, self._bodies = list(self._bodies), {}
        if not followers:
            self._start(picture)
        for follower in followers:
            if not self._follow(follower, picture):
                self._eager_looks = _EAGER_LOOKS
        # Where times stand still, every frame is looked at.
        if self._bodies and (self._eager_looks or not 0 < time - self._looked_at < _LOOK_EVERY):
            self._looked_at, self._eager_looks = time, max(self._eager_looks - 1, 0)
            self._look(picture)
        return self._bodies


def _hands_near(
    model: Hands, picture: Picture, centre: NDArray[Any], length: float
) -> list[tuple[Detection, int]]:
    """The hands around a place, each with the side that it looks like: 0 for left."""
    step = _CROP_HANDS * length / _CROP_PIXELS
    corner = centre - step * _CROP_PIXELS / 2
    to_picture = np.array([[step, 0, corner[0]], [0, step, corner[1]]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(picture, to_picture, (_CROP_PIXELS, _CROP_PIXELS), flags=flags)
    hands = _hands_in(result := model.process(crop), crop)
    for hand in hands:
        hand[0, :, :2] = corner + step * hand[0, :, :2]
    # The model names a hand as if the picture were mirrored.
    sides = (int(one.classification[0].label == "Left") for one in result.multi_handedness or ())
    return list(zip(hands, sides, strict=True))


def _as_side(hand: Detection, side: int) -> Detection:
    """The hand with its depth reversed, if its fingers and thumb bend away from its palm.

    The back of a left hand has the outline of a right palm, and the model often mistakes them.
    """
    world = hand[1, :, :3]
    wrist, little, index = world[_PALM]
    out_of_palm = np.cross(index - wrist, little - wrist) * (1 if side else -1)
    bend = (world[_TIPS].mean(axis=0) - world[_PALM].mean(axis=0)) @ out_of_palm
    is_reversed = bend < -_MOST_BACKWARD_METRES * np.linalg.norm(out_of_palm)
    return hand * (1, 1, -1, 1) if is_reversed else hand


def _hands_of(body: Detection, picture: Picture, models: list[Hands | None]) -> NDArray[np.float32]:
    """A body's left and right hand as detections, NaN where it is hidden or too small."""
    hands = np.full((2, 2, 21, 4), np.nan, np.float32)
    pixels, metres = body[:, :, :2].var(axis=1).sum(axis=1)
    length = _HAND_METRES * np.sqrt(pixels / metres)
    if not length >= _LEAST_HAND_PIXELS:
        return hands
    ends, found = [body[0, joints, :2] for joints in _ARM_ENDS], []
    for side, centre in enumerate(np.mean(ends, axis=1)):
        if (centre > 0).all() and (centre < picture.shape[1::-1]).all():
            models[side] = models[side] or Hands()
            found += _hands_near(models[side], picture, centre, length)
    distances = [
        (np.linalg.norm(hand[0, _PALM, :2] - ends[side], axis=1).mean() / length, side, place)
        for place, (hand, _) in enumerate(found)
        for side in range(2)
    ]
    # Where the hands are close together, the side that each looks like tells them apart.
    distances.sort(key=lambda one: one[0] + _WRONG_SIDE_COST * (found[one[2]][1] != one[1]))
    for distance, side, place in distances:
        hand = found[place][0]
        # Both squares may show the same hand.
        is_taken = np.abs(hands[1 - side, 0, :, :2] - hand[0, :, :2]).mean() < 0.1 * length
        if distance < _FURTHEST_HAND and np.isnan(hands[side]).all() and not is_taken:
            hands[side] = _as_side(hand, side)
    return hands


def main(path: str, subject: str, out: str) -> None:
    video = _opened(path)
    is_hands = subject == "hands" or (subject == "auto" and _shows_only_hands(path))
    declared = max(video.get(cv2.CAP_PROP_FRAME_COUNT), 1)
    seconds, frames, landmarks, hands, size = [], [], [], [], (0, 0)
    model: Any = Hands() if is_hands else _People()
    for index, (time, picture) in enumerate(_frames(video)):
        seconds.append(time)
        size = picture.shape[1::-1]
        if is_hands:
            found = _hands_in(model.process(picture), picture)
        else:
            bodies = model.bodies_in(picture, time)
            found = list(bodies.values())
            if subject != "body":
                hands += [_hands_of(body, picture, by.hand_models) for by, body in bodies.items()]
        frames += [index] * len(found)
        landmarks += found
        print(min((index + 1) / declared, 1), flush=True)
    if not seconds:
        print("error: expected a video, but no frame of it can be decoded")
        return
    np.savez(
        out,
        seconds=seconds,
        frames=np.array(frames, np.int64),
        landmarks=np.array(landmarks, np.float32).reshape(-1, 2, 21 if is_hands else 33, 4),
        # Each body's left and right hand; empty if they were not looked for.
        hands=np.array(hands, np.float32).reshape(-1, 2, 2, 21, 4),
        size=size,
        declared_fps=video.get(cv2.CAP_PROP_FPS),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
