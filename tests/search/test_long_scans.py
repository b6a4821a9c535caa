"""A long scan ranks cells by rough costs. Its matches must be those that exact costs give."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import poseseek as ps
from poseseek import kernels
from poseseek.retrieval.methods import METHODS

BODY = ps.Skeleton.preset("kinect20")


def repeated(take, noise, frames=12_000):
    """Synthetic motion again and again, so that many cells are nearly as good as the best."""
    joints = np.resize(take.joints, (frames, *take.joints.shape[1:]))
    return joints + np.random.default_rng(0).normal(0, noise, joints.shape).astype(joints.dtype)


def spoiled(joints, case):
    rng = np.random.default_rng(1)
    if case == "gaps":
        joints[rng.random(joints.shape[:2]) < 0.1] = np.nan
        joints[rng.random(len(joints) // 40).repeat(40) < 0.2, 5:9] = np.nan
    elif case == "glitches":
        joints[rng.random(joints.shape[:2]) < 0.02] *= 1000
    elif case == "still":
        joints[:] = joints[0] + 1e-4 * rng.normal(size=joints.shape)
    elif case == "partly noise":
        joints[:4000] = rng.normal(size=joints[:4000].shape)
    return joints


@pytest.mark.parametrize("parts", [None, "right arm"])
@pytest.mark.parametrize("case", ["plain", "gaps", "glitches", "still", "partly noise"])
@pytest.mark.parametrize(
    "matching",
    [{}, {"method": "paper"}, {"method": "paper", "interpolation": "linear"}],
    ids=["motion", "paper", "linear"],
)
def test_a_few_matches_are_the_first_of_many(isa, take, examples, matching, case, parts):
    """Asking for many opens every cell at once, with exact costs."""
    recording = take.replace(joints=spoiled(repeated(take, 2e-4), case))
    query = examples["wave"]
    if case == "gaps":
        query = query.replace(joints=query.joints.copy())
        query.joints[10:25, 7] = np.nan
    options = {**matching, "parts": parts}
    found = ps.search(query, recording, k=4, **options)
    assert len(found) == 4
    assert list(found) == list(ps.search(query, recording, k=60, **options))[:4]


@pytest.mark.parametrize("fps", [15, 240, 2000])
def test_gaps_of_every_length_are_bridged_as_numpy_does(isa, dtype, fps):
    rng = np.random.default_rng(fps)
    joints, longest = rng.normal(size=(1500, 20, 3)).astype(dtype), int(0.3 * fps + 0.5)
    gapped, expected = joints.copy(), joints.copy()
    for joint in range(20):
        start = int(rng.integers(3))
        while start < len(joints):
            stop = start + int(rng.choice([1, 1, 1, 2, 3, longest, longest + 1]))
            gapped[start:stop, joint, rng.integers(3)] = expected[start:stop, joint] = np.nan
            if start > 0 and stop < len(joints) and stop - start <= longest:
                line = np.linspace(joints[start - 1, joint], joints[stop, joint], stop - start + 2)
                expected[start:stop, joint] = line[1:-1]
            start = stop + int(rng.integers(1, 12))
    described = METHODS["paper"].described(ps.PoseSequence(gapped, BODY, fps=fps, up="+y"))
    theirs = kernels.bd_descriptor(expected, BODY)
    assert_allclose(described.values.reshape(theirs.shape), theirs, atol=1e-4)
