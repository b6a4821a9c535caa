import json
import os

import pytest

import poseseek as ps


@pytest.fixture
def folder(tmp_path, takes, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("takes")
    for take in takes[:3]:
        ps.save(f"takes/{take.name}.npz", take)
    return "takes"


def test_adding_a_folder_again_and_again(run, folder, takes):
    assert run("index", "add", "lib", folder, "--meta", "day=2")[:2] == (
        0,
        "3 added, 0 unchanged, 0 skipped.\n",
    )
    ps.save("takes/take1.npz", takes[4])
    with open("takes/broken.npz", "wb") as file:
        file.write(b"PK")
    status, output, errors = run("index", "add", "lib", f"./{folder}/../{folder}")
    assert (status, output) == (1, "1 added, 2 unchanged, 1 skipped.\n")
    assert "broken.npz" in errors
    listed = json.loads(run("index", "list", "lib", "--json", "--where", "day=2")[1])
    assert [entry["frames"] for entry in listed] == [len(takes[n]) for n in (0, 2, 4)]
    assert run("index", "add", "lib", "takes/take0.npz", "--fps", 60)[1].startswith("1 added")


def test_a_file_that_became_unreadable_keeps_its_recording(folder):
    index = ps.Index("lib")
    index.add_files(folder)
    os.truncate("takes/take1.npz", 50)
    assert list(index.add_files(folder).failed) == ["takes/take1.npz"]
    assert len(index) == 3


def test_another_file_of_the_same_name_is_not_overwritten(folder, takes):
    index = ps.Index("lib")
    index.add(takes[5], name="takes/take0.npz")
    assert "another recording of that name" in index.add_files(folder).failed["takes/take0.npz"]
    assert len(index["takes/take0.npz"]) == len(takes[5])
    assert index.add_files(folder, replace=True).added == ["takes/take0.npz"]


def test_search_remove_compact_and_verify(run, folder):
    run("index", "add", "lib", folder)
    query = "takes/take0.npz@50:110"
    assert run("search", query, "lib", "--json") == run("search", query, folder, "--json")
    assert run("search", query, "lib", "--approximate") == run("search", query, "lib")
    matches = json.loads(
        run("search", query, "lib", "--json", "--only", "*take[01]*", "--exclude", "*0.npz")[1]
    )
    assert {match["recording"] for match in matches} == {"takes/take1.npz"}
    assert run("search", query, "lib", "--report", "page.html")[0] == 0
    assert run("index", "remove", "lib", "takes/take1.npz")[0] == 0
    assert run("index", "compact", "lib")[0] == 0
    assert run("index", "verify", "lib")[:2] == (0, "All 2 recordings are sound.\n")
    assert "take1" not in run("index", "list", "lib")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["index", "list", "absent"], "no index"),
        (["index", "add", "takes", "takes"], "not an index"),
        (["index", "add", "absent", "nothing.npz"], "no such file"),
        (["index", "remove", "lib", "nobody"], "no recording 'nobody'"),
        (["index", "list", "lib", "--where", "day"], "subject=s01"),
        (["search", "takes/take0.npz", "lib", "takes"], "on its own"),
        (["search", "takes/take0.npz", "takes", "--where", "a=b"], "need an index"),
    ],
)
def test_errors(run, folder, arguments, message):
    ps.Index("lib")
    status, _, errors = run(*arguments)
    assert status == 1
    assert message in errors
    assert not os.path.exists("absent")
