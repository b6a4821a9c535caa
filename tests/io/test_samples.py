"""Files as real tools wrote them, against independent readers."""

import json

import numpy as np
import pytest

import poseseek as ps
from poseseek.io import LoadWarning, describe, find_recordings
from tests.io.bodies import same

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# The format, people, frames, frame rate and up axis; None where the file does not say.
SAMPLES = {
    "alphapose/motionbert_halpe26.json": ("coco", 1, 809, None, "-y"),
    "bvh/bvhio_example.bvh": ("bvh", 1, 2, 30, "+y"),
    "bvh/cmu_12_01_walk.bvh": ("bvh", 1, 524, 120, "+y"),
    "bvh/pybvh_test1.bvh": ("bvh", 1, 75, 30, "+z"),
    "bvh/pybvh_test2.bvh": ("bvh", 1, 61, 120, "+y"),
    "c3d/ezc3d_Optotrak.c3d": ("c3d", 1, 29, 30, None),
    "c3d/ezc3d_Qualisys.c3d": ("c3d", 1, 340, 200, "+z"),
    "c3d/trcreader_01.c3d": ("c3d", 1, 8, 120, "+z"),
    "c3d/trcreader_03.c3d": ("c3d", 1, 4, 100, None),
    "deeplabcut/deepof_madlc.csv": ("deeplabcut", 2, 97, None, "-y"),
    "deeplabcut/deepof_single.csv": ("deeplabcut", 1, 97, None, "-y"),
    "deeplabcut/sleap_maudlc_labels.csv": ("deeplabcut", 2, 4, None, "-y"),
    "mediapipe/tfjs_asl_hand.full.json": ("mediapipe", 1, 325, None, "-y"),
    "mediapipe/tfjs_asl_hand_3d.full.json": ("mediapipe", 1, 325, None, "-y"),
    "mediapipe/tfjs_pose_squats.full.json": ("mediapipe", 1, 65, None, "-y"),
    "mediapipe/tfjs_pose_squats_3d.full.json": ("mediapipe", 1, 65, None, "-y"),
    "mmpose/topdown_results_demo.json": ("mmpose", 17, 5, None, "+z"),
    "openpose/pose2sim_cam1": ("openpose", 2, 100, None, "-y"),
    "openpose/poseformat_face_hands": ("openpose", 1, 9, None, "-y"),
    "openpose/treadmill_hands": ("openpose", 2, 90, None, "-y"),
    "pose/hand_estimation_7731.pose": ("pose", 1, 18, 25, "-y"),
    "pose/mediapipe.pose": ("pose", 1, 170, 24, "-y"),
    "sleap/flies.analysis.h5": ("sleap", 2, 3000, None, "-y"),
    "trc/pose2sim_balancing.trc": ("trc", 1, 100, 60, "+y"),
    "trc/pose2sim_multi_P1.trc": ("trc", 1, 100, 60, "+y"),
    "trc/pyomeca_markers.trc": ("trc", 1, 93, 100, "+z"),
    "trc/trcreader_02.trc": ("trc", 1, 936, 200, "+y"),
    "trc/trcreader_03.trc": ("trc", 1, 466, 60, "+y"),
    "trc/trcreader_04.trc": ("trc", 1, 2, 200, "+y"),
}
READERS = {"c3d": "c3d", "pose": "pose_format", "sleap": "h5py"}


def of(*folders):
    return [name for name in SAMPLES if name.startswith(folders)]


@pytest.fixture
def path(samples_dir, name):
    pytest.importorskip(READERS.get(name.partition("/")[0], "numpy"))
    return samples_dir / name


def test_the_folder_expands_to_the_samples(samples_dir):
    for module in READERS.values():
        pytest.importorskip(module)
    found = [path.relative_to(samples_dir).as_posix() for path in find_recordings(samples_dir)]
    assert sorted(name for name in found if not name.startswith("video")) == sorted(SAMPLES)


