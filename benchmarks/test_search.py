"""Search, live spotting and start-up, through the interfaces that users call."""

import itertools
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import poseseek as ps
from benchmarks import collection, peers
from benchmarks.conftest import best_time
from benchmarks.numpy_spotter import NumpySpotter
from poseseek.retrieval.methods import METHODS


@pytest.mark.parametrize("frames", [300, 100_000])
def test_one_recording(race, report, motion, threads, frames):
    query = motion[1][300:330]
    recording = query.replace(joints=collection.one_long(motion[2], frames))
    found = ps.search(query, recording, method="paper")
    assert [(m.start, m.stop) for m in found] == [
        w[1:] for w in peers.scipy_search(query, recording, 10)
    ]
    seconds = race(
        lambda: ps.search(query, recording, method="paper"),
        motion=lambda: ps.search(query, recording),
        peer=lambda: peers.scipy_search(query, recording, 10),
    )
    report(
        f"search, top 10 in one recording, from joints ({motion[0]}; the peer has one thread)",
        threads=threads,
        frames=frames,
        paper_ms=1e3 * seconds["ours"],
        motion_ms=1e3 * seconds["motion"],
        NumPy_and_SciPy_ms=1e3 * seconds["peer"],
        ratio=seconds["peer"] / seconds["ours"],
    )


