import json
from types import SimpleNamespace

import numpy as np
import pytest

import poseseek as ps
from poseseek.io import LoadWarning, find_recordings, landmarks_of, limits
from tests.io.bodies import flat, ntu_text, same, walker, write_alphapose, write_openpose
from tests.systems import CAN_MAKE_LINKS

ANN = walker("halpe26", 30, pixels=True)
BO = walker("halpe26", 30, pixels=True, at=70, phase=2)


@pytest.fixture(params=[write_openpose, write_alphapose])
def write(request, tmp_path):
    name = "take" if request.param is write_openpose else "take.json"
    return lambda frames: request.param(tmp_path / name, frames)


def test_people_who_trade_list_positions_keep_their_tracks(write):
    path = write(
        [[a, b] if i < 10 else [b, a] for i, (a, b) in enumerate(zip(ANN, BO, strict=True))]
    )
    same(ps.load(path, person="0", fps=30).joints, ANN)
    same(ps.load(path, person="1", fps=30).joints, BO)


def test_empty_frames_stay_and_the_actor_comes_before_a_false_body(write):
    actor, false = ps.load_all(write([[]] * 10 + [[BO[0], pose] for pose in ANN]), fps=30)
    assert np.isnan(actor.joints[:10]).all()
    same(actor.joints[10:], ANN)
    same(false.joints[-1], BO[0])


def test_a_hidden_person_is_found_again_and_a_flicker_is_no_person(write):
    frames = [
        [a, b] if not 8 <= i < 20 else [b] for i, (a, b) in enumerate(zip(ANN, BO, strict=True))
    ]
    frames[25].append(ANN[0] + 2000)
    bo, ann = ps.load_all(write(frames), fps=30)
    same(bo.joints, BO)
    same(ann.joints[20:], ANN[20:])


def test_a_tracker_s_own_ids_are_kept(tmp_path):
    results = [
        {"image_id": f"frame_{i + 1:05}.png", "keypoints": flat(pose), "idx": number}
        for number, poses in ((7, ANN), (3, BO[:9]))
        for i, pose in enumerate(poses)
    ]
    (tmp_path / "a.json").write_text(json.dumps(results))
    people = ps.load_all(tmp_path / "a.json", fps=30)
    assert [one.person for one in people] == ["7", "3"]
    same(people[0].joints, ANN)


