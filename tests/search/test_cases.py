"""Faults that users report in other search software, for both methods."""

import itertools
import subprocess
import sys

import numpy as np
import pytest

import poseseek as ps
from poseseek import synthetic
from poseseek.pose.transform import mirrored
from tests.systems import posix_only


def edited(sequence, where, value=np.nan):
    joints = sequence.joints.copy()
    joints[where] = value
    return sequence.replace(joints=joints)


def place(match):
    return match.start, match.stop


@pytest.mark.parametrize("first", [20, 70, 150])
@pytest.mark.parametrize("joint", [0, 6, 11, 18])
def test_a_blanked_coordinate_leaves_the_own_place_first(method, take, first, joint):
    [match] = ps.search(
        take[first : first + 8], edited(take, (first + 3, joint, 1)), k=1, method=method
    )
    assert place(match) == (first, first + 8)
    assert 0.9 < match.coverage < 1


@pytest.mark.parametrize("frames", [2, 3, 8, 25, 90])
def test_a_real_clip_finds_its_own_place_first(method, utkinect, sfinge3d, frames):
    for recording in utkinect.recordings["s04_e02"], sfinge3d.recordings["7"]:
        for first in range(0, len(recording) - frames, 41):
            [match] = ps.search(recording[first : first + frames], recording, k=1, method=method)
            assert match.distance < 1e-5
            assert np.allclose(recording.joints[match.start], recording.joints[first])


def test_an_empty_or_wholly_missing_query(method, take):
    with pytest.raises(ValueError, match=r"at least 2 frames .* got 0"):
        ps.search(take[:0], take, method=method)
    with pytest.raises(ValueError, match="wholly missing"):
        ps.search(edited(take[:20], ...), take, method=method)


def test_a_wholly_missing_stretch_is_never_a_good_match(method, take, examples, performed):
    gapped = edited(take, np.s_[:150])
    matches = ps.search(examples["wave"], gapped, k=None, method=method)
    assert performed(matches[:3]) == ["wave"] * 3
    assert all(match.stop > 150 for match in matches)
    assert ps.search(examples["wave"], edited(take, ...), method=method) == []


@pytest.mark.parametrize("nobody", [np.nan, 0])
def test_absence_does_not_pass_for_a_held_pose(method, take, nobody):
    hold = take.replace(joints=np.repeat(take.joints[:1], 30, 0))
    gapped = edited(take[:400], np.s_[100:300], nobody)
    curve = ps.distance_curve(hold, gapped, method=method)
    assert curve[200:295].min() > max(0.5, np.median(ps.distance_curve(hold, take, method=method)))


def test_a_clip_with_nobody_in_its_middle_finds_its_own_place(method, take):
    gapped = edited(take, np.s_[80:95])
    [match] = ps.search(gapped[60:120], gapped, k=1, method=method)
    assert (place(match), match.distance) == ((60, 120), pytest.approx(0, abs=1e-5))


def test_identical_frames_and_a_bone_without_length(method, take):
    pose = take.joints[:1].copy()
    pose[0, 6] = pose[0, 5]
    query, hold = (take.replace(joints=np.repeat(pose, size, 0)) for size in (8, 1000))
    matches = ps.search(query, hold, k=40, method=method)
    assert len({match.distance for match in matches}) == 1
    assert matches[0].distance < 1e-5
    assert matches[0].start == 0
    assert all(a.stop == b.start for a, b in itertools.pairwise(matches))


def test_one_wave_gives_one_match(method, examples):
    performance = synthetic.perform([("bow", 1), ("wave", 1.2), ("kick", 1)])
    wave = performance.gestures[1]
    matches = ps.search(examples["wave"], performance.recordings, k=5, method=method)
    within = [wave.start < (m.start + m.stop) / 2 < wave.stop for m in matches]
    assert within == [True] + [False] * (len(matches) - 1)
    ordered = sorted(map(place, matches))
    assert all(a[1] <= b[0] for a, b in itertools.pairwise(ordered))


@pytest.mark.parametrize("speed", [(0.5, 2), (0.8, 1.25), (1, 1), (0.2, 0.5), (1.2, 1.7)])
def test_a_short_query_cannot_collapse(method, take, speed):
    query = take.replace(joints=np.repeat(take.joints[70:71], 5, 0))
    matches = ps.search(query, take, k=30, speed=speed, method=method)
    assert len(matches) == 30
    assert all(speed[0] - 1e-9 <= match.speed <= speed[1] + 1e-9 for match in matches)


