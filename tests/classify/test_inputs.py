import numpy as np
import pytest

import poseseek as ps
from poseseek.classify.inputs import checked_clips, encoded_labels
from tests.reference import classify as reference


def resampled(joints, length=16, up=None, motion=0):
    return checked_clips([joints], "hand21", None, up).resampled(length, motion=motion)[0]


@pytest.mark.parametrize("frames", [1, 2, 7, 16, 100])
@pytest.mark.parametrize("motion", [0, 0.5])
def test_resampling_matches_the_reference(rng, dtype, frames, motion):
    joints = rng.normal(size=(frames, 21, 3)).astype(dtype)
    gaps = rng.random(joints.shape) < 0.1
    gaps[frames // 2] = False
    joints[gaps] = np.nan
    expected = reference.resample(joints, 16, motion)
    np.testing.assert_allclose(resampled(joints, motion=motion), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("up", "order", "signs"),
    [
        ("-y", [0, 1, 2], [1, -1, -1]),
        ("+z", [0, 2, 1], [1, -1, 1]),
        ("-z", [0, 2, 1], [1, 1, -1]),
        ("+x", [1, 0, 2], [1, -1, 1]),
        ("-x", [1, 0, 2], [-1, 1, 1]),
    ],
)
def test_any_up_axis_is_rotated_to_y(rng, up, order, signs):
    assert np.linalg.det(np.eye(3)[:, order] * signs) == 1
    joints = rng.normal(size=(9, 21, 3))
    np.testing.assert_array_equal(resampled(joints[..., order] * signs, up=up), resampled(joints))


def test_image_coordinates_keep_left_and_right(rng):
    flat = rng.normal(size=(9, 21, 3)) * [1, 1, 0]
    np.testing.assert_array_equal(resampled(flat[..., :2] * [1, -1]), resampled(flat))


def test_a_far_origin_costs_no_precision(rng):
    joints = rng.normal(size=(9, 21, 3))
    np.testing.assert_allclose(resampled(joints + 1e8), resampled(joints), atol=1e-5)


def test_an_unseen_joint_takes_its_neighbours_place(rng):
    joints = rng.normal(size=(9, 21, 3))
    joints[:, 7:9] = np.nan
    points = resampled(joints)
    np.testing.assert_array_equal(points[:, [7, 8]], points[:, [6, 6]])


def test_joints_are_matched_by_name(rng):
    hand = ps.PoseSequence(rng.normal(size=(9, 21, 3)), "hand21")
    order = [hand.skeleton.index(joint) for joint in ps.Skeleton.preset("fpha21").joints]
    other = ps.PoseSequence(hand.joints[:, order], "fpha21")
    first, second = checked_clips([hand, other], None, None, None).resampled(8)
    np.testing.assert_array_equal(first, second)


GOOD = ps.PoseSequence(np.ones((5, 21, 3)), "hand21")


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (np.ones((0, 21, 3)), "clip 1 has no frames"),
        (np.full((4, 21, 3), np.nan), "clip 1 has no joint"),
        (np.full((4, 21, 3), np.inf), "clip 1 has an infinite"),
        (np.ones((4, 20, 3)), r"clip 1, joints must have shape \(frames, 21"),
        (np.ones((4, 21, 2)), "clip 1 must be 3D"),
        (ps.PoseSequence(np.ones((4, 20, 3)), "leap20"), "lacks wrist, thumb_cmc"),
    ],
)
def test_a_bad_clip_is_named(bad, message):
    with pytest.raises(ValueError, match=message):
        checked_clips([GOOD, bad], "hand21", None, None).resampled(8)


def test_x_is_a_list_of_clips():
    with pytest.raises(TypeError, match=r"\[clip\]"):
        checked_clips(GOOD, None, None, None)
    with pytest.raises(TypeError, match="skeleton="):
        checked_clips([GOOD.joints], None, None, None)
    with pytest.raises(ValueError, match="at least one clip"):
        checked_clips([], None, None, None)


@pytest.mark.parametrize(
    "labels", [["a", np.nan], ["a", None], ["a", 1], [0.5, 1], [1, np.nan], ["a", "a"], ["a"]]
)
def test_bad_labels(labels):
    with pytest.raises(ValueError, match=r"(y|labels) must"):
        encoded_labels(labels, 2)
