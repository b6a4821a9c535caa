import io
import zipfile

import numpy as np
import pytest

import poseseek as ps
from poseseek.io import LoadWarning, find_recordings
from tests.io.bodies import delimited, same, walker, wide_rows

KINECT = {"skeleton": "kinect20", "fps": 15, "up": "+y"}


@pytest.fixture
def joints(rng):
    return rng.normal(size=(12, 20, 3)).astype(np.float32)


def test_npy_is_named_as_given(tmp_path, joints):
    np.save(tmp_path / "a.npy", joints)
    loaded = ps.load(f"{tmp_path}/./a.npy", person=None, **KINECT)
    assert np.array_equal(loaded.joints, joints)
    assert (loaded.name, loaded.person, loaded.fps) == (f"{tmp_path.as_posix()}/./a.npy", None, 15)


@pytest.mark.parametrize("order", "CF")
def test_what_was_loaded_does_not_depend_on_the_file(tmp_path, order):
    path, joints = tmp_path / "a.npy", walker("kinect20", 400)
    np.save(path, np.asarray(joints, order=order))
    loaded = ps.load(path, **KINECT)
    np.save(path, loaded.joints[100:])
    assert np.array_equal(ps.load(path, **KINECT).joints, joints[100:])
    path.write_bytes(b"")
    assert np.array_equal(loaded.joints, joints)


def test_an_array_that_the_user_maps_is_not_copied(tmp_path):
    np.save(tmp_path / "a.npy", walker("kinect20"))
    mapped = np.load(tmp_path / "a.npy", mmap_mode="r")
    assert np.shares_memory(ps.load(mapped, **KINECT).joints, mapped)


@pytest.mark.parametrize("suffix", [".npy", ".npz"])
def test_pickles_are_refused(tmp_path, suffix):
    (np.save if suffix == ".npy" else np.savez)(tmp_path / f"a{suffix}", np.full((2, 20, 3), None))
    with pytest.raises(ValueError, match=r"a\.np.*bject"):
        ps.load(tmp_path / f"a{suffix}", **KINECT)


def test_an_ambiguous_shape_asks_for_the_skeleton(tmp_path, joints):
    np.save(tmp_path / "a.npy", joints * 0)
    with pytest.raises(ValueError, match=r"kinect20 or leap20.*skeleton="):
        ps.load(tmp_path / "a.npy")
    with pytest.raises(ValueError, match="17 joints for coco17, got 20"):
        ps.load(tmp_path / "a.npy", skeleton="coco17")


def test_everything_assumed_is_in_one_warning(tmp_path, rng):
    np.save(tmp_path / "a.npy", rng.normal(size=(5, 21, 3)))
    with pytest.warns(LoadWarning, match=r"30 fps.*fps=.*-y.*up=") as caught:
        ps.load(tmp_path / "a.npy", skeleton="hand21")
    assert len(caught) == 1
    assert caught[0].filename == __file__


def test_pixels_with_a_score_are_two_dimensional(tmp_path, rng):
    values = rng.uniform(0.1, 1, size=(5, 17, 3)) * [640, 480, 1]
    values[2, 3] = 0
    np.save(tmp_path / "a.npy", values)
    loaded = ps.load(tmp_path / "a.npy", skeleton="coco17", fps=30)
    assert loaded.dimensions == 2
    assert np.argwhere(np.isnan(loaded.joints[..., 0])).tolist() == [[2, 3]]


def test_save_round_trips_people(tmp_path, joints):
    skeleton = ps.Skeleton([f"p{i}" for i in range(20)], [(0, 1), (5, 2)], name="mine")
    ann = ps.PoseSequence(joints, skeleton, fps=29.97, up="-z", person="ann")
    ps.save(tmp_path / "a.npz", [ann[:4].replace(person="bo"), ann])
    first, second = ps.load_all(tmp_path / "a.npz")
    assert (first.person, second.person, first.fps, first.up) == ("ann", "bo", 29.97, "-z")
    assert (first.skeleton, first.skeleton.name) == (skeleton, "mine")
    assert np.array_equal(first.joints, joints)
    assert len(ps.load(tmp_path / "a.npz", person="bo")) == 4
    with pytest.raises(ValueError, match=r"2 people.*'ann', 'bo'"):
        ps.load(tmp_path / "a.npz")


