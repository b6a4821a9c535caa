import pytest

from poseseek import synthetic

SCRIPT = [
    ("squat", 1),
    ("wave", 1),
    ("kick", 0.8),
    ("clap", 1.2),
    ("wave", 1.6),
    ("bow", 1),
    ("wave", 0.6),
]


@pytest.fixture(scope="session")
def performance():
    return synthetic.perform(SCRIPT, seed=5, name="take")


@pytest.fixture(scope="session")
def take(performance):
    return performance.recordings["take"]


@pytest.fixture(scope="session")
def examples():
    """Each gesture, by another performer."""
    other = synthetic.perform([(gesture, 1) for gesture in synthetic.GESTURES], seed=6)
    return {gesture.label: other.clip(gesture) for gesture in other.gestures}


@pytest.fixture(scope="session")
def performed(performance):
    """performed(matches) names the gesture that covers most of each, or gives None."""

    def label(match):
        for gesture in performance.gestures:
            shared = min(match.stop, gesture.stop) - max(match.start, gesture.start)
            if 2 * shared > max(match.stop, gesture.stop) - min(match.start, gesture.start):
                return gesture.label
        return None

    return lambda matches: [label(match) for match in matches]


@pytest.fixture(params=["motion", "paper"])
def method(request):
    return request.param
