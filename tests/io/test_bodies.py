import numpy as np
import pytest

import poseseek as ps
from poseseek.io import LoadWarning
from poseseek.pose import PRESETS
from poseseek.pose.anatomy.names import translated
from poseseek.pose.bones import derived_bones
from tests.io.bodies import walker

LIMBS = ["pelvis", *(f"left_{j}" for j in ("hip", "knee", "ankle", "shoulder", "elbow", "wrist"))]


@pytest.mark.parametrize(
    "rig",
    [
        "Hips LeftUpLeg LeftLeg LeftFoot LeftArm LeftForeArm LeftHand LeftShoulder LHipJoint",
        "Hips LeftHip LeftKnee LeftAnkle LeftShoulder LeftElbow LeftWrist LeftCollar",
        "pelvis thigh_l calf_l foot_l upperarm_l lowerarm_l hand_l clavicle_l root",
        "hips thigh.L shin.L foot.L upper_arm.L forearm.L hand.L shoulder.L",
        "root lfemur ltibia lfoot lhumerus lradius lwrist lhand",
        "hip lThigh lShin lFoot lShldr lForeArm lHand lCollar",
        "SpineBase HipLeft KneeLeft AnkleLeft ShoulderLeft ElbowLeft WristLeft HandLeft",
        "MIDHIP LHIP LKNEE LANKLE LSHOULDER LELBOW LWRIST",
    ],
)
@pytest.mark.parametrize("prefix", ["", "mixamorig:", "mixamorig_", "Bip01 "])
def test_rig_names(rig, prefix):
    assert translated([prefix + name for name in rig.split()])[:7] == LIMBS


def test_fingers_and_strangers():
    names = ["LeftHandIndex1", "pinky_03_r", "RightHandThumb4", "Left_bhip", "LASI", "LASI", ""]
    assert translated(names) == [
        *("left_index_mcp", "right_little_dip", "right_thumb_tip", "left_bhip"),
        *("LASI", "LASI_5", "point_6"),
    ]


@pytest.mark.parametrize("preset", PRESETS)
def test_our_own_names_are_left_alone(preset):
    assert translated(PRESETS[preset].joints) == list(PRESETS[preset].joints)


@pytest.mark.parametrize(
    "points",
    [
        "LASI RASI LPSI RPSI C7 LTHI LKNE LANK LTOE RTHI RKNE RANK RTOE",
        "head thorax abdomen wingL wingR",
        "nose left_ear right_ear tail_base tail_tip center",
        "m1 m2 m3 m4 m10",
        "left_shoulder left_elbow left_wrist",
    ],
)
def test_derived_bones_reach_every_point_whatever_the_order(points, rng):
    bones = derived_bones(points.split())
    assert {joint for bone in bones for joint in bone} == set(points.split())
    assert derived_bones(rng.permutation(points.split()).tolist()) == bones


@pytest.mark.parametrize("skeleton", ["coco17", "h36m17", "kinect20", "kinect25", "body25"])
@pytest.mark.parametrize("pixels", [False, True])
def test_proportions_tell_layouts_of_the_same_size_apart(skeleton, pixels):
    assert ps.load(walker(skeleton, pixels=pixels), fps=30).skeleton.name == skeleton


@pytest.mark.parametrize("count", [17, 20, 21, 25])
def test_noise_is_not_taken_for_a_body(rng, count):
    for _ in range(20):
        with pytest.raises(ValueError, match="skeleton="):
            ps.load(rng.normal(size=(9, count, 3)))


def test_a_layout_that_only_files_use_can_be_named(rng):
    loaded = ps.load(rng.normal(size=(2, 22, 3)), skeleton="SMPL22", fps=30, up="+y")
    assert loaded.skeleton.index("left_wrist") == 20


def test_unknown_points_get_the_same_skeleton_every_time(rng):
    first, second = (ps.load(rng.normal(size=(5, 9, 2)), fps=30) for _ in range(2))
    assert first.skeleton == second.skeleton


@pytest.mark.parametrize("up", ["+x", "-x", "+y", "-y", "+z", "-z"])
@pytest.mark.parametrize("centred", [False, True])
def test_the_body_shows_the_up_axis(up, centred):
    joints = walker("h36m17")
    joints -= joints[:, :1] * centred
    turned = np.roll(joints * [1, int(f"{up[0]}1"), 1], "xyz".index(up[1]) - 1, axis=2)
    assert ps.load(turned, fps=30).up == up


def test_someone_lying_on_the_floor_does_not_tip_the_world():
    lying = walker("h36m17")[..., [1, 0, 2]] + [200, 0, 0]
    lying[..., 2] -= lying[..., 2].min(axis=1, keepdims=True) - 3
    assert ps.load(lying, fps=30).up == "+z"
    assert ps.load(walker(pixels=True)[..., ::-1], fps=30).up == "-y"


def test_a_lone_arm_gets_a_warning():
    arm = ps.Skeleton(["left_shoulder", "left_elbow", "left_wrist"], [(0, 1), (1, 2)])
    with pytest.warns(LoadWarning, match=r"\+y is assumed.*up="):
        ps.load(walker()[:, [5, 7, 9]], skeleton=arm, fps=30)


@pytest.mark.parametrize(
    "hint",
    [
        {"fsp": 3},
        {"fps": 0},
        {"up": "north"},
        {"format": "x"},
        {"dimensions": 4},
        {"image_size": 3},
    ],
)
def test_bad_hints_are_named(hint):
    with pytest.raises((TypeError, ValueError), match=next(iter(hint))):
        ps.load(walker(), **hint)
