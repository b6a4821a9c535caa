"""What unnamed numbers are taken for: arrangement, confidence, layout, lost points and up."""

import itertools
import json
import warnings

import numpy as np
import pytest

import poseseek as ps
from benchmarks import quality
from poseseek import synthetic
from poseseek.io import LoadWarning
from tests.io.bodies import delimited, same, trc_text, walker, wide_rows

SCRIPT = [("wave", 1), ("squat", 1), ("kick", 1)]
KINECT = ps.Skeleton.preset("kinect20")
ANIMAL = ps.Skeleton([f"p{i}" for i in range(9)], [(i, i + 1) for i in range(8)])


@pytest.fixture(scope="module")
def body():
    return synthetic.perform(SCRIPT, seed=3).recordings["synthetic"].joints


@pytest.fixture(scope="module")
def snake():
    """Nine points of no known layout, whose bones keep their length."""
    time, bone = np.ogrid[:200, :9]
    turn, tilt = 0.6 * np.sin(0.1 * time + bone) + 0.02 * time, 0.4 * np.sin(0.07 * time + 2 * bone)
    steps = np.stack([np.cos(turn) * np.cos(tilt), np.sin(tilt), np.sin(turn) * np.cos(tilt)], 2)
    return steps.cumsum(axis=1) + np.stack([0.03 * time + 20, 0 * time + 9, -0.01 * time - 30], 2)


def people(source, **hints):
    return ps.io.describe(source, fps=30, **hints).people


def one(source, **hints):
    [person] = people(source, **hints)
    return person


def with_field(joints, field, place):
    field = np.broadcast_to(field, joints.shape[:2])
    return np.insert(joints, place, field, axis=2)


def flat(values, *before):
    return np.column_stack([*before, values.reshape(len(values), -1)])


@pytest.mark.parametrize("hints", [{}, {"skeleton": "kinect20"}, {"dimensions": 3}])
@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_three_axes_in_any_order(body, order, hints):
    loaded = one(body.transpose(order), **hints)
    assert (loaded.skeleton, loaded.up) == (KINECT, "+y")
    same(loaded.joints, body)


@pytest.mark.parametrize("hints", [{}, {"skeleton": "kinect20"}])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (1, 0, 2, 3), (3, 1, 2, 0), (3, 0, 1, 2)])
@pytest.mark.parametrize("second", [0, 1])
def test_four_axes_and_an_absent_person(body, order, hints, second):
    pair = np.stack([body, (body[::-1] + 2) * second])
    loaded = sorted(people(pair.transpose(order), **hints), key=lambda each: each.person or "")
    assert [each.person for each in loaded] == (["0", "1"] if second else [None])
    for each, expected in zip(loaded, pair, strict=False):
        same(each.joints, expected)


@pytest.mark.parametrize("hints", [{}, {"skeleton": ANIMAL}])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (0, 2, 1), (1, 2, 0)])
def test_the_bones_of_any_skeleton_tell_the_order_of_axes(snake, order, hints):
    same(one(snake.transpose(order), **hints).joints, snake)


