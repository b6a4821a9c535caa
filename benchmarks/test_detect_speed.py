"""A detector's time beside box features in NumPy and scikit-learn's default boosted trees."""

import time
import tracemalloc

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

import poseseek as ps
from benchmarks import detection
from benchmarks.conftest import best_time

# The peer learns from this many frames where only its prediction is timed. More would give it
# larger trees, and so make it slower.
PEER_FRAMES = 1500


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


def peer_data(data, labels):
    features = np.concatenate([detection.box_features(each) for each in data.recordings.values()])
    return features, np.concatenate(
        [detection.frame_labels(data, n, labels) for n in data.recordings]
    )


@pytest.mark.parametrize("name", ["sfinge3d", "freezing"])
def test_detect(request, report, name):
    data = request.getfixturevalue(name)
    train, test = detection.sfinge3d_halves(data) if name == "sfinge3d" else (data, data)
    detector = ps.Detector().fit(train.recordings, train.gestures)
    features, truth = peer_data(train, list(detector.classes_))
    step = len(truth) // PEER_FRAMES
    trees = HistGradientBoostingClassifier().fit(features[::step], truth[::step])
    assert trees.score(features, truth) > 0.8
    first = next(iter(test.recordings.values()))
    whole = first.replace(joints=np.concatenate([e.joints for e in test.recordings.values()]))
    title = {"sfinge3d": "SFINGE 3D, 13 classes", "freezing": "Freezing, 1 class"}[name]
    for recording in whole[:300], whole:
        ours = best_time(lambda r=recording: detector.detect(r))
        peer = best_time(lambda r=recording: trees.predict_proba(detection.box_features(r)))
        rates = {"ours, M frames/s": ours, "peer, M frames/s": peer}
        rates = {column: len(recording) / 1e6 / seconds for column, seconds in rates.items()}
        report(
            "Detecting, from joints", data=title, frames=len(recording), **rates, ratio=peer / ours
        )
    stream, pushes = detector.stream(), []
    for pose in whole.joints:
        began = time.perf_counter()
        stream.push(pose)
        pushes.append(1e6 * (time.perf_counter() - began))
    median, worst = np.percentile(pushes, [50, 99.9]).tolist()
    report("Pushing one frame, µs", data=title, median=median, **{"99.9th percentile": worst})


def test_fit_the_rats(report, rats):
    """The detector learns all ten labels. The peer learns the three states and the rest."""
    train, _ = detection.rat_halves(rats)
    tracemalloc.start()
    began = time.perf_counter()
    ps.Detector().fit(train.recordings, train.gestures)
    ours, peak = time.perf_counter() - began, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    began = time.perf_counter()
    HistGradientBoostingClassifier().fit(*peer_data(train, detection.RAT_STATES))
    peer = time.perf_counter() - began
    frames = sum(map(len, train.recordings.values()))
    columns = {"ours, s": ours, "peer, s": peer, "ratio": peer / ours, "our arrays, MB": peak / 1e6}
    report("Fitting the rats", frames=frames, **columns)
