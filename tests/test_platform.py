"""What tends to break on Windows: odd names, wildcards, closed pipes, and files that are in use."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import typer
from numpy.testing import assert_array_equal

import poseseek as ps
from poseseek import _platform, cli, synthetic
from poseseek.cli.wildcards import expand_wildcards


@pytest.fixture(scope="module")
def take():
    """Long enough that an index maps it."""
    return synthetic.perform([("wave", 1), ("kick", 1)] * 16).recordings["synthetic"]


def command(*arguments, folder):
    line = [sys.executable, "-m", "poseseek", *map(str, arguments)]
    done = subprocess.run(line, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode("utf-8")


def test_odd_names_in_full_paths_with_a_range(tmp_path, take):
    (folder := tmp_path / "données 手話 #1 100%").mkdir()
    ps.save(file := folder / "жест@2.npz", take)
    ps.Index(folder / "índice").add_files(file)
    printed = command("search", f"{file}@40:70", folder / "índice", "-k", 1, folder=tmp_path)
    assert file.as_posix() in printed


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("search q [1]*.bvh none*", "search q [1]a.bvh [1]b.bvh none*"),
        ("search q --all in/?.bvh", "search q --all in/c.bvh"),
        ("search q --only in/* in/* --exclude=*", "search q --only in/* in/c.bvh --exclude=*"),
        ("index add --skeleton * new in/*", "index add --skeleton * new in/c.bvh"),
    ],
)
def test_wildcards_stand_for_files_except_in_an_options_value(
    tmp_path, monkeypatch, typed, expected
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    for name in "[1]b.bvh", "[1]a.bvh", "1c.bvh", "in/c.bvh":
        (tmp_path / name).touch()
    assert expand_wildcards(typed.split(), typer.main.get_command(cli.app)) == expected.split()


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("options", [[], ["--json"]], ids=["table", "json"])
def test_a_pipe_that_is_closed_early_is_not_complained_of(tmp_path, take, options, unbuffered):
    ps.save(file := tmp_path / "a.npz", take[:30])
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [sys.executable, "-m", "poseseek", "info", file, *options],
        env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
        stdin=subprocess.DEVNULL,
        stdout=writing,
        stderr=subprocess.PIPE,
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


def test_compact_leaves_a_recording_in_use_whole_and_frees_its_space_later(tmp_path, take):
    index = ps.Index(tmp_path)
    index.add([take.replace(name="gone"), take.replace(name="kept")])
    [old] = tmp_path.glob("shards/*.poses")
    in_use = index["gone"]
    index.remove("gone")
    index.compact()
    index.verify()
    assert_array_equal(in_use.joints, take.joints)
    assert_array_equal(index["kept"].joints, take.joints)
    del in_use
    index.compact()
    assert not old.exists()


def test_an_index_that_has_been_searched_can_be_deleted(tmp_path, take):
    index = ps.Index(tmp_path / "index")
    index.add(take)
    assert index.search(take[40:70])
    shutil.rmtree(index.path)
    assert not list(tmp_path.iterdir())


def test_a_folders_lock_has_one_holder_and_leaves_nothing(tmp_path):
    def hold(_):
        with _platform.locked_folder(tmp_path):
            (tmp_path / "mine").mkdir()
            (tmp_path / "mine").rmdir()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(hold, range(40)))
    assert not list(tmp_path.iterdir())
