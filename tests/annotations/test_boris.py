import pytest

import poseseek as ps
from poseseek.io import LoadWarning

EVENTS = [(1, "groom", "START"), (2, "bite", "POINT"), (2.5, "groom", "STOP")]


def old_tabular(events=EVENTS, offset=0, fps=30, seconds=10):
    """Each event is a time, a behaviour, a status and perhaps a subject."""
    above = f"Observation id,obs\n,\nPlayer #1,C:/v/a.avi\n,\nTime offset (s),{offset}\n,\n"
    header = "Time,Media file path,Total length,FPS,Subject,Behavior,Comment,Status\n"
    rows = (
        f"{time + offset:.3f},C:/v/a.avi,{seconds},{fps},{''.join(who)},{name},,{status}\n"
        for time, name, status, *who in events
    )
    return above + header + "".join(rows)


def new_tabular(events=EVENTS, source="a.mp4", seconds="10.000", fps="30.000"):
    header = (
        "Observation id\tObservation duration\tSource\tTime offset (s)\tMedia duration (s)\tFPS\t"
        "Subject\tBehavior\tBehavior type\tTime\tMedia file name\tImage index\n"
    )
    return header + "".join(
        f"obs\t9\tplayer #1:{source}\t0\t{seconds}\t{fps}\t\t{name}\t{status}\t{time}\ta.mp4\tNA\n"
        for time, name, status in events
    )


def aggregated(*bouts):
    header = (
        "Observation id,Media file,Total length,FPS,Start time,Stop time,Subject,Behavior,"
        "Behavior type,Start (s),Stop (s),Duration (s),Comment start,Comment stop\n"
    )
    return header + "".join(
        f"{name},{media},10.0,30.0,2000-01-01T00:00:00,2000-01-01T00:00:00,No focal subject,"
        f"{label},{'POINT' if start == stop else 'STATE'},{start},{stop},NA,,\n"
        for name, media, label, start, stop in bouts
    )


@pytest.mark.parametrize(
    "text",
    [
        old_tabular(),
        old_tabular(offset=100),
        old_tabular().replace(",", "\t"),
        new_tabular(),
        aggregated(("obs", "a.avi", "groom", 1, 2.5), ("obs", "a.avi", "bite", 2, 2)),
    ],
)
def test_each_export(read, text):
    assert read(text) == [("groom", 30, 75), ("bite", 60, 61)]


@pytest.mark.parametrize(
    ("events", "message"),
    [
        (EVENTS[:2], "line 8: the START of 'groom' has no STOP"),
        ([(0, "groom", "START"), *EVENTS], "line 8: .* before its next START, on line 9"),
        (EVENTS[1:], "line 9: the STOP of 'groom' has no START"),
    ],
)
def test_unpaired_ends(read, events, message):
    with pytest.raises(ValueError, match=message):
        read(old_tabular(events))


def test_subjects_find_their_people(read, blank):
    ends = [(1, "START", "ann"), (2, "START", "bo"), (3, "STOP", "ann"), (4, "STOP", "bo")]
    text = old_tabular([(time, "run", status, who) for time, status, who in ends])
    people = [blank("x.csv", person=person) for person in ("ann", "bo")]
    ann, bo = ("run", 30, 90), ("run", 60, 120)
    assert read(text, people) == [("x.csv, person ann", *ann), ("x.csv, person bo", *bo)]
    assert read(text, people[1]) == read(text, subject="bo") == [bo]
    assert read(text, ps.together(people)) == [ann, bo]
    with pytest.warns(LoadWarning, match="'ann', 'bo' are given to one individual"):
        assert read(text) == [ann, bo]
    with pytest.raises(ValueError, match="'ann' is none of the people '1', '2'"):
        read(text, [blank("x.csv", person=person) for person in "12"])


def test_observations_find_their_recordings(read, blank):
    text = aggregated(("one", "/v/a.avi", "run", 1, 2), ("b", "/v/cam.avi", "run", 3, 4))
    a, b = blank("poses/aDLC_resnet50.h5"), blank("b.csv")
    assert read(text, [a, b]) == [(a.name, "run", 30, 60), ("b.csv", "run", 90, 120)]
    assert read(text, b) == [("run", 90, 120)]
    assert read(text, [b], skip_unknown=True) == [("b.csv", "run", 90, 120)]
    with pytest.raises(ValueError, match=r"unknown recording '/v/a\.avi'"):
        read(text, [b])


def test_times_run_on_through_videos(read, blank):
    events = [(9, "run", "START"), (12, "run", "STOP")]
    text = new_tabular(events, "a.mp4;b.mp4|player #2:c.mp4", "10.0;10.0|20.0", "30;30|30")
    both = [blank("a.csv"), blank("b.csv")]
    assert read(text, both) == [("a.csv", "run", 270, 300), ("b.csv", "run", 0, 60)]
    assert read(text, both[1]) == [("run", 0, 60)]
    assert read(text, blank("joined.csv", 600)) == [("run", 270, 360)]
    old = aggregated(("obs", "a.mp4", "run", 1, 2), ("obs", "b.mp4", "run", 11, 12))
    assert read(old, both)[1] == ("b.csv", "run", 30, 60)
    with pytest.raises(ValueError, match=r"how long 'a\.mp4' is"):
        read(old, both[1])


def test_the_videos_rate_wins_over_an_assumed_one(read):
    with pytest.warns(LoadWarning, match="the video has 50 fps"):
        assert read(old_tabular(fps=50, seconds=6))[0] == ("groom", 50, 125)
