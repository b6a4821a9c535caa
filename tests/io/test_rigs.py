"""Rigs are understood by their names, or else by their hierarchy and proportions."""

import re

import numpy as np
import pytest

import poseseek as ps
from poseseek.pose.presets import FINGERS

pytestmark = pytest.mark.filterwarnings("ignore::poseseek.io.LoadWarning")

LIMBS = [
    f"{side}_{joint}"
    for side in ("left", "right")
    for joint in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
]
# Places in a T pose, in centimetres to the left, up and forward.
PLACES = {
    "floor": (0, 0, 0),
    "pelvis": (0, 98, 0),
    "belt": (0, 104, 0),
    "spine": (0, 114, 0),
    "chest": (0, 132, 0),
    "neck": (0, 150, 0),
    "throat": (0, 155, 1),
    "head": (0, 160, 2),
    "crown": (0, 178, 2),
    "collar": (3, 146, 2),
    "shoulder": (18, 145, 0),
    "biceps": (32, 145, 0),
    "elbow": (46, 145, -1),
    "forearm": (58, 145, 0),
    "wrist": (71, 145, 0),
    "palm": (80, 145, 0),
    "hip": (9, 93, 0),
    "thigh": (9, 72, 1),
    "knee": (10, 51, 2),
    "ankle": (10, 9, -1),
    "foot": (10, 2, 11),
    "toe": (10, 2, 18),
}
for across, finger in enumerate(FINGERS):
    steps = (74, 77, 80, 83) if finger == "thumb" else (80, 84, 86.5, 88.5)
    PLACES[f"{finger}0"] = (73, 145, 2 - across)
    for number, x in enumerate(steps, 1):
        forward = 2 + 1.5 * number if finger == "thumb" else 5 - 2 * across
        PLACES[f"{finger}{number}"] = (x, 145, forward)


def fingers(names, with_palm=False):
    """`names` gives a finger's three joints, from its number."""
    return [
        f"wrist {f'{finger}0=*palm{at} ' * (with_palm and at > 0)}"
        + " ".join(f"{finger}{n}={name}" for n, name in enumerate(names(at), 1))
        + f" {finger}4"
        for at, finger in enumerate(FINGERS)
    ]


# Chains of place=label. A chain starts at a place that is there, and ends in an end site.
RIGS = {
    "Rigify": [
        "pelvis=spine belt=spine.001 spine=spine.002 chest=spine.003 neck=spine.004 "
        "throat=spine.005 head=spine.006 crown",
        "chest collar=shoulder.* shoulder=upper_arm.* elbow=forearm.* wrist=hand.*",
        "pelvis hip=thigh.* knee=shin.* ankle=foot.* foot=toe.* toe",
        *fingers(
            lambda at: [
                f"{('thumb', 'f_index', 'f_middle', 'f_ring', 'f_pinky')[at]}.0{n}.*" for n in "123"
            ],
            with_palm=True,
        ),
    ],
    "Biped": [
        "pelvis=Bip01_Pelvis belt=Bip01_Spine chest=Bip01_Spine1 neck=Bip01_Neck head=Bip01_Head "
        "crown",
        "neck collar=Bip01_*_Clavicle shoulder=Bip01_*_UpperArm elbow=Bip01_*_Forearm "
        "wrist=Bip01_*_Hand",
        "belt hip=Bip01_*_Thigh knee=Bip01_*_Calf ankle=Bip01_*_Foot foot=Bip01_*_Toe0 toe",
        *fingers(lambda at: [f"Bip01_*_Finger{at}{n}" for n in ("", 1, 2)]),
    ],
    "Genesis 8": [
        "pelvis=hip belt=abdomenLower spine=abdomenUpper chest=chestUpper neck=neckLower "
        "throat=neckUpper head=head crown",
        "chest collar=~Collar shoulder=~ShldrBend biceps=~ShldrTwist elbow=~ForearmBend "
        "forearm=~ForearmTwist wrist=~Hand",
        "pelvis hip=~ThighBend thigh=~ThighTwist knee=~Shin ankle=~Foot foot=~Toe toe",
        *fingers(
            lambda at: [f"~{('Thumb', 'Index', 'Mid', 'Ring', 'Pinky')[at]}{n}" for n in "123"],
            with_palm=True,
        ),
    ],
    "Vicon": [
        "pelvis=pelvis spine=lowerback chest=thorax neck=lowerneck head=head crown",
        "chest collar=~_clavicle shoulder=~_humerus elbow=~_elbow forearm=~_radius wrist=~_hand "
        "palm",
        "pelvis hip=~_femur knee=~_tibia ankle=~_foot foot=~_toes toe",
    ],
    "a root on the floor, and a collar called shoulder": [
        "floor=Reference pelvis=Hips chest=Chest neck=Neck head=Head crown",
        "chest collar=*Shoulder shoulder=*Arm elbow=*Elbow wrist=*Wrist palm",
        "pelvis hip=*Hip knee=*Knee ankle=*Ankle foot=*Toe toe",
    ],
}


