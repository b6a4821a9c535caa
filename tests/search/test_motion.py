"""The default method's descriptor and distance."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import poseseek as ps
from poseseek import runtime
from poseseek.pose import PRESETS
from poseseek.retrieval.methods import METHODS
from tests.reference import motion as reference
from tests.reference.search import best_paths, elastic_matches, step_ranges

MOUSE = ps.Skeleton(
    ["nose", "neck", "spine", "rump", "tail_base", "tail_tip", "left_ear", "right_ear"],
    [(1, 0), (2, 1), (2, 3), (3, 4), (4, 5), (1, 6), (1, 7)],
)
STICK = ps.Skeleton(["a", "b"], [(0, 1)])
WORM = ps.Skeleton(list("abcdefghijkl"), [(joint, joint + 1) for joint in range(11)])
SKELETONS = [*map(ps.Skeleton.preset, PRESETS), WORM, MOUSE, STICK]


def wander(skeleton, frames, dimensions=3, seed=0, dtype=np.float64, fps=30):
    rng = np.random.default_rng(seed)
    shape = len(skeleton.joints), dimensions
    phases = np.arange(frames)[:, None, None] / fps * rng.uniform(1, 4, shape) + rng.uniform(
        0, 7, shape
    )
    joints = rng.normal(0, 1, shape) + 0.2 * np.sin(phases)
    return ps.PoseSequence(joints.astype(dtype), skeleton, fps=fps, up="+y")


def features(sequence):
    """The package's (frames, features). Nothing else here uses its private modules."""
    return METHODS["motion"].described(sequence).values[..., 0]


@given(
    skeleton=st.sampled_from(SKELETONS),
    frames=st.sampled_from([1, 2, 17, 128, 131, 300]),
    dimensions=st.sampled_from([2, 3]),
    fps=st.sampled_from([5, 15, 30, 50, 240]),
    gaps=st.booleans(),
)
def test_descriptor(isa, dtype, skeleton, frames, dimensions, fps, gaps):
    sequence = wander(skeleton, frames, dimensions, frames, dtype, fps)
    if gaps:
        sequence.joints[np.random.default_rng(0).random(sequence.joints.shape[:2]) < 0.1] = np.nan
        sequence.joints[100:140, -1] = sequence.joints[200:290] = np.nan
    ours, theirs = features(sequence), reference.describe(sequence)
    assert ours.shape == theirs.shape
    # The order of the features is the package's own business.
    _, order = linear_sum_assignment(cdist(*(np.nan_to_num(x.T, nan=99) for x in (ours, theirs))))
    assert_allclose(ours, theirs[:, order], atol=2e-4 if dtype == np.float32 else 1e-6)


def reference_costs(query, recording):
    """Each row's costs, and the limits on each step, for a third to three times the speed."""
    times, costs = reference.costs(query, recording)
    usual = len(query) * recording.fps / query.fps
    shortest, longest = int(np.ceil(usual / 3 - 1e-9)), int(usual * 3 + 1e-9)
    return costs, step_ranges(times, max(2, shortest), max(2, longest))


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("skeleton", SKELETONS, ids=repr)
def test_every_kind_of_skeleton_has_the_references_distances(skeleton, dimensions, gaps):
    query, recording = wander(skeleton, 30, dimensions), wander(skeleton, 300, dimensions, seed=1)
    if gaps:
        joints = recording.joints
        joints[np.random.default_rng(0).random(joints.shape[:2]) < 0.1] = np.nan
        joints[60:100, 1] = joints[200:240] = np.nan
    expected = best_paths(*reference_costs(query, recording), reference.PACE_PENALTY)[0]
    # The package rounds "half of the missing costs" up a little.
    assert_allclose(ps.distance_curve(query, recording), expected, atol=3e-4 if gaps else 1e-5)


