import contextlib
import errno
import os
import pickle
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import poseseek as ps
from poseseek._index_files import CATALOGUE
from poseseek.index import cache
from tests.systems import IS_WINDOWS


def size(folder):
    return sum(path.stat().st_size for path in (folder / "shards").iterdir())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_poses_and_metadata_come_back(index, takes):
    again = ps.Index(index.path)
    assert again.names == list(again) == [take.name for take in takes]
    assert (len(again), "take3" in again, "take9" in again) == (6, True, False)
    assert_array_equal(again["take3"].joints, takes[3].joints)
    assert repr(again["take3"]) == repr(takes[3])
    assert again.entries(include="take3")[0].metadata == {"day": 1, "tags": ["a", 3]}
    with pytest.raises(ValueError, match="read-only"):
        again["take3"].joints[0] = 0


def test_replace_remove_and_compact(index, takes, wave):
    other = ps.Index(index.path)
    other.search(wave)
    with pytest.raises(ValueError, match="already has 'take1'"):
        index.add([takes[0].replace(name="new"), takes[1]])
    index.add(takes[5][:400], name="take1", replace=True)
    index.remove(["take0", "take3"])
    with pytest.raises(KeyError, match="take0"):
        index.remove(["take2", "take0"])
    left = [takes[2], takes[4], takes[5], takes[5][:400].replace(name="take1")]
    assert other.search(wave, k=20) == ps.search(wave, left, k=20)
    before = size(index.path)
    index.compact()
    assert size(index.path) < 0.7 * before
    assert other.names == [take.name for take in left]
    assert other.search(wave, k=20) == ps.search(wave, left, k=20)
    other.verify()
    index.remove(index.names)
    index.compact()
    assert (size(index.path), other.search(wave)) == (0, [])


def test_people_share_a_name(takes, wave):
    index = ps.Index()
    people = [take.replace(name="clip", person=str(n)) for n, take in enumerate(takes[:2])]
    index.add({"clip": people})
    with pytest.raises(ValueError, match="already has"):
        index.add(people[0].replace(person="third"))
    assert index.names == ["clip"]
    assert index.search(wave) == ps.search(wave, people)
    assert len(index.get("clip", "1")) == len(takes[1])
    with pytest.raises(KeyError, match="people"):
        index["clip"]
    assert [index[name].person for name in index] == ["0", "1"]
    assert list(index) == ["clip", "clip"]
    with pytest.raises(ValueError, match="twice"):
        index.add([takes[2], takes[2]])
    index.add(people[:1], replace=True)
    assert len(index) == 1


@pytest.mark.parametrize(
    "name",
    ["../up", "/etc/passwd", "a'; DROP TABLE shards; --", "\0\udcff\n", "", "null", "é" * 5000],
)
def test_names_are_data(tmp_path, wave, name):
    index = ps.Index(tmp_path / ("a#c%20" if IS_WINDOWS else "a?b#c%20") / "index")
    index.add(wave, name=name)
    assert ps.Index(index.path).search(wave, k=1)[0].recording == name
    assert all(index.path in path.parents for path in contents(tmp_path))
    index.remove(name)
    assert index.names == []


def test_a_generator_may_reuse_its_array(takes):
    def clips():
        joints = np.empty((50, 20, 3), np.float32)
        for number, take in enumerate(takes):
            joints[:] = take.joints[:50]
            yield take.replace(joints=joints, name=str(number))

    index = ps.Index()
    index.add(clips())
    assert_array_equal(index["0"].joints, takes[0].joints[:50])


