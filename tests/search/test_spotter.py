import io
import json
import pickle
import shutil

import numpy as np
import pytest

import poseseek as ps
from poseseek import synthetic
from poseseek.model_file import read_model, write_model
from poseseek.pose.transform import mirrored


def spotted(spotter, joints, chunk=1):
    chunks = (joints[first : first + chunk] for first in range(0, len(joints), chunk))
    return [event for frames in chunks for event in spotter.push(frames)] + spotter.flush()


def test_each_gesture_is_reported_once_and_soon(isa, take, performance, examples, performed):
    spotter = ps.Spotter(examples)
    arrivals = [
        (count, event)
        for count, frame in enumerate(take.joints, 1)
        for event in spotter.push(frame)
    ]
    events = [event for _, event in arrivals]
    assert (
        [event.label for event in events]
        == performed(events)
        == [g.label for g in performance.gestures]
    )
    for (count, event), gesture in zip(arrivals, performance.gestures, strict=True):
        assert count == event.reported < gesture.stop + 0.7 * take.fps
    assert spotter.flush() == []


def test_events_are_matches_of_search(take, examples):
    events = ps.Spotter({"wave": examples["wave"]}).push(take)
    matches = sorted(ps.search(examples["wave"], take, k=3), key=lambda match: match.start)
    assert [(e.start, e.stop) for e in events] == [(m.start, m.stop) for m in matches]
    assert [e.distance for e in events] == pytest.approx([m.distance for m in matches], abs=1e-5)


@pytest.mark.parametrize("missing", [0, 0.15])
def test_chunks_do_not_change_the_events(isa, take, examples, rng, missing):
    joints = np.where(rng.random((len(take), 20, 1)) < missing, np.nan, take.joints)
    joints[:3] = joints[400:420] = np.nan if missing else joints[0]
    spotter = ps.Spotter(examples, mirror=True)
    expected = spotted(spotter, joints)
    assert len(expected) >= 6
    assert all((event.coverage < 1) == bool(missing) for event in expected)
    for chunk in 2, 7, 16, 129, 10_000:
        assert spotted(spotter, joints, chunk) == expected


def test_silent_at_rest_and_with_nobody(examples, rng):
    rest = synthetic.perform([], seed=3).recordings["synthetic"].joints
    joints = np.concatenate([rest, rest[::-1]] * 30)
    spotter = ps.Spotter(examples)
    assert spotted(spotter, joints + rng.normal(0, 0.005, joints.shape), 50) == []
    assert spotted(spotter, joints * np.nan, 50) == []


def test_a_long_hold_is_one_event_and_repetitions_are_one_each(take, performance, examples):
    raised = take.joints[performance.gestures[1].start + 30]
    hold = take.replace(joints=np.repeat(raised[None], 20, 0))
    stream = np.concatenate(
        [take.joints[:30], np.repeat(raised[None], 600, 0), take.joints[:30]] * 2
    )
    assert len(spotted(ps.Spotter(hold), stream, 10)) == 2
    squats = np.concatenate([performance.clip(performance.gestures[0]).joints] * 5)
    assert len(spotted(ps.Spotter(examples), squats, 10)) == 5


def test_real_repetitions_without_a_pause_are_one_event_each(utkinect):
    pushes = [utkinect.clip(gesture) for gesture in utkinect.gestures if gesture.label == "push"]
    stream = np.tile(pushes[12].joints, (6, 1, 1))
    assert len(spotted(ps.Spotter({"push": pushes[:10:2]}), stream, 10)) == 6


def test_a_glitch_in_the_first_frame_does_not_last(take, examples):
    joints = take.joints.copy()
    joints[0, 0] = 1e9
    spotter = ps.Spotter(examples)
    assert spotted(spotter, joints, 50) == spotted(spotter, take.joints, 50) != []


def test_options_and_another_frame_rate(examples):
    stream = synthetic.perform([("bow", 1), ("wave", 1)], fps=50).recordings["synthetic"]
    spotter = ps.Spotter([mirrored(examples["wave"]).replace(name="hello")], fps=50, mirror=True)
    [event] = pickle.loads(pickle.dumps(spotter)).push(stream)
    assert (event.label, event.mirrored) == ("hello", True)
    assert event.speed == pytest.approx(1, abs=0.15)
    strict = ps.Spotter(examples, fps=50, max_distance={"wave": 1e-3})
    assert [event.label for event in strict.push(stream)] == ["bow"]


