"""The coarse level, and approximate search."""

import os
import weakref

import numpy as np
import pytest

import poseseek as ps
from poseseek import synthetic
from poseseek._core import index as native
from poseseek._core import patterns
from poseseek.index import files, parts, searching, shortlists, writer
from poseseek.index.cache import cache_for
from poseseek.index.errors import DamagedIndexError
from poseseek.index.parts import Prepared
from poseseek.retrieval.options import SearchOptions
from poseseek.retrieval.plan import Plan, Request
from tests.reference import coarse

PLANES, FRAMES = 13, 16_384


def tiled(codes):
    return np.ascontiguousarray(codes.reshape(-1, 4, 64, codes.shape[1]).swapaxes(2, 3))


def plain_layout(planes=PLANES, fps=15):
    """The codes are the features, in hundredths."""
    return native.CoarseLayout(
        native.Codebook([0] * planes, [0.01] * planes, False), [1] * planes, fps
    )


def wandering_codes(planes=PLANES, frames=FRAMES):
    steps = np.random.default_rng(0).normal(0, 0.1, (frames, planes))
    return (50 + 40 * np.sin(steps.cumsum(0))).astype(np.uint8)


@pytest.mark.parametrize(("planes", "subspace_planes", "pool"), [(13, 2, 2), (61, 3, 1), (4, 2, 8)])
def test_each_pooled_frame_names_its_nearest_centroid(isa, planes, subspace_planes, pool):
    codes = wandering_codes(planes, 8192 * pool)
    codes[1001:3001, 1] = coarse.MISSING
    [section] = plain_layout(planes, 7.5 * pool).encode(tiled(codes), 1)
    pooled, named = coarse.pooled(codes, pool), coarse.decoded(section, planes, subspace_planes)
    assert ((pooled == coarse.MISSING) == (named == coarse.MISSING)).all()
    whole = (pooled != coarse.MISSING).all(1)
    for first in range(0, planes, subspace_planes):
        own = slice(first, first + subspace_planes)
        centroids = coarse.centroids(section, planes)[own].T
        nearest = ((pooled[whole, None, own] - centroids) ** 2).sum(2).min(1)
        assert (((pooled - named)[whole, own] ** 2).sum(1) == nearest).all()
    assert np.abs(pooled - named).mean() < 10


def test_a_rare_movement_gets_centroids_of_its_own():
    codes = wandering_codes() // 8
    codes[9000:9016] = 200
    [section] = plain_layout().encode(tiled(codes), 1)
    assert (coarse.decoded(section, PLANES, 2)[4500:4508] == 200).all()


def test_estimates_agree_with_numpy(isa):
    """At this rate nothing is pooled, and a query of six rows is taken as it is."""
    codes, layout = wandering_codes(), plain_layout(fps=7.5)
    sections = layout.encode(tiled(codes), 1)
    series = np.concatenate([coarse.decoded(each, PLANES, 2) for each in sections]) / 100
    rows = np.random.default_rng(1).uniform(0.3, 0.7, (6, PLANES, 1)).astype(np.float32)
    pattern = patterns.pyramid(rows, np.full(PLANES, 1), np.ones(PLANES), [6, 11], False)
    query = native.CoarseQuery.of(pattern, layout)
    found = native.Estimates([query], [(sections, FRAMES, [(0, FRAMES)])], 1, None).of_shard(0)
    costs = 2 * np.abs(series - rows.transpose(0, 2, 1)).mean(2)
    slopes = [
        np.mean([np.roll(costs[row], (5 - row) * pace) for row in range(6)], 0) for pace in (1, 2)
    ]
    np.testing.assert_allclose(found[1:], np.min(slopes, 0).reshape(-1, 64).min(1)[1:], atol=0.02)


@pytest.fixture(scope="module")
def many():
    """About 190,000 frames, of which no two recordings are alike. A quarter have a wave."""
    rng, recordings = np.random.default_rng(0), []
    script = [(gesture, 1.0) for gesture in synthetic.GESTURES if gesture != "wave"] * 2
    sources = [
        synthetic.perform(script + [("wave", 1.0)] * (n < 2), fps=15, seed=n).recordings[
            "synthetic"
        ]
        for n in range(8)
    ]
    while sum(map(len, recordings)) < 190_000:
        source = sources[len(recordings) % len(sources)]
        joints = ps.kernels.resample(source.joints, int(len(source) * rng.uniform(0.7, 1.4)))
        joints = joints * rng.uniform(0.8, 1.2, 3) + rng.normal(0, 0.004, joints.shape)
        if len(recordings) % 5 == 0:
            joints[100:200, 4:8] = joints[300:340] = np.nan
        recordings.append(
            source.replace(joints=joints.astype(np.float32), name=str(len(recordings)))
        )
    return recordings


