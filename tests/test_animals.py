"""Animals have standard names and an outline, and laboratories' skeletons meet."""

import numpy as np
import pytest

import poseseek as ps
from poseseek.io.owners import owners_of
from poseseek.pose.bones import derived_bones

pytestmark = pytest.mark.filterwarnings("ignore::poseseek.io.LoadWarning")

# Each standard name, where it is on a mouse that faces +x, and what four laboratories call it.
MOUSE = {
    "nose": ((50, 0), "Nose", "snout", "nose", "Snout"),
    "left_ear": ((32, 9), "Left Ear", "leftear", "left_earbase", "EarL"),
    "right_ear": ((32, -9), "Right Ear", "rightear", "right_earbase", "EarR"),
    "neck": ((24, 0), None, "neck", "neck_base", None),
    "spine": ((0, 0), "Mid-Back", None, "back_middle", "SpineM"),
    "left_hip": ((-25, 14), "Left_bhip", "lefthip", "back_left_thai", None),
    "right_hip": ((-25, -14), "Right_bhip", "righthip", "back_right_thai", None),
    "left_front_paw": ((20, 17), None, None, "front_left_paw", "ForepawL"),
    "right_front_paw": ((20, -17), None, None, "front_right_paw", "ForepawR"),
    "tail_base": ((-48, 0), "Tailbase", "tail", "Root of tail", "Tail(base)"),
    "tail_tip": ((-120, 0), "Tail", None, "tail_end", "Tail(end)"),
}
LABORATORIES = range(1, 5)


def mouse(laboratory, dimensions=2):
    """It stands, runs, turns on the spot and stands again, for 40 frames each."""
    points = {row[laboratory]: row[0] for row in MOUSE.values() if row[laboratory]}
    phase = np.arange(160) // 40
    turn = np.exp(1j * np.cumsum(0.12 * (phase == 2)))
    path = np.cumsum(5 * (phase == 1) * turn) + 500 + 500j
    flat = path[:, None] + turn[:, None] * [complex(*point) for point in points.values()]
    joints = np.stack([flat.real, flat.imag, np.full(flat.shape, 9)], axis=2)[..., :dimensions]
    skeleton = ps.Skeleton(points, derived_bones(list(points)))
    return ps.PoseSequence(joints, skeleton, up="+z" if dimensions == 3 else None)


@pytest.mark.parametrize("laboratory", LABORATORIES)
def test_standard_names_and_outline(laboratory):
    skeleton = mouse(laboratory).skeleton
    names = skeleton.anatomy.names
    assert names == tuple(name for name, row in MOUSE.items() if row[laboratory])
    bones = {frozenset((names[start], names[end])) for start, end in skeleton.bones}
    assert {"nose", "left_ear"} in bones
    assert not bones & {frozenset(("nose", rear)) for rear in ("tail_base", "tail_tip")}
    assert set().union(*bones) == set(names)
    # Joining individuals names their points so.
    assert ps.Skeleton(names, skeleton.bones).anatomy.names == names


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("theirs", LABORATORIES)
@pytest.mark.parametrize("ours", LABORATORIES)
def test_laboratories_meet(ours, theirs, dimensions):
    for start in (40, 80):
        found = ps.search(
            mouse(ours, dimensions)[start + 5 : start + 35], mouse(theirs, dimensions)
        )
        assert start - 3 <= found[0].start < found[0].stop <= start + 43


@pytest.mark.parametrize("part", ["head", "tail", "trunk", "left arm"])
def test_an_animal_s_parts_can_be_searched(part):
    take = mouse(3)
    assert ps.search(take[85:115], take, parts=part)[0].distance < 1e-3


def test_names_meet_without_their_separators():
    ours, theirs = (ps.Skeleton(["a", name], [(0, 1)]).anatomy for name in ("Mid-Rib", "midrib"))
    assert ours.places_of(theirs) == [0, 1]


def test_real_mice_meet(data_dir, faults_dir, samples_dir):
    paths = [data_dir / "freezing/mouse.csv", faults_dir / "real/two_mice.csv"]
    paths += [samples_dir / "deeplabcut/deepof_single.csv", data_dir / "rats/poses/1.csv"]
    animals = [ps.load_all(path)[0] for path in paths]
    for animal in animals:
        clip = animal[len(animal) // 2 :][:30]
        assert all(ps.search(clip, other) for other in animals)


def test_simba_s_pair(faults_dir):
    first, second = ps.load_all(faults_dir / "made/simba_pair.csv")
    assert {first.person, second.person} == {"1", "2"}
    assert (first.skeleton.kind, len(first.skeleton.joints)) == ("animal", 8)


@pytest.mark.parametrize(
    ("names", "people"),
    [
        ("Nose_1 Tail_base_1 Nose_2 Tail_base_2 corner", {"1", "2", ""}),
        ("Simon_Nose_1 Simon_Tail_base_1 JJ_Nose_2 JJ_Tail_base_2", {"Simon", "JJ"}),
        ("Head1 Head2 Hip1 Hip2 ArmL1 ArmL2", set()),
        ("nose Spine_1 Spine_2 Tail_1 Tail_2", set()),
        ("nose_1 nose_2 eye_1 eye_2 lip_1 lip_2", set()),
    ],
)
def test_numbers_that_mean_individuals(names, people):
    assert {owner for owner, _ in owners_of(names.split()) or ()} == people
