import pickle

import numpy as np
import pytest

import poseseek as ps
from poseseek.pose import PRESETS
from poseseek.pose.anatomy.parts import main_part


@pytest.mark.parametrize("name", PRESETS)
def test_presets_have_the_joint_count_in_their_name_and_both_sides(name):
    skeleton = ps.Skeleton.preset(name)
    assert name.endswith(str(len(skeleton.joints)))
    assert len(set(skeleton.bones)) == len(skeleton.bones)
    for joint in skeleton.joints:
        assert joint.replace("left_", "right_") in skeleton


@pytest.mark.parametrize(
    ("name", "index", "joint"),
    [
        ("kinect20", 11, "right_hand"),
        ("kinect25", 20, "neck"),
        ("coco17", 9, "left_wrist"),
        ("h36m17", 3, "right_ankle"),
        ("halpe26", 24, "left_heel"),
        ("body25", 22, "right_big_toe"),
        ("wholebody133", 112, "right_hand_root"),
        ("mediapipe33", 23, "left_hip"),
        ("hand21", 8, "index_tip"),
        ("fpha21", 8, "thumb_tip"),
        ("realsense22", 9, "index_tip"),
        ("leap20", 3, "thumb_tip"),
    ],
)
def test_preset_order(name, index, joint):
    assert ps.Skeleton.preset(name).joints[index] == joint


def test_bones_by_name_or_index():
    skeleton = ps.Skeleton(["a", "b", "c"], [("a", "b"), (1, "c")])
    assert skeleton == ps.Skeleton(["a", "b", "c"], np.array([[0, 1], [1, 2]]))
    assert {skeleton: 1}[pickle.loads(pickle.dumps(skeleton))] == 1


@pytest.mark.parametrize(
    ("joints", "bones", "message"),
    [
        (["a", "a"], [(0, 1)], "unique, got 'a' 2 times"),
        (["a", "b"], [("a", "z")], "got 'z'"),
        (["a", "b"], [(0, 2)], "below 2, got 2"),
        (["a", "b"], [(0, 0)], "two different joints"),
        (["a", "b"], [(0, 1, 0)], "pair"),
        (["a", "b"], [], "at least one bone"),
    ],
)
def test_bad_skeletons(joints, bones, message):
    with pytest.raises(ValueError, match=message):
        ps.Skeleton(joints, bones)


def test_clips_share_memory_and_keep_time():
    joints = np.zeros((100, 17, 2), np.float32)
    sequence = ps.PoseSequence(joints, "coco17", fps=50, name="a")
    clip = sequence[40:70:2]
    assert (len(clip), clip.fps, clip.up, clip.name, clip.duration) == (15, 25, "-y", "a", 0.6)
    assert np.shares_memory(clip.joints, joints)
    assert repr(pickle.loads(pickle.dumps(clip))) == repr(clip)


def test_masked_joints_are_missing():
    joints = np.ma.masked_array(np.ones((2, 17, 2), np.float32))
    joints[1, 3] = np.ma.masked
    assert np.isnan(ps.PoseSequence(joints, "coco17").joints).sum() == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"joints": np.zeros((5, 19, 3))}, r"\(frames, 20, 2 or 3\) for kinect20, got \(5, 19, 3"),
        ({"joints": np.zeros((5, 60))}, r"got \(5, 60\)"),
        ({"skeleton": "kinect"}, "one of kinect20, .* got 'kinect'"),
        ({"fps": 0}, "fps must be a finite number above 0, got 0"),
        ({"fps": float("nan")}, "got nan"),
        ({"up": "north"}, "got 'north'"),
        ({"joints": np.zeros((5, 20, 2)), "up": "+z"}, "in 2D, got '.z'"),
    ],
)
def test_bad_sequences(arguments, message):
    with pytest.raises(ValueError, match=message):
        ps.PoseSequence(**{"joints": np.zeros((5, 20, 3)), "skeleton": "kinect20", **arguments})


def test_sides_are_paired_however_they_are_spelled():
    names = ["LeftArm", "RightArm", "wingL", "wingR", "LASI", "RASI", "tail", "l_ear", "r_ear"]
    skeleton = ps.Skeleton(names, [(0, 1)])
    assert skeleton.anatomy.twins == (1, 0, 3, 2, 5, 4, 6, 8, 7)
    assert skeleton.anatomy.sides == (*["left", "right"] * 3, "", "left", "right")


def test_a_part_is_read_from_the_whole_name():
    expected = {
        "left arm": "left_upper_arm left_forearm left_thumb left_hand_index_1 wrist_left",
        "left middle": "left_middle_tip",
        "left leg": "left_upper_leg left_middle_leg left_middle_toe left_back_knee left_big_toe",
        "trunk": "middle_back upper_back upper_body upper_neck middle_spine left_hip",
        "middle": "middle middle_tip middle_finger_2 middle_3",
    }
    for part, joints in expected.items():
        assert {main_part(joint) for joint in joints.split()} == {part}
    for joint in ("middle_tail", "left_back_paw", "paw_back", "upper_lip", "left"):
        assert main_part(joint) == ""
    arm = ("left_upper_arm", "left_forearm", "left_hand")
    parts = ps.Skeleton(["neck", *arm], [(0, 1), (1, 2), (2, 3)]).anatomy.parts
    assert (parts["left arm"], parts["left hand"]) == ((1, 2, 3), (3,))