ROWS = {
    "plain": lambda j, t: flat(j),
    "frame and time": lambda j, t: flat(j, t, t / 30),
    "numbered from 0": lambda j, t: flat(with_field(j, np.arange(j.shape[1]), 0), t / 30),
    "numbered from 1": lambda j, t: flat(with_field(j, 1 + np.arange(j.shape[1]), 0)),
    "numbered last": lambda j, t: flat(with_field(j, np.arange(j.shape[1]), 3), t),
    "quaternions": lambda j, t: flat(np.dstack([j, np.full((*j.shape[:2], 4), 0.5)]), t),
    "scored": lambda j, t: flat(with_field(j, 0.9, 3), t),
    "numbered and scored": lambda j, t: flat(
        with_field(with_field(j, 0.9, 3), np.arange(j.shape[1]), 0)
    ),
    "every x first": lambda j, t: flat(j.swapaxes(1, 2), t),
    "a label last": lambda j, t: np.column_stack([flat(j), t // 50]),
}


@pytest.mark.parametrize("hints", [{}, {"skeleton": "kinect20"}, {"dimensions": 3}])
@pytest.mark.parametrize("kind", ROWS)
def test_bare_rows_of_a_known_layout(body, kind, hints):
    loaded = one(ROWS[kind](body, np.arange(len(body))), **hints)
    assert loaded.skeleton == KINECT
    same(loaded.joints, body)


@pytest.mark.parametrize("kind", ROWS)
def test_bare_rows_of_a_user_s_skeleton(snake, kind):
    rows = ROWS[kind](snake, np.arange(len(snake)))
    same(one(rows, skeleton=ANIMAL).joints, snake)


@pytest.mark.parametrize("kind", ROWS)
def test_the_hint_of_dimensions_is_enough(snake, kind):
    rows = ROWS[kind](snake, np.arange(len(snake)))
    with pytest.raises(ValueError, match="dimensions="):
        people(rows)
    same(one(rows, dimensions=3).joints, snake)


@pytest.mark.parametrize("hints", [{}, {"dimensions": 3}, {"skeleton": "smpl24"}])
@pytest.mark.parametrize("shape", [(90, 72), (90, 24, 3), (90, 24, 4)])
def test_rotations_are_no_positions(rng, shape, hints):
    time = np.arange(90)[:, None, None]
    pace, phase = rng.uniform(0.05, 0.2, (24, 3)), rng.uniform(0, 7, (24, 3))
    angles = rng.normal(0, 0.15, (24, 3)) + 0.4 * np.sin(pace * time + phase)
    if shape[-1] == 4:
        angles = np.dstack([np.ones((90, 24)), angles])
        angles /= np.linalg.norm(angles, axis=2, keepdims=True)
    with pytest.raises(ValueError, match="rotations, not their positions"):
        people(angles.reshape(shape), **hints)


@pytest.mark.parametrize(
    "score", ["uniform", "high", "constant", "by joint", "saturated", "drifting", "flags"]
)
@pytest.mark.parametrize("scale", [1, 640])
def test_a_third_value_that_is_a_score(rng, score, scale):
    points = walker(frames=90, pixels=True) / 640 * scale
    shape, time = points.shape[:2], np.arange(90)[:, None]
    third = {
        "uniform": rng.uniform(0.6, 1, shape),
        "high": rng.uniform(0.85, 0.95, shape),
        "constant": 0.9,
        "by joint": rng.uniform(0.5, 1, 17),
        "saturated": 1 - rng.uniform(0, 0.8, 17) ** 5,
        "drifting": 0.75 + 0.2 * np.sin(0.1 * time + rng.uniform(0, 7, 17)),
        "flags": rng.integers(1, 3, shape),
    }[score]
    loaded = one(with_field(points, third, 2))
    assert (loaded.skeleton.name, loaded.up) == ("coco17", "-y")
    same(loaded.joints, points)


def test_a_depth_between_0_and_1_is_no_score(body, snake):
    for joints in body, snake:
        in_a_cube = (joints - joints.min(axis=(0, 1))) / np.ptp(joints, axis=(0, 1)).max()
        for turn in range(3):
            assert one(np.roll(in_a_cube, turn, axis=2)).dimensions == 3


def test_real_clips_in_a_unit_cube_are_3d_or_seldom_refused(utkinect, sfinge3d):
    refusals = []
    for data in utkinect, sfinge3d:
        for gesture in data.gestures:
            joints = data.clip(gesture).joints
            joints = (joints - joints.min(axis=(0, 1))) / np.ptp(joints, axis=(0, 1)).max()
            try:
                assert one(joints).dimensions == 3, gesture
            except ValueError as error:
                refusals.append(str(error))
                assert one(joints, dimensions=3).dimensions == 3
    assert len(refusals) < 10
    assert all("dimensions=" in refusal for refusal in refusals)


def test_pixels_with_a_z_of_zero_are_2d(tmp_path):
    points, names = walker(pixels=True), ps.Skeleton.preset("coco17").joints
    padded = with_field(points, 0, 2)
    (tmp_path / "a.trc").write_text(trc_text(padded, names))
    (tmp_path / "a.csv").write_text(delimited(wide_rows(padded, names)))
    for source in padded, tmp_path / "a.trc", tmp_path / "a.csv":
        same(one(source).joints, points)
        assert one(source, dimensions=3).dimensions == 3
    ps.save(tmp_path / "a.npz", ps.PoseSequence(padded, "coco17"))
    assert one(tmp_path / "a.npz").dimensions == 3


@pytest.mark.parametrize("count", [20, 21, 22, 25, 26, 33])
def test_a_body_in_another_order_is_no_preset(body, count):
    legs, arms, trunk = list(range(12, 20)), list(range(4, 12)), [1, 2, 3]
    between = [(body[:, [a]] + body[:, [b]]) / 2 for a, b in KINECT.bones]
    joints = np.concatenate([body[:, [0, *legs, *trunk]], *between[: count - 20], body[:, arms]], 1)
    with pytest.warns(LoadWarning, match="without the proportions of"):
        assert ps.load(joints, fps=30, up="+y").skeleton.name is None


def test_proportions_are_seen_past_empty_frames():
    joints = walker("h36m17", 5)
    joints[0] = np.nan
    assert one(joints).skeleton.name == "h36m17"


def test_a_hint_that_the_body_contradicts_is_refused():
    with pytest.raises(ValueError, match="proportions of h36m17, not of coco17"):
        people(walker("h36m17"), skeleton="coco17")


def with_lost(joints, rng, share=0.05):
    expected = joints.copy()
    expected[rng.random(joints.shape[:2]) < share] = np.nan
    return expected


@pytest.mark.parametrize("mark", [0, -1])
@pytest.mark.parametrize("centred", [False, True])
def test_joints_lost_in_3d_are_missing(body, rng, tmp_path, mark, centred):
    expected = with_lost(body - body[:, :1] * centred, rng)
    if centred:
        expected[:, 0] = 0
    expected[50:60] = expected[100:130, 7] = np.nan
    marked = np.where(np.isnan(expected), mark * (not centred), expected)
    (tmp_path / "a.csv").write_text(delimited(wide_rows(marked, KINECT.joints)))
    for source in marked, flat(marked), tmp_path / "a.csv":
        same(one(source).joints, expected)
    same(ps.PoseSequence(marked, KINECT).without_lost().joints, expected)
    same(ps.PoseSequence(marked, KINECT, keep_zeros=True).without_lost().joints, marked)


def test_a_joint_that_is_never_seen_is_no_root(body):
    expected = body + 3
    expected[:, 7] = np.nan
    same(one(np.nan_to_num(expected)).joints, expected)


def test_search_the_index_and_the_classifier_take_zeros_for_missing(body, rng):
    gapped = with_lost(body, rng)
    with_nan, with_zeros = (ps.PoseSequence(j, KINECT) for j in (gapped, np.nan_to_num(gapped)))
    expected = ps.search(with_nan[50:100], with_nan)
    assert ps.search(with_zeros[50:100], with_zeros) == expected
    index = ps.Index()
    index.add(with_zeros)
    assert [m.distance for m in index.search(with_zeros[50:100])] == [m.distance for m in expected]
    model = ps.GestureClassifier().fit([with_nan[i : i + 60] for i in (0, 60, 120)], [0, 1, 0])
    same(model.transform([with_zeros[:90]]), model.transform([with_nan[:90]]))
    assert not np.isnan(with_zeros.joints).any()


def test_zeros_cost_no_more_precision_than_nan(utkinect, rng):
    gapped = {name: with_lost(one.joints, rng) for name, one in utkinect.recordings.items()}

    def precision(mark):
        recordings = {
            name: ps.load(np.nan_to_num(joints, nan=mark), fps=15, name=name).replace(
                person=utkinect.recordings[name].person
            )
            for name, joints in gapped.items()
        }
        data = type(utkinect)(recordings, utkinect.gestures)
        return quality.mean_average_precision(quality.utkinect_tasks(data))

    with_nan = precision(np.nan)
    assert with_nan > 0.65
    assert precision(0) == pytest.approx(with_nan, abs=0.02)


def test_none_is_a_missing_joint(body):
    nested, expected = body[:6].tolist(), body[:6].copy()
    nested[0][3], nested[1], nested[2][5], nested[3] = None, None, [None] * 3, [None] * 20
    expected[0, 3] = expected[1] = expected[2, 5] = expected[3] = np.nan
    same(ps.PoseSequence(nested, KINECT).joints, expected)
    with pytest.raises(ValueError, match="rectangular"):
        ps.PoseSequence([nested[0], nested[0][:-1]], KINECT)


@pytest.mark.parametrize("up", ["+y", "-y", "+z"])
def test_a_sequence_stands_as_its_body_does(body, up):
    turned = np.roll(body * [1, int(f"{up[0]}1"), 1], "xyz".index(up[1]) - 1, axis=2)
    assert ps.PoseSequence(turned, KINECT).up == up
    assert ps.PoseSequence(turned, KINECT, up="+x").up == "+x"


def test_a_sequence_of_someone_lying_keeps_the_usual_axis(body):
    lying = body[..., [0, 2, 1]] + 5
    assert ps.PoseSequence(np.concatenate([body[:80] + 5, lying]), KINECT).up == "+y"
    lying[..., 1] -= lying[..., 1].min(axis=1, keepdims=True)
    assert ps.PoseSequence(lying, KINECT).up == "+y"
    with pytest.warns(UserWarning, match=r"lies along \+x.*up="):
        assert ps.PoseSequence(body[..., [1, 0, 2]] + 5, KINECT).up == "+y"


def test_clusters_on_the_thighs_are_no_vertebrae(body, tmp_path):
    places = {"LASI": (12, 12), "RASI": (16, 16), "LT1": (12, 13), "LT2": (13, 13)}
    places |= {"RT1": (16, 17), "RT4": (17, 17), "LS1": (13, 14), "RS1": (17, 18)}
    markers = np.stack([body[:, ends].mean(axis=1) for ends in places.values()], axis=1)
    for count in 6, 8:
        (tmp_path / "a.trc").write_text(trc_text(markers[:, :count] + 3, list(places)[:count]))
        assert one(tmp_path / "a.trc").up == "+y"


@pytest.mark.parametrize(
    ("name", "hints", "shape", "up"),
    [
        ("made/padded.npy", {}, (192, 17, 2), "-y"),
        ("made/flat.trc", {}, (192, 17, 2), "-y"),
        ("made/indexed.csv", {}, (192, 20, 3), "+y"),
        ("made/indexed.csv", {"skeleton": "kinect20"}, (192, 20, 3), "+y"),
        ("made/ctvm.npy", {}, (192, 20, 3), "+y"),
        ("made/ctvm.npy", {"skeleton": "kinect20"}, (192, 20, 3), "+y"),
        ("real/wheelchair.c3d", {}, (700, 41, 3), "+y"),
    ],
)
def test_files_that_were_misread(faults_dir, name, hints, shape, up):
    if name.endswith(".c3d"):
        pytest.importorskip("c3d")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", LoadWarning)
        loaded = ps.load(faults_dir / name, **hints)
    assert (loaded.joints.shape, loaded.up) == (shape, up)
    if shape[1] == 20:
        assert np.ptp(loaded.joints, axis=1).max() < 2.5


@pytest.mark.parametrize("hints", [{}, {"dimensions": 3}])
def test_a_body_model_s_parameters_are_refused(faults_dir, hints):
    with pytest.raises(ValueError, match="rotations"):
        ps.load(faults_dir / "made/smplh.npz", **hints)


def test_an_upper_body_in_metres_is_3d():
    """Its depths lie close together below 1, so that their noise flickers like a score."""
    joints = synthetic.perform([("wave", 1)] * 2).recordings["synthetic"].joints[:200].copy()
    joints[:, 12:] = np.nan
    same(one(joints).joints, joints)


@pytest.mark.parametrize("shape", [(0, 20, 3), (0, 60), (0, 40)])
def test_no_frames(shape):
    assert len(one(np.zeros(shape), skeleton="kinect20")) == 0


@pytest.mark.parametrize("skeleton", ["coco17", "kinect20", "mediapipe33"])
def test_made_up_waves_with_a_tracker_s_skeleton_are_no_rotations(rng, skeleton):
    phases = rng.uniform(0, 6, (len(ps.Skeleton.preset(skeleton).joints), 3))
    joints = 0.3 * np.sin(np.arange(100)[:, None, None] / 8 + phases)
    same(one(joints, skeleton=skeleton).joints, joints)
    same(one(flat(joints), skeleton=skeleton).joints, joints)


def test_real_scores_beside_shares_of_a_picture(samples_dir):
    def values(people, key):
        return np.array([person[key] for person in people]).reshape(len(people), -1, 3)

    files = sorted((samples_dir / "openpose/treadmill_hands").glob("*.json"))
    crowds = [json.loads(file.read_bytes())["people"] for file in files]
    runners = [
        max(each, key=lambda one: sum(one["pose_keypoints_2d"][2::3])) for each in crowds if each
    ]
    dancers = json.loads((samples_dir / "alphapose/motionbert_halpe26.json").read_bytes())
    for scored in values(runners, "pose_keypoints_2d"), values(dancers, "keypoints"):
        scored[..., :2] /= 1.1 * scored[..., :2].max()
        for start in range(0, len(scored) - 59, 30):
            assert one(scored[start : start + 60]).dimensions == 2, start


@pytest.mark.parametrize("frames", [3, 10, 200])
def test_a_body_with_each_axis_scaled_from_0_to_1_is_not_taken_for_2d(frames):
    joints = synthetic.perform([("wave", 1)] * 2).recordings["synthetic"].joints[:frames]
    joints = (joints - joints.min(axis=(0, 1))) / np.ptp(joints, axis=(0, 1))
    with pytest.raises(ValueError, match="could be a depth or a confidence"):
        one(joints)
    same(one(joints, dimensions=3).joints[:, 1], joints[:, 1])
