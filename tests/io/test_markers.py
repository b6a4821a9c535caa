"""Files of markers are bodies."""

import numpy as np
import pytest

import poseseek as ps
from poseseek import synthetic
from tests.io.bodies import trc_text

pytestmark = pytest.mark.filterwarnings("ignore::poseseek.io.LoadWarning")

JOINTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
# The labels at those joints, and then one on the thigh and one on the shank. * is L or R.
SETS = {
    "Plug-in Gait": "*SHO *ELB *WRA *ASI *KNE *ANK *THI *TIB",
    "CMU": "*SHO *ELB *WRB *FWT *KNE *ANK *THI *SHN",
    "IOR, short": "*A *ELB *WRA *GT *LE *LM *TH *SK",
    "Vicon Shogun": "*BSH *ELB *IWR *FWT *KNE *ANK *THI *SHN",
    "CAST": "*_SAE *_HLE *_RSP *_IAS *_FLE *_FAL *_TH1 *_SK1",
    "IOR": "*_CAJ *_HLE *_USP *_FTC *_FLE *_FAL *_TH *_SK",
    "Qualisys": "*ShoulderTop *ElbowOut *WristOut Waist*Front *KneeOut *AnkleOut *Thigh *Shin",
    "Motive": "*ShoulderBack *ElbowOut *WristIn Waist*Back *KneeOut *AnkleOut *Thigh *Shin",
    "Helen Hayes": "*.Shoulder *.Elbow *.Wrist *.ASIS *.Knee *.Ankle *.Thigh *.Shank",
    "OpenSim": "*.Acromium *.Elbow *.Wrist.Lat *.ASIS *.Knee.Lat *.Ankle.Lat *.Thigh.Upper "
    "*.Shank.Front",
    "OpenCap": "*_shoulder_study *_lelbow_study *_lwrist_study *HJC_study *_knee_study "
    "*_ankle_study *_thigh1_study *_sh1_study",
    "Human Body Model": "*SHO *LEE *LW *GTRO *LEK *LM *THI *TIB",
    "side last": "Acromion_* ElbowLat_* Wrist_* ASIS_* KneeLat_* AnkleLat_* Thigh_* Shank_*",
}
TAKE = synthetic.perform([("wave", 1), ("kick", 1), ("wave", 1.2)])
BODY = TAKE.recordings["synthetic"]


def markers(labels, prefix=""):
    """The synthetic performer's points and their labels."""
    points, names = [], []
    for side in ("left", "right"):
        at = [BODY.joints[:, BODY.skeleton.index(f"{side}_{joint}")] for joint in JOINTS]
        points += [*at, (at[3] + at[4]) / 2, (at[4] + at[5]) / 2]
        names += [prefix + label.replace("*", side[0].upper()) for label in labels.split()]
    return np.stack(points, axis=1), names


def loaded(folder, points, names, **hints):
    (folder / "take.trc").write_text(trc_text(points, names))
    return ps.load(folder / "take.trc", fps=BODY.fps, **hints)


def label_of(sequence, joint):
    return sequence.skeleton.labels[sequence.skeleton.index(joint)]


@pytest.mark.parametrize("prefix", ["", "Ann:", "251112_KUO_", "Rob", "S1"])
@pytest.mark.parametrize("labels", SETS.values(), ids=SETS)
def test_a_kinect_clip_finds_its_movement_among_markers(tmp_path, labels, prefix):
    points, names = markers(labels, prefix)
    take = loaded(tmp_path, points, names)
    assert (take.skeleton.kind, take.up) == ("body", "+y")
    np.testing.assert_allclose(take.joints, points, atol=1e-5)
    assert [take.skeleton.index(f"left_{joint}") for joint in JOINTS] == list(range(6))
    assert take.skeleton.anatomy.twins == (*range(8, 16), *range(8))
    assert set(take.skeleton.anatomy.joints_of("right leg")) == {12, 13, 14, 15}
    kick = TAKE.gestures[1]
    found = ps.search(TAKE.clip(kick), take)[0]
    assert abs(found.start - kick.start) <= 3
    assert found.distance < 0.1


def test_a_preset_as_a_hint_takes_the_markers_at_its_joints(tmp_path):
    points, names = markers(SETS["Qualisys"])
    take = loaded(tmp_path, points, names, skeleton="kinect20")
    np.testing.assert_allclose(take.select("left leg").joints[:, :2], points[:, 4:6], atol=1e-5)


