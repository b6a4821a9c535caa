"""A folder that is swapped, rebuilt or overwritten beside live handles."""

import shutil
import subprocess
import sys

import pytest
from numpy.testing import assert_array_equal

import poseseek as ps
from poseseek._index_files import CATALOGUE
from tests.index.test_storage import contents
from tests.systems import IS_WINDOWS, posix_only


def by_renaming(new, folder):
    folder.rename(folder.with_name("old"))
    new.rename(folder)


def by_rebuilding(new, folder):
    shutil.rmtree(folder)
    shutil.copytree(new, folder)


def by_overwriting(new, folder):
    shutil.copytree(new, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)


def by_overwriting_with_times(new, folder):
    shutil.copytree(new, folder, dirs_exist_ok=True)


@pytest.fixture(params=[by_renaming, by_rebuilding, by_overwriting, by_overwriting_with_times])
def swap(request):
    return request.param


def check_holds(index, recordings, wave):
    for handle in index, ps.Index(index.path):
        assert handle.names == [each.name for each in recordings]
        assert handle.search(wave) == ps.search(wave, recordings)
        handle.verify()
        for each in recordings:
            assert_array_equal(handle[each.name].joints, each.joints)


@pytest.mark.parametrize("first", ["add", "remove", "compact", "fail", "read"])
def test_an_old_handle_follows_the_folder(tmp_path, takes, wave, swap, first):
    index = ps.Index(tmp_path / "index")
    index.add(takes[:2])
    check_holds(index, takes[:2], wave)
    ps.Index(tmp_path / "new").add(expected := takes[2:4])
    swap(tmp_path / "new", index.path)
    if first == "add":
        index.add(takes[4])
        expected = takes[2:5]
    elif first == "remove":
        index.remove("take2")
        expected = takes[3:4]
    elif first == "compact":
        index.compact()
    elif first == "fail":
        with pytest.raises(KeyError):
            index.remove("take0")
    check_holds(index, expected, wave)


def test_copies_that_differ_only_in_a_name(tmp_path, takes, wave, swap):
    index = ps.Index(tmp_path / "index")
    index.add(takes[0])
    ps.Index(shutil.copytree(index.path, tmp_path / "new")).add(takes[1], name="theirs")
    index.add(takes[1])
    check_holds(index, takes[:2], wave)
    swap(tmp_path / "new", index.path)
    check_holds(index, [takes[0], takes[1].replace(name="theirs")], wave)


def test_a_restored_backup(tmp_path, index, takes, wave, swap):
    shutil.copytree(index.path, tmp_path / "backup")
    index.remove("take0")
    index.add(wave, name="later")
    index.compact()
    index.search(wave)
    swap(tmp_path / "backup", index.path)
    index.compact()
    check_holds(index, takes, wave)


@pytest.mark.parametrize("after", [0, 1, 2])
def test_a_swap_in_the_middle_of_a_change(tmp_path, takes, wave, swap, after):
    """The other index is a copy that has grown, so it has poses where this one would write."""
    if IS_WINDOWS and swap in (by_renaming, by_rebuilding):
        pytest.skip("Windows cannot rename or delete a folder in use")
    index = ps.Index(tmp_path / "index")
    index.add(takes[0])
    ps.Index(shutil.copytree(index.path, tmp_path / "new")).add(takes[1])

    def recordings():
        yield from takes[2 : 2 + after]
        swap(tmp_path / "new", index.path)
        yield from takes[2 + after : 4]

    with pytest.raises(OSError, match="replaced or removed in the middle of a change"):
        index.add(recordings())
    check_holds(index, takes[:2], wave)
    if swap is by_renaming:
        check_holds(ps.Index(tmp_path / "old"), takes[:1], wave)


def test_a_deleted_folder_is_not_made_again(index, wave):
    shutil.rmtree(index.path)
    for call in index.compact, index.entries, lambda: index.add(wave):
        with pytest.raises(FileNotFoundError, match="no index"):
            call()
    assert not index.path.exists()


@pytest.mark.parametrize("is_own", [True, False])
def test_a_catalogue_from_elsewhere_changes_nothing(tmp_path, index, wave, is_own):
    other = index if is_own else ps.Index(tmp_path / "other")
    catalogue = (other.path / CATALOGUE).read_bytes()
    index.add(wave, name="later")
    (index.path / CATALOGUE).write_bytes(catalogue)
    before = contents(index.path)
    for call in index.compact, lambda: index.add(wave):
        with pytest.raises(ps.DamagedIndexError, match="index repair"):
            call()
    assert contents(index.path) == before


# Changes the index for ever, without adding or removing anything for good.
CHURN = """
import sys
import poseseek as ps
index = ps.Index(sys.argv[1], create=False)
take = index["take0"][:50]
while True:
    try:
        index.add(take, name=sys.argv[2], replace=True)
        index.remove(sys.argv[2])
        index.compact()
        print(flush=True)
    except (OSError, KeyError, ValueError):
        pass
"""


@posix_only("cannot rename a folder in use")
def test_swaps_beside_writers_in_other_processes(tmp_path, takes):
    folder, spares = tmp_path / "index", [tmp_path / f"spare{n}" for n in range(8)]
    ps.Index(folder).add(takes[:2])
    for spare in spares:
        shutil.copytree(folder, spare)
    commands = [[sys.executable, "-c", CHURN, folder, name] for name in "ab"]
    writers = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    try:
        for number, spare in enumerate(spares):
            assert all(writer.stdout.readline() for writer in writers)
            folder.rename(tmp_path / f"old{number}")
            spare.rename(folder)
    finally:
        for writer in writers:
            writer.kill()
            writer.communicate()
    for each in tmp_path.iterdir():
        index = ps.Index(each, create=False)
        index.verify()
        for take in takes[:2]:
            assert_array_equal(index[take.name].joints, take.joints)
