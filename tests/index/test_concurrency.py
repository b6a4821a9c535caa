import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

import poseseek as ps
from poseseek.index import forks
from tests.forking import forked
from tests.systems import needs_fork

# Says what it is about to do and what it has done, for ever.
WRITER = """
import itertools, random, sys
import poseseek as ps
from poseseek.index import writer
writer.SHARD_FRAMES = 900
index, take, prefix = ps.Index(sys.argv[1]), ps.load(sys.argv[2]), sys.argv[3]
random.seed(prefix)
for step in itertools.islice(itertools.count(), int(sys.argv[4])):
    own = [name for name in index.names if name.startswith(prefix[0])]
    action = random.choice(["add", "add", "remove", "compact"]) if len(own) > 3 else "add"
    action = "remove" if len(own) > 12 else action
    name = random.choice(own) if action == "remove" else f"{prefix}-{step}-{random.randrange(300)}"
    print("begin", action, name, flush=True)
    if action == "add":
        index.add(take[int(name.split("-")[2]):], name=name)
    elif action == "remove":
        index.remove(name)
    else:
        index.compact()
    print("done", action, name, flush=True)
"""


@pytest.fixture
def start_writer(tmp_path, takes):
    ps.save(tmp_path / "take.npz", takes[0])

    def start(prefix, steps=10**9):
        command = [
            sys.executable,
            "-c",
            WRITER,
            tmp_path / "index",
            tmp_path / "take.npz",
            prefix,
            str(steps),
        ]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    return start


def follow(log, names):
    """Updates the acknowledged names, and returns the one whose fate is open."""
    lines = [line.split() for line in log.splitlines(keepends=True) if line.endswith("\n")]
    for state, action, name in lines:
        if state == "done" and action != "compact":
            names.add(name) if action == "add" else names.remove(name)
    return {name for state, _, name in lines[-1:] if state == "begin"}


def check_whole(index, take, wave):
    index.verify()
    recordings = [take[int(name.split("-")[2]) :].replace(name=name) for name in index.names]
    for recording in recordings:
        assert_array_equal(index[recording.name].joints, recording.joints)
    assert index.search(wave) == ps.search(wave, recordings)


def test_kills_lose_nothing_that_was_acknowledged(tmp_path, start_writer, takes, wave):
    """POSESEEK_KILLS sets how many."""
    names, moments = set(), random.Random(0)
    for kill in range(int(os.environ.get("POSESEEK_KILLS", "12"))):
        with start_writer(f"a{kill}") as process:
            log = process.stdout.readline()
            # One step shows how slow the machine is, so that kills reach every part of the next.
            began = time.monotonic()
            log += process.stdout.readline()
            time.sleep(moments.uniform(0, max(0.15, 2 * (time.monotonic() - began))))
            assert process.poll() is None
            process.kill()
            log += process.stdout.read()
        undecided, index = follow(log, names), ps.Index(tmp_path / "index")
        assert set(index.names) ^ names <= undecided
        check_whole(index, takes[0], wave)
        names = set(index.names)
    assert names


def test_two_writers_and_a_reader(tmp_path, start_writer, takes, wave):
    with start_writer("a", 60) as first, start_writer("b", 60) as second:
        index, searches = ps.Index(tmp_path / "index"), 0
        [best] = ps.search(takes[0][350:400], takes[0], k=1)
        while first.poll() is None or second.poll() is None:
            for match in index.search(takes[0][350:400], k=1):
                assert match.start + int(match.recording.split("-")[2]) == best.start
                searches += 1
        names = set()
        for process in first, second:
            assert follow(process.stdout.read(), names) == set()
            assert process.returncode == 0
    assert searches
    assert set(index.names) == names
    check_whole(index, takes[0], wave)


def test_searching_goes_on_in_the_middle_of_a_write(index, takes, wave):
    expected = index.search(wave)

    def recordings():
        yield takes[0].replace(name="new")
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(index.search, wave).result(60) == expected

    index.add(recordings())
    assert "new" in index


@pytest.mark.parametrize("in_memory", [False, True])
def test_threads_share_one_index(tmp_path, small_shards, takes, wave, in_memory):
    index = ps.Index(None if in_memory else tmp_path)

    def work(number):
        for step in range(4):
            index.add(takes[0][number:], name=f"{number}-{step}-{number}")
            assert index.search(wave, k=1)
            if step % 2:
                index.remove(f"{number}-{step}-{number}")
                index.compact()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert len(index) == 8
    check_whole(index, takes[0], wave)


@needs_fork
def test_children_forked_beside_a_writing_thread_read_and_write(monkeypatch, tmp_path, takes, wave):
    monkeypatch.setattr(forks, "_LONG_SECONDS", 60)  # whatever the speed of the disk
    index = ps.Index(tmp_path / "index")
    index.add(takes[0])

    def work():
        return index.search(wave) and index.add(wave, name=f"child {os.getpid()}")

    with ThreadPoolExecutor(1) as pool:
        added = pool.map(lambda number: index.add(wave, name=str(number)), range(40))
        children = [forked(work) for _ in range(8)]
        assert len(list(added)) == 40
    assert [os.waitpid(child, 0)[1] for child in children] == [0] * 8
    index.verify()
    assert len(index) == 49


@needs_fork
def test_a_child_forked_within_a_change_is_refused_that_index_alone(tmp_path, index, wave):
    other = ps.Index(tmp_path / "other")

    def work():
        with pytest.raises(RuntimeError, match="forked during a long change"):
            index.search(wave)
        return other.add(wave)

    def recordings():
        assert os.waitpid(forked(work), 0)[1] == 0
        yield wave.replace(name="late")

    assert index.add(recordings()) == ["late"]