def test_a_bad_chunk_is_refused_whole(take, examples):
    spotter = ps.Spotter(examples)
    expected = spotted(spotter, take.joints, 500)
    with pytest.raises(ValueError, match=r"\(20, 3\) or a chunk of them, got \(60,\)"):
        spotter.push(np.zeros(60))
    with pytest.raises(ValueError, match="infinite value in frame 1"):
        spotter.push([take.joints[0], take.joints[0] * np.inf])
    with pytest.raises(ValueError, match="fps=60"):
        spotter.push(take.replace(fps=60))
    assert spotted(spotter, take.joints, 500) == expected
    with pytest.raises(ValueError, match="at least one template"):
        ps.Spotter({})


def test_the_sensitivity_says_which_probability_is_enough(utkinect):
    templates = {g.label: utkinect.clip(g) for g in utkinect.gestures[:10]}
    stream = np.concatenate([each.joints for each in list(utkinect.recordings.values())[2:6]])
    counts = []
    for sensitivity in 0.2, 0.5, 0.9:
        spotter = ps.Spotter(templates, sensitivity=sensitivity)
        events = spotted(spotter, stream, 500)
        assert all(1 - sensitivity <= event.probability <= 1 for event in events)
        assert all(event.distance <= spotter.thresholds[event.label][0] for event in events)
        counts.append(len(events))
    assert 0 < counts[0] < counts[1] < counts[2]
    background = templates["walk"].replace(joints=stream)
    for rate in 0, 3:
        spotter = ps.Spotter(templates, sensitivity=ps.FalseAlarms(rate, background))
        allowed = int(rate * background.duration / 60)
        assert allowed - 2 <= len(spotted(spotter, stream, 500)) <= allowed
    with pytest.raises(ValueError, match="between 0 and 1"):
        ps.Spotter(templates, sensitivity=2)


def test_a_rival_label_lowers_the_probability(take, examples):
    def probabilities(**rivals):
        spotter = ps.Spotter({"wave": examples["wave"], **rivals}, max_distance=0.25)
        return [event.probability for event in spotter.push(take) if event.label == "wave"]

    clear, doubted = probabilities(other=examples["bow"]), probabilities(other=examples["wave"])
    assert len(clear) == len(doubted) == 3
    assert all(high > low for high, low in zip(clear, doubted, strict=True))


def test_a_nearer_counter_example_overrules(take, performance, examples, performed):
    loose = {"max_distance": 0.25}
    assert performed(ps.Spotter(examples["wave"], **loose).push(take)) == ["wave"] * 3
    own = [performance.clip(gesture) for gesture in performance.gestures if gesture.label == "wave"]
    assert ps.Spotter(examples["wave"], counter_examples=own, **loose).push(take) == []
    spotter = ps.Spotter(examples["wave"], counter_examples=examples["clap"], **loose)
    assert performed(spotter.push(take)) == ["wave"] * 3


def test_a_saved_spotter_gives_the_same_events(tmp_path, take, examples):
    holed = examples["bow"].joints.copy()
    holed[10:30, 5] = np.nan
    spotter = ps.Spotter(
        {
            "é": [examples["wave"], examples["wave"][::2]],
            "bow": examples["bow"].replace(joints=holed),
        },
        counter_examples=examples["clap"],
        sensitivity=ps.FalseAlarms(0, synthetic.perform([("kick", 1)]).recordings["synthetic"]),
        max_distance={"bow": 0.25},
        patience=0.2,
        weights={"legs": 0.5},
        mirror=True,
        speed=(0.4, 2.5),
    )
    spotter.save(path := tmp_path / "gestures.psm")
    spotter.save(path)
    expected = spotted(spotter, take.joints, 100)
    assert len(expected) >= 4
    assert spotted(ps.Spotter.load(path), take.joints, 100) == expected
    changed = ps.Spotter.load(path, fps=60, sensitivity=0.25)
    assert (changed.fps, changed.sensitivity) == (60, 0.25)

    header, arrays = read_model(path)
    for change, message in [
        ({"spotter_version": 2}, "upgrade poseseek"),
        ({"estimator": "Detector"}, "holds a Detector"),
        ({"templates": [["a", [{"joints": "none"}]]]}, "damaged"),
        ({"parameters": header["parameters"] | {"patience": -1}}, "damaged"),
    ]:
        write_model(path, header | change, arrays)
        with pytest.raises(ValueError, match=message):
            ps.Spotter.load(path)


