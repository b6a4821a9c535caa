"""Which track each body joins."""

import json

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import poseseek as ps
from poseseek._core.io import link_tracks
from poseseek.io import limits
from poseseek.io.people import into_tracks
from tests.io.bodies import flat, ntu_text, same, walker

POSE = walker("coco17", 1, pixels=True)[0].astype(np.float32)
HEIGHT = np.ptp(POSE[:, 1])


def at(x):
    return POSE + np.float32([x * HEIGHT, 0])


def tracks_of(bodies):
    """From (frame, label, place) for each body to the places of each track."""
    frames, labels, places = zip(*bodies, strict=True)
    parsed = into_tracks(np.array([at(x) for x in places]), np.array(frames), labels)
    shifts = {label: (one - POSE)[:, 0, 0] / HEIGHT for label, one in parsed.tracks.items()}
    return {
        label: [None if np.isnan(x) else round(x, 2) for x in shift.tolist()]
        for label, shift in shifts.items()
    }


@pytest.mark.parametrize("people", [2, 3, 4, 12])
@pytest.mark.parametrize("shift", [0.35, -0.35])
def test_neighbours_who_all_shift_are_not_swapped(people, shift):
    bodies = [(f, "", n / 2 + shift * (f > 1)) for f in range(4) for n in range(people)]
    for n, places in enumerate(tracks_of(bodies).values()):
        assert places == [n / 2] * 2 + [round(n / 2 + shift, 2)] * 2


def test_one_who_leaves_as_another_comes_does_not_move_those_between():
    bodies = [(0, "", x) for x in (0, 0.5, 1)] + [(1, "", x) for x in (0.5, 1, 1.5)]
    expected = [[0, None], [0.5, 0.5], [1, 1], [None, 1.5]]
    assert list(tracks_of(bodies).values()) == expected


@pytest.mark.parametrize(
    ("before", "after"), [(2, 2), (3, 7), (7, 3), (40, 41), (limits.MAX_PEOPLE_IN_FRAME, 500)]
)
@pytest.mark.parametrize("room", [0, 0.3, 3])
def test_the_total_distance_is_the_least(rng, before, after, room):
    places = rng.uniform(0, room * HEIGHT, (before + after, 1, 2)).astype(np.float32)
    numbers = link_tracks(POSE + places, np.repeat([0, 1], [before, after]), 60)[before:]
    apart = np.linalg.norm(places[before:] - places[:before, 0], axis=2) / HEIGHT
    costs = np.pad(np.minimum(apart, 0.8), [(0, 0), (0, after)], constant_values=0.8)
    assert len(set(numbers)) == after
    least = costs[linear_sum_assignment(costs)].sum()
    assert costs[np.arange(after), numbers].sum() == pytest.approx(least, abs=1e-3)


def test_a_body_without_an_id_joins_a_free_track_that_is_near():
    bodies = [(0, "a", 0), (0, "b", 3), (1, "", 3.1), (1, "a", 0), (2, "b", 3.2), (2, "", 0.1)]
    assert tracks_of(bodies) == {"a": [0, 0, 0.1], "b": [3, 3.1, 3.2]}


def test_an_id_that_comes_late_takes_over_the_track():
    bodies = [(0, "", 0), (0, "", 3), (1, "", 0.1), (1, "b", 3), (2, "a", 0.2)]
    assert tracks_of(bodies) == {"a": [0, 0.1, 0.2], "b": [3, 3, None]}


def test_bodies_that_are_far_or_find_no_free_track_get_unused_labels():
    bodies = [(0, "0", 0), (0, "", 0.1), (1, "0", 0), (1, "", 0.1), (2, "", 9)]
    assert tracks_of(bodies) == {"0": [0, 0, None], "1": [0.1, 0.1, None], "2": [None, None, 9]}


def test_no_body_is_lost_whichever_have_ids(rng):
    frames = np.arange(0, 900, 9).repeat(4)
    ids = np.concatenate([rng.permutation(30)[:4] for _ in range(100)])
    ids[rng.random(400) < 0.6] = -1
    points = POSE + rng.uniform(0, 2 * HEIGHT, (400, 1, 2))
    numbers = link_tracks(points, frames, 60, ids)
    assert (numbers == ids)[ids >= 0].all()
    assert len(set(zip(numbers, frames, strict=True))) == 400


def _ultralytics(frame, pose, number):
    return {"keypoints": dict(zip("xy", pose.T.tolist(), strict=True)), "track_id": number}


def _alphapose(frame, pose, number):
    return {"image_id": f"{frame}.jpg", "keypoints": flat(pose), "idx": number}


def _mmpose(frame, pose, number):
    return {"keypoints": pose.tolist(), "track_id": number or -1}


def _openpose(frame, pose, number):
    return {"pose_keypoints_2d": flat(pose), "person_id": [number or -1]}


@pytest.mark.parametrize(
    ("body", "document"),
    [
        (_ultralytics, list),
        (_alphapose, lambda frames: [one for frame in frames for one in frame]),
        (_mmpose, lambda frames: [{"instances": frame} for frame in frames]),
        (_openpose, lambda frames: [{"people": frame} for frame in frames]),
    ],
)
def test_one_untracked_body_leaves_the_ids_of_a_file(tmp_path, body, document):
    frames = [[body(f, at(0), 7), body(f, at(2), None if f == 3 else 4)] for f in range(6)]
    (path := tmp_path / "a.json").write_text(json.dumps(document(frames)))
    people = {one.person: one.joints for one in ps.load_all(path, fps=30)}
    assert set(people) == {"7", "4"}
    same(people["4"], [at(2)] * 6)


def test_an_ntu_id_that_is_twice_in_a_frame_leaves_the_other_frames_their_ids(tmp_path):
    ann, bo = walker("kinect25", 4), walker("kinect25", 4, at=99)
    frames = [
        {"71": a, "72" if f != 2 else "7000": b}
        for f, (a, b) in enumerate(zip(ann, bo, strict=True))
    ]
    (path := tmp_path / "a.skeleton").write_text(ntu_text(frames).replace("7000 0", "71 0"))
    same(ps.load(path, person="72").joints, bo)
