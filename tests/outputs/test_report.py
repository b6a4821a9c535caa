import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import poseseek as ps
from poseseek.pose.transform import mirrored
from tests.outputs.scenes import (
    MARKUP,
    SCENES,
    data_of,
    poses_of,
    scene,
    take,
    wave,
    wiggling,
)


def reported(query, recordings, k=3, **options):
    matches = ps.search(query, recordings, k=k, **options)
    return matches, data_of(ps.report(query, recordings, matches, k=k, **options))


@pytest.mark.parametrize("method", ["motion", "paper"])
@pytest.mark.parametrize("kind", SCENES)
def test_the_page_holds_each_match_in_step_with_the_query(kind, method):
    query, recording = scene(kind)
    matches, data = reported(query, recording, method=method)
    assert len(matches) == 3
    for match, card in zip(matches, data["clips"], strict=True):
        why = ps.explain(query, recording, match, method=method)
        assert card["path"] == why.frames[data["queries"][0]["frames"]].tolist()
        missing = np.isnan(recording.joints[card["path"]]).any(2)
        missing = missing[:, np.unique(recording.skeleton.bones)]
        assert (np.isnan(poses_of(card, data)).any(2) == missing).all()
    assert card["parts"][0][0] == next(iter(why.parts))
    curve = [value for value in data["timelines"][0]["curve"] if value is not None]
    assert min(curve) == pytest.approx(matches[0].distance, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize(
    ("up", "axes", "signs"),
    [("+z", [0, 2, 1], [1, -1, 1]), ("-y", [0, 1, 2], [1, -1, -1]), ("-x", [1, 0, 2], [-1, 1, 1])],
)
def test_any_up_axis_unit_and_place_is_drawn_alike(up, axes, signs):
    query = wave()
    other = query.replace(joints=1000 * query.joints[..., axes] * signs + 5000, up=up)
    _, data = reported(query, other, k=1)
    ours, theirs = poses_of(data["queries"][0], data), poses_of(data["clips"][0], data)
    np.testing.assert_allclose(theirs, ours, atol=0.02)
    head, foot, left, right = map(
        query.skeleton.index, ["head", "left_foot", "left_hip", "right_hip"]
    )
    assert (theirs[:, head, 1] > theirs[:, foot, 1] + 2).all()
    assert (theirs[:, left, 0] > theirs[:, right, 0]).all()


def test_a_hand_is_turned_to_lie_on_the_query():
    query = wiggling("hand21", 3, 30)
    _, data = reported(query, query.replace(joints=query.joints * [-1, 1, -1]), k=1)
    ours, theirs = poses_of(data["queries"][0], data), poses_of(data["clips"][0], data)
    np.testing.assert_allclose(theirs, ours, atol=0.1)


def test_a_walker_stays_in_view():
    query = wave()
    walker = query.replace(joints=query.joints + np.arange(len(query))[:, None, None] * [1, 0, 0])
    _, data = reported(walker, walker, k=1)
    assert np.abs(poses_of(data["clips"][0], data)).max() < 4


def test_each_match_plays_beside_the_example_and_mirror_image_that_it_matched():
    recording = take()
    _, data = reported([wave(), mirrored(recording[170:230])], recording, k=1, mirror=True)
    [card] = data["clips"]
    query = data["queries"][card["query"]]
    assert query["title"] == "Example 2, mirrored"
    np.testing.assert_allclose(poses_of(card, data), poses_of(query, data), atol=0.02)


def test_only_the_recordings_that_are_shown_are_fetched():
    recordings, fetched = {f"take {seed}": take(seed) for seed in range(6)}, []

    class Lazy:
        def __getitem__(self, name):
            fetched.append(name)
            return recordings[name]

    matches = ps.search(wave(), recordings)
    report = ps.report(wave(), Lazy(), matches, limit=2)
    assert fetched == list(dict.fromkeys(match.recording for match in matches[:2]))
    assert "The best 2 of 10 matches" in report.html


@pytest.mark.parametrize("keys", [None, [7, 3], [Path("a"), Path("b")]])
def test_unnamed_recordings_and_keys_that_are_no_strings(keys):
    takes = [take(seed).replace(name=None) for seed in (3, 4)]
    matches, data = reported(wave(), dict(zip(keys, takes, strict=True)) if keys else takes, k=6)
    assert sorted(track["frames"] for track in data["tracks"]) == sorted(map(len, takes))
    names = [data["tracks"][clip["track"]]["name"] for clip in data["clips"]]
    assert names == [match.recording for match in matches]


@pytest.mark.parametrize("wrong", [take(name="other"), [take()[:30]], {}])
def test_other_recordings_than_were_searched_are_refused(wrong):
    with pytest.raises(ValueError, match="expected the recordings that were searched"):
        ps.report(wave(), wrong, ps.search(wave(), take()))


@pytest.mark.parametrize("kind", SCENES)
@pytest.mark.parametrize(
    "options",
    [
        {"method": "motion"},
        {"method": "motion", "speed": (0.8, 1.1), "mirror": True},
        {"method": "paper", "mirror": True},
        {"method": "paper", "interpolation": "linear", "scales": [0.3, 1.1]},
    ],
)
def test_every_match_of_a_search_or_an_index_is_accepted(kind, options):
    query, recording = scene(kind)
    index = ps.Index()
    index.add(recording)
    for search in (partial(ps.search, query, recording), partial(index.search, query)):
        matches = search(k=None, **options)
        assert len(data_of(ps.report(query, recording, matches, **options))["clips"]) > 2


def test_the_method_and_the_mirror_follow_from_the_matches():
    recording = take()
    query, options = mirrored(recording[40:90]), {"method": "paper", "mirror": True}
    matches = ps.search(query, recording, **options)
    report = ps.report(iter([query]), recording, matches)
    assert "method paper" in report.html
    assert report == ps.report(query, recording, matches, **options)
    why = ps.explain(query, recording, matches[1])
    assert why.costs.mean() == pytest.approx(matches[1].distance, abs=1e-5)


def test_what_did_not_give_a_match_is_refused():
    [match] = ps.search(wave(), take(), k=1, parts="arms")
    ps.explain(wave(), take(), match, parts=iter(["arms"]))
    for recording, options in [
        (take(3), {"parts": "arms"}),
        (take(), {"parts": None}),
        (take(), {"parts": "arms", "method": "paper"}),
    ]:
        with pytest.raises(ValueError, match=r"query, recording and options.*its distance is"):
            ps.explain(wave(), recording, match, **options)


def test_the_page_stays_small():
    recording = wiggling("wholebody133", 3, 12_000)
    query = recording[:300]
    matches = ps.search(query, recording, k=30, speed=(1, 1))
    assert len(matches) > 25
    assert len(ps.report(query, recording, matches, speed=(1, 1)).html) < 1_400_000


def test_names_are_not_markup():
    recording = take(name=MARKUP + "\udcff").replace(person=MARKUP)
    matches = ps.search(recording[40:90], recording)
    report = ps.report(recording[40:90], recording, matches)
    for shown in (
        report.html,
        report._repr_html_(),
        matches._repr_html_(),
        recording._repr_html_(),
    ):
        assert "<img src=x" not in shown
        assert "&lt;img" in shown or "&amp;lt;img" in shown
        shown.encode()


def test_results_are_still_a_list():
    matches = ps.search(wave(), take(), k=3)
    assert isinstance(matches, list)
    assert matches == list(matches) == pickle.loads(pickle.dumps(matches))
    assert repr(matches) == repr(list(matches))
    assert matches._repr_html_().count("<tr>") == 4
    assert "No match" in ps.search(wave(), take(), max_distance=0)._repr_html_()
    assert pickle.loads(pickle.dumps(report := ps.report(wave(), take(), matches))) == report


@pytest.mark.parametrize("fill", [np.nan, np.inf, 0, 1e300])
@pytest.mark.parametrize("frames", [0, 1, 50])
def test_any_sequence_can_be_displayed(fill, frames):
    sequence = ps.PoseSequence(np.full((frames, 17, 2), fill), "coco17")
    assert ("<img" in sequence._repr_html_()) == bool(frames)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_lone_hand_lies_on_the_hand_that_matched(side, dimensions):
    body, lone = wiggling("wholebody133", dimensions), ps.Skeleton.preset("hand21")
    hand = next(hand for hand in body.skeleton.anatomy.hands if hand.side == side)
    places = [hand.joints[name] for name in lone.joints]
    query = body.replace(joints=body.joints[50:80, places], skeleton=lone)
    data = data_of(ps.report(ps.search(query, body, k=1)))
    ours, theirs = (poses_of(data[kind][0], data) for kind in ("queries", "clips"))
    places = np.searchsorted(np.unique(body.skeleton.bones), places)
    np.testing.assert_allclose(theirs[:, places], ours, atol=0.01)
    assert np.isnan(np.delete(theirs, places, axis=1)).all()