@pytest.fixture(scope="module")
def grown(many, tmp_path_factory):
    """It began with a few still frames, and has two full shards and one that is not."""
    index = ps.Index(tmp_path_factory.mktemp("grown"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writer, "SHARD_FRAMES", 75_000)
        index.add(many[0].replace(joints=many[0].joints[[0] * 300], name="still"))
        for first in range(0, len(many), 60):
            index.add(many[first : first + 60])
    return index


@pytest.fixture
def served(monkeypatch):
    """For each approximate search so far, whether it did without an exact one."""
    outcomes, approximate = [], shortlists.approximate

    def watched(*arguments):
        found = approximate(*arguments)
        outcomes.append(found is not None)
        return found

    monkeypatch.setattr(shortlists, "approximate", watched)
    return outcomes


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"parts": "right arm", "k": 3},
        {"mirror": True, "k": 3},
        {"exclude": [str(number) for number in range(0, 400, 7)], "k": 3},
    ],
)
def test_finds_the_exact_matches(grown, wave, method, served, options):
    query = wave[::2]
    exact = grown.search(query, method=method, **options)
    found = grown.search(query, method=method, exact=False, **options)
    assert served == [True]
    assert sum(match in exact for match in found) >= 0.9 * len(exact)
    assert found == grown.search(query, method=method, exact=False, threads=1, **options)


@pytest.mark.parametrize(("limit", "mapped"), [(0, 0), (2_000_000, 3)], ids=["none", "coarse"])
@pytest.mark.parametrize("options", [{}, {"mirror": True}, {"speed": (0.25, 2)}])
def test_files_that_do_not_stay_mapped_give_the_same_matches(
    grown, wave, served, monkeypatch, limit, mapped, options
):
    expected = [grown.search(wave, k=3, exact=exact, **options) for exact in (False, True)]
    monkeypatch.setattr(parts, "MOST_MAPPED_BYTES", limit)
    files._kept.cache_clear()
    assert [grown.search(wave, k=3, exact=exact, **options) for exact in (False, True)] == expected
    assert served == [True, True]
    assert files._kept.cache_info().currsize == min(mapped, files._kept.cache_info().maxsize)


@pytest.fixture
def mapped_at_once(monkeypatch):
    """The names of the mapped files, each time that one is mapped. None is kept."""
    moments, mapped = [], files._mapped

    def watched(*arguments):
        data = mapped(*arguments)
        moments.append([os.path.basename(path) for path, _, _ in files._in_use])
        return data

    files._kept.cache_clear()
    monkeypatch.setattr(files, "_in_use", weakref.WeakValueDictionary())
    for name in "_mapped", "_kept":
        monkeypatch.setattr(files, name, watched)
    return moments


def test_more_files_than_can_stay_mapped_are_not_opened_together(
    grown, wave, served, monkeypatch, mapped_at_once
):
    monkeypatch.setattr(parts, "MOST_MAPPED_FILES", 2)
    grown.search(wave, k=3, exact=False)
    assert served == [True]
    assert max(sum(not name.endswith(".poses") for name in own) for own in mapped_at_once) <= 1


def test_falling_back_on_a_scan_maps_one_shard_at_a_time(grown, wave, served, mapped_at_once):
    grown.search(wave, k=3, exact=False, method="paper", interpolation="linear")
    assert served == [False]
    assert max(map(len, mapped_at_once)) == 1


def test_many_shards_are_searched_in_groups(grown, wave, served, monkeypatch):
    monkeypatch.setattr(searching, "MOST_SHARDS_TOGETHER", 2)
    assert grown.search(wave, k=3, exact=False) == grown.search(wave, k=3)
    assert len(served) == 2


def test_a_file_is_read_as_if_it_were_in_memory(tmp_path):
    layout, path = plain_layout(fps=7.5), tmp_path / "größe 動き"
    sections = layout.encode(tiled(wandering_codes(frames=17 * FRAMES)), 1)
    rows = np.full((6, PLANES, 1), 0.5, np.float32)
    pattern = patterns.pyramid(rows, np.full(PLANES, 1), np.ones(PLANES), [6], False)

    def estimates(level):
        shard = level, 17 * FRAMES, [(0, 17 * FRAMES)]
        return native.Estimates(
            [native.CoarseQuery.of(pattern, layout)], [shard], 2, None
        ).of_shard(0)

    with pytest.raises(FileNotFoundError, match="größe 動き"):
        estimates((str(path), sections.size))
    path.write_bytes(sections.tobytes())
    assert (estimates((str(path), sections.size)) == estimates(sections)).all()
    path.write_bytes(sections.tobytes()[:-1])
    with pytest.raises(OSError, match="größe 動き"):
        estimates((str(path), sections.size))


def test_a_shard_that_is_compacted_away_while_it_is_read(many, wave, tmp_path, monkeypatch):
    index = ps.Index(tmp_path)
    index.add(many[:150])
    monkeypatch.setattr(parts, "MOST_MAPPED_BYTES", 0)
    estimates = native.Estimates

    def after_compacting(*arguments):
        monkeypatch.setattr(native, "Estimates", estimates)
        other = ps.Index(tmp_path)
        other.remove("0")
        other.compact()
        return estimates(*arguments)

    monkeypatch.setattr(native, "Estimates", after_compacting)
    assert index.search(wave, k=3, exact=False) == index.search(wave, k=3)


def test_the_exact_matches_are_those_of_a_list(grown, wave, method):
    recordings = [grown[name] for name in grown]
    assert grown.search(wave, method=method) == ps.search(wave, recordings, method=method)