def rig_file(path, chains, turn=15):
    """Writes a BVH file whose first frame is the T pose, and whose others are random."""
    children, labels = {}, {}
    for chain in chains:
        for side in ("L", "R"):
            links = [link.partition("=") for link in chain.split()]
            nodes = [(place, side if PLACES[place][0] else "") for place, _, _ in links]
            for parent, node, (_, _, label) in zip([None, *nodes], nodes, links, strict=False):
                if node not in labels:
                    labels[node] = label.replace("*", side).replace("~", side.lower())
                    children.setdefault(parent, []).append(node)

    def place(node):
        return np.multiply(PLACES[node[0]], (-1 if node[1] == "R" else 1, 1, 1)) if node else 0

    def lines(node, parent):
        yield f"{'JOINT' if parent else 'ROOT'} {labels[node]}" if labels[node] else "End Site"
        yield "{\nOFFSET " + " ".join(map(str, place(node) - place(parent)))
        if labels[node]:
            yield "CHANNELS 3 Zrotation Xrotation Yrotation"
        for child in children.get(node, ()):
            yield from lines(child, node)
        yield "}"

    angles = np.random.default_rng(0).uniform(-turn, turn, (8, 3 * sum(map(bool, labels.values()))))
    angles[0] = 0
    rows = (" ".join(map(str, row)) for row in angles)
    hierarchy = lines(children[None][0], None)
    path.write_text(
        "\n".join(["HIERARCHY", *hierarchy, "MOTION\nFrames: 8\nFrame Time: 0.04", *rows])
    )
    return path


def with_nonsense_names(source, target):
    numbers = iter(np.random.default_rng(1).permutation(999))
    text = re.sub(r"(ROOT|JOINT) .*", lambda m: f"{m[1]} q{next(numbers)}", source.read_text())
    target.write_text(text)
    return target


@pytest.mark.parametrize("turn", [0, 15])
@pytest.mark.parametrize("nonsense", [False, True])
@pytest.mark.parametrize("rig", RIGS)
def test_rigs(tmp_path, rig, nonsense, turn):
    path = rig_file(tmp_path / "rig.bvh", RIGS[rig], turn)
    take = ps.load(with_nonsense_names(path, path) if nonsense else path)
    places = {name: name.rpartition("_")[2] for name in (*LIMBS, "pelvis", "neck", "head")}
    places["left_foot"] = "foot"
    if len(RIGS[rig]) > 3:
        assert [len(hand.joints) for hand in take.skeleton.anatomy.hands] == [21, 21]
        for at, name in enumerate(ps.Skeleton.preset("hand21").joints[1:]):
            places[f"right_{name}"] = f"{FINGERS[at // 4]}{at % 4 + 1}"
    found = {name: take.joints[0, take.skeleton.joints.index(name)].tolist() for name in places}
    assert found == {
        name: pytest.approx(np.multiply(PLACES[place], (-1 if "right" in name else 1, 1, 1)))
        for name, place in places.items()
    }
    assert (take.skeleton.kind, take.up) == ("body", "+y")


@pytest.mark.parametrize("name", ["bvhio_example", "cmu_12_01_walk", "pybvh_test1", "pybvh_test2"])
def test_real_rigs_without_their_names(samples_dir, tmp_path, name):
    path = samples_dir / f"bvh/{name}.bvh"
    named, unnamed = ps.load(path), ps.load(with_nonsense_names(path, tmp_path / "rig.bvh"))
    for joint in (*LIMBS, "pelvis", "neck", "head"):
        assert unnamed.skeleton.index(joint) == named.skeleton.index(joint), joint
    assert unnamed.up == named.up


def test_a_rig_of_another_build_is_no_body(tmp_path):
    twig = ["pelvis=a spine=b chest=c crown", "pelvis hip=*d thigh=*e knee"]
    assert ps.load(rig_file(tmp_path / "rig.bvh", twig)).skeleton.kind == "other"


def test_motive_s_skeleton_has_arms(faults_dir):
    skeleton = ps.load(faults_dir / "made/motive_skeleton.csv").skeleton
    arm = [skeleton.joints.index(f"left_{joint}") for joint in ("collar", "shoulder", "elbow")]
    assert [skeleton.labels[at] for at in arm] == ["A:LShoulder", "A:LUArm", "A:LFArm"]


def test_landmarks_numbered_with_an_l(faults_dir):
    body = ps.load(faults_dir / "made/numbered_L.csv")
    assert (body.skeleton.name, body.up) == ("mediapipe33", "-y")


@pytest.mark.parametrize("order", ["blrf", "bflr", "fbrl", "lrb", "bglr"])
def test_holistic_arrays_in_any_order(faults_dir, order):
    points = np.load(faults_dir / "made/holistic.npy")
    whole = ps.load(points, fps=30)
    groups = dict(zip("brlf", np.split(points, [33, 54, 75], axis=1), strict=True))
    groups["g"] = groups["f"][:, :468]
    found = ps.load(np.hstack([groups[group] for group in order]), fps=30)
    assert (found.skeleton.kind, len(found.skeleton.anatomy.hands)) == ("body", 2)
    for joint in ("nose", "left_index_tip", "right_hand_root"):
        ours, theirs = (each.joints[:, each.skeleton.index(joint)] for each in (found, whole))
        np.testing.assert_array_equal(ours, theirs)
    assert whole.skeleton.index("right_hand_root") == 33
