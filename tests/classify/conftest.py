import numpy as np
import pytest

import poseseek as ps

MOVES = ("circle", "curl", "lift")


def synthetic_clip(label, rng, skeleton="hand21", dimensions=3, frames=None):
    """A fixed random figure that moves as its label says, with its own size, place and noise."""
    count = len(ps.pose.as_skeleton(skeleton).joints)
    figure = np.random.default_rng(count).normal(size=(count, 3))
    time = np.linspace(0, 1, frames or rng.integers(15, 60))[:, None, None]
    if label == "circle":
        joints = figure + np.cos(6 * time + [0, np.pi / 2, 0]) * [2, 2, 0]
    elif label == "curl":
        joints = figure * (1 - 0.6 * time)
    else:
        joints = figure + time * [0, 4, 0]
    joints = (joints + rng.normal(0, 0.03, joints.shape)) * rng.uniform(0.5, 2) + rng.normal(size=3)
    return ps.PoseSequence(joints[..., :dimensions], skeleton, up="+y")


def synthetic_set(each, seed=0, **options):
    rng = np.random.default_rng(seed)
    labels = list(MOVES) * each
    return [synthetic_clip(label, rng, **options) for label in labels], labels


@pytest.fixture(scope="session")
def training():
    return synthetic_set(4)


@pytest.fixture(scope="session")
def unseen():
    return synthetic_set(3, seed=1)
