"""`distance_matrix` beside dtaidistance, and `discover` beside STUMPY."""

import pickle
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import poseseek as ps
from benchmarks import collection, motifs
from benchmarks.conftest import best_time
from poseseek.io import datasets
from poseseek.pose.labels import LabelledClips


def as_series(sequence, origin="each frame"):
    """What the peers take: (frames, values) in float64, from the first joint, in mean bones."""
    joints = sequence.joints.astype(float)
    starts, ends = np.array(sequence.skeleton.bones).T
    size = np.linalg.norm(joints[:, ends] - joints[:, starts], axis=2).mean()
    joints = joints - joints[: None if origin == "each frame" else 1, :1]
    return np.ascontiguousarray(joints.reshape(len(joints), -1) / size)


def labelled_clips(name, request):
    """Clips, their labels, and the groups within which neighbours do not count."""
    if name == "SHREC'17":
        test = datasets.load_shrec17(request.getfixturevalue("data_dir") / "shrec17").test
        data = test.subset(np.arange(0, len(test), 4))
        return data.clips, data.labels, data.people
    source = request.getfixturevalue("utkinect" if name == "UTKinect" else "sfinge3d")
    data = LabelledClips.cut_from(source)
    takes = np.array([gesture.recording for gesture in source.gestures])
    return data.clips, data.labels, data.people if name == "UTKinect" else takes


@pytest.mark.parametrize("name", ["UTKinect", "SFINGE 3D", "SHREC'17"])
def test_distance_matrix(race, report, request, name):
    dtw_ndim = pytest.importorskip("dtaidistance.dtw_ndim")
    clips, labels, groups = labelled_clips(name, request)

    def accuracy(matrix):
        nearest = np.where(groups[:, None] == groups, np.inf, matrix).argmin(1)
        return float(np.mean(labels[nearest] == labels))

    # The peer gets the better of two ways to centre the joints, and is not timed for either.
    peer_times, peer_accuracies = [], []
    for origin in "each frame", "first frame":
        series = [as_series(clip, origin) for clip in clips]
        began = time.perf_counter()
        matrix = dtw_ndim.distance_matrix_fast(series, parallel=False)
        peer_times.append(time.perf_counter() - began)
        peer_accuracies.append(accuracy(matrix))
    seconds = race(lambda: ps.distance_matrix(clips, threads=1))["ours"]
    report(
        "distance_matrix from joints, on one thread, and the accuracy of the nearest neighbour",
        data=name,
        clips=len(clips),
        poseseek_ms=1e3 * seconds,
        dtaidistance_ms=1e3 * min(peer_times),
        ratio=min(peer_times) / seconds,
        accuracy=accuracy(ps.distance_matrix(clips)),
        dtaidistance_accuracy=max(peer_accuracies),
    )


@pytest.mark.parametrize("frames", [1000, 2500])
def test_discover_beside_stumpy(race, report, motion, frames):
    stumpy, numba = pytest.importorskip("stumpy"), pytest.importorskip("numba")
    numba.set_num_threads(1)
    recording = motion[1].replace(joints=collection.one_long(motion[2], frames))
    series, window = as_series(recording)[:, 3:].T.copy(), round(2 * recording.fps)
    stumpy.mstump(series[:, :100].copy(), window)  # which compiles it
    began = time.perf_counter()
    stumpy.mstump(series, window)
    peer = time.perf_counter() - began
    seconds = race(lambda: ps.discover(recording, seconds=2, threads=1))["ours"]
    report(
        f"discover from joints, on one thread, beside mstump at one length ({motion[0]})",
        frames=frames,
        poseseek_ms=1e3 * seconds,
        at_1_to_3_seconds_ms=1e3 * best_time(lambda: ps.discover(recording, threads=1)),
        STUMPY_ms=1e3 * peer,
        ratio=peer / seconds,
    )


FIDGETING = {
    "SFINGE 3D": {"bend": 0.3, "travel": 0.6, "turn": 0.3},
    "UTKinect": {"bend": 0.25, "travel": 0.1, "turn": 0.08},
    "synthetic": {"bend": 0.3, "travel": 0.1, "turn": 0.08},
}


@pytest.mark.parametrize("name", FIDGETING)
def test_gestures_discovered(report, request, name):
    fixture = {"SFINGE 3D": "sfinge3d", "UTKinect": "utkinect"}.get(name)
    plain = request.getfixturevalue(fixture) if fixture else motifs.synthetic_takes(12)
    lively = motifs.with_fidgeting(plain, **FIDGETING[name], seed=1)
    for idle, data in ("as recorded", plain), ("synthetic, lively", lively):
        found = ps.discover(data.recordings, k=30)
        report(
            "The gestures among 30 motifs",
            data=name,
            idle_movement=idle,
            gestures=len({gesture.label for gesture in data.gestures}),
            found=len(motifs.gestures_found(found, data)),
            in_the_first_10=len(motifs.gestures_found(found[:10], data)),
            motifs=len(found),
        )


LARGE = """
import pickle, sys, time
import poseseek as ps
from benchmarks import collection
from poseseek.kernels import resample
sources, job = pickle.load(sys.stdin.buffer), sys.argv[1]
sources = [
    each.replace(joints=resample(each.joints, 2 * len(each), interpolation="linear"), fps=30)
    for each in sources
]
given = collection.varied(sources, 1_000_000)
if job == "distance_matrix":
    given = [each[first : first + 60] for each in given for first in range(0, len(each) - 60, 60)]
    given = given[:10_000]
def megabytes(field):
    return int(open("/proc/self/status").read().split(field + ":")[1].split()[0]) / 1024
before, began = megabytes("VmRSS"), time.process_time()
result = getattr(ps, job)(given, threads=1)
growth = megabytes("VmHWM") - before
print(time.process_time() - began, growth, getattr(result, "nbytes", 0) / 2**20)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's /proc")
@pytest.mark.parametrize(
    ("job", "size"), [("distance_matrix", "10,000 clips"), ("discover", "1,000,000 frames")]
)
def test_large(report, motion, job, size):
    """In a process of its own, whose peak of memory is this job's."""
    output = subprocess.check_output(
        [sys.executable, "-c", LARGE, job],
        input=pickle.dumps(motion[2]),
        cwd=Path(__file__).parent.parent,
    )
    seconds, growth, result = map(float, output.split())
    report(
        f"Large jobs at 30 fps, on one thread ({motion[0]}, varied)",
        job=job,
        input=size,
        seconds=seconds,
        MB_of_the_result=result,
        MB_besides=growth - result,
    )
