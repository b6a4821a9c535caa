import pickle

import numpy as np
import pytest

import poseseek as ps
from poseseek import synthetic
from poseseek.pose.transform import mirrored, on_skeleton

RIGHT_ARM = slice(9, 12)


def test_every_gesture_is_found_at_its_speed(method, take, examples, performed):
    for label in "squat", "kick", "clap", "bow":
        assert performed(ps.search(examples[label], take, k=1, method=method)) == [label]
    speeds = sorted(match.speed for match in ps.search(examples["wave"], take, k=3, method=method))
    assert speeds == pytest.approx([0.6, 1, 1.6], rel=0.15)


def test_a_distance_does_not_depend_on_the_other_recordings(method, take, examples):
    alone = ps.search(examples["wave"], take, k=3, method=method)
    others = [synthetic.perform([("bow", 1)] * 9, seed=n).recordings["synthetic"] for n in (1, 2)]
    assert ps.search(examples["wave"], [*others, take], k=3, method=method) == alone


def test_parts_ignore_the_rest_of_the_body(method, take, performance):
    squat, wave = map(performance.clip, performance.gestures[:2])
    joints = squat.joints.copy()
    joints[:, RIGHT_ARM] = wave.joints[:, RIGHT_ARM] - wave.joints[:, 8:9] + joints[:, 8:9]
    both = squat.replace(joints=joints)
    for options, expected in [
        ({"parts": "Right_Arm"}, 1),
        ({"parts": ["legs", "trunk"]}, 0),
        ({"weights": {"right arm": 50}}, 1),
        ({"weights": {"right arm": 0}}, 0),
    ]:
        assert ps.search(both, [squat, wave], k=1, method=method, **options)[0].position == expected


def test_mirroring_takes_the_chosen_part_along(method, take, examples, performed):
    left_handed = mirrored(examples["wave"])
    matches = ps.search(left_handed, take, k=3, parts="left arm", mirror=True, method=method)
    assert performed(matches) == ["wave"] * 3
    assert all(match.mirrored for match in matches)


def test_several_examples(method, take, examples, performed):
    matches = ps.search([examples["bow"], examples["kick"]], take, k=2, method=method)
    assert dict(zip(performed(matches), (m.example for m in matches), strict=True)) == {
        "bow": 0,
        "kick": 1,
    }


def test_counter_examples_remove_what_is_nearer_to_them(
    method, take, examples, performance, performed
):
    query, unwanted = [examples["clap"], examples["bow"]], performance.clip(performance.gestures[5])
    assert set(performed(ps.search(query, take, k=2, method=method))) == {"clap", "bow"}
    meant = ps.search(query, take, k=4, counter_examples=unwanted, method=method)
    assert len(meant) == 4
    assert performed(meant[:1]) == ["clap"]
    assert "bow" not in performed(meant)


@pytest.mark.parametrize("preset", ["mediapipe33", "coco17", "h36m17", "wholebody133"])
def test_other_skeletons_by_joint_name(method, take, examples, performed, preset):
    skeleton = ps.Skeleton.preset(preset)
    for query, recording in (
        (on_skeleton(examples["wave"], skeleton), take),
        (examples["wave"], on_skeleton(take, skeleton)),
    ):
        assert performed(ps.search(query, recording, k=3, method=method)) == ["wave"] * 3


def test_a_hidden_limb_is_scored_and_never_rewarded(method, take, performance, examples, performed):
    whole = ps.search(examples["wave"], take, k=3, method=method)
    joints = take.joints.copy()
    for gesture in performance.gestures:
        third = (gesture.stop - gesture.start) // 3
        hidden = (
            slice(gesture.start + third, gesture.stop - third)
            if gesture.label == "wave"
            else slice(gesture.start, gesture.stop)
        )
        joints[hidden, RIGHT_ARM] = np.nan
    matches = ps.search(examples["wave"], take.replace(joints=joints), k=3, method=method)
    assert performed(matches) == ["wave"] * 3
    assert all(0.8 < match.coverage < 1 for match in matches)
    assert all(ours.distance > theirs.distance for ours, theirs in zip(matches, whole, strict=True))


def test_joints_missing_at_random_on_both_sides(method, take, examples, performed, rng):
    def holed(sequence):
        missing = rng.random(sequence.joints.shape[:2]) < 0.1
        return sequence.replace(joints=np.where(missing[..., None], np.nan, sequence.joints))

    matches = ps.search(holed(examples["wave"]), holed(take), k=3, method=method)
    assert performed(matches) == ["wave"] * 3
    assert [match.coverage for match in matches] == pytest.approx([0.81] * 3, abs=0.05)


def test_all_occurrences(take, examples, performance, performed):
    for query in examples["wave"], performance.clip(performance.gestures[1]):
        matches = ps.search(query, take, k=None, max_distance="auto")
        assert performed(matches) == ["wave"] * 3
        assert matches == ps.search(query, take, max_distance=ps.suggest_threshold(query, take))
    without = synthetic.perform([("bow", 1), ("kick", 1)] * 3).recordings
    assert ps.search(examples["wave"], without, k=None, max_distance="auto") == []
    assert ps.search(examples["wave"], [], max_distance="auto") == []


