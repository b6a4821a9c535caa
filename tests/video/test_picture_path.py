"""The path through the picture, and people in a video, from made-up results."""

import json
import re
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest

import poseseek as ps
from poseseek.io import LiveLandmarks, landmarks_of
from poseseek.io.video import reading

SHAPES = [(640, 480), (1080, 1920), (2560, 720)]
PIXELS_A_METRE = 400


def figure(points):
    return np.random.default_rng(0).normal(size=(points, 3)) * [0.03, 0.06, 0.02]


def result(shape, place, size, world_scale=1.0):
    """What MediaPipe gives for a figure that is so many metres from the camera's axis."""
    image = shape.copy()
    image[:, :2] = (shape[:, :2] + place) * PIXELS_A_METRE / size + 0.5
    kind = "hand" if len(shape) == 21 else "pose"
    return {
        f"{kind}_{space}landmarks": [[dict(zip("xyz", p, strict=True)) for p in points.tolist()]]
        for space, points in (("", image), ("world_", shape * world_scale))
    }


def live(results, **options):
    return np.array(list(map(LiveLandmarks(**options).push, results)))


@pytest.mark.parametrize("points", [21, 33])
@pytest.mark.parametrize("size", SHAPES)
@pytest.mark.parametrize("start", [[-0.5, -0.1], [0.2, 0.3]], ids=["across", "metres like shares"])
def test_every_way_in_gives_the_true_path(tmp_path, points, size, start):
    shape, places = figure(points), np.linspace(start, [0.5, 0.4], 20)
    results = [result(shape, place, size) for place in places]
    dump = {"width": size[0], "height": size[1], "frames": results}
    (tmp_path / "a.json").write_text(json.dumps(dump))
    hints = {"fps": 30, "skeleton": "hand21" if points == 21 else "mediapipe33"}
    for joints in (
        ps.load(results, **hints).joints,
        ps.load(results, image_size=size, **hints).joints,
        ps.load(tmp_path / "a.json", **hints).joints,
        live(results),
        live(results, image_size=size),
        list(map(landmarks_of, results)),
    ):
        expected = shape + np.pad(places, ((0, 0), (0, 1)))[:, None]
        np.testing.assert_allclose(joints, expected, atol=1e-4)


def test_a_still_hand_at_the_edge_stays_still_though_its_size_is_unsure(rng):
    scales = 1 + 0.03 * rng.normal(size=200)
    results = [result(figure(21), [0.6, 0.4], SHAPES[0], scale) for scale in scales]
    for joints in ps.load(results, fps=30, skeleton="hand21").joints, live(results)[60:]:
        assert np.abs(np.diff(joints[:, [0, 5, 9, 13, 17]].mean(axis=1), axis=0)).mean() < 0.0005


def test_two_people_keep_their_distance_and_gaps_stay_missing():
    left, right = (result(figure(33), [x, 0], SHAPES[2]) for x in (-1, 1))
    both = [{key: a[key] + b[key] for key in a} for a, b in ((left, right), (right, left))]
    first, second = ps.load_all([*both * 3, None, *both * 3], fps=30)
    apart = (second.joints - first.joints)[:, 0, 0]
    np.testing.assert_allclose(apart, [2] * 6 + [np.nan] + [2] * 6, atol=1e-4)


def load_detections(monkeypatch, tmp_path, places_by_frame, seconds=None):
    """The people in a video in which MediaPipe saw bodies at these x, each with a visibility."""
    shape, frames, landmarks = figure(33) * 6, [], []
    for frame, places in enumerate(places_by_frame):
        for x, visibility in places:
            image = (shape + np.array([x, 0, 0])) * 100 + 500
            frames.append(frame)
            landmarks.append(np.insert([image, shape], 3, visibility, axis=2))
    arrays = {
        "seconds": np.arange(len(places_by_frame)) / 30 if seconds is None else seconds,
        "frames": np.array(frames),
        "landmarks": np.array(landmarks, np.float32),
        "hands": np.full((len(frames), 2, 2, 21, 4), np.nan, np.float32),
        "size": np.array([1000, 1000]),
        "declared_fps": np.array(1000.0),
    }
    monkeypatch.setattr(reading, "landmarks_in", lambda *_: arrays)
    (tmp_path / "a.mp4").touch()
    return ps.load_all(tmp_path / "a.mp4")


