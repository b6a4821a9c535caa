import numpy as np
import pytest

import poseseek as ps


@pytest.fixture(scope="session")
def blank():
    """Makes a recording of which only the name, length and rate matter."""

    def make(name="take.csv", frames=300, fps=30, person=None):
        joints = np.ones((frames, 17, 2), np.float32)
        return ps.PoseSequence(joints, "coco17", fps=fps, name=name, person=person)

    return make
