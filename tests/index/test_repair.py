import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import poseseek as ps
from poseseek._index_files import CATALOGUE, JOURNAL
from poseseek.index import journal_writer
from tests.index.conftest import make_format_1
from tests.index.test_storage import contents, flip


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


DAMAGE = {
    "header": lambda path: overwrite(path, 0, b"\xff" * 100),
    "noise": lambda path: path.write_bytes(np.random.default_rng(0).bytes(path.stat().st_size)),
    "pages": lambda path: overwrite(path, 8192, bytes(16384)),
    "truncated": lambda path: os.truncate(path, 9000),
    "emptied": lambda path: os.truncate(path, 0),
    "deleted": Path.unlink,
}


def everything(index):
    return [(e, index.get(e.name, e.person).joints.tobytes()) for e in index.entries()]


def poses(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*.poses")}


@pytest.fixture
def used(index, takes):
    """With people, two frame rates, long metadata, and removals before and after a compaction."""
    index.remove("take1")
    index.compact()
    index.add([takes[n].replace(name="pair", person=str(n), fps=60) for n in range(2)])
    index.add(takes[1][:300], name="take0", replace=True, metadata={"notes": "é" * 3000})
    index.remove("take4")
    return index


@pytest.mark.parametrize("damage", DAMAGE)
def test_everything_is_recovered(run, used, wave, damage):
    expected, matches, before = everything(used), used.search(wave), poses(used.path)
    DAMAGE[damage](path := used.path / CATALOGUE)
    damaged = path.read_bytes() if path.exists() else None
    status, _, errors = run("index", "list", used.path)
    assert (status, "index repair" in errors) == (1, True)
    status, output, errors = run("index", "repair", used.path)
    assert (status, output[:12], errors) == (0, "6 recovered.", "")
    assert (everything(used), used.search(wave), poses(used.path)) == (expected, matches, before)
    if damaged is not None:
        assert (used.path / "damaged-1" / CATALOGUE).read_bytes() == damaged
    used.verify()
    used.add(wave, name="later")
    used.compact()
    assert everything(used)[:-1] == expected


def test_any_flipped_byte_is_mended(used, rng):
    expected, path = everything(used), used.path / CATALOGUE
    sound = path.read_bytes()
    for offset in [
        *range(16, 100),
        *rng.choice(np.flatnonzero(np.frombuffer(sound, np.uint8)), 80),
    ]:
        path.write_bytes(sound)
        flip(path, int(offset))
        assert ps.Index.repair(used.path).losses == []
        assert everything(used) == expected
        used.verify()


def test_a_sound_index_is_left_alone(used):
    before = contents(used.path)
    assert ps.Index.repair(used.path).set_aside is None
    assert contents(used.path) == before


def test_a_folder_that_is_no_index_is_left_alone(tmp_path):
    with pytest.raises(FileNotFoundError, match="no index"):
        ps.Index.repair(tmp_path)
    assert not os.listdir(tmp_path)


def test_a_newer_format_is_left_alone(used):
    with closing(sqlite3.connect(used.path / CATALOGUE)) as sql:
        sql.execute("PRAGMA user_version = 3")
    before = contents(used.path)
    with pytest.raises(ValueError, match="newer"):
        ps.Index.repair(used.path)
    assert contents(used.path) == before


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: flip(path, 200)])
def test_a_damaged_journal_is_written_again(used, damage):
    expected = everything(used)
    damage(used.path / "shards" / JOURNAL)
    with pytest.raises(ps.DamagedIndexError, match="index repair"):
        used.verify()
    assert ps.Index.repair(used.path).losses == []
    (used.path / CATALOGUE).unlink()
    ps.Index.repair(used.path)
    assert everything(used) == expected


def test_poses_beyond_a_shortened_journal_are_set_aside(tmp_path, takes):
    index = ps.Index(tmp_path)
    index.add(takes[0])
    size = (tmp_path / "shards" / JOURNAL).stat().st_size
    index.add(takes[1])
    os.truncate(tmp_path / "shards" / JOURNAL, size + 10)
    (tmp_path / CATALOGUE).unlink()
    [loss], [rest] = ps.Index.repair(tmp_path).losses, tmp_path.glob("damaged-1/*.rest")
    assert (index.names, rest.name in loss) == (["take0"], True)
    assert rest.read_bytes() == takes[1].joints.tobytes()


