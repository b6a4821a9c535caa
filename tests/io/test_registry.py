"""Formats that a program adds, and what is found in folders."""

import errno

import numpy as np
import pytest

import poseseek as ps
from poseseek.io import Format, LoadWarning, Parsed, find_recordings, register_format, registry
from tests.io.bodies import delimited, same, walker, wide_rows

NAMES = ps.Skeleton.preset("kinect20").joints


@pytest.fixture(autouse=True)
def _built_in_formats_only(monkeypatch):
    monkeypatch.setattr(registry, "_formats", registry._formats)


def read_raw(path, hints):
    joints = np.frombuffer(path.read_bytes()[4:], "<f4").reshape(-1, 20, 3)
    return Parsed({"0": joints}, NAMES, fps=50)


def write_raw(path, joints):
    path.write_bytes(b"RAW!" + joints.astype("<f4").tobytes())


def test_an_added_format_is_loaded_found_and_indexed(tmp_path):
    register_format(Format("raw", read_raw, (".raw",)))
    joints = walker("kinect20")[..., [0, 2, 1]] + 500
    joints[5, 7] = np.nan
    write_raw(tmp_path / "a.raw", np.nan_to_num(joints))
    found = ps.io.describe(tmp_path / "a.raw")
    assert (found.format, found.people[0].fps, found.people[0].up) == ("raw", 50, "+z")
    same(found.people[0].joints, joints)
    assert ps.Index().add_files(tmp_path).added == [(tmp_path / "a.raw").as_posix()]


def test_an_added_format_shares_an_ending_with_a_built_in_one(tmp_path):
    register_format(Format("raw", read_raw, (".dat",), lambda p: p.read_bytes()[:4] == b"RAW!"))
    write_raw(tmp_path / "a.dat", walker("kinect20"))
    (tmp_path / "b.dat").write_text(delimited(wide_rows(walker("kinect20"), NAMES)))
    assert [ps.io.describe(path).format for path in find_recordings(tmp_path)] == ["raw", "table"]


def test_bad_formats_are_refused():
    with pytest.raises(ValueError, match="built-in"):
        register_format(Format("bvh", read_raw))
    with pytest.raises(ValueError, match="suffixes"):
        Format("raw", read_raw, ".raw")


@pytest.mark.parametrize(
    ("tracks", "cause"),
    [
        ({"0": np.ones((5, 60))}, "frames, points, 2 or 3"),
        ({"0": np.ones((5, 20, 3)), "1": np.ones((5, 19, 3))}, "same points"),
    ],
)
def test_what_an_added_reader_returns_is_checked(tmp_path, tracks, cause):
    register_format(Format("raw", lambda path, hints: Parsed(tracks), (".raw",)))
    (tmp_path / "a.raw").touch()
    with pytest.raises(ValueError, match=cause):
        ps.load_all(tmp_path / "a.raw")


def test_a_video_gives_way_to_any_poses_of_its_name(tmp_path):
    (tmp_path / "s.csv").write_text(delimited(wide_rows(walker("kinect20"), NAMES)))
    (tmp_path / "s.mp4").touch()
    assert find_recordings(tmp_path) == [tmp_path / "s.csv"]


def test_files_that_need_an_extra_do_not_stop_a_folder(tmp_path):
    register_format(Format("raw", read_raw, (".raw",), needs=("no_such_module", "raw")))
    (tmp_path / "a.raw").touch()
    np.save(tmp_path / "b.npy", walker())
    with pytest.warns(LoadWarning, match=r"1 raw file.*\.\[raw\]"):
        assert find_recordings(tmp_path) == [tmp_path / "b.npy"]


@pytest.mark.parametrize(("code", "status"), [(errno.EMFILE, 1), (errno.EIO, 1), (errno.EACCES, 0)])
def test_a_failure_of_the_system_is_no_skipped_file(run, tmp_path, code, status):
    def read(path, hints):
        raise OSError(code, "it failed")

    register_format(Format("raw", read, (".raw",)))
    (tmp_path / "a.raw").touch()
    np.save(tmp_path / "b.npy", walker())
    result = run("search", tmp_path / "b.npy", tmp_path, "--fps", 30)
    assert result[0] == status
    assert ("skipped" in result[2]) == (status == 0)


@pytest.mark.parametrize(
    ("ending", "module"),
    [("npy", "numpy"), ("npz", "numpy"), ("h5", "h5py"), ("nwb", "h5py"), ("parquet", "pyarrow")],
)
def test_a_damaged_file_in_a_folder_is_reported_and_not_passed_over(tmp_path, ending, module):
    pytest.importorskip(module)
    (path := tmp_path / f"take.{ending}").write_bytes(b"\x01damaged")
    assert ps.io.find_recordings(tmp_path) == [path]
    with pytest.raises(ValueError, match="take"):
        ps.load(path)
