import io
import json

import numpy as np
import pytest

import poseseek as ps
from poseseek.io import LoadWarning, find_recordings
from tests.io.bodies import delimited, same, walker, wide_rows, write_openpose

ANN = walker("halpe26", 60, pixels=True)
BO = walker("halpe26", 60, pixels=True, at=90)[::-1]


@pytest.fixture
def take(tmp_path):
    frames = [[a, b] if i < 10 else [b, a] for i, (a, b) in enumerate(zip(ANN, BO, strict=True))]
    return write_openpose(tmp_path / "take", frames)


def test_info_shows_what_was_understood(run, take):
    status, output, errors = run("info", take)
    assert (status, errors) == (0, "")
    for fact in ("openpose", "60 at 30 fps", "halpe26", "up: -y", "--fps"):
        assert fact in output
    (facts,) = json.loads(run("info", take.parent, "--json", "--fps", 50)[1])
    assert (facts["fps"], facts["notes"]) == (50, [])
    assert [one["frames_seen"] for one in facts["people"]] == [60, 60]


def test_a_name_that_the_terminal_cannot_show(run, tmp_path, monkeypatch):
    ps.save(tmp_path / "a.npz", ps.PoseSequence(ANN, "halpe26", person="Zoë"))
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    monkeypatch.setattr("sys.stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert run("info", tmp_path / "a.npz")[0] == 0
    assert rb"Zo\xeb" in terminal.detach().getvalue()


def test_a_match_names_its_person(run, take):
    _, output, _ = run("search", f"{take}@5:30", take, "--person", 1, "--fps", 30, "--json")
    best = json.loads(output)[0]
    assert (best["person"], best["start"], best["stop"]) == ("1", 5, 30)


def test_the_rarer_hints_reach_the_query_and_the_recordings(run, tmp_path):
    np.savez(tmp_path / "a.npz", one=walker(), two=walker(frames=9), fps=30)
    arguments = ["search", tmp_path / "a.npz", tmp_path / "a.npz", "--json"]
    assert "--key" in run(*arguments)[2]
    assert json.loads(run(*arguments, "--key", "two", "--dimensions", 2)[1])[0]["stop"] == 9
    assert "1280x720" in run(*arguments, "--image-size", "big")[2]


def test_extract_converts_and_never_overwrites_by_accident(run, tmp_path):
    source, target = tmp_path / "a.csv", tmp_path / "a.npz"
    source.write_text(delimited(wide_rows(ANN / [800, 500], ps.Skeleton.preset("halpe26").joints)))
    assert run("extract", source, "--fps", 25, "--image-size", "800x500")[0] == 0
    same(ps.load(target).joints, ANN)
    assert "--force" in run("extract", source, "--fps", 50)[2]
    assert "is an input" in run("extract", target, "--force")[2]
    assert ps.load(target).fps == 25
    assert run("extract", source, "--fps", 50, "--force")[0] == 0
    assert ps.load(target).fps == 50


def test_videos_in_folders_without_mediapipe(run, take, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    monkeypatch.setattr("importlib.metadata.version", lambda name: "9")
    video = take.with_name("film.mp4")
    video.touch()
    with pytest.warns(LoadWarning, match=r"1 video.*\.\[video\]"):
        assert find_recordings(take.parent) == [take]
    assert 'pip install ".[video]"' in run("extract", video)[2]
    ps.save(video.with_suffix(".npz"), ps.PoseSequence(ANN, "halpe26"))
    assert find_recordings(take.parent) == [video.with_suffix(".npz"), take]
