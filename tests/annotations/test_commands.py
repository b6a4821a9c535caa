"""A user's whole job on synthetic performers: train, detect, watch and evaluate."""

import io
import json
import os
import pickle

import numpy as np
import pytest

import poseseek as ps
from poseseek import cli

SCRIPT = [("wave", 1), ("kick", 1), ("wave", 1.3), ("kick", 0.8)]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Three labelled takes, one without labels, and a detector of the first two."""
    folder = tmp_path_factory.mktemp("project")
    for name in ("poses", "labels"):
        (folder / name).mkdir()
    for seed, name in enumerate("abcd"):
        take = ps.synthetic.perform(SCRIPT, seed=seed, name=name)
        ps.save(folder / f"poses/{name}.npz", take.recordings[name])
        if name != "d":
            ps.save_annotations(folder / f"labels/{name}.eaf", take.gestures, take.recordings)
    paths = [folder / "poses/a.npz", folder / "poses/b.npz", "--annotations", folder / "labels"]
    with pytest.raises(SystemExit, match="0"):
        cli.main(["train", *map(str, paths), "-o", str(folder / "model.psm")])
    return folder


@pytest.fixture(autouse=True)
def _inside(project, monkeypatch, capsys):
    monkeypatch.chdir(project)
    capsys.readouterr()


def test_detect_prints_and_writes_what_python_finds(run, tmp_path):
    pytest.importorskip("matplotlib")
    options = ["-o", tmp_path / "all.csv", "-o", tmp_path / "elan/{name}.eaf", "--add-to", "labels"]
    options += ["--by-frame", tmp_path / "frames.csv", "--counts", tmp_path / "counts.csv"]
    options += ["--ethogram", tmp_path / "{name}.png", "--annotations", "labels"]
    for _ in range(2):
        status, out, err = run("detect", "model.psm", "poses/c.npz", "--json", *options)
        assert (status, err.count("wrote: ")) == (0, 5)
    take, detector = ps.load(os.path.join("poses", "c.npz")), ps.Detector.load("model.psm")
    found = detector.detect(take)
    assert [each.label for each in found] == [label for label, _ in SCRIPT]
    assert [ps.Detection(**record) for record in json.loads(out)] == found
    assert ps.score(pickle.loads(pickle.dumps(found)), []).minutes == take.duration / 60
    expected = [ps.Annotation(each.label, take.name, each.start, each.stop) for each in found]
    for name in ("all.csv", "frames.csv", "elan/c.eaf"):
        assert ps.load_annotations(tmp_path / name, take, tiers="*(detected)") == expected
    table = np.loadtxt(tmp_path / "frames.csv", delimiter=",", skiprows=1, usecols=(6, 7))
    np.testing.assert_allclose(table, detector.predict_proba(take), atol=1e-4)
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")


def test_detect_prints_tables(run, tmp_path):
    events = run("detect", "model.psm", "poses/c.npz")[1].splitlines()
    assert events[0].split() == ["recording", "label", "frames", "seconds", "probability"]
    assert len(events) == 5
    counts = json.loads(run("detect", "model.psm", "poses", "--summary", "--json")[1])
    assert [row["bouts"] for row in counts] == [2] * 8
    ps.save(tmp_path / "rest.npz", ps.load("poses/c.npz")[:25])
    quiet = ["--false-alarms", 0, "--background", tmp_path / "rest.npz"]
    assert run("detect", "model.psm", tmp_path / "rest.npz", *quiet)[1] == "No gesture.\n"


def rows_of(path):
    joints = ps.load(path).joints
    return "".join(",".join(map(str, frame.ravel().tolist())) + "\n" for frame in joints)


def test_watch_says_when_gestures_begin_and_end(run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(rows_of("poses/c.npz")))
    lines = list(map(json.loads, run("watch", "model.psm", "--json")[1].splitlines()))
    live = ps.Detector.load("model.psm").detect(ps.load("poses/c.npz"), live=True)
    ended = [line for line in lines if line["state"] == "ended"]
    assert [(e["label"], e["start"], e["stop"]) for e in ended] == [
        (each.label, each.start, each.stop) for each in live
    ]
    assert [(line["state"], line["label"]) for line in lines[:2]] == [
        *(("begun", "wave"), ("ended", "wave"))
    ]


def test_a_spotter_is_saved_watched_and_scored(run, monkeypatch, tmp_path):
    wave, kick = ps.load_annotations("labels/a.eaf", ps.load("poses/a.npz"))[:2]
    wave, kick = (f"poses/a.npz@{each.start}:{each.stop}" for each in (wave, kick))
    model, templates = tmp_path / "spotter.psm", [f"wave={wave}", "--not", kick]
    assert run("watch", *templates, "--sensitivity", 0.6, "--save", model)[0] == 0
    assert ps.Spotter.load(model).sensitivity == pytest.approx(0.6)
    outputs = []
    for arguments in ([model], [*templates, "--sensitivity", 0.6]):
        monkeypatch.setattr("sys.stdin", io.StringIO(rows_of("poses/c.npz")))
        outputs.append(run("watch", *arguments)[1])
    assert outputs[0].splitlines()[0].split()[3::2] == ["distance", "speed", "probability"]
    assert outputs[0] == outputs[1]
    assert [line.split()[2] for line in outputs[0].splitlines()] == ["wave", "wave"]
    options = ["--annotations", "labels", "--sensitivity", 0.4, "--json"]
    scores = json.loads(run("evaluate", model, "poses/c.npz", *options)[1])["by_label"]
    assert (scores["wave"]["events"]["f1"], scores["kick"]["events"]["misses"]) == (1, 2)


@pytest.mark.parametrize(
    ("arguments", "marked"),
    [
        (["model.psm", "poses/c.npz", "poses/d.npz"], 4),
        (["poses", "--method", "spotter", "--examples", 2], 12),
        (["poses", "--method", "search", "--label", "kick"], 6),
        (["poses/a.npz", "--method", "spotter"], 4),
    ],
)
def test_evaluate_scores_by_event_and_by_frame(run, arguments, marked):
    status, out, err = run("evaluate", *arguments, "--annotations", "labels", "--json")
    result = json.loads(out)
    assert (status, result["events"]["hits"] + result["events"]["misses"]) == (0, marked)
    assert min(result["events"]["f1"], result["frames"]["f1"]) > 0.6
    assert ("left out" in err) == ("poses/a.npz" not in arguments)


def test_no_recording_is_scored_by_a_model_that_saw_it(blank, monkeypatch):
    seen = []

    def fit(self, recordings, annotations, complete, progress):
        seen.append({each.name for each in recordings.values()})
        return self

    def detect(self, recordings, **options):
        seen[-1] = seen[-1], {each.name for each in recordings}
        return []

    monkeypatch.setattr(ps.Detector, "fit", fit)
    monkeypatch.setattr(ps.Detector, "detect", detect)
    marks = [ps.Annotation("wave", name, 10, 20) for name in "abcd"]
    result = ps.evaluate(list(map(blank, "abcd")), marks, groups=[1, 2, 1, 2])
    assert seen == [({"b", "d"}, {"a", "c"}), ({"a", "c"}, {"b", "d"})]
    assert (result.events.misses, result.minutes) == (4, pytest.approx(4 / 6))


def test_a_detector_learns_from_class_folders(run, tmp_path, monkeypatch):
    given, fitted = [], vars(ps.Detector.load("model.psm"))

    def fit(self, clips, labels, progress):
        given.extend(labels)
        vars(self).update(fitted)

    monkeypatch.setattr(ps.Detector, "fit", fit)
    take = ps.synthetic.perform(SCRIPT)
    clips = {f"{each.label}/{each.start}.npz": take.clip(each) for each in take.gestures}
    for name, clip in (clips | {"none/rest.npz": take.recordings["synthetic"][:25]}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        ps.save(tmp_path / name, clip)
    assert run("train", tmp_path, "--method", "detector", "-o", tmp_path / "m.psm")[0] == 0
    assert given == ["kick", "kick", None, "wave", "wave"]


def test_a_classifier_learns_from_marked_gestures(run, tmp_path):
    options = ["--annotations", "labels", "--method", "gesture", "-o", tmp_path / "m.psm"]
    assert "12 clips of 2 classes" in run("train", "poses", *options)[1]
    assert "this needs a detector" in run("detect", tmp_path / "m.psm", "poses")[2]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train poses/a.npz -o new.psm", "recordings with --annotations"),
        ("train poses --partial -o new.psm", "--partial needs --annotations"),
        ("train poses --annotations labels --label nod -o new.psm", "only 'kick', 'wave'"),
        ("train poses/d.npz --annotations labels -o new.psm", "no file of labels"),
        ("detect poses model.psm", "expected a model's file first"),
        ("detect model.psm poses -o found.txt", "must end in .csv, .json or .eaf"),
        ("detect model.psm poses -o labels/{name}.eaf", "not an earlier output"),
        ("detect model.psm poses -o x.csv --counts x.csv", "2 outputs would be written"),
        ("detect model.psm poses -o x.csv --add-to labels", "needs an ELAN output"),
        ("detect model.psm poses --sensitivity 3", "between 0 and 1"),
        ("evaluate model.psm poses", "needs recordings and their --annotations"),
        ("evaluate model.psm poses --annotations labels --folds 2", "not for a MODEL"),
        ("watch model.psm --mirror", "on its own"),
    ],
)
def test_a_mistake_is_named(run, command, message):
    status, _, err = run(*command.split())
    assert status
    assert message in err.splitlines()[-1]
