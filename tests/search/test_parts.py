"""Every part that a preset has can be searched for."""

import pytest

import poseseek as ps
from poseseek.pose.presets import PRESETS


def wandering(preset, dimensions, rng):
    shape = len(PRESETS[preset].joints), dimensions
    steps = rng.normal(scale=0.03, size=(60, *shape))
    return ps.PoseSequence(rng.normal(size=shape) + steps.cumsum(0), preset, up="+y")


@pytest.mark.parametrize("method", ["motion", "paper"])
@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("preset", PRESETS)
def test_every_part_finds_its_own_place(preset, dimensions, method, rng):
    take = wandering(preset, dimensions, rng)
    for part in take.skeleton.anatomy.parts:
        (match,) = ps.search(take[10:30], take, parts=part, method=method, k=1)
        assert (part, match.start, match.stop) == (part, 10, 30)


@pytest.mark.parametrize("method", ["motion", "paper"])
@pytest.mark.parametrize("preset", ["hand21", "fpha21", "realsense22", "leap20"])
def test_the_palm_does_not_depend_on_the_finger_tips(preset, method, rng):
    take = wandering(preset, 3, rng)
    joints, index = take.joints.copy(), take.skeleton.index
    for finger in "index", "middle", "ring", "little":  # folded back, and as long as before
        tip, knuckle = index(f"{finger}_tip"), index(f"{finger}_dip")
        joints[:, tip] = 2 * joints[:, knuckle] - joints[:, tip]
    palm, fingers = (
        ps.search(take[10:30], take.replace(joints=joints), parts=part, method=method)[0].distance
        for part in ("palm", "fingers")
    )
    assert palm < 1e-3 < fingers