@given(
    skeleton=st.sampled_from([SKELETONS[0], ps.Skeleton.preset("hand21"), MOUSE]),
    rows=st.sampled_from([2, 9, 30, 70]),
    rates=st.sampled_from([(30, 30), (15, 50), (120, 25)]),
)
def test_same_matches_as_the_reference(isa, skeleton, rows, rates):
    query, recording = (
        wander(skeleton, rows, fps=rates[0]),
        wander(skeleton, 700, seed=1, fps=rates[1]),
    )
    costs, ranges = reference_costs(query, recording)
    curve = best_paths(costs, ranges, reference.PACE_PENALTY)[0]
    assert_allclose(ps.distance_curve(query, recording), curve, atol=1e-5)
    expected = elastic_matches(costs, ranges, reference.PACE_PENALTY, 8)
    matches = ps.search(query, recording, k=8)
    assert [(m.start, m.stop) for m in matches] == [window[1:] for window in expected]
    assert [m.distance for m in matches] == pytest.approx([w[0] for w in expected], abs=1e-5)


def test_instruction_sets_give_the_same_bits(isa, take, examples):
    ours = ps.distance_curve(examples["wave"], take)
    with runtime.use_isa(runtime.available_isas()[0]):
        assert_array_equal(ours, ps.distance_curve(examples["wave"], take))


@pytest.mark.parametrize("skeleton", SKELETONS, ids=repr)
def test_position_size_units_and_up_axis_do_not_matter(skeleton):
    sequence = wander(skeleton, 40)
    x, y, z = np.moveaxis(sequence.joints * 1000 + [5e4, -300, 7e5], 2, 0)
    for up, axes in {
        "+y": (x, y, z),
        "-y": (x, -y, -z),
        "+z": (x, -z, y),
        "-z": (x, z, -y),
        "+x": (y, -x, z),
        "-x": (-y, x, z),
    }.items():
        assert_allclose(
            features(sequence.replace(joints=np.stack(axes, 2), up=up)),
            features(sequence),
            atol=1e-5,
        )


@pytest.mark.parametrize(("skeleton", "dimensions"), [(SKELETONS[0], 3), (MOUSE, 3), (MOUSE, 2)])
def test_the_direction_faced_does_not_matter(skeleton, dimensions):
    sequence = wander(skeleton, 40, dimensions)
    joints = sequence.joints.copy()
    ground = [0, dimensions - 1]
    joints[..., ground] = joints[..., ground] @ [[np.cos(2), np.sin(2)], [-np.sin(2), np.cos(2)]]
    assert_allclose(features(sequence.replace(joints=joints)), features(sequence), atol=1e-5)


def test_a_flat_body_may_face_either_way():
    sequence = wander(SKELETONS[0], 40, 2)
    assert_allclose(
        features(sequence.replace(joints=sequence.joints * [-1, 1])), features(sequence), atol=1e-6
    )


def test_a_swipe_to_the_left_is_not_one_to_the_right():
    hand = wander(ps.Skeleton.preset("hand21"), 1)
    left, right = (
        hand.replace(joints=hand.joints + np.linspace(0, [way, 0, 0], 30)[:, None])
        for way in (-5, 5)
    )
    assert [match.position for match in ps.search(left, [right, left], k=2, speed=(1, 1))] == [1, 0]
    assert ps.search(left, right, k=1)[0].distance > 0.1


@pytest.mark.parametrize("value", [10, 9999])
def test_a_glitch_in_the_query_counts_as_missing(take, examples, value):
    glitched, gapped = (examples["wave"].joints.copy() for _ in range(2))
    glitched[30, 10], gapped[30, 10] = value, np.nan
    found, expected = (
        ps.search(examples["wave"].replace(joints=joints), take, k=None, max_distance="auto")
        for joints in (glitched, gapped)
    )
    assert found == expected != []
    assert glitched[30, 10, 0] == value


def test_a_glitch_in_a_recording_does_not_hide_the_match(take, examples):
    take = take[:400]  # with one wave
    [match] = ps.search(examples["wave"], take, k=1)
    joints = take.joints.copy()
    joints[(match.start + match.stop) // 2, 10] = 1e6
    [again] = ps.search(examples["wave"], take.replace(joints=joints), k=1)
    assert abs(again.start - match.start) < 10
    assert again.distance < match.distance + 0.1
