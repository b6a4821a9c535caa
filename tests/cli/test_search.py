import json

import numpy as np
import pytest

import poseseek as ps
from poseseek import synthetic

SCRIPT = [("wave", 1), ("kick", 1), ("wave", 1.5)]


@pytest.fixture
def take(tmp_path):
    performance = synthetic.perform(SCRIPT)
    path = tmp_path / "[red]take@1.npz"
    ps.save(path, performance.recordings["synthetic"])
    return path


def test_demo_says_that_it_is_synthetic_and_finds_each_wave(run):
    status, output, _ = run("demo")
    assert status == 0
    assert "synthetic" in output
    best = output.split("performed there")[1].strip().splitlines()[:3]
    assert sorted(line.split("wave at speed ")[1].strip() for line in best) == ["0.6", "1.0", "1.7"]


def test_info_shows_the_instruction_set(run, isa):
    assert f"instruction set: {isa}" in run("info")[1]


@pytest.mark.parametrize(
    "clip", [["--frames", "45:105"], ["--seconds", "1.5:3.5"], "@45-105", "@1.5s:3.5s"]
)
def test_clip_ranges(run, take, clip):
    query = [f"{take}{clip}"] if isinstance(clip, str) else [take, *clip]
    status, output, _ = run("search", *query, take.parent, "--json", "-k", 2)
    first, _ = json.loads(output)
    assert status == 0
    assert (first["recording"], first["start"], first["stop"]) == (take.as_posix(), 45, 105)
    assert (first["start_time"], first["speed"]) == (1.5, 1)


def test_the_table_keeps_names_as_text(run, take):
    output = run("search", f"{take}@45:105", take)[1]
    assert output.splitlines()[1].split()[:2] == [take.as_posix(), "45:105"]


def test_a_threshold_lifts_the_default_limit(run, take):
    assert (
        len(json.loads(run("search", f"{take}@45:50", take, "--max-distance", 9, "--json")[1])) > 10
    )


def test_a_damaged_file_in_a_folder_is_reported_and_skipped(run, take):
    damaged = take.with_name("damaged.npz")
    damaged.write_bytes(b"PK")
    status, _, errors = run("search", f"{take}@45:105", take.parent)
    assert status == 0
    assert errors.startswith(f"skipped: {damaged}")
    assert run("search", f"{take}@45:105", take, damaged)[0] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--frames", "5:6"], "at least 2 frames"),
        (["--frames", "5:9999"], "within the"),
        (["--frames", "1.5:3"], "like 40:70"),
        (["--frames", "1:9", "--seconds", "1:2"], "got both"),
        (["--fps", "-3"], "fps"),
        (["--skeleton", "coco17"], "17"),
        (["--method", "best"], "got 'best'"),
        (["-k", "many"], "integer"),
        (["--nonsense"], "--nonsense"),
        (["absent.npy"], "absent.npy"),
    ],
)
def test_errors_take_one_line(run, take, options, message):
    status, output, errors = run("search", take, take, *options)
    assert status != 0
    assert not output
    assert errors.startswith("error: ")
    assert errors.count("\n") == 1
    assert message in errors


def test_finds_a_wave_in_other_peoples_recordings(run, data_dir, utkinect):
    waves = [gesture for gesture in utkinect.gestures if gesture.label == "waveHands"]
    own, _, *others = sorted((data_dir / "utkinect" / "joints").iterdir())
    clip = f"{waves[0].start}:{waves[0].stop}"
    output = run("search", own, *others, "--frames", clip, "--fps", 15, "-k", 5, "--json")[1]
    assert len(json.loads(output)) == 5
    for match in json.loads(output):
        [wave] = [wave for wave in waves if wave.recording in match["recording"]]
        assert wave.start < (match["start"] + match["stop"]) / 2 < wave.stop


def test_all_occurrences_are_counted_or_the_nearest_miss_is_named(run, take, tmp_path):
    wave = next(f"{take}@{g.start}:{g.stop}" for g in synthetic.perform(SCRIPT).gestures)
    absent = tmp_path / "absent.npz"
    ps.save(absent, synthetic.perform([("bow", 1)], seed=2).recordings["synthetic"])
    status, output, _ = run("search", wave, take, absent, "--all")
    assert status == 0
    assert [line.strip() for line in output.splitlines()[-2:]] == [
        f"2 in {take.as_posix()}",
        f"0 in {absent.as_posix()}",
    ]
    status, output, _ = run("search", wave, absent, "--sensitivity", 0.4)
    assert status == 0
    assert f"The nearest miss is {absent.as_posix()} at frames" in output
    _, output, errors = run("search", wave, absent, "--all", "--json")
    assert json.loads(output) == []
    assert "nearest miss" in errors
    quiet = run("search", wave, take, "--false-alarms", 0, "--background", absent, "--json")[1]
    assert len(json.loads(quiet)) >= 2
    assert "got both" in run("search", wave, take, "--sensitivity", 0.5, "--max-distance", 1)[2]


def test_all_occurrences_with_options(run, take):
    wave, kick, _ = (f"{take}@{g.start}:{g.stop}" for g in synthetic.perform(SCRIPT).gestures)

    def found(*options):
        return json.loads(run("search", wave, take, "--all", "--json", *options)[1])

    assert (
        len(found("--part", "right arm", "--weight", "right_hand=0.5", "--mirror", "--not", kick))
        == 2
    )
    assert len(found("--speed", "0.9:1.1", "-k", 1)) == 1
    assert {match["example"] for match in found("--example", kick)} == {0, 1}


def test_hints_for_the_query_leave_the_recordings_alone(run, take, tmp_path_factory):
    query = tmp_path_factory.mktemp("query") / "clip.npy"
    np.save(query, ps.load(take).joints[46:106:2])
    assert "--query-fps" in run("search", query, take, "--query-skeleton", "kinect20")[2]
    output = run(
        "search", query, take, "--query-skeleton", "kinect20", "--query-fps", 15, "--json"
    )[1]
    assert json.loads(output)[0]["start_time"] == pytest.approx(46 / 30, abs=0.1)


def test_recordings_of_another_kind_are_passed_over(run, take):
    flat = ps.load(take)
    ps.save(take.with_name("flat.npz"), flat.replace(joints=flat.joints[..., :2]))
    status, output, errors = run("search", f"{take}@45:105", take.parent)
    assert (status, "flat.npz" in output, "flat.npz" in errors) == (0, False, True)
    assert run("search", f"{take}@45:105", take.with_name("flat.npz"))[0] == 1
