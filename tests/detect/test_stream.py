from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st


def as_streamed(events):
    return sorted((replace(each, recording="") for each in events), key=lambda each: each.reported)


@given(sizes=st.lists(st.integers(1, 300), min_size=1, max_size=6), seed=st.integers(0, 99))
def test_any_chunks_give_the_events_of_detect(detector, take, sizes, seed):
    lost = np.random.default_rng(seed).random((len(take), 20, 1)) < 0.05
    recording = take.replace(joints=np.where(lost, 0, take.joints))
    stream, found, begun = detector.stream(), [], []
    for chunk in np.split(recording.joints, np.cumsum(sizes * 20)):
        found += stream.push(chunk)
        begun += stream.begun
    assert found + stream.flush() == as_streamed(detector.detect(recording, live=True))
    stream.push(recording)
    assert begun == stream.begun != []


def test_it_says_when_a_gesture_begins_and_ends(detector, performance, take):
    stream, told = detector.stream(), []
    for frame, pose in enumerate(take.joints, 1):
        ended = stream.push(pose)
        told += [("ended", each.label, frame) for each in ended]
        told += [("begun", each.label, frame) for each in stream.begun]
        assert all(each.reported == frame for each in ended + stream.begun)
        under_way = [told[-1][1]] if told and told[-1][0] == "begun" else []
        assert [each.label for each in stream.ongoing] == under_way
    assert len(told) == 2 * len(performance.gestures)
    for gesture, begun, ended in zip(performance.gestures, told[::2], told[1::2], strict=True):
        assert (begun[:2], ended[:2]) == (("begun", gesture.label), ("ended", gesture.label))
        assert gesture.start < begun[2] < gesture.stop
        assert abs(ended[2] - gesture.stop) < 0.6 * take.fps


def test_a_doubtful_gesture_begins_once(detector, take, rng):
    for noise in np.linspace(0, 0.1, 40):
        stream = detector.stream()
        stream.push(take.joints + rng.normal(0, noise, take.joints.shape))
        for one, other in combinations(stream.begun, 2):
            assert one.label != other.label or other.start >= one.stop - 1


@pytest.mark.parametrize("pause", [0, 3, 101, 1e7])
def test_times_and_pauses(detector, performance, take, rng, pause):
    joints = np.repeat(take.joints, 2, 0)
    times = 500 + np.arange(len(joints)) / 60 + rng.uniform(0, 0.004, len(joints))
    middle = performance.gestures[1].stop + performance.gestures[2].start
    times[middle:] += pause
    stream = detector.stream()
    found = stream.push(joints, times) + stream.flush()
    assert [each.label for each in found] == [each.label for each in performance.gestures]
    for event, gesture in zip(found, performance.gestures, strict=True):
        assert event.start_time == pytest.approx(times[2 * gesture.start], abs=0.5)


def test_a_skipped_pause_equals_empty_frames(detector, take):
    empty = np.full((3001, 20, 3), np.nan)
    whole = take.replace(joints=np.concatenate([take.joints[:100], empty, take.joints]))
    seen = np.flatnonzero(~np.isnan(whole.joints[:, 0, 0]))
    stream = detector.stream()
    found = stream.push(whole.joints[seen], seen / take.fps) + stream.flush()
    assert found == as_streamed(detector.detect(whole, live=True)) != []


def test_a_bad_frame_is_refused_and_the_stream_goes_on(detector, take):
    stream = detector.stream()
    found = stream.push(take.joints[:90])
    for frame, message in (take.joints[0] * np.inf, "infinite"), (take.joints[0, :5], "shape"):
        with pytest.raises(ValueError, match=message):
            stream.push(frame)
    found += stream.push(take.joints[90:]) + stream.flush()
    assert found == as_streamed(detector.detect(take, live=True))
    assert stream.push(None) == stream.flush() == []