@pytest.mark.parametrize("name", SAMPLES)
def test_what_is_understood(path, name):
    format, people, frames, fps, up = SAMPLES[name]
    found = describe(path)
    first, notes = found.people[0], " ".join(found.notes)
    assert (found.format, len(found.people), len(first)) == (format, people, frames)
    assert ("fps=" in notes) if fps is None else (first.fps == fps and "fps=" not in notes)
    assert ("up=" in notes) if up is None else (first.up == up and "up=" not in notes)


@pytest.mark.parametrize("name", of("bvh"))
def test_bvh_against_bvhio(path):
    root, loaded = pytest.importorskip("bvhio").readAsHierarchy(str(path)), ps.load(path)
    for frame in (0, 1, len(loaded) - 1):
        root.loadPose(frame)
        expected = {joint.Name: list(joint.PositionWorld) for joint, _, _ in root.layout()}
        size = np.ptp(loaded.joints[frame])
        np.testing.assert_allclose(
            loaded.joints[frame, : len(expected)], list(expected.values()), atol=1e-4 * size
        )
    hip = expected.get("LeftUpLeg") or expected["LeftHip"]
    np.testing.assert_allclose(loaded.joints[-1, loaded.skeleton.index("left_hip")], hip, atol=1e-2)
    starts, ends = np.array(loaded.skeleton.bones).T
    assert np.linalg.norm(loaded.joints[:, ends] - loaded.joints[:, starts], axis=2).min() > 0


@pytest.mark.parametrize("name", of("c3d"))
def test_c3d_against_c3d(path):
    with path.open("rb") as file:
        reader = pytest.importorskip("c3d").Reader(file)
        points = np.array([points for _, points, _ in reader.read_frames()])
    is_lost = (points[..., 3:4] < 0) | ~points[..., :3].any(axis=2, keepdims=True)
    loaded = ps.load(path)
    same(loaded.joints, np.where(is_lost, np.nan, points[..., :3]))
    assert list(loaded.skeleton.joints) == [label.strip() for label in reader.point_labels]


@pytest.mark.parametrize("name", of("trc"))
def test_trc_against_its_cells(path):
    loaded = ps.load(path)
    rows = [line.replace(",", "\t").split("\t") for line in path.read_text().splitlines()]
    width = loaded.joints[0].size
    cells = [(row[2:] + [""] * width)[:width] for row in rows[4:] if row[0].isdigit()]
    expected = np.array([[float(cell or "nan") for cell in row] for row in cells])
    expected = expected.reshape(loaded.joints.shape)
    same(loaded.joints, np.where(expected.any(axis=2, keepdims=True), expected, np.nan))


@pytest.mark.parametrize("name", of("deeplabcut/deepof"))
def test_deeplabcut_against_pandas(path, name):
    levels = 4 if "madlc" in name else 3
    table = pytest.importorskip("pandas").read_csv(path, header=list(range(levels)), index_col=0)
    for loaded in ps.load_all(path):
        own = table.xs(loaded.person, axis=1, level=1) if loaded.person else table
        values = own.to_numpy().reshape(len(table), -1, 3)
        same(loaded.joints, np.where(values[..., 2:] >= 0.5, values[..., :2], np.nan))
        same(ps.load(table, person=loaded.person).joints, loaded.joints)


def assert_each_pose_is_the_file_s(people, frames):
    for person in people:
        for pose, candidates in zip(np.nan_to_num(person.joints), frames, strict=True):
            assert not pose.any() or any(np.allclose(pose, one, atol=1e-3) for one in candidates)
    assert sum(np.isfinite(one.joints).any(axis=(1, 2)).sum() for one in people) >= 0.95 * sum(
        map(len, frames)
    )


