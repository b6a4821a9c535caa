"""`poseseek search --refine` and `--marks`, on the synthetic performer."""

import json
from pathlib import Path

import pytest

import poseseek as ps

SCRIPT = [("wave", 1), ("kick", 1), ("wave", 1.4), ("bow", 1), ("kick", 1.3)]


@pytest.fixture
def gestures(tmp_path, monkeypatch):
    """Saves query.npz, a wave, and three takes in a folder. Gives those takes' gestures."""
    monkeypatch.chdir(tmp_path)
    Path("takes").mkdir()
    names = [f"takes/{number}.npz" for number in range(3)]
    takes = [ps.synthetic.perform(SCRIPT, seed=n, name=name) for n, name in enumerate(names)]
    for name, take in zip(names, takes, strict=True):
        ps.save(name, take.recordings[name])
    other = ps.synthetic.perform(SCRIPT, seed=9)
    ps.save("query.npz", other.clip(other.gestures[0]))
    return [gesture for take in takes for gesture in take.gestures]


def write_marks(gestures):
    rows = [f"{g.recording},{g.label or ''},{g.start},{g.stop}\n" for g in gestures]
    Path("marks.csv").write_text("recording,label,start,stop\n" + "".join(rows))


def labels_found(run, gestures, *arguments):
    status, output, errors = run("search", "query.npz", *arguments, "--json")
    assert status == 0, errors
    middles = [(m["recording"], (m["start"] + m["stop"]) // 2) for m in json.loads(output)]
    return [
        next((g.label for g in gestures if name == g.recording and g.start <= at < g.stop), None)
        for name, at in middles
    ]


def test_refine_gives_as_many_as_asked_for(run, gestures):
    assert labels_found(run, gestures, "takes", "--refine", "-k", 6) == ["wave"] * 6
    assert len(labels_found(run, gestures, "takes", "--refine")) == 10


@pytest.mark.parametrize("searched", ["files", "folder", "index"])
def test_marks(run, gestures, searched):
    paths = sorted(Path("takes").iterdir()) if searched == "files" else ["takes"]
    if searched == "index":
        assert run("index", "add", "archive", "takes")[0] == 0
        paths = ["archive"]
    first = gestures[0]
    write_marks([ps.Annotation(None, first.recording, first.start, first.stop), gestures[2]])
    found = labels_found(run, gestures, *paths, "--marks", "marks.csv", "-k", 5)
    assert (len(found), found[:5], found.count("wave")) == (6, ["wave"] * 5, 5)
    write_marks(gestures[:5])
    arguments = "--marks", "marks.csv", "--label", "kick", "--all", "--report", "page.html"
    assert labels_found(run, gestures, *paths, *arguments) == ["kick"] * 6
    assert '"bow"' in Path("page.html").read_text(encoding="utf-8")  # the next file keeps all rows


def test_marks_in_recordings_that_are_not_searched(run, gestures):
    write_marks([gestures[0], gestures[5]])
    status, _, errors = run("search", "query.npz", gestures[0].recording, "--marks", "marks.csv")
    assert (status, "are not used" in errors, "--skip-unknown" in errors) == (0, True, False)
    status, _, errors = run("search", "query.npz", gestures[-1].recording, "--marks", "marks.csv")
    assert (status, "unknown recording" in errors) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--marks", "marks.csv"], "say which is sought with --label"),
        (["--marks", "marks.csv", "--label", "jump"], "has no label 'jump'"),
        (["--label", "wave"], "--marks, which was not given"),
        (["--marks", "absent.csv"], "no such file"),
        (["--refine", "-k", "0"], "k must be"),
    ],
)
def test_mistakes(run, gestures, arguments, message):
    write_marks(gestures)
    status, _, errors = run("search", "query.npz", "takes", *arguments)
    assert status == 1
    assert message in errors
