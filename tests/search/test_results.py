"""One driver for lists and indexes, and results that know their search."""

import dataclasses
import gc
import json
import pickle
import weakref

import pytest

import poseseek as ps
from poseseek import synthetic

OPTIONS = {"method": "paper", "parts": "right arm", "scales": [0.7, 1], "mirror": True}


@pytest.fixture(scope="module")
def scene():
    take = synthetic.perform([("wave", 1), ("kick", 1), ("wave", 1.4), ("bow", 1)])
    return take.clip(take.gestures[0]), take.recordings["synthetic"]


@pytest.mark.parametrize("limit", [None, "auto"])
def test_a_list_and_an_index_pass_over_unsuited_recordings_alike(scene, limit):
    query, recording = scene
    flat = recording.replace(joints=recording.joints[..., :2], name="flat")
    index = ps.Index()
    index.add([flat, recording])
    with pytest.warns(UserWarning, match="not searched.*'flat'") as caught:
        listed = ps.search(query, [flat, recording], max_distance=limit)
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(UserWarning, match="not searched.*'flat'") as caught:
        assert index.search(query, max_distance=limit) == listed
    assert [warning.filename for warning in caught] == [__file__]
    assert listed == ps.search(query, recording, max_distance=limit)
    assert {match.position for match in listed} == {1}
    with pytest.raises(ValueError, match=r"3D.*'flat'"):
        ps.search(query, flat)


@pytest.mark.parametrize("indexed", [False, True])
def test_a_result_needs_no_options_again(scene, indexed, tmp_path):
    query, recording = scene
    index = ps.Index()
    index.add(recording)
    matches = index.search(query, **OPTIONS) if indexed else ps.search(query, recording, **OPTIONS)
    match = pickle.loads(pickle.dumps(matches))[1]
    assert ps.explain(query, matches.recording_of(match), match).parts == {
        "right arm": pytest.approx(1)
    }
    assert ps.report(matches).html == ps.report(query, recording, list(matches), **OPTIONS).html
    assert "method paper" in ps.report(matches[:0]).html
    assert len(ps.save_clips(tmp_path, matches[:2])) == 2


def test_a_match_that_was_made_by_hand_takes_options(scene):
    query, recording = scene
    found = ps.search(query, recording, **OPTIONS)[1]
    copy = ps.Match(**json.loads(json.dumps(dataclasses.asdict(found))))
    assert ps.explain(query, recording, copy, **OPTIONS).parts
    with pytest.raises(ValueError, match="such as method, parts"):
        ps.explain(query, recording, copy)


def test_a_plain_list_of_matches_lets_go_of_the_recordings(scene):
    query, recording = scene
    joints = recording.joints.copy()
    is_held = weakref.ref(joints)
    matches = list(ps.search(query, recording.replace(joints=joints)))
    del joints
    gc.collect()
    assert matches
    assert is_held() is None
