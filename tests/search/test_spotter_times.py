"""Frames that are pushed with times, and joints that a tracker lost."""

import dataclasses

import numpy as np
import pytest

import poseseek as ps
from poseseek import synthetic
from poseseek.io import datasets
from tests.search.conftest import SCRIPT


def spotted(spotter, joints, times=None, chunk=10_000):
    parts = (slice(first, first + chunk) for first in range(0, len(joints), chunk))
    found = [spotter.push(joints[part], None if times is None else times[part]) for part in parts]
    return [event for events in found for event in events] + spotter.flush()


def spans(events, since=0):
    return np.array([(event.start_time, event.stop_time) for event in events]) - since


def test_times_at_its_own_rate_change_only_the_clock(take, examples):
    spotter = ps.Spotter(examples)
    kept = np.r_[:100, 101:200, 230 : len(take)]
    blanked = np.full_like(take.joints, np.nan)
    blanked[kept] = take.joints[kept]
    plain = spotted(spotter, blanked)
    timed = spotted(spotter, take.joints[kept], 1.7e9 + kept / 30)
    np.testing.assert_allclose(spans(timed, 1.7e9), spans(plain), atol=1e-5)
    clockless = {"start_time": 0, "stop_time": 0}
    assert [dataclasses.replace(event, **clockless) for event in timed] == [
        dataclasses.replace(event, **clockless) for event in plain
    ]


@pytest.mark.parametrize("fps", [12, 25, 120, "uneven"])
def test_any_rate_gives_the_same_gestures_in_any_chunks(take, examples, rng, fps):
    spotter = ps.Spotter(examples)
    expected = spotted(spotter, take.joints)
    rate = 120 if fps == "uneven" else fps
    joints = synthetic.perform(SCRIPT, seed=5, fps=rate).recordings["synthetic"].joints
    kept = np.flatnonzero(rng.random(len(joints)) < (0.4 if fps == "uneven" else 1))
    found = spotted(spotter, joints[kept], kept / rate)
    assert [event.label for event in found] == [event.label for event in expected]
    np.testing.assert_allclose(spans(found), spans(expected), atol=0.35)
    for chunk in 1, 7:
        assert spotted(spotter, joints[kept], kept / rate, chunk) == found


@pytest.mark.parametrize("pause", [2, 20, 1e9])
def test_a_pause_of_any_length_is_missing_frames(take, examples, pause):
    spotter, cut = ps.Spotter(examples), 350
    frames = np.arange(len(take))
    gap = min(round(30 * pause), 1000)
    padded = np.insert(take.joints, [cut] * gap, np.nan, axis=0)
    expected = spans(spotted(spotter, padded))
    expected[expected > (cut + gap / 2) / 30] += pause - gap / 30
    found = spotted(spotter, take.joints, frames / 30 + pause * (frames >= cut))
    np.testing.assert_allclose(spans(found), expected, atol=1e-4, rtol=0)


def test_bad_times_are_refused_and_nothing_is_taken(take, examples):
    spotter, pose = ps.Spotter(examples), take.joints[0]
    spotter.push(pose, time=5)
    for frame, time, message in [
        (pose, 4.9999999, "must not go backwards, got 4.9999999 after 5:"),
        (pose, 1.7e18, "must be in seconds, and 1.7e.18 is too long after"),
        (take.joints[:2], [7, 6], "must not go backwards"),
        (pose, np.nan, "finite"),
        (pose, None, "every frame of a stream or with none"),
        (take.joints[:2], 6, "give each person a Spotter"),
        (pose * np.inf, 9, "infinite"),
    ]:
        with pytest.raises(ValueError, match=message):
            spotter.push(frame, time)
    times = 5 + np.arange(len(take)) / 30
    assert spotted(spotter, take.joints, times) == spotted(spotter, take.joints, times) != []


@pytest.mark.parametrize("is_centred", [False, True])
def test_zeros_and_none_are_missing_but_a_centred_root_stays(take, examples, rng, is_centred):
    joints = take.joints - take.joints[:, :1] * is_centred
    spotter = ps.Spotter(examples)
    assert {event.coverage for event in spotted(spotter, joints)} == {1}
    is_lost = rng.random((len(take), 20, 1)) < 0.05
    is_lost[:, 0] = is_lost[0] = False
    is_lost[300:303] = True
    expected = spotted(spotter, np.where(is_lost, np.nan, joints))
    for chunk in 1, 50:
        assert spotted(spotter, np.where(is_lost, 0, joints), chunk=chunk) == expected != []
    found = []
    for pose, lost in zip(joints.tolist(), is_lost[..., 0], strict=True):
        listed = [None if is_gone else point for point, is_gone in zip(pose, lost, strict=True)]
        found += spotter.push(None if lost.all() else listed)
    assert [event.stop for event in found + spotter.flush()] == [event.stop for event in expected]


def test_thresholds_can_be_given_back(examples):
    templates = {"arms": [examples["wave"], examples["clap"]], "bow": examples["bow"]}
    thresholds = ps.Spotter(templates).thresholds
    assert ps.Spotter(templates, max_distance=thresholds).thresholds == thresholds
    with pytest.raises(ValueError, match="each of 2 examples, got 1"):
        ps.Spotter(templates, max_distance={"arms": [0.1]})


def test_a_faster_tracker_keeps_its_recall(data_dir):
    dictionary = datasets.load_sfinge3d_dictionary(data_dir / "sfinge3d")
    labelled = datasets.load_sfinge3d(data_dir / "sfinge3d")
    spotter = ps.Spotter({label: clips[:3] for label, clips in dictionary.items()})
    for recording in list(labelled.recordings.values())[:10]:
        joints, share = recording.joints, np.arange(3)[:, None, None] / 3
        fast = (joints[:-1, None] + share * np.diff(joints, axis=0)[:, None]).reshape(-1, 20, 3)
        found = spotted(spotter, fast, np.arange(len(fast)) / 60)
        expected = spotted(spotter, joints[:-1])
        assert [(e.label, e.stop) for e in found] == [(e.label, e.stop) for e in expected] != []
