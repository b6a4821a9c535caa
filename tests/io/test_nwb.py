"""NWB files with ndx-pose."""

import numpy as np
import pytest

import poseseek as ps
from poseseek.io import LoadWarning, find_recordings
from tests.io.bodies import same
from tests.io.stored import MOUSE, PARTS, nwb_series, same_recording, write_nwb

h5py = pytest.importorskip("h5py")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

SECONDS = 100 + np.arange(30) / 25
LINKED = [one | {"timestamps": "linked" if i else SECONDS} for i, one in enumerate(nwb_series())]


def test_a_real_file_equals_the_file_that_it_was_made_from(faults_dir):
    same_recording(faults_dir / "real/ndx_pose.nwb", faults_dir / "real/deeplabcut.h5")
    with pytest.warns(LoadWarning, match="has no frame rate"):  # its times are frame numbers
        ps.load(faults_dir / "real/ndx_pose.nwb")


@pytest.mark.parametrize(
    "series",
    [
        nwb_series(rate=25.0, starting_time=7.0),
        nwb_series(timestamps=SECONDS),
        LINKED,
        nwb_series(timestamps=np.r_[SECONDS[:-3], 0, 0, 0]),
        nwb_series((MOUSE - 5) * 4, rate=25.0, conversion=0.25, offset=5.0),
        nwb_series(rate=25.0, confidence=np.zeros(30)),
    ],
    ids=["rate", "stamps", "linked", "last stamps 0", "conversion", "no scores"],
)
def test_times_and_units(tmp_path, series):
    loaded = ps.load(write_nwb(tmp_path / "a.nwb", {"mouse": series}))
    assert loaded.fps == 25
    same(loaded.joints, MOUSE)


@pytest.mark.parametrize("is_old", [False, True])
def test_nodes_and_edges(tmp_path, is_old):
    path = write_nwb(
        tmp_path / "a.nwb",
        {"a": nwb_series(rate=25.0)},
        edges=[(3, 0), (3, 1), (3, 2)],
        spell=lambda part: "PoseEstimationSeries" + part.title().replace(" ", ""),
    )
    if is_old:
        with h5py.File(path, "r+") as file:
            for name in ("nodes", "edges"):
                file.move(
                    f"processing/skeletons/Skeletons/mouse/{name}", f"processing/behavior/a/{name}"
                )
            del file["processing/behavior/a/mouse"]
    loaded = ps.load(path)
    assert loaded.skeleton.joints[0] == "snout"
    assert {frozenset(bone) for bone in loaded.skeleton.bones} == {
        frozenset((3, i)) for i in range(3)
    }
    same(loaded.joints, MOUSE)


def test_confidence(tmp_path):
    scores = np.where(np.arange(30) == 4, 0.9, 1)
    path = write_nwb(tmp_path / "a.nwb", {"a": nwb_series(rate=25.0, confidence=scores)})
    assert np.isnan(ps.load(path, min_confidence=0.95).joints).any(axis=(1, 2)).nonzero()[0] == [4]


def test_individuals_who_are_seen_at_different_times(tmp_path):
    seen = np.r_[0:9, 12:24]
    groups = {
        "Ann": nwb_series(MOUSE[seen], timestamps=SECONDS[seen]),
        "Bo": nwb_series(MOUSE[6:] + 300, rate=25.0, starting_time=SECONDS[6]),
    }
    people = {one.person: one for one in ps.load_all(write_nwb(tmp_path / "a.nwb", groups))}
    assert {(len(one), one.fps) for one in people.values()} == {(30, 25)}
    same(people["Ann"].joints[seen], MOUSE[seen])
    same(people["Bo"].joints[6:], MOUSE[6:] + 300)
    assert np.isnan(people["Ann"].joints[9:12]).all()


def test_cameras_and_videos_are_chosen_by_key(tmp_path):
    groups = {"left": nwb_series(rate=25.0), "right": nwb_series(rate=60.0)}
    path = write_nwb(tmp_path / "a.nwb", groups)
    with pytest.raises(ValueError, match=r"differ in their rates .* key="):
        ps.load(path)
    assert ps.load(path, key="right").fps == 60
    path = write_nwb(tmp_path / "b.nwb", groups, module="SLEAP_VIDEO_{}".format)
    with pytest.raises(ValueError, match="holds the videos"):
        ps.load(path)
    assert ps.load(path, key="SLEAP_VIDEO_left").fps == 25


@pytest.mark.filterwarnings("ignore")
def test_a_file_that_sleap_io_writes(tmp_path):
    sleap = pytest.importorskip("sleap_io")
    skeleton, tracks = (
        sleap.Skeleton(list(PARTS), name="mouse"),
        [sleap.Track("f"), sleap.Track("m")],
    )
    video, points = sleap.Video("a.mp4", open_backend=False), MOUSE.copy()
    points[5, 1] = points[:2, 2] = np.nan
    instance = sleap.PredictedInstance.from_numpy
    frames = [
        sleap.LabeledFrame(
            video,
            index,
            [instance(pose + 300 * i, skeleton, np.ones(4), track=tracks[i]) for i in (0, 1)],
        )
        for index, pose in enumerate(points)
    ]
    sleap.save_nwb(sleap.Labels(frames), tmp_path / "a.nwb", nwb_format="predictions")
    same(ps.load(tmp_path / "a.nwb", person="m").joints, points + 300)


def test_times_that_go_back(tmp_path):
    path = write_nwb(tmp_path / "a.nwb", {"a": nwb_series(timestamps=np.roll(SECONDS, 5))})
    with pytest.raises(ValueError, match="do not rise at sample 5"):
        ps.load(path)


def test_files_without_poses_are_passed_over(tmp_path):
    write_nwb(tmp_path / "spikes.nwb", {})
    write_nwb(tmp_path / "mouse.nwb", {"a": nwb_series(rate=25.0)})
    (tmp_path / "cut.nwb").write_bytes((tmp_path / "mouse.nwb").read_bytes()[:5000])
    assert [path.stem for path in find_recordings(tmp_path)] == ["cut", "mouse"]
    with pytest.raises(ValueError, match="no PoseEstimationSeries"):
        ps.load(tmp_path / "spikes.nwb")
