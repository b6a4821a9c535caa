"""Ultralytics' label folders, OpenPose without a body, PoseNet, and tables in JSON."""

import json

import numpy as np
import pytest

import poseseek as ps
from poseseek.io import LoadWarning, describe, find_recordings
from poseseek.io.formats import yolo
from tests.io.bodies import flat, same, walker, wide_rows

SIZE = (1280, 720)
HINTS = {"fps": 30, "image_size": SIZE}
ANN = walker("coco17", 8, pixels=True)
BO = walker("coco17", 8, pixels=True, at=200, phase=2)
NAMES = ps.Skeleton.preset("coco17").joints


def label(pose, visible=True, *ending):
    shares = pose / SIZE
    low, high = shares.min(axis=0) - 0.01, shares.max(axis=0) + 0.01
    points = flat(shares) if visible else shares.ravel()
    return " ".join(f"{v:g}" for v in (0, *(low + high) / 2, *high - low, *points, *ending))


def write_labels(folder, frames, video="clip"):
    folder.mkdir(exist_ok=True)
    for number, lines in enumerate(frames, 1):
        if lines:
            (folder / f"{video}_{number}.txt").write_text("".join(f"{one}\n" for one in lines))
    return folder


@pytest.mark.parametrize("points", [17, 12, 7])
@pytest.mark.parametrize("ids", [(), (4, 9)])
@pytest.mark.parametrize("confidence", [(), (0.87,)])
@pytest.mark.parametrize("visible", [True, False])
def test_every_layout_of_a_line(tmp_path, visible, confidence, ids, points):
    ann, bo = ANN[:, -points:], BO[:, -points:]
    frames = [
        [label(a, visible, *confidence, *ids[:1]), label(b, visible, *confidence, *ids[1:])]
        for a, b in zip(ann, bo, strict=True)
    ]
    folder = write_labels(tmp_path / "labels", [[], [], *frames[:4], [], *frames[4:]])
    assert find_recordings(tmp_path) == [folder]
    for person, poses in zip(ids or (0, 1), (ann, bo), strict=True):
        joints = ps.load(folder, person=person, **HINTS).joints
        same(joints, np.insert(poses, [0, 0, 4], np.nan, axis=0))


@pytest.mark.parametrize("confidence", [(), (0.87,)])
@pytest.mark.parametrize("visible", [True, False])
@pytest.mark.parametrize("tracked_from", [0, 3])
def test_one_person_whose_id_is_1(tmp_path, visible, confidence, tracked_from):
    frames = [
        [label(pose, visible, *confidence, *[1] * (i >= tracked_from))]
        for i, pose in enumerate(ANN)
    ]
    same(ps.load(write_labels(tmp_path, frames), **HINTS).joints, ANN)


def test_shares_of_an_unknown_picture_get_a_note(faults_dir):
    with pytest.warns(LoadWarning, match="image_size"):
        loaded = ps.load(faults_dir / "made/yolo_labels", fps=30)
    assert (len(loaded), loaded.skeleton.name, loaded.up) == (8, "coco17", "-y")
    same(loaded.joints[0, 0], [0.50115, 0.24093])
    assert find_recordings(faults_dir / "made/yolo_labels") == [faults_dir / "made/yolo_labels"]


def test_a_key_chooses_among_videos(tmp_path):
    write_labels(tmp_path, [[label(pose)] for pose in ANN], "cam1")
    write_labels(tmp_path, [[label(pose)] for pose in BO], "cam10")
    with pytest.raises(ValueError, match="'cam1', 'cam10': choose with key="):
        ps.load(tmp_path, **HINTS)
    with pytest.raises(ValueError, match="key must be one of 'cam1', 'cam10'"):
        ps.load(tmp_path, key="other", **HINTS)
    same(ps.load(tmp_path, key="cam1", **HINTS).joints, ANN)
    same(ps.load(tmp_path, key="cam10", **HINTS).joints, BO)


def test_damaged_labels_are_named(tmp_path):
    write_labels(tmp_path, [[label(pose)] for pose in ANN])
    (tmp_path / "clip_8.txt").write_text(label(ANN[7])[:100])
    with pytest.warns(LoadWarning, match=r"clip_8\.txt is cut short"):
        same(ps.load(tmp_path, **HINTS).joints[:7], ANN[:7])
    for text in (label(ANN[2])[:100], label(ANN[2]).replace("0.9", "oops")):
        (tmp_path / "clip_3.txt").write_text(text)
        with pytest.raises(ValueError, match=r"clip_3\.txt: "):
            ps.load(tmp_path, **HINTS)


