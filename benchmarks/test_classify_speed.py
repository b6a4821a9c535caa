"""GestureClassifier's time beside MiniRocket's, whose resampling is done beforehand and untimed."""

import sys
import time

import numpy as np
import pytest

import poseseek as ps
from benchmarks.classify_peers import as_series, minirocket
from poseseek.io import datasets


def seconds_of(call):
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


@pytest.fixture(scope="module", params=["SHREC'17", "UTKinect"])
def split(request, data_dir, utkinect):
    if request.param == "UTKinect":
        data = datasets.LabelledClips.cut_from(utkinect)
        return request.param, data, data
    return request.param, *datasets.load_shrec17(data_dir / "shrec17", classes=28)


def test_fit_and_predict(split, threads, race, report):
    name, train, test = split
    examples, series = as_series(train.clips), as_series(test.clips)
    minirocket(threads=threads).fit(examples[:8], np.arange(8) % 2).predict(
        series[:1]
    )  # compiles it
    ours, peer = ps.GestureClassifier(), minirocket(threads=threads)

    def row(task, our_seconds, peer_seconds):
        times = {"GestureClassifier": 1e3 * our_seconds, "MiniRocket": 1e3 * peer_seconds}
        ratio = peer_seconds / our_seconds
        report("time, ms", data=name, threads=threads, task=task, **times, ratio=ratio)

    row(
        f"fit {len(train)}",
        seconds_of(lambda: ours.fit(train.clips, train.labels)),
        seconds_of(lambda: peer.fit(examples, train.labels)),
    )
    seconds = race(
        lambda: ours.predict(test.clips),
        peer=lambda: peer.predict(series),
        one=lambda: ours.predict(test.clips[:1]),
        peer_one=lambda: peer.predict(series[:1]),
    )
    row("predict 1", seconds["one"], seconds["peer_one"])
    row(f"predict {len(test)}", seconds["ours"], seconds["peer"])


@pytest.mark.parametrize("count", [6_000, 40_000])
def test_large_fit(data_dir, count, report):
    """SHREC'17's training clips, each copy cropped and distorted in its own way.

    Run it alone: the memory is the whole process's peak, with the clips.
    """
    import resource

    train, test = datasets.load_shrec17(data_dir / "shrec17", classes=28)
    rng = np.random.default_rng(0)
    copies = train.subset(np.arange(count) % len(train))
    clips = []
    for clip in copies.clips:
        start, end = rng.integers(len(clip) // 8 + 1, size=2)
        distortion = (np.eye(3) + rng.normal(0, 0.1, (3, 3))).astype(np.float32)
        clips.append(clip.replace(joints=clip.joints[start : len(clip) - end] @ distortion))
    model = ps.GestureClassifier()
    seconds = seconds_of(lambda: model.fit(clips, copies.labels))
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    accuracy = 100 * model.score(test.clips, test.labels)
    report("large fits", clips=count, seconds=seconds, **{"peak GB": peak, "accuracy, %": accuracy})
