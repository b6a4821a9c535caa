"""One limit on coordinates holds for search, the index, the Spotter and the classifiers."""

import numpy as np
import pytest

import poseseek as ps

LIMIT = 1e15


def reaching(largest, dtype):
    """A moving hand whose largest coordinate is this, in all three axes of one point."""
    rng = np.random.default_rng(0)
    joints = rng.normal(size=(21, 3)) + 0.1 * rng.normal(size=(120, 21, 3)).cumsum(0)
    joints /= abs(joints).max()
    joints[50, 4], joints[52, 4] = 1, np.nan
    return ps.PoseSequence((joints * largest).astype(dtype), "hand21", fps=30, name="hand")


def by_search(query, recording):
    return ps.search(query, recording, k=1)[0].start


def by_index(query, recording):
    index = ps.Index()
    index.add(recording)
    return index.search(query, k=1)[0].start


def by_spotter(query, recording):
    spotter = ps.Spotter({"a": query}, max_distance=1e-3)
    return (spotter.push(recording) + spotter.flush())[0].start


@pytest.mark.parametrize("find", [by_search, by_index, by_spotter])
def test_a_gesture_is_found_just_below_the_limit(find, dtype):
    assert find(reaching(1, dtype)[70:100], reaching(0.99 * LIMIT, dtype)) == 70


@pytest.mark.parametrize("find", [by_search, by_index, by_spotter])
def test_a_recording_above_the_limit_is_refused(find):
    with pytest.raises(ValueError, match="too large"):
        find(reaching(1, "f")[70:100], reaching(1.01 * LIMIT, "f"))


def test_the_classifier_has_the_same_limit(dtype):
    small = reaching(1, dtype)
    model = ps.GestureClassifier().fit([small[:30], small[30:60], small[60:90]], list("abc"))
    assert model.predict([reaching(0.99 * LIMIT, dtype)[30:60]]).tolist() == ["b"]
    with pytest.raises(ValueError, match="huge coordinate"):
        model.predict([reaching(1.01 * LIMIT, dtype)[30:60]])