def test_all_repetitions_in_a_recording_of_nothing_else(examples):
    squats = synthetic.perform([("squat", speed) for speed in (1, 1.3, 0.8, 1, 1.5, 1)])
    joints = np.concatenate([squats.clip(gesture).joints for gesture in squats.gestures])
    recording = ps.PoseSequence(joints, "kinect20")
    assert len(ps.search(examples["squat"], recording, k=None, max_distance="auto")) == 6


def test_explanation_names_the_part_that_differs(method, take, performance):
    wave = performance.gestures[1]
    joints = performance.clip(wave).joints.copy()
    joints[:, 13:16, 2] += np.float32([0.1, 0.3, 0.3])
    query = take.replace(joints=joints)
    [match] = ps.search(query, take, k=1, method=method)
    explanation = ps.explain(query, take, match, method=method)
    assert next(iter(explanation.parts)) == "left leg"
    assert sum(explanation.parts.values()) == pytest.approx(1)
    assert np.abs(explanation.frames - np.arange(wave.start, wave.stop)).max() <= 3
    if method == "paper":
        assert explanation.costs.mean() == pytest.approx(match.distance, abs=1e-5)


def test_alignment_follows_each_phase(take, performance):
    wave = performance.clip(performance.gestures[1])
    frames = np.r_[np.arange(0, 30, 0.5), np.arange(30, 59, 1.5), 59]
    slow_then_fast = ps.kernels.resample(wave.joints, 119, interpolation="linear")[
        (2 * frames).astype(int)
    ]
    recording = take.replace(joints=slow_then_fast)
    [match] = ps.search(wave, recording, k=1)
    explanation = ps.explain(wave, recording, match)
    assert (explanation.frames[0], explanation.frames[-1]) == (match.start, match.stop - 1)
    assert np.abs(frames[explanation.frames] - np.arange(60))[8:-8].max() <= 2


def test_distance_curve_dips_where_matches_end(method, take, examples):
    curve = ps.distance_curve(examples["bow"], take, method=method)
    [match] = ps.search(examples["bow"], take, k=1, method=method)
    assert (len(curve), curve.argmin(), curve.min()) == (len(take), match.stop - 1, match.distance)


def test_recordings_by_name_or_position(take, examples):
    unnamed = take.replace(name=None)
    assert ps.search(examples["bow"], {"a": take}, k=1)[0].recording == "a"
    [match] = ps.search(examples["bow"], iter([unnamed[:9], unnamed]), k=1)
    assert match.recording == "#1"
    assert pickle.loads(pickle.dumps(match)) == match


HAND = ps.PoseSequence(np.random.default_rng(0).random((50, 21, 3)), "hand21")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recordings": HAND}, "too little in common"),
        ({"recordings": ps.PoseSequence(np.ones((50, 20, 2)), "kinect20")}, "is 3D, .* in 2D"),
        ({"recordings": np.ones((50, 20, 3))}, "got ndarray"),
        (
            {"recordings": ps.PoseSequence(np.full((50, 20, 3), np.inf), "kinect20", name="x")},
            "recording 'x' has an infinite value in frame 0",
        ),
        (
            {"query": ps.PoseSequence(np.full((5, 20, 3), np.inf), "kinect20")},
            "query has an infinite",
        ),
        ({"query": "wave.npy"}, "got str"),
        ({"query": []}, "at least one example"),
        ({"k": 0}, "k must be a whole number of at least 1, got 0"),
        ({"k": 2.5}, "got 2.5"),
        ({"max_distance": -1}, "at least 0, got -1"),
        ({"max_distance": float("nan")}, "got nan"),
        ({"max_distance": "all"}, "'auto', got 'all'"),
        ({"parts": "tail"}, "right arm.* got 'tail'"),
        ({"parts": []}, "at least one joint"),
        ({"weights": {"legs": -1}}, "got -1"),
        ({"weights": [1, 2]}, "weights must be like"),
        ({"speed": 2}, "pair"),
        ({"speed": (0, 2)}, "above 0, got 0"),
        ({"scales": [0]}, "above 0, got 0"),
        ({"scales": [1], "speed": (1, 2)}, "scales"),
    ],
)
def test_bad_input(method, take, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ps.search(**{"query": take[:20], "recordings": take, "method": method, **options})


def test_joint_names_meet_whatever_their_case(method, take, examples):
    skeleton = ps.Skeleton([joint.title() for joint in take.skeleton.joints], take.skeleton.bones)
    options = {"method": method, "parts": "right arm", "mirror": True}
    expected = ps.search(examples["wave"], take, **options)
    assert ps.search(examples["wave"].replace(skeleton=skeleton), take, **options) == expected
    assert ps.search(examples["wave"], take.replace(skeleton=skeleton), **options) == expected