def test_a_failed_save_keeps_the_old_file(tmp_path, joints, monkeypatch):
    sequence = ps.PoseSequence(joints, "kinect20")
    ps.save(tmp_path / "a.npz", sequence)
    monkeypatch.setattr("os.fsync", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        ps.save(tmp_path / "a.npz", sequence[:2])
    assert [path.name for path in tmp_path.iterdir()] == ["a.npz"]
    assert len(ps.load(tmp_path / "a.npz")) == 12


def test_save_replaces_only_its_own_files(run, tmp_path, joints):
    sequence, path = ps.PoseSequence(joints, "kinect20"), tmp_path / "a.npz"
    ps.save(tmp_path / "own.npz", [sequence, sequence])
    with np.load(tmp_path / "own.npz") as own:
        annotated = {**own, "notes": np.arange(3)}
    ps.save(tmp_path / "own.npz", sequence[:2])
    for arrays in ({"joints": joints}, annotated):
        np.savez(path, **arrays)
        before = path.read_bytes()
        with pytest.raises(FileExistsError, match="not an earlier output"):
            ps.save(path, sequence)
        assert path.read_bytes() == before
    assert run("extract", tmp_path / "own.npz", "-o", path, "--force")[0] == 0
    assert len(ps.load(path)) == 2


def test_a_later_version_is_refused(tmp_path):
    np.savez(tmp_path / "a.npz", poseseek_version=2)
    with pytest.raises(ValueError, match="version 1, got 2"):
        ps.load(tmp_path / "a.npz")


def test_another_program_s_archive(tmp_path, joints):
    np.savez_compressed(tmp_path / "a.npz", xyz=joints, fps=50, skeleton="leap20")
    loaded = ps.load(tmp_path / "a.npz")
    assert (loaded.fps, loaded.skeleton.name) == (50, "leap20")
    np.savez(tmp_path / "b.npz", one=joints, two=joints[:3])
    with pytest.raises(ValueError, match=r"one, two.*key="):
        ps.load(tmp_path / "b.npz", **KINECT)
    assert len(ps.load(tmp_path / "b.npz", key="two", **KINECT)) == 3


def test_a_declared_shape_is_not_trusted(tmp_path):
    header = io.BytesIO()
    declared = {"descr": "<f4", "fortran_order": False, "shape": (10**12, 20, 3)}
    np.lib.format.write_array_header_1_0(header, declared)
    (tmp_path / "a.npy").write_bytes(header.getvalue())
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("joints.npy", header.getvalue())
    for name in ("a.npy", "a.npz"):
        with pytest.raises(ValueError, match=name):
            ps.load(tmp_path / name, **KINECT)


def test_data_set_files_load_with_only_a_frame_rate(data_dir, utkinect, sfinge3d):
    for name, expected in utkinect.recordings.items():
        loaded = ps.load(data_dir / f"utkinect/joints/joints_{name}.txt", fps=15)
        assert (loaded.skeleton.name, loaded.up) == ("kinect20", "+y")
        np.testing.assert_allclose(loaded.joints, expected.joints, rtol=1e-6)
    for name, expected in sfinge3d.recordings.items():
        loaded = ps.load(data_dir / f"sfinge3d/Sequences/{name}.txt", fps=20)
        assert (loaded.skeleton.name, loaded.up) == ("leap20", "+y")
        np.testing.assert_allclose(loaded.joints, expected.joints, rtol=1e-6)
    clip = next((data_dir / "sfinge3d/Dictionary/1").glob("*.txt"))
    assert ps.load(clip, fps=20).skeleton.name == "leap20"
    hand = data_dir / "shrec17/gesture_1/finger_1/subject_1/essai_1/skeletons_world.txt"
    assert ps.load(hand, fps=30).skeleton.name == "realsense22"


def test_folders_expand_to_recordings(tmp_path, joints):
    (tmp_path / "deep").mkdir()
    for name in ("10.npy", "2.npy", "deep/1.npy", ".hidden.npy"):
        np.save(tmp_path / name, joints)
    np.savetxt(tmp_path / "rows.txt", joints.reshape(12, -1))
    (tmp_path / "notes.txt").write_text("Take 2 was the best, at 1.5 m.\n")
    found = find_recordings([tmp_path, tmp_path / "2.npy"])
    names = [path.relative_to(tmp_path).as_posix() for path in found]
    assert names == ["2.npy", "10.npy", "deep/1.npy", "rows.txt"]
    with pytest.raises(FileNotFoundError, match="absent"):
        find_recordings(tmp_path / "absent")


@pytest.fixture(params=["array", "flat", "scored", "npy", "npz", "csv"])
def reloaded(request, tmp_path):
    """reloaded(points) gives COCO's 2D points after a way through one kind of source."""

    def through(points):
        source, rows = tmp_path / f"a.{request.param}", points.reshape(len(points), -1)
        if request.param == "csv":
            source.write_text(delimited(wide_rows(points, ps.Skeleton.preset("coco17").joints)))
        elif request.param in ("npy", "npz"):
            (np.save if request.param == "npy" else np.savez)(source, points)
        elif request.param == "scored" and np.ptp(points) > 30:
            source = np.dstack([points, np.full(points.shape[:2], 0.3)])
        else:
            source = rows if request.param == "flat" else points
        before = points.copy()
        loaded = ps.load(source, skeleton="coco17", fps=30, up="-y")
        np.testing.assert_array_equal(points, before)
        return loaded.joints

    return through


@pytest.mark.parametrize("scale", [1, 1 / 640])
@pytest.mark.parametrize("mark", [0, -1])
@pytest.mark.parametrize("frames", [slice(10, 20), slice(None)])
def test_lost_points_in_a_picture_are_missing(reloaded, scale, mark, frames):
    expected = walker(pixels=True) * scale
    expected[30, 3, 1] = -31 * scale  # off the screen
    expected[frames, 9] = np.nan
    same(reloaded(np.nan_to_num(expected, nan=mark)), expected)


@pytest.mark.parametrize("kind", ["pelvis", "rig", "corner", "start"])
def test_centred_points_are_kept(reloaded, kind):
    points = walker(pixels=True)
    points -= points[0, 11] if kind == "start" else points[:, 11:12]
    if kind == "rig":
        points[:, 12:15] = 0
    points = np.abs(points) if kind == "corner" else points
    same(reloaded(points), points)


def test_only_lost_points_cause_a_copy_and_saved_zeros_stay(tmp_path):
    points = walker(pixels=True)
    assert np.shares_memory(ps.load(points, skeleton="coco17", fps=30).joints, points)
    points[3, 9] = 0
    ps.save(tmp_path / "a.npz", ps.PoseSequence(points, "coco17"))
    np.testing.assert_array_equal(ps.load(tmp_path / "a.npz").joints, points)
