"""GestureClassifier's time beside MiniRocket's, whose resampling is done beforehand and untimed."""

import numpy as np
import pytest

import poseseek as ps
from benchmarks.classify_peers import as_series, minirocket
from poseseek.io import datasets

pytest.importorskip("aeon", reason="the peer needs the extra bench-classify")

NAMES = {"utkinect": "UTKinect", "shrec17": "SHREC'17"}


@pytest.fixture(scope="module", params=NAMES)
def split(request, data_dir, utkinect):
    if request.param == "utkinect":
        train = test = datasets.LabelledClips.cut_from(utkinect)
    else:
        train, test = datasets.load_shrec17(data_dir / "shrec17", classes=28)
    return NAMES[request.param], train, test


@pytest.fixture
def row(split, threads, report):
    def add(title, clips, ours, peer):
        times = {"ours, ms": 1e3 * ours, "MiniRocket, ms": 1e3 * peer}
        report(title, data=split[0], clips=clips, threads=threads, **times, ratio=peer / ours)

    return add


@pytest.mark.parametrize("size", [(5, 3), (10, 7), None], ids=["tiny", "small", "whole"])
def test_fit(split, size, threads, race, row):
    """`size` is the number of classes, and of examples of each."""
    _, train, _ = split
    if size:
        classes, each = size
        groups = [np.flatnonzero(train.labels == label) for label in np.unique(train.labels)]
        train = train.subset(np.concatenate([group[:each] for group in groups[:classes]]))
    series = as_series(train.clips)
    ours, peer = ps.GestureClassifier(), minirocket(threads=threads)
    seconds = race(
        lambda: ours.fit(train.clips, train.labels), peer=lambda: peer.fit(series, train.labels)
    )
    assert ours.score(train.clips, train.labels) > 0.95
    assert peer.score(series, train.labels) > 0.95
    row("fit", len(train), seconds["ours"], seconds["peer"])


def test_predict(split, threads, race, row):
    _, train, test = split
    series = as_series(test.clips)
    ours = ps.GestureClassifier().fit(train.clips, train.labels)
    peer = minirocket(threads=threads).fit(as_series(train.clips), train.labels)
    seconds = race(
        lambda: ours.predict(test.clips),
        peer=lambda: peer.predict(series),
        one=lambda: ours.predict(test.clips[:1]),
        peer_one=lambda: peer.predict(series[:1]),
    )
    row("predict", 1, seconds["one"], seconds["peer_one"])
    row("predict", len(test), seconds["ours"], seconds["peer"])