@pytest.mark.parametrize("name", of("openpose"))
def test_openpose_against_json(path, name):
    def points(person):
        parts = ("pose", "face", "hand_left", "hand_right")
        values = np.concatenate([person[f"{part}_keypoints_2d"] for part in parts]).reshape(-1, 3)
        return values[:, :2] * (values[:, 2:] > 0)

    frames = [json.loads(file.read_text())["people"] for file in sorted(path.iterdir())]
    people = ps.load_all(path, min_confidence=0)
    assert_each_pose_is_the_file_s(people, [list(map(points, frame)) for frame in frames])
    assert (people[0].skeleton.name == "body25b") == ("pose2sim" in name)
    assert (
        np.nanmax(np.abs(np.diff(people[0].joints[:, 5], axis=0))) < 60
    )  # the left shoulder never jumps


@pytest.mark.parametrize("name", of("alphapose"))
def test_alphapose_against_json(path):
    frames = [[] for _ in range(809)]
    for one in json.loads(path.read_text()):
        frames[int(one["image_id"][:-4])].append(np.reshape(one["keypoints"], (26, 3))[:, :2])
    assert_each_pose_is_the_file_s(ps.load_all(path, min_confidence=0), frames)


@pytest.mark.parametrize("name", of("mmpose"))
def test_mmpose_against_json(path):
    frames = json.loads(path.read_text())["instance_info"]
    people = ps.load_all(path, min_confidence=0)
    assert people[0].skeleton.name == "h36m17"
    assert_each_pose_is_the_file_s(
        people, [[i["keypoints"] for i in f["instances"]] for f in frames]
    )


@pytest.mark.parametrize("name", of("mediapipe"))
def test_mediapipe_against_json(path):
    same(ps.load(path, dimensions=3).joints, json.loads(path.read_text()))


@pytest.mark.parametrize("name", of("sleap"))
def test_sleap_against_h5py(path):
    with pytest.importorskip("h5py").File(path) as file:
        same(ps.load(path, person="track_1").joints, file["tracks"][1].T)


@pytest.mark.parametrize("name", of("pose"))
def test_pose_against_pose_format(path, tmp_path):
    pose = pytest.importorskip("pose_format").Pose.read(path.read_bytes())
    loaded = ps.load(path, min_confidence=0)
    for joint, component, point in [
        ("left_elbow", "POSE_LANDMARKS", "LEFT_ELBOW"),
        ("right_little_tip", "RIGHT_HAND_LANDMARKS", "PINKY_TIP"),
        ("left_hand_root", "LEFT_HAND_LANDMARKS", "WRIST"),
    ]:
        expected = pose.body.data[:, 0, pose.header.get_point_index(component, point), :2]
        same(loaded.joints[:, loaded.skeleton.index(joint)], expected.filled(np.nan))
    (tmp_path / "cut.pose").write_bytes(path.read_bytes()[:-10])
    with pytest.warns(LoadWarning, match=f"declares {len(loaded)} .* holds {len(loaded) - 1}"):
        same(ps.load(tmp_path / "cut.pose", min_confidence=0).joints, loaded.joints[:-1])


@pytest.mark.parametrize("name", of("openpose/pose2sim", "alphapose", "mmpose", "mediapipe"))
def test_real_bodies_are_recognised_without_their_names(path, name):
    loaded = ps.load_all(path)[0]
    assert ps.load(loaded.joints).skeleton == loaded.skeleton
    if name.startswith("alphapose"):
        assert ps.load(loaded.joints[:, :17]).skeleton.name == "coco17"


@pytest.mark.parametrize("name", [name for name in SAMPLES if SAMPLES[name][2] >= 25])
def test_a_clip_finds_its_own_place_first(path):
    people = ps.load_all(path)
    first = people[0]
    length = max(12, min(len(first) // 4, round(first.fps)))
    start = (len(first) - length) // 2
    clip = first[start : start + length]
    best = ps.search(clip, people, k=1)[0]
    assert best.person == first.person
    assert (best.start, best.stop) == (start, start + length)