def test_passing_false_bodies_and_doubles_are_no_people(monkeypatch, tmp_path):
    seen = [[(0, 0.9)] for _ in range(90)]
    for frame in [*range(10, 20), *range(22, 30)]:
        seen[frame].append((4, 0.9))
    # A bad fit goes on while the person is found anew.
    seen[50], seen[51] = [(0.3, 0.6)], [(0.3, 0.6), (0, 0.9)]
    [person] = load_detections(monkeypatch, tmp_path, seen)
    assert (person.person, person.skeleton.name) == (None, "mediapipe33")
    assert np.isfinite(person.joints).all()
    for places in seen[60:80]:
        places.append((-4, 0.9))
    assert len(load_detections(monkeypatch, tmp_path, seen)) == 2


def test_a_picture_stands_until_the_next(monkeypatch, tmp_path):
    steps = np.r_[0:20, 22, 25, 60:70]
    seen = [[(step / 100, 0.9)] for step in steps]
    [person] = load_detections(monkeypatch, tmp_path, seen, 7 + steps / 25)
    assert (person.fps, len(person)) == (25, 70)
    shown = 100 * (person.joints[:, 0, 0] - person.joints[0, 0, 0])
    np.testing.assert_allclose(shown[[19, 23, 24, 40, 45, 69]], [19, 22, 25, 25, 60, 69], atol=0.01)


def test_a_rate_that_falls_by_a_third_leaves_no_gaps(monkeypatch, tmp_path):
    seconds = np.r_[np.arange(60) / 30, 2 + np.arange(40) / 20]
    [person] = load_detections(monkeypatch, tmp_path, [[(0, 0.9)]] * 100, seconds)
    assert person.duration == pytest.approx(4, abs=0.05)
    assert np.isfinite(person.joints).all()


def run_snippet(marker, monkeypatch, tmp_path, **modules):
    """Runs the documented code on a video of ten frames, with stand-ins for the libraries."""
    page = (Path(__file__).parents[2] / "docs/video.md").read_text(encoding="utf-8")
    [code] = [
        code for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if marker in code
    ]
    cv2 = MagicMock()
    cv2.VideoCapture().read.side_effect = [(True, frame) for frame in range(10)] + [(False, None)]
    cv2.VideoCapture().get.return_value = 25.0
    for name, module in {"cv2": cv2, **modules}.items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.chdir(tmp_path)
    exec(code, names := {})
    return names


def test_the_documented_way_from_a_current_mediapipe(monkeypatch, tmp_path):
    def found(image, milliseconds):
        people = [result(figure(33), [x + milliseconds / 4000, 0], SHAPES[2]) for x in (-1, 1)]
        rest = {"visibility": 0.9, "presence": 0.9, "name": None}
        return SimpleNamespace(
            **{
                key: [[SimpleNamespace(**point, **rest) for point in one[key][0]] for one in people]
                for key in people[0]
            }
        )

    mediapipe = MagicMock()
    mediapipe.tasks.vision.PoseLandmarker.create_from_options().__enter__().detect_for_video = found
    run_snippet("import mediapipe", monkeypatch, tmp_path, mediapipe=mediapipe)
    moves = [np.ptp(one.joints[:, 0, 0]) for one in ps.load_all(tmp_path / "dance.npz")]
    assert moves == pytest.approx([0.09, 0.09], abs=1e-4)


def test_the_documented_way_from_rtmlib(monkeypatch, tmp_path):
    points, skeleton = 133, "wholebody133"

    def model(frame):
        people = np.array([figure(points)[:, :2] * 500 + x for x in (200, 900)])
        if frame == 4:  # nobody
            return people[:1] + 300, np.full((1, points), 0.1)
        return people[:: (-1) ** frame], np.full((2, points), 0.8)

    rtmlib = SimpleNamespace(Wholebody=lambda: model)
    people = run_snippet("rtmlib", monkeypatch, tmp_path, rtmlib=rtmlib)["people"]
    assert [(one.skeleton.name, len(one), one.fps) for one in people] == [(skeleton, 10, 25)] * 2
    assert all(np.nanstd(one.joints, axis=0).max() < 1e-3 for one in people)
