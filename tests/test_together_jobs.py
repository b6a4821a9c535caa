"""Where several individuals and renamed joints meet marker files, clips and streams."""

import io
import json

import numpy as np
import pytest

import poseseek as ps
from poseseek import synthetic
from tests.io.bodies import trc_text

TAKE = synthetic.perform([("wave", 1), ("kick", 1)])
ANN = TAKE.recordings["synthetic"]
BO = ANN.replace(joints=ANN.joints[::-1] + np.array([1, 0, 0]))
WAVE = slice(TAKE.gestures[0].start, TAKE.gestures[0].stop)
JOINTS = [
    f"{side}_{joint}"
    for side in ("left", "right")
    for joint in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
]


def labels(prefix="", landmarks="SHO ELB WRA ASI KNE ANK"):
    return [prefix + side + landmark for side in "LR" for landmark in landmarks.split()]


def markers(*people):
    return np.concatenate([each.select(JOINTS).joints for each in people], axis=1)


@pytest.fixture
def two(tmp_path):
    (tmp_path / "two.trc").write_text(trc_text(markers(ANN, BO), labels("Ann_") + labels("Bo_")))
    return tmp_path / "two.trc"


def test_prefixes_tell_two_sets_of_markers_apart(two):
    people = {each.person: list(each.skeleton.anatomy.names) for each in ps.load_all(two)}
    assert people == {"Ann": JOINTS, "Bo": JOINTS}


@pytest.mark.parametrize(
    "landmarks",
    [".Shoulder .Elbow .Wrist .ASIS .Knee .Ankle", "ACR _ArmLatEpicondyle RSP ASI LE LM"],
)
def test_a_few_markers_under_a_prefix_stand_for_joints(tmp_path, landmarks):
    (tmp_path / "one.trc").write_text(trc_text(markers(ANN), labels("Subj01_", landmarks)))
    assert list(ps.load(tmp_path / "one.trc").skeleton.anatomy.names) == JOINTS


@pytest.mark.parametrize(
    "hints",
    [{"together": True}, {"person": "Bo", "rename": dict(zip(labels(), JOINTS, strict=True))}],
)
def test_a_clip_keeps_its_format_whatever_the_points_are_called(two, tmp_path, hints):
    recording = ps.load(two, **hints)
    [clip] = ps.save_clips(tmp_path / "clips", ps.search(recording[WAVE], recording, k=1))
    assert clip.suffix == ".trc"
    np.testing.assert_array_equal(ps.load(clip, **hints).joints, recording.joints[WAVE])


@pytest.fixture
def watch(run, monkeypatch, tmp_path):
    def first_event(template, names, points, *options):
        ps.save(tmp_path / "wave.npz", template)
        rows = [[f"{name}_{axis}" for name in names for axis in "xyz"]]
        rows += points.reshape(len(points), -1).tolist()
        table = "".join(",".join(map(str, row)) + "\n" for row in rows)
        monkeypatch.setattr("sys.stdin", io.StringIO(table))
        status, said, errors = run("watch", tmp_path / "wave.npz", "--json", *options)
        assert status == 0, errors
        return min(map(json.loads, said.splitlines()), key=lambda event: event["distance"])

    return first_event


@pytest.mark.parametrize("prefixes", [("Ann_", "Bo_"), ("1/", "2/")])
def test_watch_follows_a_pair(watch, prefixes):
    template = ps.together([each.select(JOINTS) for each in (ANN, BO)])[WAVE]
    names = [prefix + joint for prefix in prefixes for joint in JOINTS]
    if prefixes[0] == "Ann_":
        names = labels("Ann_") + labels("Bo_")
    event = watch(template, names, markers(BO, ANN))
    assert (event["start"], event["stop"]) == (WAVE.start, WAVE.stop)
    assert event["distance"] < 0.01


def test_watch_renames_the_stream_s_points(watch):
    names = [f"M{number}" for number in range(len(JOINTS))]
    rename = ",".join(f"{old}={new}" for old, new in zip(names, JOINTS[::-1], strict=True))
    event = watch(ANN.select(JOINTS)[WAVE], names, markers(ANN)[:, ::-1], "--rename", rename)
    assert (event["start"], event["stop"]) == (WAVE.start, WAVE.stop)
    assert event["distance"] < 0.01
