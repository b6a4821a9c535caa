"""One answer to what a skeleton is, for search, the classifiers, files and the index."""

import pickle

import numpy as np
import pytest

import poseseek as ps
from poseseek import synthetic
from poseseek.pose import PRESETS

HAND = ps.Skeleton.preset("hand21")
KINECT = ps.Skeleton.preset("kinect20")
MIXAMO = "Hips Spine Neck Head " + " ".join(
    side + bone
    for limb in ("Arm ForeArm Hand HandEnd", "UpLeg Leg Foot ToeBase")
    for side in ("Left", "Right")
    for bone in limb.split()
)


def chain(names, **options):
    names = names.split() if isinstance(names, str) else names
    return ps.Skeleton(names, [(i, i + 1) for i in range(len(names) - 1)], **options)


def swipe(skeleton, direction):
    rng = np.random.default_rng(0)
    pose = rng.normal(5, 0.3, (len(skeleton.joints), 3))
    path = np.linspace(0, direction, 30)[:, None, None] * [3, 0, 0]
    return ps.PoseSequence(pose + path, skeleton)


@pytest.mark.parametrize("preset", PRESETS)
def test_presets_keep_their_names(preset):
    skeleton = ps.Skeleton.preset(preset)
    assert skeleton.anatomy.names == skeleton.joints
    assert skeleton.kind == ("hand" if "index_tip" in skeleton else "body")
    assert len(skeleton.anatomy.hands) == (
        2 if preset == "wholebody133" else "index_tip" in skeleton
    )


@pytest.mark.parametrize(
    ("names", "kind"),
    [
        (MIXAMO, "body"),
        *(([*KINECT.joints, extra], "body") for extra in ("ponytail", "PonyTail1", "tailbone")),
        ([*KINECT.joints, "tail_base"], "animal"),
        ("nose neck TailBase", "animal"),
        ("head thorax wingL wingR", "animal"),
        ([f"right_{joint}" for joint in HAND.joints], "hand"),
        ([f"{side}_{joint}" for side in ("left", "right") for joint in HAND.joints], "hand"),
        ("wrist thumb_tip index_tip", "hand"),
        ("left_shoulder left_elbow left_wrist left_thumb left_index", "body"),
        ("a b c", "other"),
    ],
)
def test_kinds(names, kind):
    assert chain(names).kind == kind


@pytest.mark.parametrize(
    "skeleton",
    [
        ps.Skeleton([f"right_{joint}" for joint in HAND.joints], HAND.bones),
        ps.Skeleton([f"left_hand_{joint}" for joint in HAND.joints], HAND.bones),
        chain("wrist thumb_tip index_tip"),
        chain("a b c d", kind="hand"),
    ],
)
def test_any_hand_tells_left_from_right(skeleton):
    left, right = swipe(skeleton, -1), swipe(skeleton, 1)
    assert ps.search(left, left)[0].distance < 1e-4
    assert ps.search(left, right)[0].distance > 0.1
    model = ps.GestureClassifier().fit([left, right] * 2, ["left", "right"] * 2)
    assert model.predict([right, left]).tolist() == ["right", "left"]


def test_a_hand_with_sided_names_meets_hand21(faults_dir):
    hand = ps.load(faults_dir / "made/right_hand.csv", fps=30, up="+y")
    assert (hand.skeleton.kind, len(hand.skeleton.bones)) == ("hand", 20)
    assert "right_hand_wrist" in hand.skeleton
    assert ps.search(hand.replace(skeleton=HAND)[5:40], hand)[0].distance < 1e-4


def test_a_rig_s_own_names_give_the_same_search():
    take = synthetic.perform([("wave", 1), ("kick", 1), ("wave", 1.5)])
    query, recording = take.clip(take.gestures[0]), take.recordings["synthetic"]
    renamed = recording.replace(skeleton=ps.Skeleton(MIXAMO.split(), KINECT.bones))
    found, expected = (
        ps.search(query, each, k=2, parts="right arm") for each in (renamed, recording)
    )
    assert [m.distance for m in found] == pytest.approx([m.distance for m in expected], abs=0.02)
    assert renamed.skeleton.anatomy.joints_of("RightForeArm") == (9,)


def test_a_stated_kind_is_kept_wherever_a_skeleton_is_stored(tmp_path):
    stated, plain = chain("a b c d", kind="hand"), chain("a b c d")
    assert stated != plain == chain("a b c d", kind="other")
    clips = [swipe(stated, -1).replace(name="left"), swipe(stated, 1).replace(name="right")]
    ps.save(tmp_path / "a.npz", clips[0])
    ps.save(tmp_path / "a.npz", clips[0])
    ps.GestureClassifier().fit(clips, [0, 1]).save(tmp_path / "a.psm")
    with ps.Index(tmp_path / "index") as index:
        index.add([*clips, clips[0].replace(skeleton=plain, name="plain")])
    with ps.Index(tmp_path / "index") as index:
        assert [entry.skeleton for entry in index.entries()] == [stated, stated, plain]
    assert ps.load(tmp_path / "a.npz").skeleton == stated
    assert ps.classify.load(tmp_path / "a.psm").skeleton_ == stated
    assert pickle.loads(pickle.dumps(stated)) == stated
    with pytest.raises(ValueError, match="kind must be one of"):
        chain("a b", kind="hnd")
