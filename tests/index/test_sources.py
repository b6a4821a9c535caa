"""Files that are added again: after a change, with other options, or from another place."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import poseseek as ps
from poseseek.index import sources
from tests.index.conftest import make_format_1
from tests.systems import posix_only


@pytest.fixture(params=["format 2", "format 1"])
def project(request, tmp_path, takes, monkeypatch):
    """The working folder, with takes/ added to lib/. Its three files have one size."""
    (folder := tmp_path / "project/takes").mkdir(parents=True)
    monkeypatch.chdir(folder.parent)
    for number in range(3):
        ps.save(f"takes/{number}.npz", takes[number][:300])
    ps.Index("lib").add_files("takes", fps=120, metadata={"day": "1"})
    if request.param == "format 1":
        make_format_1(Path("lib"), repr([("fps", "np.float64(120.0)")]))
    return folder.parent


def listed(folder="lib"):
    return [(e.name, e.fps, e.metadata) for e in ps.Index(folder).entries()]


def as_added(folder):
    return [(Path(folder, f"{number}.npz").as_posix(), 120, {"day": "1"}) for number in range(3)]


def test_what_is_not_said_again_is_kept(run, project, takes):
    assert run("index", "add", "lib", "takes")[1].startswith("0 added, 3 unchanged")
    ps.save("takes/2.npz", takes[4])
    assert run("index", "add", "lib", "takes", "--meta", "subject=a")[1].startswith("3 added")
    assert listed() == [(name, 120, {"day": "1", "subject": "a"}) for name, *_ in as_added("takes")]
    assert len(ps.Index("lib")["takes/2.npz"]) == len(takes[4])
    run("index", "add", "lib", "takes", "--up", "+z", "--meta", "day=2")
    assert listed()[0][1:] == (120, {"day": "2", "subject": "a"})
    run("index", "add", "lib", "takes", "--forget-hint", "fps", "--forget-meta", "day")
    assert listed()[0][1:] == (30, {"subject": "a"})
    assert ps.Index("lib")["takes/0.npz"].up == "+z"
    assert "the hints are" in run("index", "add", "lib", "takes", "--forget-hint", "day")[2]


@pytest.mark.parametrize("spelled", [None, "<Skeleton 2 joints, 1 bones>", "open('ran', 'w')"])
def test_a_skeleton_of_ones_own_is_kept(tmp_path, rng, monkeypatch, spelled):
    monkeypatch.chdir(tmp_path)
    skeleton, index = ps.Skeleton(["top", "tip"], [(0, 1)]), ps.Index("lib")
    np.save("a.npy", rng.random((40, 2, 2)))
    index.add_files("a.npy", skeleton=skeleton, fps=10)
    if spelled:
        make_format_1(index.path, repr([("fps", "10"), ("skeleton", spelled)]))
    np.save("a.npy", rng.random((50, 2, 2)))
    assert index.add_files("a.npy").added == ["a.npy"]
    assert [(e.frames, e.fps, e.skeleton) for e in index.entries()] == [(50, 10, skeleton)]
    assert sorted(os.listdir()) == ["a.npy", "lib"]


def test_what_earlier_readers_misread_is_read_again(project, monkeypatch):
    def mended(path, **hints):
        found = describe(path, **hints)
        return found._replace(people=[found.people[0][:100]]) if path.stem == "1" else found

    describe = sources.describe
    monkeypatch.setattr(sources, "describe", mended)
    monkeypatch.setattr(sources.source_stamps, "READERS", 3)
    result = ps.Index("lib").add_files("takes")
    assert (result.added, len(result.unchanged)) == (["takes/1.npz"], 2)
    monkeypatch.setattr(sources, "describe", None)
    assert len(ps.Index("lib").add_files("takes").unchanged) == 3


def copy_without_times(source, target):
    shutil.copytree(source, target, copy_function=shutil.copy)


def move_without_times(source, target):
    copy_without_times(source, target)
    shutil.rmtree(source)


@pytest.mark.parametrize("move", [os.rename, move_without_times])
def test_a_renamed_folder(project, move):
    move("takes", "clips")
    result = ps.Index("lib").add_files("clips")
    assert (result.added, len(result.unchanged), result.failed) == ([], 3, {})
    assert listed() == as_added("clips")


def test_renamed_files(project):
    os.rename("takes/0.npz", "takes/first.npz")
    assert ps.Index("lib").add_files("takes").added == []
    assert [name for name, *_ in listed()] == ["takes/first.npz", "takes/1.npz", "takes/2.npz"]


@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize("move", [os.rename, move_without_times, copy_without_times])
def test_a_moved_or_copied_project(project, takes, monkeypatch, move, is_edited):
    monkeypatch.chdir(project.parent)  # Windows cannot move the working folder
    move(project, project.with_name("moved"))
    monkeypatch.chdir(project.with_name("moved"))
    if is_edited:
        ps.save("takes/2.npz", takes[5])
    result = ps.Index("lib").add_files("takes")
    assert (result.added, result.failed) == (["takes/2.npz"] * is_edited, {})
    assert listed() == as_added("takes")
    ps.Index("lib").verify()


def test_a_project_that_is_copied_and_added_by_whole_paths(project):
    copy_without_times(project, copy := project.with_name("copy"))
    assert ps.Index(copy / "lib").add_files(copy / "takes").added == []
    assert listed(copy / "lib") == as_added(copy / "takes")


def test_equal_files_that_both_exist_are_two_recordings(project):
    shutil.copytree("takes", "twins")
    assert len(ps.Index("lib").add_files("twins").added) == 3
    assert listed()[:3] == as_added("takes")


def test_other_files_of_the_same_names_and_sizes_are_new(project, takes):
    shutil.rmtree("takes")
    os.mkdir("day2")
    for number in range(3):
        ps.save(f"day2/{number}.npz", takes[number][100:400])
    assert len(ps.Index("lib").add_files("day2").added) == 3
    assert listed()[:3] == as_added("takes")


def test_lost_joints_are_missing_as_in_a_search_of_the_file(tmp_path, takes, wave, rng):
    joints = takes[0].joints.copy()
    joints[rng.random(joints.shape[:2]) < 0.05] = 0
    ps.save(path := tmp_path / "lost.npz", takes[0].replace(joints=joints))
    index = ps.Index()
    index.add_files(path)
    assert index.search(wave) == ps.search(wave, ps.load(path))


def test_a_failure_of_the_system_is_no_skipped_file(project, monkeypatch):
    def failing(path, **hints):
        raise OSError(errno.EMFILE, "Too many open files")

    monkeypatch.setattr(sources, "describe", failing)
    with pytest.raises(OSError, match="Too many"):
        ps.Index("lib").add_files("takes", fps=50)


@posix_only("has no ulimit")
def test_more_files_than_may_be_open(tmp_path, takes):
    def command(*arguments):
        line = ["sh", "-c", 'ulimit -n 1024 && exec "$@"', "sh", sys.executable, "-m", "poseseek"]
        hints = ["--skeleton", "kinect20", "--fps", "30", "--up", "+y"]
        done = subprocess.run([*line, *arguments, *hints], cwd=tmp_path, capture_output=True)
        assert (done.returncode, b"skipped" in done.stderr) == (0, False), done.stderr
        return done.stdout.decode()

    for number in range(1500):
        (folder := tmp_path / "clips" / "ab"[number // 750]).mkdir(parents=True, exist_ok=True)
        np.save(folder / f"{number}.npy", takes[number % 6].joints[number // 6 :][:12])
    assert command("index", "add", "lib", "clips").startswith("1500 added")
    for searched in "clips", "lib":
        assert "b/1499.npy" in command("search", "clips/b/1499.npy", searched, "-k", "1")
    command("train", "clips", "-o", "model.npz")
    assert (tmp_path / "model.npz").exists()


@pytest.mark.parametrize("in_python", [False, True])
@pytest.mark.parametrize("moved", ["nothing", "project", "copy", "index"])
def test_outputs_use_the_recordings_own_video(run, tmp_path, takes, monkeypatch, moved, in_python):
    for name, take in ("B", takes[1]), ("A", takes[0]):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        ps.save("take.npz", take[:300])
        Path("take.mp4").touch()
    ps.Index("lib").add(ps.load("take.npz")) if in_python else run(
        "index", "add", "lib", "take.npz"
    )
    monkeypatch.chdir(tmp_path / "B")
    own, index = tmp_path / "A", tmp_path / "A/lib"
    if moved == "index":
        index = index.rename(tmp_path / "B/lib")
    elif moved != "nothing":
        (os.rename if moved == "project" else move_without_times)(own, own := tmp_path / "C")
        index = own / "lib"
    assert run("search", "take.npz@50:110", index, "-o", "m.eaf")[0] == 0
    assert f'MEDIA_URL="{(own / "take.mp4").as_uri()}"' in Path("m.eaf").read_text()
