"""The all-pairs kernels against their NumPy references, on every instruction set."""

import numpy as np
import pytest

import poseseek as ps
from poseseek._core import pairs as native
from poseseek.pairs.views import MOTION, views
from poseseek.retrieval.options import Matching
from tests.reference import pairs as reference


@pytest.fixture(scope="module")
def recording():
    """With a limb that is hidden for a second, and one that is never seen."""
    whole = ps.synthetic.perform([("wave", 1), ("kick", 1)]).recordings["synthetic"]
    joints = whole.joints.copy()
    joints[60:90, whole.skeleton.index("right_wrist")] = np.nan
    joints[:, whole.skeleton.index("right_ankle")] = np.nan
    return whole.replace(joints=joints)


def pooled_by_reference(recording, view, start, stop, steps):
    features = MOTION.described(recording).values[start:stop, :, 0]
    return reference.pool(features, int(view.is_pose.sum()), steps)


@pytest.mark.parametrize(("start", "stop", "steps"), [(0, 200, 16), (70, 71, 3), (55, 98, 50)])
def test_pooling(isa, dtype, recording, start, stop, steps):
    recording = recording.replace(joints=recording.joints.astype(dtype))
    [view] = views(recording, recording.setup, Matching.of())
    descriptor = view.descriptor(recording.setup)
    [means] = native.pool(descriptor, [recording.joints], [(0, start, stop)], steps, 1)
    expected = pooled_by_reference(recording, view, start, stop, steps)
    assert np.isnan(expected).any()
    np.testing.assert_allclose(means, expected, atol=1e-5)


@pytest.mark.parametrize(("start", "stop"), [(0, 200), (40, 110), (65, 100), (3, 4)])
def test_sketching(isa, recording, start, stop):
    [view] = views(recording, recording.setup, Matching.of())
    columns = view.sources, view.missing_costs, view.weights
    descriptor = view.descriptor(recording.setup)
    [sketch] = native.sketch(descriptor, [recording.joints], [(0, start, stop)], *columns, 1)
    means = pooled_by_reference(recording, view, start, stop, reference.STEPS)
    expected = reference.sketch(means, view.is_pose, view.weights, view.missing_costs)
    np.testing.assert_allclose(sketch[:, : len(view.sources)], expected, atol=0.501)
    assert not sketch[:, len(view.sources) :].any()


def random_sketches(rng, count, width):
    sketches = rng.integers(0, 256, (count, reference.STEPS + 4, width), np.uint8)
    seen = rng.random((count, width)) < rng.choice([0, 0.3, 0.9, 1], (count, 1))
    sketches[:, reference.STEPS] = rng.integers(0, 65, (count, width))
    sketches[:, reference.STEPS + 1] = 255
    return sketches * seen[:, None]


def distances(rows, columns, threads=1):
    matrix = np.full((len(rows), len(columns)), np.inf, np.float32)
    places = [np.arange(len(each)) for each in (rows, columns)]
    native.lower_distances(matrix, rows, places[0], columns, places[1], False, threads, None)
    return matrix


@pytest.mark.parametrize("width", [4, 68])
def test_distances(isa, rng, width):
    rows, columns = random_sketches(rng, 5, width), random_sketches(rng, 19, width)
    expected = [[reference.sketch_distance(a, b) for b in columns] for a in rows]
    np.testing.assert_allclose(distances(rows, columns), expected, rtol=1e-5)


def test_distances_have_the_same_bits_in_any_order_set_and_threads(isa, rng):
    sketches = random_sketches(rng, 300, 40)
    found = distances(sketches, sketches, threads=3)
    with ps.runtime.use_isa(ps.runtime.available_isas()[0]):
        np.testing.assert_array_equal(found, distances(sketches, sketches).T)
    assert not found.diagonal().any()


@pytest.mark.parametrize("windows", [1, 9, 128, 333])
def test_nearest(isa, rng, windows):
    fingerprints = rng.integers(0, 65, (windows, 64), np.uint8)
    fingerprints[windows // 2 :: 7] = 64  # ties, and the largest products
    starts = np.arange(windows) * 2
    stops = starts + rng.integers(3, 12, windows)
    queries = np.arange(windows)
    found, squares = native.nearest(fingerprints, starts, stops, queries, 5, 2, None)
    for query in queries[:: windows // 12 + 1]:
        expected = reference.nearest(fingerprints, starts, stops, query, 5)
        expected += [(-1, -1)] * (5 - len(expected))
        assert list(zip(squares[query], found[query], strict=True)) == expected


def test_what_would_read_or_write_out_of_bounds_is_refused(rng, recording):
    sketches, matrix = random_sketches(rng, 2, 8), np.zeros((2, 2), np.float32)
    with pytest.raises(IndexError, match="not in the matrix"):
        native.lower_distances(matrix, sketches, [0, 2], sketches, [0, 1], False, 1, None)
    with pytest.raises(ValueError, match="among the windows"):
        native.nearest(np.zeros((1, 64), np.uint8), [0], [1], [1], 1, 1, None)
    descriptor = MOTION.descriptor(recording.setup)
    with pytest.raises(ValueError, match="within its recording"):
        native.pool(descriptor, [recording.joints], [(0, 0, len(recording) + 1)], 4, 1)