def test_bad_input_changes_nothing(index, takes):
    before = contents(index.path)
    new, nested = takes[0].replace(name="new"), {}
    nested["again"] = nested
    for arguments, message in [
        (
            {"recordings": [new, new.replace(joints=new.joints * np.inf, name="bad")]},
            "'bad' has an infinite",
        ),
        ({"recordings": [new, new.joints]}, "got ndarray"),
        ({"recordings": new, "metadata": {"when": object()}}, "metadata holds text"),
        ({"recordings": new, "metadata": {1: 2}}, "text keys"),
        ({"recordings": new, "metadata": nested}, "nested 32 deep"),
        ({"recordings": new, "metadata": {"a": "b" * 2**21}}, "1,048,576 characters"),
        ({"recordings": [new], "metadata": [{}, {}]}, "too many"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            index.add(**arguments)
    assert contents(index.path) == before


def test_a_folder_that_is_no_index_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ValueError, match=r"not an index.*notes\.txt"):
        ps.Index(tmp_path)
    with pytest.raises(NotADirectoryError):
        ps.Index(tmp_path / "notes.txt")
    with pytest.raises(FileNotFoundError):
        ps.Index(tmp_path / "absent", create=False)
    assert os.listdir(tmp_path) == ["notes.txt"]


def test_a_newer_format_is_refused(index):
    with contextlib.closing(sqlite3.connect(index.path / CATALOGUE)) as sql:
        sql.execute("PRAGMA user_version = 3")
    with pytest.raises(ValueError, match=r"format 3.*newer"):
        ps.Index(index.path)


@pytest.mark.parametrize("allowed", range(4))
def test_a_full_disk_leaves_the_earlier_state(index, takes, wave, monkeypatch, allowed):
    index.remove("take2")
    before, expected, write = contents(index.path), index.search(wave), os.write

    def filling(descriptor, data):
        if next(calls) >= allowed:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(descriptor, data[: len(data) // 2 + 1])

    with monkeypatch.context() as patch:
        patch.setattr(os, "write", filling)
        for change in lambda: index.add(takes[2]), index.compact:
            calls = iter(range(1000))
            with pytest.raises(OSError, match="No space"):
                change()
    assert contents(index.path) == before
    assert index.search(wave) == expected


def test_data_is_synced_before_the_catalogue_names_it(tmp_path, takes, monkeypatch):
    index, synced, sync = ps.Index(tmp_path), set(), os.fsync

    def watching(descriptor):
        assert len(ps.Index(tmp_path)) == 0
        synced.add(os.fstat(descriptor).st_ino)
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", watching)
    index.add(takes[0])
    folders = [] if IS_WINDOWS else [tmp_path, tmp_path / "shards"]
    assert {path.stat().st_ino for path in [*folders, *tmp_path.glob("shards/*")]} == synced


def flip(path, offset):
    with path.open("r+b") as file:
        file.seek(offset)
        [byte] = file.read(1)
        file.seek(offset)
        file.write(bytes([byte ^ 0x44]))


@pytest.mark.parametrize(
    "damage", [lambda path: flip(path, 1003), lambda path: os.truncate(path, 100), Path.unlink]
)
@pytest.mark.parametrize("suffix", ["poses", "motion-*"])
def test_damaged_files_are_named(index, wave, suffix, damage):
    expected = index.search(wave, k=None, max_distance=9)
    path = next(index.path.glob(f"shards/*.{suffix}"))
    damage(path)
    for call in (
        index.verify,
        lambda: index.search(wave, k=None, max_distance=9),
        lambda: ps.Index(index.path).search(wave, k=None, max_distance=9),
    ):
        with pytest.raises(ps.DamagedIndexError, match=path.name):
            call()
    if suffix != "poses":
        index.compact()
        assert index.search(wave, k=None, max_distance=9) == expected


def test_removing_what_is_damaged_mends_the_index(tmp_path, takes):
    index = ps.Index(tmp_path)
    index.add(takes)
    flip(next(tmp_path.glob("shards/*.poses")), 5)
    for call in index.verify, lambda: index["take0"]:
        with pytest.raises(ps.DamagedIndexError, match="poses of 'take0'; remove"):
            call()
    index.remove("take0")
    index.compact()
    index.verify()
    assert_array_equal(index["take1"].joints, takes[1].joints)


def test_a_file_cut_short_loses_only_its_last_recordings(tmp_path, takes, wave):
    index = ps.Index(tmp_path)
    index.add(takes[:5])
    [path] = tmp_path.glob("shards/*.poses")
    os.truncate(path, path.stat().st_size - 100)
    with pytest.raises(ps.DamagedIndexError, match=r"missing 100 of .* poses of 'take4';"):
        index.verify()
    index.add(takes[5])
    index.remove("take4")
    assert index.search(wave) == ps.search(wave, takes[:4] + takes[5:])
    index.compact()
    index.verify()


def test_a_damaged_catalogue_never_gives_a_wrong_answer(index, wave, rng):
    def answers(opened):
        return opened.search(wave), opened.search(wave, where={"day": 1}), opened.entries()

    expected, path = answers(index), index.path / CATALOGUE
    sound = path.read_bytes()
    used = np.flatnonzero(np.frombuffer(sound, np.uint8))
    refused = 0
    for trial in range(150):
        path.write_bytes(sound if trial >= 6 else sound[: trial * len(sound) // 6])
        if trial >= 6:
            flip(path, int(rng.choice(used)))
        try:
            with ps.Index(index.path) as opened:
                assert answers(opened) == expected
        except (ValueError, OSError):
            refused += 1
    assert refused > 50


def test_an_outdated_cache_is_passed_over_and_rebuilt(index, wave, monkeypatch):
    expected, before = index.search(wave), set(index.path.glob("shards/*.motion-*"))
    for path in before:
        flip(path, 0)
    with monkeypatch.context() as patch:
        patch.setattr(cache, "checksum", lambda data: 7)
        cache.cache_for.cache_clear()
        try:
            assert index.search(wave) == expected
            index.compact()
            assert {path.suffix for path in index.path.glob("shards/*.motion-*")} == {
                f".motion-{7:016x}"
            }
            assert index.search(wave) == expected
        finally:
            cache.cache_for.cache_clear()


def test_format_1_keeps_opening(tmp_path):
    """The folder holds two people of a synthetic two-joint clip, and a removed recording."""
    index = ps.Index(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "index"))
    index.verify()
    assert [(e.name, e.person, e.frames, e.fps, e.metadata) for e in index.entries()] == [
        ("swing", person, 150, 25, {"take": 1}) for person in "ab"
    ]
    clip = index.get("swing", "b")
    assert_array_equal(clip.joints[7], [[0, 0], [157, 24649 % 97]])
    [match] = index.search(clip[40:70], k=1)
    assert (match.person, match.start, match.stop) == ("b", 40, 70)


def test_the_codes_of_format_1_are_used(tmp_path, method):
    index = ps.Index(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "index"))
    recordings = [index[name] for name in index]
    clip, options = recordings[1][40:70], {"method": method, "max_distance": 0.1}
    found, expected = index.search(clip, **options), ps.search(clip, recordings, **options)
    assert [(m.person, m.start, m.distance) for m in found] == [
        (m.person, m.start, m.distance) for m in expected
    ]
    [path] = index.path.glob(f"shards/*.{method}-*")
    path.write_bytes(path.read_bytes()[::-1])
    with pytest.raises(ps.DamagedIndexError, match=method):
        index.search(clip, **options)


def test_format_1_gains_the_coarse_level_on_compact(tmp_path, monkeypatch):
    monkeypatch.setattr("poseseek.index.writer.SHARD_FRAMES", 300)
    index = ps.Index(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "index"))
    clip = index.get("swing", "b")[40:70]
    expected = index.search(clip)
    assert index.search(clip, exact=False) == expected
    index.compact()
    assert len(list(index.path.glob("shards/*coarse-*"))) == 2
    assert index.search(clip, exact=False) == expected


@pytest.mark.parametrize("in_memory", [False, True])
def test_pickling(index, takes, wave, in_memory):
    if in_memory:
        index = ps.Index()
        index.add(takes, metadata={"day": 3})
    copy = pickle.loads(pickle.dumps(index))
    assert (copy.search(wave), copy.entries()) == (index.search(wave), index.entries())


def test_a_new_index_is_not_named_like_a_file(tmp_path):
    with pytest.raises(ValueError, match=r"named like a \.csv file"):
        ps.Index(tmp_path / "poses.csv")
    assert not (tmp_path / "poses.csv").exists()
    ps.Index(tmp_path / "poses.v2")
    (tmp_path / "poses.v2").rename(tmp_path / "poses.csv")
    assert len(ps.Index(tmp_path / "poses.csv")) == 0