def test_passers_by_share_tracks_when_memory_would_run_away(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PADDING_VALUES", 0)
    frames = [
        [ANN[0], ANN[0] + 5000 * (1 + i // 70)] if i % 70 < 5 else [ANN[0]] for i in range(700)
    ]
    with pytest.warns(LoadWarning, match="11 people come and go"):
        people = ps.load_all(write(frames), fps=30)
    assert [np.isfinite(one.joints[:, 0, 0]).sum() for one in people] == [700, 50]


def test_an_openpose_folder_is_one_recording(tmp_path):
    folder = write_openpose(tmp_path / "take", ANN[:6, None])
    (folder / "settings.json").write_text('{"model": "BODY_25"}')
    (tmp_path / "about.json").write_text('{"camera": 2}')
    if CAN_MAKE_LINKS:
        (tmp_path / "loop").symlink_to(tmp_path)
    assert find_recordings(tmp_path) == [folder]
    files = sorted(folder.glob("take*"))
    files[2].unlink()
    files[5].write_text('{"version":1.3,"peo')
    with pytest.warns(LoadWarning, match="5 files but 4 whole frames"):
        same(
            ps.load(folder, fps=30).joints[:, 0, 0],
            np.where(np.arange(5) == 2, np.nan, ANN[:5, 0, 0]),
        )
    files[1].write_text("{\n,")
    with pytest.raises(ValueError, match=r"take: take_0+1_keypoints.json: .*line 2 column 1"):
        ps.load(folder, fps=30)


def test_openpose_in_3d_and_with_18_points(tmp_path):
    pose = walker("body25", 1)[0]
    person = {"pose_keypoints_2d": flat(ANN[0, :25]), "pose_keypoints_3d": flat(pose, 1)}
    (tmp_path / "a.json").write_text(json.dumps({"people": [person]}))
    loaded = ps.load(tmp_path / "a.json", fps=30)
    same(loaded.joints[0], pose)
    assert loaded.up == "+y"
    (tmp_path / "a.json").write_text(
        json.dumps({"people": [{"pose_keypoints": flat(ANN[0, :18])}]})
    )
    assert ps.load(tmp_path / "a.json", fps=30).skeleton.index("right_hip") == 8


def test_coco_annotations(tmp_path):
    document = {
        "images": [{"id": 9 - i, "file_name": f"{i}.jpg"} for i in range(3)],
        "annotations": [{"image_id": 8, "keypoints": [1, 2, 2, 3, 4, 1, 0, 0, 0]}],
        "categories": [{"keypoints": ["snout", "back", "tail"], "skeleton": [[1, 2], [2, 3]]}],
    }
    (tmp_path / "a.json").write_text(json.dumps(document))
    loaded = ps.load(tmp_path / "a.json", fps=30)
    assert (len(loaded), loaded.skeleton.bones) == (3, ((0, 1), (1, 2)))
    same(loaded.joints[1], [[1, 2], [3, 4], [np.nan] * 2])


@pytest.mark.parametrize("skeleton", ["coco17", "h36m17"])
def test_mmpose_s_bare_list_is_told_by_its_proportions(tmp_path, skeleton):
    poses = walker(skeleton, 5, pixels=True)
    frames = [
        {"frame_id": i, "instances": [{"keypoints": pose.tolist(), "keypoint_scores": [0.8] * 17}]}
        for i, pose in enumerate(poses)
    ]
    (tmp_path / "a.json").write_text(json.dumps(frames))
    loaded = ps.load(tmp_path / "a.json", fps=30)
    assert loaded.skeleton.name == skeleton
    same(loaded.joints, poses)


def detection(pose, **more):
    x, y = pose.T.tolist()
    keypoints = {"x": x, "y": y, "visible": [0.3] + [0.9] * (len(x) - 1)}
    return {"name": "person", "class": 0, "confidence": 0.9, "keypoints": keypoints, **more}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "dump",
    [
        json.dumps,
        lambda frames: "".join(json.dumps(frame) + "\r\n" for frame in frames),
        lambda frames: "\n".join(json.dumps(frame, indent=2) for frame in frames),
    ],
    ids=["list", "lines", "indented"],
)
def test_ultralytics(tmp_path, dump, encoding):
    ann, bo = ANN[:, :17].copy(), BO[:20, :17]
    ann[3, 9] = 0
    frames = [[], *([detection(pose, track_id=7)] for pose in ann), []]
    for frame, pose in zip(frames[1:], bo, strict=False):
        frame.insert(0, detection(pose, track_id=4))
    (path := tmp_path / "a.json").write_bytes(dump(frames).encode(encoding))
    assert find_recordings(tmp_path) == [path]
    first, second = ps.load_all(path, fps=30)
    assert (first.person, second.person, len(first)) == ("7", "4", 32)
    assert (first.skeleton.name, first.up) == ("coco17", "-y")
    ann[3, 9] = np.nan
    same(first.joints[1:31], ann)
    same(second.joints[1:21], bo)
    ann[:, 0] = np.nan
    same(ps.load(path, fps=30, person=7, min_confidence=0.5).joints[1:31], ann)


def test_one_image_from_ultralytics(tmp_path):
    one = detection(ANN[0, :17], track_id=1)
    del one["keypoints"]["visible"]
    (path := tmp_path / "a.json").write_text(json.dumps([one]))
    same(ps.load(path, fps=30).joints, ANN[:1, :17])
    path.write_text(json.dumps([one, one]))
    with pytest.raises(ValueError, match="a list of detections for each frame"):
        ps.load(path)
    path.write_text(json.dumps([detection(ANN[n, :17], confidence=n / 9) for n in range(9)]))
    with pytest.raises(ValueError, match="a list of detections for each frame"):
        ps.load(path)


def test_ultralytics_ids_from_one_are_labels(tmp_path):
    pairs = zip(ANN[:9, :17], BO[:9, :17], strict=True)
    frames = [[detection(ann, track_id=1), detection(bo, track_id=2)] for ann, bo in pairs]
    (path := tmp_path / "a.json").write_text(json.dumps(frames))
    same(ps.load(path, fps=30, person=1).joints, ANN[:9, :17])


def test_json_lines_of_one_line(tmp_path):
    record = {"frame_id": 0, "instances": [{"keypoints": ANN[0, :17].tolist()}]}
    (path := tmp_path / "a.jsonl").write_text(json.dumps(record) + "\n")
    same(ps.load(path, fps=30).joints, ANN[:1, :17])


def test_ntu(tmp_path):
    ann, bo = walker("kinect25", 4), walker("kinect25", 4, at=99)
    ids = "72057594037931101", "72057594037931102"  # the same as floats
    frames = [{}, {ids[0]: ann[1]}, {ids[1]: bo[2], ids[0]: ann[2]}, {ids[0]: ann[3]}]
    (tmp_path / "a.skeleton").write_text(text := ntu_text(frames))
    first, second = ps.load_all(tmp_path / "a.skeleton")
    assert (first.person, second.person, first.fps, len(second)) == (*ids, 30, 4)
    same(first.joints[1:], ann[1:])
    same(second.joints[2], bo[2])
    for cut in (20, 200, 1700):
        (tmp_path / "a.skeleton").write_text(text[:-cut])
        with pytest.warns(LoadWarning, match="declares 4 frames but holds 3"):
            assert len(ps.load(tmp_path / "a.skeleton", person=ids[0])) == 3
    (tmp_path / "a.skeleton").write_text(text.replace("\n25\r", "\n24\r", 1))
    with pytest.raises(ValueError, match="line 5: expected 25 joints"):
        ps.load_all(tmp_path / "a.skeleton")


def marks(pose, visibility=0.9):
    return [SimpleNamespace(x=x, y=y, z=z, visibility=visibility) for x, y, z in pose]


BODY = walker("mediapipe33", 4) * [1, -1, 1]


def test_live_results_of_both_apis():
    def old(pose):
        return SimpleNamespace(
            pose_landmarks=SimpleNamespace(landmark=marks(pose + 5)),
            pose_world_landmarks=SimpleNamespace(landmark=marks(pose)),
        )

    def new(pose):
        return SimpleNamespace(pose_landmarks=[marks(pose + 5)], pose_world_landmarks=[marks(pose)])

    for result, absent in ((old, None), (new, [])):
        nobody = SimpleNamespace(pose_landmarks=absent, pose_world_landmarks=absent)
        loaded = ps.load(iter([nobody, *map(result, BODY)]), fps=30)
        assert (loaded.skeleton.name, loaded.up) == ("mediapipe33", "-y")
        in_picture = BODY + np.array([5, 5, 0])
        same(loaded.joints[1:], in_picture)
        same(ps.load(result(BODY[0]), fps=30, dimensions=2).joints[0], BODY[0, :, :2] + 5)
        same(landmarks_of(result(BODY[0])), in_picture[0])
        assert landmarks_of(nobody) is None


def test_two_live_hands_are_told_apart_in_the_picture(rng):
    world = rng.normal(size=(2, 6, 21, 3))
    results = [
        SimpleNamespace(
            hand_landmarks=[marks(world[h, 0] + 50 * h, 0) for h in (i % 2, 1 - i % 2)],
            hand_world_landmarks=[marks(world[h, i], None) for h in (i % 2, 1 - i % 2)],
        )
        for i in range(6)
    ]
    same(ps.load(results, fps=30, person=1).joints[..., 2], world[1, ..., 2])


def dictionaries(pose):
    return [{"x": x, "y": y, "z": z, "visibility": 0.9} for x, y, z in pose]


MEDIAPIPE = ps.Skeleton.preset("mediapipe33")


@pytest.mark.parametrize(
    "dump",
    [
        lambda pose: pose.tolist(),
        lambda pose: [pose.tolist()],
        dictionaries,
        lambda pose: {"poseLandmarks": dictionaries(pose)},
        lambda pose: {"landmarks": [dictionaries(pose)]},
        lambda pose: dict(zip(MEDIAPIPE.joints, dictionaries(pose), strict=True)),
    ],
)
@pytest.mark.parametrize("absent", [None, []])
def test_mediapipe_dumps(tmp_path, dump, absent):
    (tmp_path / "a.json").write_text(json.dumps({"fps": 24, "frames": [absent, *map(dump, BODY)]}))
    loaded = ps.load(tmp_path / "a.json")
    assert (loaded.skeleton, loaded.fps) == (MEDIAPIPE, 24)
    same(loaded.joints[1:], BODY)


def test_json_lines_with_times_and_hands(tmp_path):
    frames = [
        {"timestamp_ms": 40 * i, "pose_landmarks": dictionaries(pose), "left_hand_landmarks": None}
        for i, pose in enumerate(BODY)
    ]
    frames[2]["left_hand_landmarks"] = dictionaries(BODY[0, :21])
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(frame) + "\n" for frame in frames))
    loaded = ps.load(tmp_path / "a.jsonl")
    assert (loaded.fps, loaded.skeleton.name) == (25, "mediapipe33+hands")
    same(loaded.joints[2, loaded.skeleton.index("left_thumb_tip")], BODY[0, 4])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[" * 100_000, "recursion limit"),
        ("[]", "nobody"),
        ('[{"x": 1}\n{"x": 2}]', "line 2 column 1"),
        ("3", "list or an object"),
        ('[{"image_id": 0, "keypoints": [1, 2, 3]}, {"keypoints": [1, 2, 3]}]', "'image_id'"),
        ('[{"image_id": 0, "keypoints": [1, 2]}]', "x, y and a score"),
    ],
    ids=lambda value: value[:20],
)
def test_json_errors(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(ValueError, match=rf"a\.json: .*{message}"):
        ps.load(tmp_path / "a.json")


@pytest.mark.parametrize("no_id", ["", "-1"])
def test_a_tables_ids_are_kept_though_some_rows_lack_one(tmp_path, no_id):
    """Ann and Bo trade places at once, which only their ids can show."""
    names = [f"{joint}_{axis}" for joint in ps.Skeleton.preset("halpe26").joints for axis in "xy"]
    people = {"ann": np.r_[ANN[:15], BO[15:]], "bo": np.r_[BO[:15], ANN[15:]]}
    rows = [
        ",".join(map(str, [frame, no_id if frame == 5 else who, *poses[frame, :, :2].ravel()]))
        for frame in range(30)
        for who, poses in people.items()
    ]
    (path := tmp_path / "take.csv").write_text(
        "\n".join([",".join(["frame,track", *names]), *rows])
    )
    for who, poses in people.items():
        same(ps.load(path, person=who, fps=30).joints, poses)
