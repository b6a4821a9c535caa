"""Points of low confidence are missing by default."""

import json

import numpy as np
import pytest

import poseseek as ps
from poseseek.io import landmarks_of
from tests.io.bodies import delimited, same, walker

BODY = walker("coco17", 8, pixels=True)
BLAZE = walker("mediapipe33", 8, pixels=True)


def scored(pose, scores):
    return np.column_stack([pose, scores])


def deeplabcut(poses, scores):
    names = ps.Skeleton.preset("coco17").joints
    return delimited([
        ["scorer", *["DLC"] * 51],
        ["bodyparts", *np.repeat(names, 3)],
        ["coords", *["x", "y", "likelihood"] * 17],
        *([i, *scored(pose, scores).ravel()] for i, pose in enumerate(poses)),
    ])  # fmt: skip


def coco(poses, scores, **more):
    lists = [scored(pose, scores).ravel().tolist() for pose in poses]
    return json.dumps([{"image_id": i, "keypoints": one, **more} for i, one in enumerate(lists)])


def alphapose(poses, scores):
    return coco(poses, scores, idx=[0.0])


def openpose(poses, scores):
    lists = [scored(pose, scores).ravel().tolist() for pose in poses]
    return json.dumps([{"people": [{"pose_keypoints_2d": one}]} for one in lists])


def mmpose(poses, scores):
    found = [{"keypoints": pose, "keypoint_scores": scores} for pose in poses.tolist()]
    return json.dumps([{"instances": [one]} for one in found])


def ultralytics(poses, scores):
    found = [{"x": x, "y": y, "visible": scores} for x, y in poses.swapaxes(1, 2).tolist()]
    return json.dumps([[{"keypoints": one}] for one in found])


def marks(pose, scores):
    return [{"x": x, "y": y, "visibility": v} for x, y, v in scored(pose, scores).tolist()]


def mediapipe(poses, scores):
    return json.dumps([{"pose_landmarks": marks(pose, scores)} for pose in poses])


@pytest.mark.parametrize(
    ("text", "least"),
    [
        (deeplabcut, 0.5),
        (mediapipe, 0.5),
        (ultralytics, 0.25),
        (alphapose, 0.2),
        (mmpose, 0.2),
        (openpose, 0.05),
        (coco, 0.05),
    ],
)
def test_each_tracker_s_default(tmp_path, text, least):
    poses = BLAZE if text is mediapipe else BODY
    path = tmp_path / ("a.csv" if text is deeplabcut else "a.json")
    scores = [least - 0.01, least + 0.01] + [0.9] * (poses.shape[1] - 2)
    path.write_text(text(poses, scores))
    expected = poses.copy()
    expected[:, 0] = np.nan
    same(ps.load(path, fps=30).joints, expected)
    same(ps.load(path, fps=30, min_confidence=0).joints, poses)

    path.write_text(text(poses, [least / 2] * len(scores)))
    with pytest.raises(ValueError, match=r"only 0 of .* min_confidence="):
        ps.load(path, fps=30)
    same(ps.load(path, fps=30, min_confidence=0).joints, poses)


def test_an_animal_that_is_seldom_in_view_loads(tmp_path):
    away = deeplabcut(BODY[:1].repeat(2000, axis=0), [0.01] * 17)
    seen = deeplabcut(BODY[:1].repeat(2060, axis=0), [0.99] * 17).splitlines(keepends=True)[-60:]
    (path := tmp_path / "a.csv").write_text(away + "".join(seen))
    assert np.isfinite(ps.load(path, fps=30).joints[:, 0, 0]).sum() == 60


@pytest.mark.parametrize("visibility", [0, 1e-6, 0.3])
def test_a_hand_has_no_visibility(rng, visibility):
    hand = rng.uniform(100, 200, (21, 2))
    same(landmarks_of(marks(hand, [visibility] * 21), dimensions=2), hand)


def test_a_live_body_loses_its_doubtful_points_and_is_never_refused():
    seen = landmarks_of(marks(BLAZE[0], [0.9] * 25 + [0.003] * 8), dimensions=2)
    assert np.isfinite(seen[:, 0]).tolist() == [True] * 25 + [False] * 8
    assert np.isnan(landmarks_of(marks(BLAZE[0], [0.003] * 33), dimensions=2)).all()


def test_legs_outside_the_picture_of_a_pose_file(samples_dir):
    pytest.importorskip("pose_format")
    path = samples_dir / "pose/hand_estimation_7731.pose"
    loaded = ps.load(path)
    knee, hand = map(loaded.skeleton.index, ("left_knee", "left_index_tip"))
    assert np.isnan(loaded.joints[:, knee]).all()
    assert np.isfinite(loaded.joints[:, hand]).all()
    assert np.isfinite(ps.load(path, min_confidence=0).joints[:, knee]).all()
