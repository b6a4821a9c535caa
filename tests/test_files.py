"""Every writer follows the one rule for what may be replaced."""

import pytest

import poseseek as ps
from poseseek import synthetic
from poseseek.files import FileKind, check_folder, starts_with, whole_file

WORK = b"a,b\n1,2\n"
NOTE = FileKind("a note", (".txt",), starts_with(b"note"))


@pytest.fixture(scope="module")
def writers():
    script = [(gesture, 1.0) for gesture in synthetic.GESTURES[:2]]
    take = synthetic.perform(script, seed=0).recordings["synthetic"]
    query = take[10:40]
    matches = ps.search(query, take, k=2)
    model = ps.GestureClassifier().fit([query, take[40:70]], ["a", "b"])
    return {
        "a.npz": lambda path: ps.save(path, take),
        "a.csv": lambda path: ps.save_matches(path, matches),
        "a.json": lambda path: ps.save_matches(path, matches),
        "a.eaf": lambda path: ps.save_matches(path, matches),
        "a.html": ps.report(query, take, matches).save,
        "a.psm": model.save,
        "model": model.save,
    }


@pytest.mark.parametrize("name", ["a.npz", "a.csv", "a.json", "a.eaf", "a.html", "a.psm", "model"])
def test_a_writer_replaces_only_its_own_kind(writers, tmp_path, name):
    path = tmp_path / name
    writers[name](path)
    writers[name](path)
    path.write_bytes(WORK)
    with pytest.raises(FileExistsError, match="not an earlier output"):
        writers[name](path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [WORK]


def test_a_model_is_not_saved_over_or_as_a_table(writers, tmp_path):
    (tmp_path / "precious.csv").write_bytes(WORK)
    with pytest.raises(FileExistsError):
        writers["model"](tmp_path / "precious.csv")
    with pytest.raises(ValueError, match=r"must end in \.psm"):
        writers["model"](tmp_path / "new.CSV")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [WORK]


def test_a_file_that_appears_during_the_write_is_kept(tmp_path):
    def write():
        with whole_file(tmp_path / "a.txt", NOTE) as partial:
            partial.write_bytes(b"note")
            (tmp_path / "a.txt").write_bytes(WORK)

    with pytest.raises(FileExistsError):
        write()
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [WORK]


@pytest.mark.parametrize("name", ["y.bvh", "y.FBX", "y.mp4", "y.csv", "y.tar.gz"])
def test_a_new_folder_is_not_named_like_a_file(tmp_path, name):
    with pytest.raises(ValueError, match="named like"):
        ps.save_clips(tmp_path / name, [], [])
    assert not list(tmp_path.iterdir())
    (tmp_path / name).mkdir()
    check_folder(tmp_path / name)


@pytest.mark.parametrize("name", ["clips.v2", "2024.01.05", "j.smith"])
def test_a_folder_may_have_a_dot_in_its_name(tmp_path, name):
    ps.save_clips(tmp_path / name, [], [])
    assert (tmp_path / name).is_dir()


def test_extract_makes_no_folder_for_another_format(writers, tmp_path, run):
    writers["a.npz"](tmp_path / "a.npz")
    status, _, error = run("extract", tmp_path / "a.npz", "-o", tmp_path / "y.bvh")
    assert status
    assert "must be an .npz file or a folder" in error
    assert not (tmp_path / "y.bvh").exists()