@posix_only("has no resource module")
def test_memory_does_not_grow_with_query_times_recording(method):
    # One pose repeated takes no memory, and the costs alone would need 2.4 GB.
    code = f"""
import resource, numpy as np, poseseek as ps
joints = np.broadcast_to(np.float32([[0, 0], [1, 2]]), (2_000_000, 2, 2))
recording = ps.PoseSequence(joints, ps.Skeleton(["a", "b"], [(0, 1)]))
ps.search(recording[:300], recording[:2000], method={method!r})
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
assert len(ps.search(recording[:300], recording, method={method!r})) == 10
assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < 2 * before
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_short_recordings_are_skipped(method, take):
    matches = ps.search(take[100:125], [take[:0], take[100:104], take[:500]], method=method)
    assert {match.position for match in matches} == {2}
    assert place(matches[0]) == (100, 125)
    assert ps.search(take[:25], [], method=method) == []


def test_a_returned_distance_is_a_threshold_that_includes_it(method, take, examples):
    matches = ps.search(examples["kick"], take, method=method)
    for count, match in enumerate(matches, 1):
        assert (
            ps.search(examples["kick"], take, max_distance=match.distance, method=method)
            == matches[:count]
        )
    assert ps.search(examples["kick"], take, max_distance=9, method=method) == matches


def test_an_exact_copy_is_within_a_threshold_of_zero(method, take):
    assert list(map(place, ps.search(take[60:100], take, max_distance=0, method=method))) == [
        (60, 100)
    ]


def test_no_match_across_two_recordings(method, take, performance):
    squat = performance.gestures[0]
    middle = (squat.start + squat.stop) // 2
    halves = [take[:middle], take[middle:]]
    matches = ps.search(performance.clip(squat), halves, k=None, method=method)
    assert all(0 <= m.start < m.stop <= len(halves[m.position]) for m in matches)
    assert matches[0].distance > 0.05


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_left_handed_query_is_found_in_a_mirror(method, take, performance, dimensions):
    recording = take.replace(joints=take.joints[..., :dimensions])
    wave = performance.gestures[1]
    query = mirrored(recording[wave.start : wave.stop])
    [match] = ps.search(query, recording, k=1, mirror=True, method=method)
    assert (place(match), match.mirrored) == ((wave.start, wave.stop), True)
    assert match.distance < 1e-5
    [plain] = ps.search(query, recording, k=1, method=method)
    assert plain.distance > 0.05
    assert not plain.mirrored


def test_legs_swapped_for_three_frames(method, take, performance, examples, performed):
    frames = slice(performance.gestures[2].start + 30, performance.gestures[2].start + 33)
    swapped = edited(take, np.s_[frames, 12:], np.roll(take.joints[frames, 12:], 4, axis=1))
    assert performed(ps.search(examples["kick"], swapped, k=1, method=method)) == ["kick"]


@pytest.mark.parametrize(("query_fps", "fps"), [(30, 29.97), (30, 120), (120, 30), (10, 50)])
def test_other_frame_rates(method, query_fps, fps):
    script = [("bow", 1), ("squat", 1), ("kick", 1)]
    source, target = (synthetic.perform(script, fps=rate) for rate in (query_fps, fps))
    [match] = ps.search(source.clip(source.gestures[1]), target.recordings, k=1, method=method)
    assert match.speed == pytest.approx(1, abs=0.12)
    assert match.start_time == pytest.approx(target.gestures[1].start / fps, abs=0.15)
    assert match.stop_time == pytest.approx(target.gestures[1].stop / fps, abs=0.15)


def test_other_up_axes_and_a_tilt(method, take, examples, performed):
    upright = ps.search(examples["wave"], take, k=3, method=method)
    z_up = take.replace(joints=take.joints[..., [0, 2, 1]] * np.float32([1, -1, 1]), up="+z")
    assert list(map(place, ps.search(examples["wave"], z_up, k=3, method=method))) == list(
        map(place, upright)
    )
    cos, sin = np.cos(np.radians(15)), np.sin(np.radians(15))
    tilted = take.replace(joints=take.joints @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    assert performed(ps.search(examples["wave"], tilted, k=3, method=method)) == ["wave"] * 3


@pytest.mark.parametrize("limb", ["right arm", "arms", "legs", "upper body"])
def test_hiding_a_limb_makes_no_other_movement_a_match(
    take, examples, performance, performed, limb
):
    hidden = take.replace(joints=take.joints.copy())
    for gesture in performance.gestures:
        if gesture.label != "wave":
            hidden.joints[gesture.start : gesture.stop, take.skeleton.anatomy.parts[limb]] = np.nan
    found = ps.search(examples["wave"], hidden, k=None, max_distance="auto")
    assert performed(found) == ["wave"] * 3
    spotter = ps.Spotter({"wave": examples["wave"]})
    assert performed(spotter.push(hidden) + spotter.flush()) == ["wave"] * 3
