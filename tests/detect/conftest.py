import pytest

import poseseek as ps

TAUGHT = ["kick", "wave"]


@pytest.fixture(scope="session")
def detector():
    """It knows TAUGHT from two synthetic people, who do nothing else."""
    script = [(gesture, speed) for speed in (0.8, 1, 1.3) for gesture in TAUGHT]
    shown = [ps.synthetic.perform(script, seed=seed) for seed in (1, 2)]
    recordings = {str(n): each.recordings["synthetic"] for n, each in enumerate(shown)}
    marks = [
        ps.Annotation(each.label, str(n), each.start, each.stop)
        for n, own in enumerate(shown)
        for each in own.gestures
    ]
    return ps.Detector().fit(recordings, marks)


@pytest.fixture(scope="session")
def performance():
    return ps.synthetic.perform(
        [("wave", 1.1), ("kick", 0.9), ("kick", 1.2), ("wave", 0.8)], seed=3
    )


@pytest.fixture(scope="session")
def take(performance):
    return performance.recordings["synthetic"]
