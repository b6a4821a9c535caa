import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from poseseek import Skeleton, kernels, runtime
from tests.reference import search as reference

BONES = Skeleton.preset("kinect20").bones
# Around the lane counts and the tile's width.
FRAMES = st.sampled_from([0, 1, 2, 3, 7, 15, 16, 17, 33, 63, 127, 128, 129, 144, 257, 400])
SEEDS = st.integers(0, 2**16)


def uniform(seed, shape, dtype):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(dtype)


def layouts(array):
    """The same values under other strides."""
    spaced = np.zeros([2 * size for size in array.shape], array.dtype)[::2, ::2, ::2]
    spaced[...] = array
    frozen = array.copy()
    frozen.flags.writeable = False
    backwards = array[::-1, ::-1].copy()[::-1, ::-1]
    others = [
        spaced,
        backwards,
        frozen,
        np.repeat(array, 3, 0)[::3],
        array[..., ::-1].copy()[..., ::-1],
    ]
    for order in itertools.permutations(range(3)):
        for time in slice(None), slice(None, None, -1):
            others.append(array[time].transpose(order).copy().transpose(np.argsort(order))[time])
    return others


def close(actual, expected):
    tolerance = 1e-5 if actual.dtype == np.float32 else 1e-12
    assert_allclose(actual, expected, rtol=0, atol=tolerance)


