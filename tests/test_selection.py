"""Picking, dropping and renaming joints, and what `info` says of them."""

import json

import numpy as np
import pytest

import poseseek as ps
from poseseek import synthetic
from poseseek.io import LoadWarning
from tests.io.bodies import trc_text

TAKE = synthetic.perform([("wave", 1), ("kick", 1)])
BODY = TAKE.recordings["synthetic"]
LEGS = [f"{side}_{joint}" for side in ("left", "right") for joint in ("hip", "knee", "ankle")]
RENAME = {f"M{number}": name for number, name in enumerate(LEGS, 1)}


def named_bones(sequence):
    joints = sequence.skeleton.joints
    return {(joints[start], joints[end]) for start, end in sequence.skeleton.bones}


@pytest.fixture
def numbered(tmp_path):
    points = BODY.joints[:, [BODY.skeleton.index(name) for name in (*LEGS, "head")]]
    (tmp_path / "take.trc").write_text(trc_text(points, [*RENAME, "Wand"]))
    return tmp_path / "take.trc"


def test_pick_drop_and_rename_in_one_call():
    arm = BODY.select(["neck", "right arm"], drop="right_hand", rename={"right_wrist": "bat"})
    assert arm.skeleton.joints == ("neck", "right_elbow", "bat")
    assert named_bones(arm) == {("neck", "right_elbow"), ("right_elbow", "bat")}
    np.testing.assert_array_equal(arm.joints, BODY.joints[:, [2, 9, 10]])
    assert (arm.fps, arm.up, arm.name) == (BODY.fps, BODY.up, BODY.name)
    assert BODY.select().skeleton is BODY.skeleton


def test_the_joints_of_a_preset_give_that_preset():
    whole = ps.PoseSequence(np.ones((3, 133, 2)), "wholebody133")
    assert whole.select(ps.Skeleton.preset("coco17").joints).skeleton.name == "coco17"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"pick": "tentacle"}, "got 'tentacle'"),
        ({"rename": {"left arm": "x"}}, "got 'left arm'"),
        ({"pick": "neck"}, "two or more"),
        ({"rename": {"neck": "head"}}, "'head' twice"),
        ({"drop": [3]}, "drop takes the names"),
        ({"rename": ["a"]}, "must be a dict"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        BODY.select(**arguments)


def test_renamed_points_become_a_body(numbered):
    legs = ps.load(numbered, rename=RENAME, drop="Wand", fps=BODY.fps)
    assert (legs.skeleton.kind, legs.up) == ("body", "+y")
    assert {("left_hip", "left_knee"), ("left_knee", "left_ankle")} <= named_bones(legs)
    kick = TAKE.gestures[1]
    assert abs(ps.search(TAKE.clip(kick), legs, parts="legs")[0].start - kick.start) <= 3


def test_a_hint_for_a_joint_that_a_file_lacks_warns(numbered):
    with pytest.warns(LoadWarning, match="has no 'Bat' to pick, drop or rename"):
        assert len(ps.load(numbered, drop=["Bat", "Wand"]).skeleton.joints) == 6


def test_the_command_line_and_the_index_s_memory(numbered, tmp_path, run):
    hints = ["--drop", "Wand", "--rename", ",".join(map("=".join, RENAME.items()))]
    (facts,) = json.loads(run("info", numbered, "--json", *hints)[1])
    assert (facts["kind"], facts["joints"], facts["hands"]) == ("body", LEGS, [])
    assert facts["parts"]["left leg"] == ["left_knee", "left_ankle"]
    run("index", "add", tmp_path / "index", numbered, *hints)
    run("index", "add", tmp_path / "index", numbered, "--fps", "50")
    with ps.Index(tmp_path / "index") as index:
        assert [(each.fps, list(each.skeleton.joints)) for each in index.entries()] == [(50, LEGS)]


def test_info_says_which_point_is_which_joint(faults_dir, run):
    said = run("info", faults_dir / "made/plug_in_gait.trc", faults_dir / "made/holistic.npy")[1]
    for fact in ("kind: body", "LKNE as left_knee", "right arm", "hands: left (21 joints), right"):
        assert fact in said


def test_of_several_individuals_each_is_picked_and_renamed():
    other = BODY.replace(joints=BODY.joints[::-1] + 1)
    pair = ps.together([BODY, other])
    options = {"pick": ["legs", "trunk", "head"], "rename": {"left_foot": "left_big_toe"}}
    expected = ps.together([each.select(**options) for each in (BODY, other)])
    assert pair.select(**options).skeleton.joints == expected.skeleton.joints
    assert ps.search(pair.select(**options)[50:90], expected)[0].distance < 1e-3
    assert (pair.select(**options).joints == expected.joints).all()
    assert "2/bat" in pair.select(rename={"2/left_hand": "bat"}).skeleton.joints
    with pytest.raises(ValueError, match="two or more joints, or none, got only 2/head"):
        pair.select(["1", "2/head"])


def test_one_picked_from_a_pair_is_alone_again():
    other = BODY.replace(joints=BODY.joints[::-1] + 1)
    second = ps.together([BODY, other]).select("2")
    assert second.skeleton == BODY.skeleton
    assert (second.joints == other.joints).all()


@pytest.mark.parametrize("part", ["right arm", "legs"])
def test_the_whole_body_tells_a_picked_part_s_up_axis(part):
    assert ps.load(BODY.joints[..., [0, 2, 1]], fps=30, pick=part).up == "+z"


def test_a_picked_hand_loses_a_void_depth_as_its_body_does(data_dir):
    pytest.importorskip("pose_format")
    path = data_dir / "fingerspelling/ase/A.pose"
    hand = ps.load(path).select("right hand")
    np.testing.assert_array_equal(ps.load(path, pick="right hand").joints, hand.joints)