def test_both_are_damaged_in_part(used):
    expected = everything(used)
    flip(used.path / "shards" / JOURNAL, 200)
    DAMAGE["header"](used.path / CATALOGUE)
    assert len(ps.Index.repair(used.path).losses) == 1
    assert everything(used) == expected


def test_an_outdated_catalogue_is_brought_up_to_date(used, wave):
    outdated = (used.path / CATALOGUE).read_bytes()
    used.add(wave, name="later")
    expected = everything(used)
    (used.path / CATALOGUE).write_bytes(outdated)
    ps.Index.repair(used.path)
    assert everything(used) == expected


def test_a_change_that_was_never_committed_stays_out(used, wave, monkeypatch):
    write = journal_writer.JournalWriter.write

    def interrupted(self, change):
        write(self, change)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(journal_writer.JournalWriter, "write", interrupted)
        with pytest.raises(KeyboardInterrupt):
            used.add(wave, name="never")
    assert ps.Index.repair(used.path).set_aside is None
    used.add(wave[5:], name="later")
    expected = everything(used)
    (used.path / CATALOGUE).unlink()
    ps.Index.repair(used.path)
    assert everything(used) == expected
    assert "never" not in used


def test_format_1_gains_a_journal_at_its_next_change(tmp_path, wave):
    index = ps.Index(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "index"))
    before = contents(index.path)
    index.search(index.get("swing", "a")[:30])
    assert contents(index.path) == before
    index.add(wave, name="new")
    expected = everything(index)
    (index.path / CATALOGUE).unlink()
    assert ps.Index.repair(index.path).losses == []
    assert everything(index) == expected


def test_format_1_is_salvaged_from_its_pages(used, wave):
    expected, matches = everything(used), used.search(wave)
    make_format_1(used.path)
    overwrite(used.path / CATALOGUE, 0, bytes(8192))
    [loss] = ps.Index.repair(used.path).losses
    assert "could not be checked" in loss
    assert (everything(used), used.search(wave)) == (expected, matches)
    used.compact()
    used.verify()


def test_format_1_finds_a_lost_row_in_its_indexes(used):
    expected = everything(used)
    make_format_1(used.path)
    path = used.path / CATALOGUE
    path.write_bytes(path.read_bytes().replace(b'["a", 3]', b"????????"))
    assert "'take3', have lost their metadata" in ps.Index.repair(used.path).losses[0]
    expected[1][0].metadata.clear()
    assert everything(used) == expected


def test_format_1_keeps_the_poses_of_a_lost_row(tmp_path, takes):
    index = ps.Index(tmp_path)
    index.add(takes[:3])
    make_format_1(tmp_path)
    path = tmp_path / CATALOGUE
    path.write_bytes(path.read_bytes().replace(b'"take1"', b"???????"))
    losses = ps.Index.repair(tmp_path).losses
    first, unnamed, last = index.names
    assert (first, last) == ("take0", "take2")
    assert unnamed in losses[0]
    index.compact()
    assert np.array_equal(index[unnamed].joints, takes[1].joints)


def test_format_1_keeps_poses_of_which_it_has_lost_every_trace(tmp_path, takes):
    index = ps.Index(tmp_path)
    index.add(takes[:3])
    make_format_1(tmp_path)
    with closing(sqlite3.connect(tmp_path / CATALOGUE)) as sql:
        sql.executescript("PRAGMA secure_delete = ON; DELETE FROM recordings WHERE id < 2")
    ps.Index.repair(tmp_path)
    index.compact()
    assert index.names[0] == "take2"
    lost = np.concatenate([take.joints for take in takes[:2]])
    assert np.array_equal(index[index.names[1]].joints, lost)


def test_poses_of_an_unknown_skeleton_are_set_aside(used):
    make_format_1(used.path)
    path, before = used.path / CATALOGUE, poses(used.path)
    path.write_bytes(path.read_bytes().replace(b'"fps": 60', b"?????????"))
    losses = ps.Index.repair(used.path).losses
    assert "'pair'" in losses[0]
    assert poses(used.path) == before
    used.compact()
    assert len(list(used.path.glob("damaged-1/*.poses"))) == 1


def test_format_1_without_a_catalogue_is_not_touched(used):
    make_format_1(used.path)
    (used.path / CATALOGUE).unlink()
    before = contents(used.path)
    with pytest.raises(ps.DamagedIndexError, match="nothing can be recovered"):
        ps.Index.repair(used.path)
    assert contents(used.path) == before
