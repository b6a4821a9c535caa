"""Tables and JSON as other tools and people's own scripts write them."""

import json

import numpy as np
import pytest

import poseseek as ps
from tests.io.bodies import delimited, flat, same, walker

COCO = ps.Skeleton.preset("coco17")
JOINTS = walker(frames=12)
TITLES = [f"{joint}_{axis}" for joint in COCO.joints for axis in "xyz"]
FRAMES = np.arange(12)


@pytest.fixture
def load(tmp_path):
    def load_content(content, loader=ps.load, suffix=".csv", **hints):
        path = tmp_path / f"take{suffix if isinstance(content, str) else '.json'}"
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return loader(path, **hints)

    return load_content


def wide(titles=TITLES, joints=JOINTS, **leading):
    rows = np.column_stack([*leading.values(), joints.reshape(len(joints), -1)])
    return delimited([[*leading, *titles], *rows.tolist()])


def long(header, names=COCO.joints):
    poses = enumerate(JOINTS.tolist())
    rows = [[i, name, *at] for i, pose in poses for name, at in zip(names, pose, strict=True)]
    return delimited([header.split(), *rows])


def landmarks(pose):
    points = (dict(zip("xyz", point, strict=True)) for point in pose.tolist())
    return dict(zip(COCO.joints, points, strict=True))


def test_a_stated_rate_counts_the_skipped_frames(load):
    assert load(wide(frame=3 * FRAMES, fps=np.full(12, 30))).fps == 10
    assert load(wide(frame=3 * FRAMES, time=FRAMES / 10, fps=np.full(12, 10))).fps == 10
    assert load("fps: 30\n" + wide(frame=3 * FRAMES)).fps == 10
    frames = [{"frame": 3 * i, "landmarks": landmarks(pose)} for i, pose in enumerate(JOINTS)]
    assert load({"fps": 30, "frames": frames}).fps == 10
    header = [["DataRate", "NumFrames"], [60, 12], ["Frame#", "Time", *COCO.joints]]
    rows = np.column_stack([2 * FRAMES, FRAMES / 30, JOINTS.reshape(12, -1)]).tolist()
    assert load(delimited(header + rows, "\t"), suffix=".trc").fps == 30


@pytest.mark.parametrize(
    ("title", "fps"),
    [("fps;29,97", 29.97), ("25 fps; 1280x720", 25), ("Take 3 fps: 50", 50), ("Take 3 fps 50", 50)],
)
def test_a_rate_in_the_title(load, title, fps):
    assert load(f"{title}\n" + wide().replace(",", ";").replace(".", ",")).fps == fps


@pytest.mark.parametrize("title", ["Session 2024 05 17 10 30", "Subject 3,12,2024,5,17"])
def test_a_title_of_mostly_numbers(load, title):
    bare = delimited(JOINTS.reshape(12, -1).tolist())
    for table in (wide(), bare):
        same(load(f"{title}\n{table}", fps=30).joints, JOINTS)
    with pytest.raises(ValueError, match="line 1, column 1"):
        load("oops" + bare)


@pytest.mark.parametrize(
    "text",
    [
        long("frame joint pos_x pos_y pos_z"),
        long("frame joint x_mm y_mm z_mm"),
        long("frame joint x y z", [f"{number}.0" for number in range(17)]),
        wide([f"{axis}[{number}]" for number in range(17) for axis in "xyz"]),
        wide([axis + f".{number}" * (number > 0) for number in range(17) for axis in "xyz"]),
        wide(frame=FRAMES, id=np.ones(12), x=FRAMES, y=FRAMES),
    ],
    ids=["pos_x", "x_mm", "float ids", "x[0]", "x.1", "beside a box"],
)
def test_other_headers(load, text):
    loaded = load(text, fps=30)
    assert loaded.skeleton == COCO
    same(loaded.joints, JOINTS)


def test_empty_columns_of_z_mean_2d(load):
    text = wide(joints=JOINTS * [1, 1, np.nan])
    same(load(text, fps=30).joints, JOINTS[..., :2])


def test_takes_one_after_another_are_not_mixed(load):
    takes = np.concatenate([JOINTS, JOINTS])
    takes[:6, :, 0] += 5
    takes[18:, :, 0] += 5
    found = load(wide(joints=takes, frame=np.tile(FRAMES, 2)), ps.load_all, fps=30)
    same(np.concatenate([one.joints for one in sorted(found, key=lambda s: s.person)]), takes)


def test_a_skeleton_hint_goes_by_name_when_one_name_is_unknown(load):
    titles = [title.replace("nose", "snoot") for title in TITLES]
    same(load(wide(titles), fps=30, skeleton="coco17").joints, JOINTS)
    turned = np.reshape(titles, (17, 3))[::-1].ravel().tolist()
    loaded = load(wide(turned, JOINTS[:, ::-1]), fps=30, skeleton="coco17")
    same(loaded.joints[:, 1:], JOINTS[:, 1:])


def test_a_data_frame_with_dates_or_names_for_a_clock():
    pd = pytest.importorskip("pandas")
    table = pd.DataFrame(JOINTS.reshape(12, -1), columns=TITLES)
    times = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(40 * FRAMES, "ms")
    assert ps.load(table.assign(timestamp=times)).fps == 25
    named = table.assign(frame=[f"{i}.png" for i in FRAMES], time=times.astype(str))
    same(ps.load(named, fps=30).joints, JOINTS)


