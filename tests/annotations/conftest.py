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


@pytest.fixture
def read(tmp_path, blank):
    """Loads text as a file of labels, by default for ten seconds at 30 fps."""

    def load(text, recording=None, **options):
        path = tmp_path / "labels.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        found = ps.load_annotations(path, blank() if recording is None else recording, **options)
        if isinstance(recording, list):
            return [(each.recording, each.label, each.start, each.stop) for each in found]
        return [(each.label, each.start, each.stop) for each in found]

    return load