SHAPES = {
    "plain": lambda each: [each],
    "float64": lambda each: [each.replace(joints=each.joints.astype(float))],
    "2D, strided": lambda each: [each.replace(joints=each.joints[..., :2])],
    "Fortran order": lambda each: [each.replace(joints=np.asfortranarray(each.joints))],
    "clips of 47 frames": lambda each: [
        each[first : first + 47] for first in range(0, len(each), 47)
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_other_inputs(race, report, motion, threads, shape):
    whole = motion[1].replace(joints=collection.one_long(motion[2], 500_003))
    recordings, query = SHAPES[shape](whole), SHAPES[shape](motion[1][300:327])[0]
    seconds = race(
        lambda: ps.search(query, recordings, method="paper"),
        motion=lambda: ps.search(query, recordings),
    )
    report(
        f"search, top 10 in 500,003 frames, M frames/s ({motion[0]})",
        threads=threads,
        input=shape,
        paper=len(whole) / seconds["ours"] / 1e6,
        motion=len(whole) / seconds["motion"] / 1e6,
    )


def test_plain_scan(race, report, motion):
    """The peer is given the features, and picks no matches."""
    pytest.importorskip("dtaidistance")
    query, whole = (
        motion[1][300:330],
        motion[1].replace(joints=collection.one_long(motion[2], 1_000_000)),
    )
    rows, series = (
        peers.flat(METHODS["motion"].described(each).values).astype(float)
        for each in (query, whole[:50_000])
    )
    seconds = race(
        lambda: ps.search(query, whole, threads=1), peer=lambda: peers.dtai_profile(rows, series)
    )
    ours, peer = len(whole) / seconds["ours"] / 1e6, len(series) / seconds["peer"] / 1e6
    report(
        f"The default method's plain scan from joints, one thread, M frames/s ({motion[0]})",
        poseseek=ours,
        dtaidistance=peer,
        ratio=ours / peer,
    )


@pytest.mark.parametrize("method", ["motion", "paper"])
def test_missing_joints(race, report, motion, method):
    query, whole = (
        motion[1][300:330],
        motion[1].replace(joints=collection.one_long(motion[2], 500_003)),
    )
    rng = np.random.default_rng(0)
    scattered, in_runs = (
        collection.missing_at_random(whole, rng),
        collection.missing_in_runs(whole, rng),
    )
    search = partial(ps.search, query, method=method, threads=1)
    seconds = race(
        lambda: search(whole), scattered=lambda: search(scattered), in_runs=lambda: search(in_runs)
    )
    report(
        f"search with 10% of joints missing, as a share of its speed with none ({motion[0]})",
        method=method,
        scattered=seconds["ours"] / seconds["scattered"],
        in_runs=seconds["ours"] / seconds["in_runs"],
    )


@pytest.mark.parametrize("frames", [16_000, 500_003])
@pytest.mark.parametrize("query_frames", [30, 100])
def test_linear_interpolation(race, report, motion, frames, query_frames):
    query, recordings = motion[1][300 : 300 + query_frames], collection.varied(motion[2], frames)
    search = partial(ps.search, query, recordings, method="paper", threads=1)
    seconds = race(search, linear=partial(search, interpolation="linear"))
    report(
        f"search with linear interpolation, as a share of its speed with nearest ({motion[0]})",
        frames=frames,
        query=query_frames,
        share=seconds["ours"] / seconds["linear"],
    )


@pytest.mark.parametrize("face_points", [0, 68])
def test_a_body_with_both_hands(race, report, motion, threads, face_points):
    """The fingers bend, and count in full when they are asked for."""
    rng = np.random.default_rng(0)

    def with_hands(body):
        whole = collection.with_idle_fingers(body, rng, noise=0.001, drift=0.3)
        names = [*whole.skeleton.joints, *(f"face_{point}" for point in range(face_points))]
        joints = np.concatenate([whole.joints, whole.joints[:, [3] * face_points]], 1)
        return whole.replace(joints=joints, skeleton=ps.Skeleton(names, whole.skeleton.bones))

    body, query = (
        motion[1].replace(joints=collection.one_long(motion[2], 100_003)),
        motion[1][300:327],
    )
    whole, whole_query = with_hands(body), with_hands(query)
    seconds = race(
        lambda: ps.search(whole_query, whole, weights={"hands": 1.01}),
        default=lambda: ps.search(whole_query, whole),
        body=lambda: ps.search(query, body),
    )
    report(
        f"search, top 10 in 100,003 frames of a body with both hands, M frames/s ({motion[0]})",
        threads=threads,
        joints=len(whole.skeleton.joints),
        body_alone=len(body) / seconds["body"] / 1e6,
        by_default=len(body) / seconds["default"] / 1e6,
        comparing_both_hands=len(body) / seconds["ours"] / 1e6,
    )


def test_spotter_push(race, report, sfinge3d, sfinge3d_dictionary):
    templates = {label: clips[0] for label, clips in sfinge3d_dictionary.items()}
    stream = sfinge3d.recordings["1"]
    spotter, peer = ps.Spotter(templates), NumpySpotter(list(templates.values()))
    distances = np.array([peer.push(frame)[0] for frame in stream.joints])[peer.context :]
    for template, theirs in zip(templates.values(), distances.T, strict=True):
        assert ps.distance_curve(template, stream)[300 : len(theirs)] == pytest.approx(
            theirs[300:], abs=1e-3
        )
    frames = list(stream.joints)
    seconds = race(
        lambda: [spotter.push(frame) for frame in frames],
        chunk=lambda: spotter.push(stream.joints),
        numpy=lambda: [peer.push(frame) for frame in frames],
    )
    each = {name: 1e6 * time / len(frames) for name, time in seconds.items()}
    report(
        "Spotter with 13 SFINGE 3D templates, microseconds a frame",
        one_frame=each["ours"],
        in_chunks=each["chunk"],
        NumPy=each["numpy"],
        ratio=each["numpy"] / each["ours"],
    )


def test_start_up(report, motion, tmp_path):
    ps.save(tmp_path / "take.npz", motion[1])
    commands = {
        "python": ["-c", "pass"],
        "numpy": ["-c", "import numpy"],
        "poseseek": ["-c", "import poseseek"],
        "search": ["-m", "poseseek", "search", f"{tmp_path}/take.npz@0:30", tmp_path, "--json"],
    }
    ms = dict.fromkeys(commands, np.inf)
    for _, (name, arguments) in itertools.product(range(3), commands.items()):
        run = [sys.executable, *arguments]
        took = best_time(lambda run=run: subprocess.run(run, check=True, capture_output=True), 0.1)
        ms[name] = min(ms[name], 1e3 * took)
    numpy, ours = ms["numpy"] - ms["python"], ms["poseseek"] - ms["python"]
    report(
        "Start-up, ms",
        import_numpy=numpy,
        import_poseseek=ours,
        ratio=ours / numpy,
        search_command=ms["search"],
    )