@given(
    frames=FRAMES,
    joints=st.integers(2, 21),
    up=st.sampled_from(["+x", "-x", "+y", "-y", "+z", "-z"]),
    flat=st.booleans(),
    full=st.booleans(),
    seed=SEEDS,
)
def test_descriptor(isa, dtype, frames, joints, up, flat, full, seed):
    poses = uniform(seed, (frames, joints, 2 if flat and up[1] != "z" else 3), dtype)
    bones = [(joint // 2, joint) for joint in range(1, joints)]
    described = kernels.bd_descriptor(poses, bones, up=up, full=full)
    assert described.dtype == dtype
    close(described, reference.bd_descriptor(poses.astype(float), bones, up, full))


def test_descriptor_by_hand():
    hanging_level_none = np.array([[[0, 0, 0], [0, -2, 0], [3, 0, 4], [0, 0, 0], [np.nan, 1, 1]]])
    described = kernels.bd_descriptor(hanging_level_none, [(0, 1), (0, 2), (0, 3), (0, 4)])
    assert_allclose(described[0], [[0, 1], [1, 0], [np.nan] * 2, [np.nan] * 2])
    assert_allclose(kernels.bd_descriptor([[[0, 0], [-1, 0]]], [(0, 1)]), [[[-1, 0]]])


@given(
    frames=FRAMES.filter(bool),
    length=FRAMES.filter(bool),
    shape=st.sampled_from([(), (3,), (16,), (19, 2), (2, 3, 4)]),
    interpolation=st.sampled_from(["nearest", "linear"]),
)
def test_resample(isa, dtype, frames, length, shape, interpolation):
    x = uniform(length, (frames, *shape), dtype)
    resampled = kernels.resample(x, length, interpolation=interpolation)
    assert resampled.shape == (length, *shape)
    close(resampled, reference.resample(x, length, interpolation))


def test_resample_to_several_lengths_and_beside_a_gap():
    short, long = kernels.resample([0, np.nan, 4], [2, 5], interpolation="linear")
    assert_array_equal(short, [0, 4])
    assert_array_equal(long, [0, np.nan, np.nan, np.nan, 4])


@pytest.mark.parametrize("frames", [1, 5, 3000])
def test_ps_distance(isa, dtype, frames):
    a, b = uniform(1, (2, frames, 19, 2), dtype)
    expected = np.abs(a.astype(float) - b).sum() / (frames * 19)
    assert kernels.ps_distance(a, b) == pytest.approx(expected, abs=1e-6)


def gapped(seed, array, share):
    holes = np.random.default_rng(seed).random(array.shape) < share
    holes.flat[:1] = False
    return np.where(holes, np.nan, array)


MATCHING = {
    "rows": st.sampled_from([2, 3, 5, 16, 17, 30, 41, 90]),
    "frames": FRAMES,
    "shape": st.sampled_from([(1, 1), (3, 1), (2, 3), (19, 2)]),
    "gaps": st.sampled_from([(0, 0), (0, 0), (0.2, 0), (0, 0.05), (0.3, 0.3)]),
    "weighted": st.booleans(),
    "seed": SEEDS,
}


def matching_case(dtype, rows, frames, shape, gaps, weighted, seed):
    query = gapped(seed, uniform(seed, (rows, *shape), dtype), gaps[0])
    series = gapped(seed + 1, uniform(seed + 1, (frames, *shape), dtype), gaps[1])
    weights = (np.arange(shape[0]) + 1.0) % 3 if weighted else None
    return query, series, {"weights": weights, "missing_cost": 0.7}


@given(case=st.fixed_dictionaries(MATCHING), interpolation=st.sampled_from(["nearest", "linear"]))
def test_pyramid_profile(isa, dtype, case, interpolation):
    query, series, options = matching_case(dtype, **case)
    scales = [0.01, 0.5, 1, 1, 1.3, 2, 11]
    profile = kernels.pyramid_profile(query, series, scales, interpolation=interpolation, **options)
    assert profile.dtype == dtype
    close(profile, reference.pyramid_profile(query, series, scales, interpolation, **options))


@given(
    case=st.fixed_dictionaries(MATCHING),
    speed=st.sampled_from([(0.4, 2.5), (1, 1), (0.1, 0.5), (0.8, 9)]),
    penalty=st.sampled_from([0, 0.3]),
)
def test_elastic_profile(isa, dtype, case, speed, penalty):
    query, series, options = matching_case(dtype, **case)
    distances, starts = kernels.elastic_profile(
        query, series, speed=speed, penalty=penalty, return_starts=True, **options
    )
    shortest = max(2, int(np.ceil(len(query) / speed[1] - 1e-9)))
    longest = int(len(query) / speed[0] + 1e-9)
    expected, expected_starts = reference.elastic_profile(
        query, series, shortest, longest, penalty, **options
    )
    close(distances, expected)
    lengths = (np.arange(len(series)) - starts + 1)[np.isfinite(distances)]
    assert ((shortest <= lengths) & (lengths <= longest)).all()
    if dtype == np.float64 and case["gaps"] == (0, 0) and case["shape"] == (19, 2):
        assert_array_equal(starts, expected_starts)


def test_elastic_profile_follows_a_changing_pace():
    query = np.sin(np.linspace(0, 6, 40))
    warped = np.concatenate([np.repeat(query[:20], 2), query[20::2], query[-1:]])
    series = np.concatenate([np.full(50, 3.0), warped, np.full(50, 3.0)])
    distances, starts = kernels.elastic_profile(query, series, return_starts=True)
    assert distances.min() < 0.3 * kernels.pyramid_profile(query, series).min()
    assert starts[distances.argmin()] in (50, 51)


CALLS = {
    "descriptor": lambda x, **o: kernels.bd_descriptor(x, BONES, **o),
    "nearest": lambda x, **o: kernels.resample(x, len(x) + 7, **o),
    "linear": lambda x, **o: kernels.resample(x, len(x) - 7, interpolation="linear", **o),
    "distance": lambda x, **o: kernels.ps_distance(x[1:], x[:-1], **o),
    "pyramid": lambda x, **o: kernels.pyramid_profile(x[5:45], x, **o),
    "blended": lambda x, **o: kernels.pyramid_profile(x[5:15], x, interpolation="linear", **o),
    "elastic": lambda x, **o: kernels.elastic_profile(x[5:45], x, **o),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_strides_do_not_change_the_bits(isa, dtype, call):
    x = uniform(0, (150, 20, 3), dtype)
    for other in layouts(x):
        assert_array_equal(call(other), call(x))


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (2, 2), (5, 1), (3, 4), (19, 2)])
def test_narrow_frames_in_any_layout(isa, dtype, shape):
    x = uniform(0, (147, *shape), dtype)
    expected = kernels.elastic_profile(x[5:9], x)
    assert expected[8] == 0
    for other in layouts(x):
        assert_array_equal(kernels.elastic_profile(x[5:9], other), expected)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_threads_and_memory_maps_do_not_change_the_bits(tmp_path, call):
    x = uniform(0, (20_001, 20, 3), np.float32)
    np.save(tmp_path / "x.npy", x)
    assert_array_equal(call(np.load(tmp_path / "x.npy", "r"), threads=3), call(x, threads=1))


@pytest.mark.parametrize("name", ["descriptor", "pyramid", "blended", "elastic"])
def test_instruction_sets_give_the_same_bits(isa, dtype, name):
    x = uniform(0, (300, 20, 3), dtype)
    ours = CALLS[name](x)
    with runtime.use_isa(runtime.available_isas()[0]):
        assert_array_equal(ours, CALLS[name](x))


def test_a_large_input_is_not_copied():
    series = uniform(0, (50_000, 19, 2), np.float32)
    tracemalloc.start()
    kernels.elastic_profile(series[:30].astype(float), series)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < series.nbytes / 10


def test_a_copy_is_at_exactly_zero_however_far_from_the_origin(isa):
    series = uniform(0, (300, 5), np.float32) + np.float32(1e5)
    profile = kernels.pyramid_profile(series[100:130], series, [1])
    assert profile[0, 100] == 0
    close(profile, reference.pyramid_profile(series[100:130, :, None], series[..., None], [1]))


@pytest.mark.parametrize("profile", [kernels.pyramid_profile, kernels.elastic_profile])
def test_by_default_a_gap_never_lowers_a_distance(profile):
    series = uniform(0, (400, 6), np.float64)
    query = series[20:28].copy()
    whole = profile(query, series)
    assert (profile(query, gapped(1, series, 0.2)) >= whole - 1e-12).all()
    series[23, 2] = np.nan
    assert profile(query, series).argmin() == whole.argmin()


X = np.ones((9, 4, 2))
INFINITE = np.where(np.arange(9)[:, None, None] == 6, np.inf, np.arange(72.0).reshape(9, 4, 2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kernels.bd_descriptor(X[0], [(0, 1)]), r"2 or 3\), got \(4, 2\)"),
        (lambda: kernels.bd_descriptor(X, [(0, 4)]), "joints 0 to 3, got joint 4"),
        (lambda: kernels.bd_descriptor(X, [(0, -1)]), "got joint -1"),
        (lambda: kernels.bd_descriptor(X, [0, 1]), r"got shape \(2,\)"),
        (lambda: kernels.bd_descriptor(X, "coco17"), "expected 17 joints"),
        (lambda: kernels.resample(X, 0), "at least 1, got 0"),
        (lambda: kernels.resample(X[:0], 3), "at least 1 frame"),
        (lambda: kernels.resample(X, 3, interpolation="cubic"), "got 'cubic'"),
        (lambda: kernels.ps_distance(X, X[1:]), r"\(9, 4, 2\) and \(8, 4, 2\)"),
        (lambda: kernels.ps_distance(X, X * np.nan), "b has NaN in frame 0"),
        (lambda: kernels.ps_distance(INFINITE, X), "a has an infinite value in frame 6"),
        (lambda: kernels.pyramid_profile(X[:1], X), "at least 2 frames .* got 1"),
        (lambda: kernels.pyramid_profile(X, X[:, 1:]), r"\(9, 4, 2\) and \(9, 3, 2\)"),
        (lambda: kernels.pyramid_profile(X, X, [1, -1]), "above 0, got -1"),
        (lambda: kernels.pyramid_profile(X, X, []), "1 to 256 numbers"),
        (lambda: kernels.pyramid_profile(X * np.nan, X), "wholly missing"),
        (lambda: kernels.pyramid_profile(X, INFINITE), "series has an infinite value in frame 6"),
        (lambda: kernels.pyramid_profile(INFINITE, X), "query has an infinite value in frame 6"),
        (lambda: kernels.pyramid_profile(X, X, weights=[1, 2]), "4 finite numbers"),
        (lambda: kernels.pyramid_profile(X, X, threads=0), "threads must be"),
        (lambda: kernels.elastic_profile(X, X, speed=(2, 1)), "in that order"),
        (lambda: kernels.elastic_profile(X, X, speed=(1e-9, 1)), "at most 1,000,000 frames"),
        (lambda: kernels.elastic_profile(X, X, penalty=-1), "penalty"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_complex_input():
    with pytest.raises(TypeError, match="complex128"):
        kernels.resample(X * 1j, 3)