LINES = {
    "spaces": lambda n, frame: " ".join(map(str, frame.ravel())),
    "numbered": lambda n, frame: f"{n}," + ",".join(map(str, frame.ravel())),
    "spreadsheet": lambda n, frame: ";".join(map(str, frame.ravel())).replace(".", ",") + ";\r\n",
    "json": lambda n, frame: json.dumps(frame.tolist()) if n != 9 else "null",
}


@pytest.mark.parametrize("line", LINES.values(), ids=LINES)
def test_watch(run, monkeypatch, tmp_path, take, examples, line):
    ps.save(tmp_path / "wave.npz", examples["wave"])
    ps.save(tmp_path / "take.npz", examples["bow"])
    text = "\n".join(line(number, frame) for number, frame in enumerate(take.joints))
    monkeypatch.setattr("sys.stdin", io.StringIO(f"A title\n{text}"))
    status, output, _ = run(
        "watch", tmp_path / "wave.npz", f"bow={tmp_path}/take.npz@0:60", "--json"
    )
    assert status == 0
    assert [json.loads(event)["label"] for event in output.splitlines()] == [
        "wave",
        "wave",
        "bow",
        "wave",
    ]


def test_watch_takes_a_folder_for_each_class(run, monkeypatch, tmp_path, take, examples):
    for name in ("wave/1", "bow/ann/1"):
        (path := tmp_path / f"clips/train/{name}.npz").parent.mkdir(parents=True)
        ps.save(path, examples[name.partition("/")[0]])
    shutil.copytree(tmp_path / "clips/train/wave", tmp_path / "clips/test/other")
    monkeypatch.chdir(tmp_path / "clips/train/wave")
    text = "\n".join(json.dumps(frame) for frame in take.joints.tolist())

    def labels(folder):
        monkeypatch.setattr("sys.stdin", io.StringIO(text))
        events = run("watch", folder, "--json")[1].splitlines()
        return [json.loads(event)["label"] for event in events]

    assert labels("..") == labels(tmp_path / "clips") == ["wave", "wave", "bow", "wave"]
    assert labels(".") == ["wave"] * 3
    assert labels("any=..") == ["any"] * 4


def test_watch_takes_a_saved_spotter_a_sensitivity_and_counter_examples(
    run, monkeypatch, tmp_path, take, examples
):
    ps.Spotter({"wave": examples["wave"]}).save(model := tmp_path / "wave.psm")
    ps.save(wave := tmp_path / "wave.npz", examples["wave"])
    ps.save(whole := tmp_path / "take.npz", take)
    text = "\n".join(json.dumps(frame) for frame in take.joints.tolist())

    def events(*arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO(text))
        status, output, _ = run("watch", *arguments, "--json")
        assert status == 0
        return [json.loads(event) for event in output.splitlines()]

    first, *rest = events(model)
    assert [first, *rest] == events(wave)
    assert len(rest) == 2
    assert events(model, "--sensitivity", 1e-9) == events(wave, "--sensitivity", 1e-9) == []
    assert first not in events(wave, "--not", f"{whole}@{first['start']}:{first['stop']}")


def test_watch_names_a_bad_line(run, monkeypatch, tmp_path, examples):
    ps.save(tmp_path / "wave.npz", examples["wave"])
    monkeypatch.setattr("sys.stdin", io.StringIO("1 " * 60 + "\n1 2 3\n"))
    assert run("watch", tmp_path / "wave.npz")[::2] == (
        1,
        "error: line 2: expected 60 values, got 3\n",
    )
