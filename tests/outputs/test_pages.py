"""What the pages hold besides matches: hands, pairs, names, groups and whole recordings."""

import base64
from pathlib import Path

import numpy as np
import pytest

import poseseek as ps
from poseseek.viz import viewer
from poseseek.viz.style import short_names, shortened
from tests.outputs.scenes import data_of, flat, poses_of, take, wave, wiggling


def test_a_clip_comes_with_the_frames_around_it():
    recording = take()
    matches = ps.search(wave(), recording, k=None)
    for match, clip in zip(matches, data_of(ps.report(matches))["clips"], strict=True):
        frames, margin = clip["figure"]["frames"], (match.stop - match.start) // 2
        assert frames == sorted(set(frames))
        assert 0 <= frames[0] <= max(match.start - margin, 0)
        assert len(recording) > frames[-1] >= min(match.stop + margin, len(recording)) - 1


def test_a_refined_result_begins_with_its_marks():
    matches = ps.search(wave(), take().replace(person="ann"), k=5)
    marks = data_of(ps.report(ps.refine(matches, matches[:1], matches[4:])))["marks"]
    assert [tuple(mark.values()) for mark in marks] == [
        ("take, person ann", label, match.start, match.stop)
        for label, match in (("gesture", matches[0]), ("", matches[4]))
    ]


def test_hands_are_enlarged_in_a_sign_but_not_in_a_search_of_the_arms(data_dir):
    pytest.importorskip("pose_format")
    letter = ps.load(data_dir / "fingerspelling/gsg/W.pose")

    def sides(report):
        data = data_of(report)
        figures = [*data["queries"], data["clips"][0]["figure"]]
        return {tuple(hand["side"] for hand in figure["hands"]) for figure in figures}

    matches = ps.search(letter, letter, k=1)
    assert sides(ps.report(matches)) == {("right",)}
    assert sides(ps.viz.report_groups({"W": matches}, letter)) == {("right",)}
    assert sides(ps.report(ps.search(letter, letter, k=1, parts=["right_elbow", "head"]))) == {()}


def test_a_lone_hand_is_not_shown_twice():
    assert not data_of(ps.view(wiggling("hand21", 3)))["wholes"][0]["figure"]["hands"]


def test_the_individuals_of_a_pair_are_told_apart():
    pair = ps.together([take(), take().replace(joints=take().joints + 1)])
    [skeleton] = data_of(ps.view(pair))["skeletons"]
    assert skeleton["individual"] == [0] * 20 + [1] * 20
    assert sum(skeleton["head"]) == 2


def test_paths_lose_what_they_share():
    assert short_names(["/a/b/c.csv"]) == ["c.csv"]
    assert short_names(["/a/s1/t.csv", "/a/s12/t.csv"]) == ["s1/t.csv", "s12/t.csv"]
    assert short_names(["a/1/x/y/t.csv", "a/2/x/y/u.csv"]) == ["1/…/t.csv", "2/…/u.csv"]
    assert short_names(["a/t.csv", "a/b/t.csv"]) == ["t.csv", "b/t.csv"]
    assert shortened("/folder" * 30 + "/take.csv", 20) == "…/folder/take.csv"


def test_the_link_to_a_video_is_relative_to_the_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pages").mkdir()
    Path("http:a b.mp4").touch()
    page = ps.view({"http:a b.npz": take(), "<videos>": take()})
    assert '["http%3Aa%20b.mp4", null]' in page.html
    page.save("pages/view.html")
    text = Path("pages/view.html").read_text(encoding="utf-8")
    assert '["../http%3Aa%20b.mp4", null]' in text
    assert str(tmp_path) not in text


def test_beyond_the_limit_every_group_keeps_its_first_clips():
    matches = ps.search(wave(), take(), k=6)
    report = ps.viz.report_groups({"a": matches[:5], "b": matches[5:]}, take(), limit=3)
    shown = [(clip["group"], clip["span"][0]) for clip in data_of(report)["clips"]]
    assert shown == [(0, matches[0].start), (0, matches[1].start), (1, matches[5].start)]
    assert "the first 3 of 6 clips" in report.html


def test_the_viewer_keeps_where_people_stand():
    walker = flat(take()).joints + np.arange(len(take()))[:, None, None] * [3, 0]
    people = [flat(take()).replace(joints=joints) for joints in (walker, 2 * walker + 900)]
    data = data_of(ps.view(people))
    for person, whole in zip(people, data["wholes"], strict=True):
        poses = poses_of(whole["figure"], data)
        path = np.frombuffer(base64.b64decode(whole["path"]), "<f4").reshape(-1, 1, 3)[..., :2]
        assert np.abs(poses).max() < 4
        np.testing.assert_allclose(whole["size"] * (poses + path), person.joints * [1, -1], atol=1)


def test_a_long_recording_is_thinned_and_a_longer_one_refused(monkeypatch):
    recording = take()
    monkeypatch.setattr(viewer, "_MOST_COORDINATES", recording.joints.size // 3)
    frames = data_of(ps.view(recording))["wholes"][0]["figure"]["frames"]
    assert (frames[:2], frames[-1]) == ([0, 3], len(recording) - 1)
    with pytest.raises(ValueError, match="view fewer recordings"):
        ps.view([recording] * 6)


@pytest.mark.parametrize("fill", [np.nan, np.inf, 0, 1e300])
@pytest.mark.parametrize("frames", [1, 50])
@pytest.mark.parametrize("skeleton", ["coco17", "wholebody133"])
def test_any_sequence_can_be_viewed(fill, frames, skeleton):
    joints = np.full((frames, len(ps.Skeleton.preset(skeleton).joints), 3), fill)
    page = ps.view(ps.PoseSequence(joints, skeleton))
    assert data_of(page)["tracks"][0]["frames"] == frames
    assert not any(word in str(data_of(page)["wholes"][0]["size"]) for word in ("nan", "inf"))


@pytest.mark.parametrize("nothing", [[], take()[:0]])
def test_nothing_to_view_is_an_error(nothing):
    with pytest.raises(ValueError, match="at least one frame"):
        ps.view(nothing)
