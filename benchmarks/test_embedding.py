"""The time of one push from C, beside the same push from Python."""

import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import poseseek as ps
from benchmarks import detection

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def push_times(c_library, tmp_path_factory):
    program = tmp_path_factory.mktemp("c") / "push_times"
    paths = f"-I{HERE.parent / 'cpp/capi/include'}", f"-Wl,-rpath,{c_library.parent}"
    subprocess.run(
        ["cc", "-O2", HERE / "push_times.c", c_library, *paths, "-o", program], check=True
    )
    return program


@pytest.mark.parametrize("kind", ["Spotter", "Detector"])
def test_push(report, push_times, sfinge3d, sfinge3d_dictionary, tmp_path, kind):
    train, test = detection.sfinge3d_halves(sfinge3d)
    if kind == "Spotter":
        model = stream = ps.Spotter({label: own[0] for label, own in sfinge3d_dictionary.items()})
    else:
        model = ps.Detector().fit(train.recordings, train.gestures)
        stream = model.stream()
    model.export(path := tmp_path / "model.psx")
    recordings = list(test.recordings.values())
    joints = np.concatenate([each.joints for each in recordings], dtype=np.float32)
    pushes = []
    for number, pose in enumerate(joints):
        stamp, began = number / recordings[0].fps, time.perf_counter()
        events = stream.push(pose, stamp)
        pushes.append((1e6 * (time.perf_counter() - began), len(events)))
    printed = subprocess.check_output([push_times, path], input=joints.tobytes())
    runs = {"C": np.loadtxt(printed.splitlines()), "Python": np.array(pushes)}
    assert runs["C"][:, 1].any()
    np.testing.assert_array_equal(runs["C"][:, 1], runs["Python"][:, 1])
    columns = {
        f"{language}, {name}": float(np.percentile(run[:, 0], percent))
        for language, run in runs.items()
        for name, percent in (("median", 50), ("99.9th percentile", 99.9))
    }
    report("Pushing one frame from C and Python, µs", model=kind, pushes=len(joints), **columns)
