"""Every up axis is turned to +y by one rule, which never mirrors a body."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import poseseek as ps
from poseseek.viz.stage import staged

# How the upright coordinates (x, y, z) are stored for each up axis.
STORED = {
    "-y": lambda x, y, z: (x, -y, -z),
    "+z": lambda x, y, z: (x, -z, y),
    "-z": lambda x, y, z: (x, z, -y),
    "+x": lambda x, y, z: (y, -x, z),
    "-x": lambda x, y, z: (-y, x, z),
}


@pytest.mark.parametrize(
    ("up", "dimensions"), [(up, d) for up in STORED for d in (2, 3) if up[1] in "xyz"[:d]]
)
def test_search_and_drawing_turn_a_hand_alike(rng, up, dimensions):
    joints = rng.normal(size=(21, 3)) + 0.02 * rng.normal(size=(40, 21, 3)).cumsum(0)
    stored = np.stack(STORED[up](*np.moveaxis(joints, 2, 0)), 2)
    upright = ps.PoseSequence(joints[..., :dimensions], "hand21", fps=30, up="+y")
    turned = upright.replace(joints=stored[..., :dimensions], up=up)
    assert ps.search(upright, turned, k=1)[0].distance == pytest.approx(0, abs=1e-5)
    assert_allclose(staged(turned, np.arange(40)), staged(upright, np.arange(40)), atol=1e-9)