@pytest.mark.parametrize("number", [1, 200, -1])
def test_finds_a_clip_wherever_it_is(grown, many, method, served, number):
    """The last frames have no coarse level, and no codes either."""
    recording = many[number]
    [match] = grown.search(recording[-40:], method=method, exact=False, max_distance=0.01)
    assert (match.recording, match.stop, match.distance) == (recording.name, len(recording), 0)
    assert served == [True]


def test_gaps_that_the_query_shares_do_not_raise_an_estimate(many):
    joints = np.concatenate([each.joints for each in many[:40]])[:FRAMES]
    cache, extents = cache_for("motion", many[0].setup), [(0, FRAMES)]
    hidden = joints.copy()
    hidden[1030:1050, 4:] = np.nan
    estimates = []
    for own in joints, hidden:
        codes = native.encode(cache.descriptor, cache.codebook, own, extents, 0, FRAMES // 256, 1)
        request = Request.of(many[0].replace(joints=own[1010:1060]), SearchOptions.of().matching)
        queries = Prepared.of(Plan(request, many[0].setup, FRAMES), cache).coarse
        level = cache.coarse.encode(codes, 1), FRAMES, extents
        estimates.append(native.Estimates(queries, [level], 1, None).of_shard(0)[1059 // 64])
    assert estimates[1] < estimates[0] + 0.05


def test_every_variant_has_a_share_of_the_best_estimates():
    codes, layout = wandering_codes(frames=4 * FRAMES), plain_layout(fps=7.5)
    level = [(layout.encode(tiled(codes), 1), len(codes), [(0, len(codes))])]
    rows = codes[[[100] * 6, [5000] * 6], :, None].astype(np.float32) / 100
    rows[1, ::2] += 0.3  # so that all of its estimates are higher
    queries = [
        native.CoarseQuery.of(
            patterns.pyramid(own, np.full(PLANES, 1), np.ones(PLANES), [6], False), layout
        )
        for own in rows
    ]
    both = native.Estimates(queries, level, 1, None).of_shard(0)
    for query in queries:
        best = native.Estimates([query], level, 1, None).of_shard(0).argsort()[:50]
        assert np.isin(best, both.argsort()[:200]).all()


def test_the_best_match_is_as_sure_as_the_best_ten(grown, method):
    """Many versions of each gesture are nearly as good as the best."""
    take = synthetic.perform([(gesture, 1.0) for gesture in synthetic.GESTURES], fps=15, seed=9)
    recording = take.recordings["synthetic"]
    queries = [recording[first : first + 12] for first in range(0, len(recording) - 12, 30)]
    one, ten = (grown.search_batch(queries, method=method, k=k, exact=False) for k in (1, 10))
    assert [list(each) for each in one] == [list(each)[:1] for each in ten]


@pytest.mark.parametrize(
    "options",
    [
        {"k": 2000},
        {"method": "paper", "interpolation": "linear", "scales": [1]},
        {"speed": (0.05, 2)},
        {"include": ["1", "2"]},
    ],
)
def test_searches_exactly_where_the_level_cannot_serve(grown, wave, served, options):
    assert grown.search(wave, exact=False, **options) == grown.search(wave, **options)
    assert not any(served)


def test_counter_examples_do_not_shorten_the_list(grown, wave):
    unwanted = [grown.recording_of(m)[m.start : m.stop] for m in grown.search(wave, k=3)]
    options = {"counter_examples": unwanted, "k": 5}
    assert grown.search(wave, exact=False, **options) == grown.search(wave, **options)


def test_adding_in_steps_gives_the_level_of_adding_at_once(many, tmp_path):
    levels = []
    for step in 7, 100:
        index = ps.Index(tmp_path / str(step))
        for first in range(0, 100, step):
            index.add(many[first : min(first + step, 100)])
        levels.append([path.read_bytes() for path in sorted(index.path.glob("shards/*coarse-*"))])
    assert levels[0] == levels[1]
    assert [bool(level) for level in levels[0]] == [True, True]


@pytest.mark.parametrize("limit", [0, parts.MOST_MAPPED_BYTES], ids=["read", "mapped"])
@pytest.mark.parametrize("level", ["coarse_suffix", "suffix"])
def test_a_damaged_level_is_reported_and_rebuilt(many, wave, tmp_path, monkeypatch, limit, level):
    monkeypatch.setattr(parts, "MOST_MAPPED_BYTES", limit)
    index = ps.Index(tmp_path)
    index.add(many[:100])
    expected = index.search(wave, exact=False)
    suffix = getattr(cache_for("motion", many[0].setup), level)
    [path] = tmp_path.glob(f"shards/*.{suffix}")
    with path.open("r+b") as file:
        for place in range(0, path.stat().st_size, 100_000):
            file.seek(place)
            file.write(b"damage")
    for use in index.verify, lambda: index.search(wave, exact=False):
        with pytest.raises(DamagedIndexError, match=f"{suffix}.*compact rebuilds"):
            use()
    index.compact()
    assert index.search(wave, exact=False) == expected
