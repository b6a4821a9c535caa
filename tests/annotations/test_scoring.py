import json
import math

import numpy as np
import pytest

import poseseek as ps
from poseseek import Annotation
from poseseek.detect.scoring import Counts


def marks(*rows, recording="take"):
    return [Annotation(label, recording, start, stop) for label, start, stop in rows]


def event(label, start, stop):
    return ps.Event(label, start, stop, start / 30, stop / 30, 0.1, 1.0, 1.0, False, stop)


def test_a_hit_needs_the_label_the_overlap_and_an_unclaimed_gesture(blank):
    truth = marks(("a", 0, 100), ("a", 200, 300), ("b", 400, 500), ("b", 600, 700))
    found = marks(("a", 0, 50), ("a", 50, 100), ("a", 200, 230), ("a", 400, 500), ("b", 600, 629))
    result = ps.score(found, truth, recordings=blank(frames=3600))
    assert result.events == Counts(hits=2, false_alarms=3, misses=2)
    assert result.frames == Counts(hits=159, false_alarms=100, misses=241)
    assert (result.precision, result.recall, result.f1) == (0.4, 0.5, 4 / 9)
    assert result.false_alarms_per_minute == 1.5
    assert result.by_label["b"].events == Counts(0, 1, 2)
    assert ps.score(found, truth, overlap=0).events.hits == 3
    assert ps.score(found, truth, label="a").events == Counts(2, 2, 0)
    assert repr(result).splitlines()[-1].split()[:7] == [
        *("all", "4", "5", "0.400", "0.500", "0.444", "1.50")
    ]


@pytest.mark.parametrize("complete", [True, False])
def test_frames_are_counted_as_masks_would(complete):
    rng = np.random.default_rng(0)

    def draw(labels):
        starts = rng.integers(0, 950, 30).tolist()
        return marks(*((rng.choice(labels), at, at + int(rng.integers(1, 50))) for at in starts))

    def mask(listed, labels):
        frames = np.zeros(1000, bool)
        for each in listed:
            frames[each.start : each.stop] |= each.label in labels
        return frames

    found, truth = draw(["a", "b"]), draw(["a", "b", None])
    scored = mask(truth, ["a", "b", None]) | complete
    result = ps.score(found, truth, complete=complete)
    for label in "ab":
        got, wanted = mask(found, [label])[scored], mask(truth, [label])[scored]
        expected = Counts((got & wanted).sum(), (got & ~wanted).sum(), (~got & wanted).sum())
        assert result.by_label[label].frames == expected


def test_with_partial_labels_only_marked_frames_raise_alarms():
    truth = marks(("a", 0, 30), (None, 100, 970))
    found = [event("a", 0, 30), event("a", 40, 60), event("a", 90, 120), event("a", 960, 990)]
    result = ps.score(found, truth, complete=False)
    assert (result.events, result.false_alarms_per_minute) == (Counts(1, 1, 0), 2)


def test_recordings_and_people_are_kept_apart():
    truth = marks(("a", 0, 30), recording="x.csv, person 1") + marks(("a", 0, 30), recording="y")
    found = [ps.Match("in/x.csv", 0, 30, 0, 1, 0.1, 1, person=who) for who in "12"]
    assert ps.score(found, truth).events == Counts(1, 1, 1)


def test_events_of_several_recordings_go_in_a_dict():
    truth = marks(("a", 0, 30), recording="x") + marks(("a", 50, 80), recording="y")
    assert ps.score({"x": [event("a", 0, 30)], "y": [event("a", 0, 30)]}, truth).f1 == 0.5
    with pytest.raises(ValueError, match="give a dict"):
        ps.score([event("a", 0, 30)], truth)


def test_matches_get_the_label_that_they_hit():
    take = ps.synthetic.perform([("wave", 1), ("kick", 1), ("wave", 1.5)])
    result = ps.score(ps.search(take.clip(take.gestures[0]), take.recordings, k=3), take.gestures)
    assert (list(result.by_label), result.events) == (["wave"], Counts(2, 1, 0))
    assert result.minutes == pytest.approx(take.recordings["synthetic"].duration / 60)


def test_scores_add_up(blank):
    found = {name: marks((name, 0, 30), (name, 60, 90), recording=name) for name in "xy"}
    truth = {name: marks((name, 0, 20), recording=name) for name in "xy"}
    x, y = (ps.score(found[name], truth[name], recordings=blank(name)) for name in "xy")
    assert x + y == ps.score(found, truth["x"] + truth["y"], recordings=[blank("x"), blank("y")])


def test_nothing_found_or_marked():
    assert ps.score([], []).f1 == 0
    assert ps.score([], marks(("a", 0, 30))).events == Counts(0, 0, 1)
    untimed = ps.score(marks(("a", 0, 30)), [])
    assert math.isnan(untimed.false_alarms_per_minute)
    assert json.loads(json.dumps(untimed.as_dict()))["false_alarms_per_minute"] is None


@pytest.mark.parametrize(
    ("found", "options", "message"),
    [
        ([], {"overlap": 2}, "between 0 and 1"),
        ([], {"label": "b"}, "the labels are 'a'"),
        ([3], {}, "expected Detections"),
    ],
)
def test_bad_arguments(found, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ps.score(found, marks(("a", 0, 30)), **options)


def test_a_whole_number_is_the_label_that_a_file_spells():
    result = ps.score([ps.Annotation(7, "a", 0, 9)], [ps.Annotation("7", "a", 0, 9)])
    assert (result.f1, list(result.by_label)) == (1, [7])


def test_covering_a_point_event_is_a_hit():
    found, point = [ps.Annotation("lick", "a", 0, 15)], ps.Annotation("lick", "a", 7, 8)
    assert ps.score(found, [point]).events.hits == 1
    assert ps.score(found, [point, ps.Annotation("lick", "a", 30, 40)]).events.hits == 0


def test_matches_in_a_recording_without_gestures_are_false_alarms():
    take = ps.synthetic.perform([("wave", 1)] * 2)
    matches = ps.search(take.clip(take.gestures[0]), take.recordings, k=2)
    assert ps.score(matches, [ps.Annotation(None, "synthetic", 0, 9)]).events.false_alarms == 2
