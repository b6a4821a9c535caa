"""SLEAP's projects beside sleap-io's reading of them, and sleap-anipose's points."""

import numpy as np
import pytest

import poseseek as ps
from poseseek.io import find_recordings
from tests.io.bodies import same, walker
from tests.io.stored import MOUSE, PARTS, write_slp

h5py = pytest.importorskip("h5py")
sleap = pytest.importorskip("sleap_io")

SKELETON = sleap.Skeleton(list(PARTS), [(PARTS[0], part) for part in PARTS[1:]])
TRACKS = [sleap.Track("f"), sleap.Track("m")]


def predicted(pose, track=None, skeleton=SKELETON, score=1.0):
    return sleap.PredictedInstance.from_numpy(
        pose, skeleton, np.full(len(pose), score), track=track
    )


def pair():
    return [[predicted(pose + 300 * i, TRACKS[i]) for i in (0, 1)] for pose in MOUSE]


def same_as_sleap_io(path):
    labels = sleap.load_slp(str(path), open_videos=False)
    expected = labels.numpy()
    people = {one.person: one.joints for one in ps.load_all(path, fps=30)}
    assert len(people) == expected.shape[1]
    for place, name in enumerate([track.name for track in labels.tracks] or [None]):
        same(people[name], expected[:, place])


@pytest.mark.parametrize("is_linked", [False, True])
@pytest.mark.parametrize("place", [0, 2])
def test_a_user_s_instance_replaces_the_prediction_on_its_track(tmp_path, is_linked, place):
    frames = pair()
    user = sleap.Instance.from_numpy(MOUSE[4] + 7, SKELETON, track=TRACKS[0])
    user.from_predicted = frames[4][0] if is_linked else None
    frames[4].insert(place, user)
    same_as_sleap_io(write_slp(tmp_path / "a.slp", frames))


def test_a_lone_animal_s_correction_needs_no_track(tmp_path):
    frames = [[predicted(pose)] for pose in MOUSE]
    for index in range(3, 20):
        frames[index].append(sleap.Instance.from_numpy(MOUSE[index] + 7, SKELETON))
    same_as_sleap_io(write_slp(tmp_path / "a.slp", frames))


def test_an_untracked_instance_leaves_the_tracks_their_names(tmp_path):
    frames = pair()
    frames[4].append(predicted(MOUSE[4] + 900))
    frames[9][1].track = None
    path = write_slp(tmp_path / "a.slp", frames)
    same(ps.load(path, fps=30, person="f").joints, MOUSE)
    same(ps.load(path, fps=30, person="m").joints, MOUSE + 300)


def test_each_instance_has_the_nodes_of_its_own_skeleton(tmp_path):
    other = sleap.Skeleton(["tailbase", "horn", "snout"], [("horn", "snout")])
    frames = [[predicted(p, TRACKS[0]), predicted(p[:3] + 300, TRACKS[1], other)] for p in MOUSE]
    loaded = ps.load(write_slp(tmp_path / "a.slp", frames), fps=30, person="m")
    places = [loaded.skeleton.joints.index(name) for name in other.node_names]
    same(loaded.joints[:, places], MOUSE[:, :3] + 300)
    assert np.isnan(np.delete(loaded.joints, places, axis=1)).all()

    video = sleap.Video("a.mp4", open_backend=False)
    labelled = [sleap.LabeledFrame(video, i, own[1:]) for i, own in enumerate(frames)]
    sleap.save_slp(sleap.Labels(labelled, skeletons=[SKELETON, other]), str(tmp_path / "b.slp"))
    assert list(ps.load(tmp_path / "b.slp", fps=30).skeleton.joints) == other.node_names


def test_the_video_s_rate(tmp_path):
    path = write_slp(tmp_path / "a.slp", pair(), fps=47.5, filename="a.mp4", shape=[30, 9, 9, 1])
    sleap.save_analysis_h5(sleap.load_slp(str(path), open_videos=False), str(tmp_path / "a.h5"))
    assert ps.load(path, person="f").fps == ps.load(tmp_path / "a.h5", person="f").fps == 47.5


def test_versions(tmp_path):
    path = write_slp(tmp_path / "a.slp", pair())
    with h5py.File(path, "r+") as file:
        file["metadata"].attrs["format_id"] = 1.0
        rows = file.pop("instances")[()]
        file["instances"] = rows[list(rows.dtype.names[:9])]
    same_as_sleap_io(path)
    same(ps.load(path, fps=30, person="f").joints, MOUSE - 0.5)
    with h5py.File(path, "r+") as file:
        file["metadata"].attrs["format_id"] = 3.0
    with pytest.raises(ValueError, match="version 3 is too new"):
        ps.load(path)


@pytest.mark.parametrize("suffix", ["slp", "h5"])
def test_scores(tmp_path, suffix):
    def load(scores):
        frames = [[predicted(pose, score=score)] for pose, score in zip(MOUSE, scores, strict=True)]
        frames[2] = [sleap.Instance.from_numpy(MOUSE[2], SKELETON)]
        labels = sleap.load_slp(str(write_slp(tmp_path / "a.slp", frames)), open_videos=False)
        sleap.save_analysis_h5(labels, str(tmp_path / "a.h5"))
        return ps.load(tmp_path / f"a.{suffix}", fps=30, min_confidence=0.5).joints

    assert np.isnan(load([0.4, *[1] * 29])).any(axis=(1, 2)).nonzero()[0].tolist() == [0]
    same(load([0] * 30), MOUSE)


@pytest.mark.parametrize("is_named", [False, True])
def test_triangulated_points(tmp_path, is_named):
    body = walker(frames=20)
    with h5py.File(tmp_path / "points3d.h5", "w") as file:
        file["tracks"], file["frames"] = np.stack([body, body + 90], axis=1), [5, 25]
        if is_named:
            file["node_names"] = list(ps.Skeleton.preset("coco17").joints)
    assert find_recordings(tmp_path) == [tmp_path / "points3d.h5"]
    loaded = ps.load(tmp_path / "points3d.h5", fps=30, person="1")
    assert (loaded.skeleton.name, loaded.up) == ("coco17", "+y")
    same(loaded.joints[5:], body + 90)


def test_sleap_anipose_s_layout(faults_dir):
    with h5py.File(path := faults_dir / "made/points3d.h5") as file:
        same(ps.load(path, fps=30).joints, file["tracks"][:, 0])
