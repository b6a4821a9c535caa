"""An index answers as the full scan does."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import poseseek as ps
from poseseek._core import index as native
from poseseek._core import patterns
from poseseek.index.cache import cache_for
from poseseek.pose.transform import on_skeleton
from poseseek.retrieval.options import Matching
from poseseek.retrieval.plan import Plan, Request
from tests.search.test_motion import MOUSE, wander


def spoiled(sequence, kind, rng):
    joints = sequence.joints.copy()
    stretch = slice(first := rng.integers(len(joints)), first + len(joints) // 3)
    if kind == "ties":
        joints[stretch] = joints[first]
    elif kind == "gaps":
        joints[rng.random(joints.shape[:2]) < 0.1] = np.nan
        joints[stretch, rng.integers(joints.shape[1], size=3)] = np.nan
    elif kind == "outliers":
        joints[rng.random(joints.shape[:2]) < 0.02] *= rng.choice([-1, 30, 1e6])
    elif kind == "noise":
        joints = rng.normal(size=joints.shape)
    elif kind == "near-duplicate":
        joints += rng.normal(0, 1e-6, joints.shape)
    elif kind == "short":
        joints = joints[first : first + rng.integers(40)]
    return sequence.replace(joints=joints, name=None)


KINDS = ["copy", "ties", "gaps", "outliers", "noise", "near-duplicate"]
OPTIONS = st.sampled_from(
    [{}, {"mirror": True}, {"parts": "arms"}, {"weights": {"legs": 0.01}}, {"speed": (0.9, 1.4)}]
)


@given(
    seed=st.integers(0, 2**16),
    kinds=st.lists(st.sampled_from([*KINDS, "short"]), min_size=1, max_size=6),
    query_kind=st.sampled_from(KINDS),
    frames=st.sampled_from([2, 12, 45, 150]),
    k=st.sampled_from([1, 10, None]),
    options=OPTIONS,
)
def test_same_matches_as_the_scan(
    method, small_shards, takes, seed, kinds, query_kind, frames, k, options
):
    rng = np.random.default_rng(seed)
    recordings = [spoiled(takes[number % 2], kind, rng) for number, kind in enumerate(kinds)]
    query = spoiled(takes[seed % 3][seed % 400 :][:frames], query_kind, rng)
    index = ps.Index()
    index.add(recordings[0])
    index.add(recordings[1:])
    options = {**options, "k": k, "method": method, "max_distance": None if k else 0.25}
    assert index.search(query, **options) == ps.search(query, recordings, **options)


def bounds_and_distances(query, recording, likely=np.inf, most=0, **options):
    """Each for every 32 window ends."""
    request, layout = Request.of(query, Matching.of(**options)), recording.setup
    cache, tiles = cache_for(request.matching.method, layout), len(recording) // 256
    codes = native.encode(
        cache.descriptor, cache.codebook, recording.joints, [(0, len(recording))], 0, tiles, 1
    )
    variants = Plan(request, layout, len(recording)).variants
    own = [native.Bound.of(variant.pattern, cache.codebook) for variant in variants]
    curve = ps.distance_curve(query, recording, **options)[: 256 * tiles]
    return native.lower_bounds([(own, likely, most)], codes, 1, None)[0], curve.reshape(-1, 32).min(
        1
    )


@given(
    seed=st.integers(0, 2**16),
    skeleton=st.sampled_from(
        [MOUSE, *map(ps.Skeleton.preset, ["kinect20", "hand21", "wholebody133"])]
    ),
    dimensions=st.sampled_from([2, 3]),
    kinds=st.tuples(st.sampled_from(KINDS), st.sampled_from(KINDS)),
    frames=st.sampled_from([2, 7, 33, 140]),
    fps=st.sampled_from([10, 30, 100]),
    spread=st.sampled_from([0, 1, 6]),
)
def test_a_bound_is_never_above_its_distances(
    isa, method, seed, skeleton, dimensions, kinds, frames, fps, spread
):
    rng = np.random.default_rng(seed)
    source = wander(skeleton, 1100, dimensions, seed, np.float32)
    recording, query = (
        spoiled(source, kinds[0], rng),
        spoiled(source[300 : 300 + frames], kinds[1], rng),
    )
    weights = {joint: 10 ** rng.uniform(-spread, 0) for joint in skeleton.joints}
    bounds, distances = bounds_and_distances(
        query.replace(fps=fps), recording, method=method, weights=weights if spread else None
    )
    assert (bounds <= distances).all()


@pytest.mark.parametrize("kinds", [("copy", "copy"), ("gaps", "gaps"), ("outliers", "outliers")])
@pytest.mark.parametrize("frames", [12, 60])
def test_a_rough_bound_is_never_above_its_distances(isa, method, takes, kinds, frames):
    """Rows share their costs in a long recording, once a limit is known."""
    rng = np.random.default_rng(frames)
    joints = np.concatenate([take.joints for take in takes] * 15)
    recording = spoiled(takes[0].replace(joints=joints), kinds[0], rng)
    query = spoiled(takes[0][40 : 40 + frames], kinds[1], rng)
    full, distances = bounds_and_distances(query, recording, method=method)
    likely = np.quantile(full, 0.002)
    rough, _ = bounds_and_distances(query, recording, likely, method=method)
    assert (rough <= distances).all()
    assert (rough != full).mean() > 0.3


def test_bounding_is_given_up_where_it_rules_nothing_out(method, wave, monkeypatch):
    noise = np.random.default_rng(0).normal(0, 1e-4, (60_000, *wave.joints.shape[1:]))
    still = wave.replace(joints=(wave.joints[0] + noise).astype(np.float32))
    nearest = ps.search(wave, still, method=method)
    index, bounds, lower_bounds = ps.Index(), [], native.lower_bounds
    index.add(still)
    monkeypatch.setattr(
        native, "lower_bounds", lambda *a: bounds.append(lower_bounds(*a)) or bounds[-1]
    )
    assert index.search(wave, method=method) == nearest
    assert not bounds[0].any()
    assert index.search(wave, method=method, exact=False) == nearest


def test_bounding_goes_on_when_the_limit_so_far_is_poor(method, takes, wave):
    recording = takes[0].replace(joints=np.concatenate([take.joints for take in takes] * 8))
    assert bounds_and_distances(wave, recording, 9.0, 10, method=method)[0].all()


def test_bounds_agree_with_numpy_on_any_bytes(isa):
    """The codes are the features here, so only the slack differs: half a code for each value."""
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 255, (8, 13, 64), np.uint8) // 3
    rows, weights = rng.integers(0, 85, (9, 13)).astype(np.float32), 0.5 ** rng.integers(4, size=13)
    pattern = patterns.pyramid(rows[..., None], weights, np.ones(13), [9], False)
    bound = native.Bound.of(pattern, native.Codebook([0] * 13, [1] * 13, False))
    series = codes.transpose(0, 2, 1).reshape(512, 13)
    windows = np.lib.stride_tricks.sliding_window_view(series, rows.shape)[24:, 0]
    per_bone = 2 / (9 * weights.sum())
    distances = (np.abs(windows - rows) * weights).sum((1, 2)) * per_bone
    bounds = native.lower_bounds([([bound], np.inf, 0)], codes.reshape(2, -1), 1, None)[0, 1:]
    np.testing.assert_allclose(bounds + 1.05, distances.reshape(-1, 32).min(1), atol=0.05)


def test_codes_in_the_order_of_format_1_give_the_same_bounds(isa, method, takes, wave):
    joints = np.concatenate([take.joints for take in takes] * 8)
    cache, tiles = cache_for(method, takes[0].setup), len(joints) // 256
    codes = native.encode(cache.descriptor, cache.codebook, joints, [(0, len(joints))], 0, tiles, 1)
    request = Request.of(wave, Matching.of(method=method))
    [variant] = Plan(request, takes[0].setup, len(joints)).variants
    today, earlier = (
        native.lower_bounds(
            [([native.Bound.of(variant.pattern, own.codebook)], 0.1, 0)], data, 1, None
        )
        for own, data in [(cache, codes), (cache.in_format_1(), codes.swapaxes(1, 2))]
    )
    assert (today == earlier).all()


def test_far_poses_keep_high_bounds(isa, method, takes, wave):
    upside_down = takes[0].replace(joints=takes[0].joints * np.float32([1, -1, 1]))
    bounds, distances = bounds_and_distances(wave, upside_down, method=method)
    assert (bounds[8:] > np.minimum(0.6 * distances[8:], 0.5)).all()


@pytest.mark.parametrize("hidden", [False, True])
def test_bounds_are_close_enough_to_prune(isa, method, takes, wave, hidden):
    joints = takes[0].joints.copy()
    joints[:, 14:16] = np.nan if hidden else joints[:, 14:16]
    bounds, distances = bounds_and_distances(wave, takes[0].replace(joints=joints), method=method)
    assert np.median((bounds / distances)[8:]) > 0.8


@pytest.mark.parametrize(
    "options",
    [
        {"k": None, "max_distance": "auto"},
        {"k": 3, "max_distance": "auto", "method": "paper"},
        {"method": "paper", "interpolation": "linear", "scales": [0.8, 1.1]},
        {"k": 500},
        {"max_distance": 0},
    ],
)
def test_every_option(index, takes, wave, options):
    assert index.search(wave, **options) == ps.search(wave, takes, **options)


def test_several_examples_counter_examples_and_batches(index, takes, wave, method):
    queries = [[wave, takes[2][60:130]], wave[::2], on_skeleton(wave, ps.Skeleton.preset("coco17"))]
    options = {"counter_examples": [takes[1][40:100]], "method": method, "k": 7}
    assert index.search_batch(queries, **options) == [
        ps.search(query, takes, **options) for query in queries
    ]


def test_mixed_layouts_and_precisions(takes, wave, method):
    recordings = [
        takes[0],
        takes[1].replace(joints=takes[1].joints.astype(float) + 1e6),
        takes[2][::2],
        on_skeleton(takes[3], ps.Skeleton.preset("h36m17")),
        takes[4].replace(joints=takes[4].joints[..., [0, 2, 1]], up="+z"),
        takes[5][:0],
        takes[0].replace(name="again"),
    ]
    index = ps.Index()
    index.add(iter(recordings))
    assert index.search(wave, k=30, method=method) == ps.search(
        wave, recordings, k=30, method=method
    )


def test_real_recordings(utkinect, method):
    index = ps.Index()
    index.add(utkinect.recordings)
    for gesture in utkinect.gestures[::9]:
        others = {name: r for name, r in utkinect.recordings.items() if name != gesture.recording}
        query = utkinect.clip(gesture)
        assert index.search(query, exclude=[gesture.recording], method=method) == ps.search(
            query, others, method=method
        )


def test_filters(index, takes, wave):
    def searched(**filters):
        return sorted({int(match.recording[-1]) for match in index.search(wave, k=None, **filters)})

    assert searched(exclude="take1") == searched(exclude=["take1", "unknown"]) == [0, 2, 3, 4, 5]
    assert searched(include=["take1", "take4"], exclude=["take4"]) == [1]
    assert searched(where={"day": 1}) == [1, 3, 5]
    assert searched(where={"tags": ("a", np.int64(2))}) == [2]
    assert searched(where=lambda metadata: metadata["tags"][1] > 3) == [4, 5]
    assert searched(include=[]) == searched(where={"night": None}) == []


def test_recordings_that_do_not_suit_the_query_are_passed_over(index, takes, wave):
    mouse = wander(MOUSE, 50).replace(name="mouse")
    index.add(mouse)
    with pytest.warns(UserWarning, match="were not searched"):
        assert index.search_batch([wave, mouse[:9]]) == [
            ps.search(wave, takes),
            ps.search(mouse[:9], mouse),
        ]
    with pytest.raises(ValueError, match=r"too little in common.*'mouse'"):
        index.search(wave, include="mouse")
