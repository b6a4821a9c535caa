"""Which windows the published method returns."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import poseseek as ps
from tests.reference import search as reference

CHAIN = ps.Skeleton(["a", "b", "c", "d"], [(0, 1), (1, 2), (2, 3)])


def wander(seed, frames, dimensions=3, dtype=np.float32, **options):
    steps = np.random.default_rng(seed).normal(0, 0.2, (frames + 5, 4, dimensions))
    joints = np.sin(np.cumsum(steps, 0))[5:] + 3 * np.arange(4)[:, None] / dimensions
    return ps.PoseSequence(joints.astype(dtype), CHAIN, **options)


def places(matches):
    return [(match.position, match.start, match.stop) for match in matches]


@given(
    seed=st.integers(0, 999),
    rows=st.sampled_from([2, 9, 30, 80]),
    lengths=st.lists(st.sampled_from([0, 4, 127, 129, 300, 1500]), min_size=1, max_size=3),
    k=st.sampled_from([1, 3, 40]),
    dimensions=st.sampled_from([2, 3]),
    fps=st.sampled_from([30, 20]),
)
def test_same_matches_as_the_reference(isa, dtype, seed, rows, lengths, k, dimensions, fps):
    query = wander(seed, rows, dimensions, dtype)
    recordings = [
        wander(seed + 1 + n, size, dimensions, dtype, fps=fps) for n, size in enumerate(lengths)
    ]
    matches = ps.search(query, recordings, k=k, method="paper")
    expected = reference.paper_search(query, recordings, k)
    assert places(matches) == [window[1:] for window in expected]
    assert [m.distance for m in matches] == pytest.approx([w[0] for w in expected], abs=1e-5)


def test_same_matches_on_real_recordings(isa, utkinect):
    query = utkinect.clip(utkinect.gestures[4])
    recordings = list(utkinect.recordings.values())[2:4]
    matches = ps.search(query, recordings, k=15, method="paper")
    assert places(matches) == [w[1:] for w in reference.paper_search(query, recordings, 15)]


def test_linear_interpolation_and_own_scales():
    query, recording = wander(0, 20), wander(1, 400)
    options = {"scales": [0.7, 1.5], "interpolation": "linear"}
    [match] = ps.search(query, recording, k=1, method="paper", **options)
    described = [reference.bd_descriptor(each.joints, CHAIN.bones) for each in (query, recording)]
    profile = reference.pyramid_profile(*described, **options)
    assert match.distance == pytest.approx(profile.min(), abs=1e-5)
    assert match.start == profile.min(0).argmin()


def test_every_match_up_to_a_threshold():
    query, recordings = wander(0, 12), [wander(1, 700), wander(2, 500)]
    everything = ps.search(query, recordings, k=None, method="paper")
    assert places(everything) == [w[1:] for w in reference.paper_search(query, recordings)]
    limit = everything[20].distance
    assert (
        ps.search(query, recordings, k=None, max_distance=limit, method="paper") == everything[:21]
    )


def test_ties_go_to_the_earlier_recording_and_start_and_the_shorter_window():
    pose = wander(0, 1).joints
    query, hold = (ps.PoseSequence(np.repeat(pose, size, 0), CHAIN) for size in (8, 3000))
    matches = ps.search(query, [hold[:9], hold], k=5, method="paper")
    assert places(matches) == [(0, 0, 4), (0, 4, 8), (1, 0, 4), (1, 4, 8), (1, 8, 12)]
    assert {match.distance for match in matches} == {0}


def test_a_huge_scale_is_passed_over():
    query = wander(0, 10)
    assert ps.search(query, query, method="paper", scales=[1e300]) == []
    assert places(ps.search(query, query, method="paper", scales=[1e300, 1])) == [(0, 0, 10)]