def test_a_mirrored_clip_of_markers_is_found(tmp_path):
    take = loaded(tmp_path, *markers(SETS["Plug-in Gait"]))
    wave = TAKE.gestures[0]
    other = take.joints[wave.start : wave.stop, [*range(8, 16), *range(8)]] * [-1, 1, 1]
    found = ps.search(take.replace(joints=other), take, mirror=True, parts="left arm")[0]
    assert (found.mirrored, found.start) == (True, wave.start)


@pytest.mark.parametrize(("frames", "hip"), [(0, "LASI"), (5, "LASI"), (None, "LHJC")])
def test_a_joint_centre_counts_only_if_it_is_seen(tmp_path, frames, hip):
    points, names = markers(SETS["Plug-in Gait"])
    centres = np.full_like(points[:, :2], np.nan)
    centres[:frames] = points[:frames, [3, 11]] - [0, 0.05, 0]
    take = loaded(tmp_path, np.hstack([points, centres]), [*names, "LHJC", "RHJC"])
    assert label_of(take, "left_hip") == hip
    ps.save(tmp_path / "take.npz", take)
    with ps.Index(tmp_path / "index") as index:
        index.add(take)
        stored = index.entries()[0].skeleton
    for skeleton in (stored, ps.load(tmp_path / "take.npz").skeleton):
        assert skeleton.anatomy.names == take.skeleton.anatomy.names


def test_trials_of_one_set_meet_whichever_markers_they_show(tmp_path):
    points, names = markers(SETS["Plug-in Gait"])
    names += ["LKJC", "RKJC"]
    with_centres = loaded(tmp_path, np.hstack([points, points[:, [4, 12]]]), names)
    without = loaded(tmp_path, np.hstack([points, points[:, :2] * np.nan]), names)
    places = without.skeleton.anatomy.places_of(with_centres.skeleton.anatomy)
    assert [places[at] for at in (0, 16)] == [0, 4]


@pytest.mark.parametrize(
    ("path", "count", "knee", "hip"),
    [
        ("real/plug_in_gait.c3d", 159, "LFEO", "LFEP"),
        ("real/opencap.trc", 63, "LKnee", "LHip"),
        ("real/run.trc", 78, "LLFCv", "LASI"),
        ("made/plug_in_gait.trc", 16, "LKNE", "LASI"),
        ("made/empty_markers.trc", 20, "LLFC", "LASI"),
        ("made/animation_set.trc", 12, "LKneeOut", "WaistLFront"),
        ("made/vicon_outputs.csv", 8, "LKNE", "LASI"),
    ],
)
def test_laboratories_files(faults_dir, path, count, knee, hip):
    if path.endswith(".c3d"):
        pytest.importorskip("c3d")
    take = ps.load(faults_dir / path)
    assert (take.skeleton.kind, len(take.skeleton.joints)) == ("body", count)
    assert label_of(take, "left_knee").endswith(knee)
    assert label_of(take, "left_hip").endswith(hip)
    assert np.isfinite(take.joints[:, np.unique(take.skeleton.bones)]).any(axis=(0, 2)).all()
    assert take.skeleton.index("right_knee") in take.skeleton.anatomy.joints_of("right leg")


def test_legs_alone_are_a_body(faults_dir):
    legs = ps.load(faults_dir / "made/legs_only.trc").skeleton
    assert (legs.kind, len(legs.anatomy.joints_of("right leg"))) == ("body", 3)


def test_walks_of_different_sets_find_one_another(faults_dir, samples_dir):
    pytest.importorskip("c3d")
    walks = [faults_dir / "real/opencap.trc", samples_dir / "c3d/ezc3d_Qualisys.c3d"]
    walks = [ps.load(path) for path in (*walks, samples_dir / "bvh/cmu_12_01_walk.bvh")]
    others = [ps.load(faults_dir / "real/run.trc"), BODY]
    for walk in walks:
        step = walk[len(walk) // 4 :][: int(0.7 * walk.fps)]
        furthest = max(ps.search(step, each)[0].distance for each in walks)
        assert furthest < ps.search(step, others)[0].distance


def test_a_model_of_the_names_that_a_rig_would_mean_still_reads_its_files(tmp_path):
    points, names = markers(SETS["Qualisys"])
    take = loaded(tmp_path, points, names)
    once = {
        "LThigh": "left_hip",
        "LShin": "left_knee",
        "RThigh": "right_hip",
        "RShin": "right_knee",
    }
    earlier = ps.Skeleton([once.get(name, name) for name in names], [(6, 7), (14, 15), (6, 14)])
    assert take.skeleton.anatomy.places_of(earlier.anatomy) == list(range(16))