def _line(values):
    return " ".join(f"{value:g}" for value in values)


@pytest.mark.parametrize(
    "lines",
    [
        lambda i: ["0 0.5 0.5 0.2 0.7"],
        lambda i: ["0 0.5 0.5 0.2 0.7 0.9 1"],
        lambda i: ["0 0.4 0.4 0.6 0.42 0.58 0.6 0.38 0.58 0.9 1"],
        lambda i: [_line([0, *(ANN[i, : 9 + i] / SIZE).ravel()])],
        lambda i: [_line([f, *(pose / SIZE).ravel()]) for f, pose in enumerate(ANN)],
        lambda i: [_line([3, *(pose / SIZE).ravel()]) for pose in ANN],
        lambda i: [_line(pose.ravel()) for pose in ANN],
        lambda i: ["some notes"],
    ],
    ids=["boxes", "tracked", "turned", "outlines", "table", "labelled", "pixels", "notes"],
)
def test_other_numbered_text_files_are_no_pose_labels(tmp_path, lines):
    write_labels(tmp_path, [lines(i) for i in range(8)])
    assert not yolo.holds_poses(tmp_path)
    assert tmp_path not in find_recordings(tmp_path)


@pytest.mark.parametrize("body", [[], [0] * 75])
def test_openpose_without_a_body(tmp_path, rng, body):
    left, right, face = (rng.uniform(100, 200, (count, 2)) for count in (21, 21, 70))

    def load(**parts):
        person = {f"{part}_keypoints_2d": values for part, values in parts.items()}
        document = {"people": [{"pose_keypoints_2d": body, **person}]}
        (tmp_path / "take_0_keypoints.json").write_text(json.dumps(document))
        return ps.load(tmp_path, fps=30)

    one = load(hand_left=[0] * 63, hand_right=flat(right))
    assert one.skeleton.name == "hand21"
    same(one.joints[0], right)
    both = load(hand_left=flat(left), hand_right=flat(right))
    same(both.joints[0, both.skeleton.index("left_thumb_tip")], left[4])
    same(both.joints[0, both.skeleton.index("right_index_tip")], right[8])
    same(load(face=flat(face)).joints[0], face)


@pytest.mark.parametrize("frame", [lambda p: p, lambda p: [p], lambda p: [{"pose": p}]])
def test_posenet(tmp_path, frame):
    def result(pose):
        parts = (name.title().replace("_", "") for name in NAMES)
        keypoints = [
            {"score": 0.9, "part": part[0].lower() + part[1:], "position": {"x": x, "y": y}}
            for part, (x, y) in zip(parts, pose, strict=True)
        ]
        return {"score": 0.8, "keypoints": keypoints}

    (path := tmp_path / "a.json").write_text(json.dumps([frame(result(pose)) for pose in ANN]))
    loaded = ps.load(path, fps=30)
    assert (loaded.skeleton.name, loaded.up) == ("coco17", "-y")
    same(loaded.joints, ANN)


@pytest.mark.parametrize("lines", [False, True])
@pytest.mark.parametrize("is_long", [False, True])
def test_records_of_a_data_frame(tmp_path, is_long, lines):
    pandas, poses = pytest.importorskip("pandas"), ANN.copy()
    poses[0, 3] = np.nan
    header, *rows = wide_rows(poses, NAMES)
    if is_long:
        header = ["frame", "joint", "x", "y"]
        rows = [[f, NAMES[j], *poses[f, j]] for f, j in np.ndindex(poses.shape[:2])]
    table = pandas.DataFrame(rows, columns=header).assign(time=lambda t: t["frame"] / 25)
    table.to_json(path := tmp_path / "a.json", orient="records", lines=lines)
    (tmp_path / "views.json").write_text('[{"zoom": 2, "offset_x": 1, "offset_y": 0}, {"zoom": 1}]')
    assert find_recordings(tmp_path) == [path]
    [loaded] = describe(path).people
    assert (loaded.skeleton.name, loaded.fps) == ("coco17", 25)
    same(loaded.joints, poses)