def test_named_landmarks_that_differ_between_frames(load):
    frames, expected = [landmarks(pose) for pose in JOINTS], JOINTS.copy()
    for i, frame in enumerate(frames):
        del frame[COCO.joints[i]]
        expected[i, i] = np.nan
    frames[3] = dict(reversed(frames[3].items()))
    same(load(frames, fps=30).joints, expected)
    listed = [[point | {"name": name} for name, point in frame.items()] for frame in frames]
    same(load([{"keypoints": points} for points in listed], fps=30).joints, expected)


@pytest.mark.parametrize("about", [{}, {"fps": 25}])
def test_landmarks_with_a_gap_in_their_times(load, about):
    places = FRAMES + 20 * (FRAMES > 5)
    frames = [
        {"timestamp_ms": 40 * place, "landmarks": landmarks(pose)}
        for place, pose in zip(places.tolist(), JOINTS, strict=True)
    ]
    loaded = load(about | {"frames": frames})
    assert loaded.fps == 25
    same(loaded.joints[places], JOINTS)
    assert np.isnan(loaded.joints[6:26]).all()


def test_times_after_an_empty_first_frame(load):
    frames = [{"time": i / 25, "landmarks": landmarks(pose)} for i, pose in enumerate(JOINTS)]
    assert load([None, *frames[1:]]).fps == 25


def test_other_shapes_of_json(load):
    same(load({f"frame_{i}": landmarks(p) for i, p in enumerate(JOINTS)}, fps=30).joints, JOINTS)
    lines = "\n".join(json.dumps({"landmarks": landmarks(pose)}) for pose in JOINTS)
    same(load(lines, suffix=".json", fps=30).joints, JOINTS)
    pixels = walker(frames=12, pixels=True)
    by_image = {f"{i}.jpg": [{"keypoints": flat(pose), "idx": 1}] for i, pose in enumerate(pixels)}
    same(load(by_image, fps=30).joints, pixels)


def test_numbers_written_as_text_in_json(load):
    frames = [{"frame": str(i + (i > 5)), "landmarks": landmarks(p)} for i, p in enumerate(JOINTS)]
    loaded = load({"fps": "24", "frames": frames})
    assert (loaded.fps, len(loaded)) == (24, 13)
    timed = [{"time": str(i / 25), "landmarks": landmarks(pose)} for i, pose in enumerate(JOINTS)]
    assert load(timed).fps == 25
    timed[3]["landmarks"]["nose"]["x"] = "n/a"
    with pytest.raises(ValueError, match="lists of numbers, got 'n/a'"):
        load(timed)


@pytest.mark.parametrize(
    "fields",
    [
        lambda i: {"frame": i / 30},
        lambda i: {"frame": str(i) if i < 3 else f"{i}b"},
        lambda i: {"timestamp": str(20240101120055 + i + 40 * (i > 4))},
        lambda i: {"time": f"{i / 30:.4f}".replace(".", ",")},
        lambda i: {"x": 1, "y": 2},
    ],
    ids=["fractions", "names", "dates", "commas", "a place"],
)
def test_other_fields_leave_the_frames_as_they_are(load, fields):
    frames = [{"pose_world_landmarks": landmarks(p)} | fields(i) for i, p in enumerate(JOINTS)]
    same(load(frames, fps=30).joints, JOINTS)


def test_a_null_in_the_first_landmark_loses_only_that_one(load):
    frames, expected = [list(landmarks(pose).values()) for pose in JOINTS], JOINTS.copy()
    frames[0][0] = frames[4][0] = dict.fromkeys("xyz")
    expected[[0, 4], 0] = np.nan
    same(load(frames, fps=30).joints, expected)


def test_frames_that_look_like_points(load):
    boxed = [{"x": 5, "y": 6, "landmarks": landmarks(pose)} for pose in JOINTS]
    same(load(boxed, fps=30).joints, JOINTS)
    slots = [[None, None], *([{"landmarks": landmarks(pose)}, None] for pose in JOINTS)]
    same(load(slots, fps=30).joints[1:], JOINTS)


def test_the_content_decides_whether_json_has_lines(load):
    frames = [{"landmarks": landmarks(pose)} for pose in JOINTS]
    same(load(json.dumps(frames), suffix=".jsonl", fps=30).joints, JOINTS)
    pose = JOINTS[0]
    for frame in (frames[0], list(landmarks(pose).values()), pose.tolist(), pose.ravel().tolist()):
        same(load(json.dumps(frame), suffix=".jsonl", fps=30).joints, JOINTS[:1])


@pytest.mark.parametrize("cell", ['"1,058.06"', "1.058,06", "1\xa0058,06"])
def test_thousands_separators_in_a_bare_table_are_named(load, cell):
    with pytest.raises(ValueError, match="without thousands separators, got '1"):
        load(f"{';'.join([cell] * 34)}\n" * 3)


def test_rig_names_without_a_colon_or_with_a_finger_prefix(load):
    names = ["mixamorigLeftArm", "mixamorigLeftForeArm", "mixamorigLeftHand", "f_index.01.L"]
    text = wide([f"{name}.{axis}" for name in names for axis in "XYZ"], JOINTS[:, :4])
    joints = load(text, fps=30, up="+y").skeleton.joints
    assert joints == ("left_shoulder", "left_elbow", "left_wrist", "left_index_mcp")
