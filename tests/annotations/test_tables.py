import pytest

import poseseek as ps
from poseseek import Annotation
from poseseek.io import LoadWarning

EXPECTED = [("wave", 30, 75), ("left kick", 120, 150)]


@pytest.mark.parametrize(
    "text",
    [
        "label,start,stop\nwave,30,75\nleft kick,120,150\n",
        "Session 4\r\n\r\nStart (s);End (s);Behaviour\r\n1;2,5;wave\r\n;;\r\n4;5;left kick\r\n",
        "onset\tduration\ttrial_type\n1.0\t1.5\twave\n4.0\t1.0\tleft kick\n",
        "gesture,first_frame,last_frame\nwave,30,74\nleft kick,120,149\n",
        "class,startMs,endMs\nwave,1000,2500\nleft kick,4000,5000\n",
        "start_time,end_time,what,notes\n1,2.5,wave,good\n4,5,left kick,\n",
        "label, from, to\nwave, 0:01, 00:00:02.5\n# checked\nleft kick, 4 s, 5000 ms\n",
        'label,start,stop,comment\nwave,30,75,"two\nlines"\n"left kick",120,150,5" high\n',
        ",label,start_frame,stop_frame\n0,wave,30.0,75.0\n1,left kick,120.0,150.0\n",
        "wave,30,75\nleft kick,120,150\nTotal,150,225\n",
        "take.csv,wave,30,75\ntake.csv,left kick,120,150\n",
        "My notes\n0:01-0:02.5 wave\n0:04 - 0:05 left kick\n",
        "1.000000\t2.500000\twave\n\\\t10.0\t20.0\n4.000000\t5.000000\tleft kick\n",
        "hand\t\t00:00:01.000\t1.0\t00:00:02.500\t2.5\t00:00:01.500\t1.5\twave\n"
        "foot\t\t00:00:04.000\t4.0\t00:00:05.000\t5.0\t00:00:01.000\t1.0\tleft kick\n",
        "time,label,status\n1,wave,START\n2.5,wave,STOP\n4,left kick,start\n5,left kick,stop\n",
        '[{"label": "wave", "start": 30, "stop": 75},'
        ' {"label": "left kick", "start": 120, "stop": 150}]',
    ],
)
def test_bouts_as_people_save_and_type_them(read, text):
    assert read(text) == EXPECTED


def test_a_spreadsheets_unicode_text(read):
    assert read("label\tstart\tstop\nwinkë\t30\t75\n".encode("utf-16")) == [("winkë", 30, 75)]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("wave,left kick", "{wave},{kick}"),
        (",background,wave,left kick", "{frame},0,{wave},{kick}"),
        ("Frame,wave,left kick", "{number},{wave},{kick}"),
        ("time\twave\tleft kick", "{time:.3f}\t{wave}\t{kick}"),
        ("frame,label", "{frame},{label}"),
        ("label", "{label}"),
    ],
)
def test_a_row_for_each_frame(read, header, row):
    rows = []
    for frame in range(300):
        wave, kick = int(30 <= frame < 75), int(120 <= frame < 150)
        label = "wave" if wave else "left kick" if kick else "other"
        cells = {"frame": frame, "number": frame + 1, "time": frame / 30, "label": label}
        rows.append(row.format(wave=wave, kick=kick, **cells))
    assert read("\n".join([header, *rows])) == EXPECTED


def test_labels_may_be_numbers_or_absent(read):
    assert read("1.000000\t2.000000\t7\n3.000000\t3.000000\t\n") == [
        ("7", 30, 60),
        ("gesture", 90, 91),
    ]
    assert read("start,stop\n30,75\n") == [("gesture", 30, 75)]
    assert read("label,start,stop\n") == read("") == []


def test_whole_seconds_need_their_unit(read):
    text = "label,start,stop\nwave,1,3\n"
    with pytest.warns(LoadWarning, match="could be seconds"):
        assert read(text) == [("wave", 1, 3)]
    assert read(text, unit="seconds") == [("wave", 30, 90)]
    assert read(text, unit="frames") == [("wave", 1, 3)]


def test_an_end_just_past_the_recording_is_clipped(read):
    assert read("label,start,stop\nwave,9.0,10.9\n") == [("wave", 270, 300)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label,start,stop\nwave,9.0,11.0\n", "line 2: 'wave' does not fit.*330.*300 frames"),
        ("label,start,stop\nwave,-40,30\n", "40 frames before"),
        ("label,start,stop\nwave,1e300,1e301\n", "too large"),
        ("label,start,stop\nwave,75,30\n", "line 2.*before its start"),
        ("label,start,stop\nwave,30,\n", "line 2, column 3: expected a whole frame"),
        ("label,start,stop\nwave,1,5,2,5\n", "expected 3 cells, got 5"),
        ("label,start_frame,end_frame\nwave,1.5,3\n", "expected a whole frame, got '1.5'"),
        ("label,start,stop\nwave,0:00:01:12,0:00:02:00\n", "expected a time"),
        ('label,start,stop\n"wave,30,75\nkick,90,99\n', "line 2: a quote"),
        ("recording,label,start,stop\nother.csv,wave,30,75\n", "unknown recording 'other.csv'"),
        ("start,stop,a,b\n30,75,x,y\n", "call their column 'label'"),
        ('label,start,stop\nwave,990,"1,200"\n', "seconds or thousands of frames"),
        ("wave,,2.5\nkick,4.1,5.0\nbow,6.1,7.0\n", "line 1, column 2: expected a time"),
        ("3,30,75\n", "add a header"),
        ("time,label\n1,wave\n2.5,kick\n9,wave\n", "uneven steps"),
        ("time,label,status\n1,wave,START\n", "line 2: the START of 'wave' has no STOP"),
        ("Dear diary\n", "expected an ELAN"),
        (b"PK\x03\x04\0\0a", "save a spreadsheet as CSV"),
        ('{"observations": {}}', "export the events"),
    ],
)
def test_a_fault_is_named(read, text, message):
    with pytest.raises(ValueError, match=f"labels.txt: .*{message}"):
        read(text)


@pytest.mark.parametrize("ending", [".csv", ".eaf"])
def test_saved_annotations_read_back(tmp_path, blank, ending):
    recordings = [blank("=a,b.csv", fps=29.97), blank(None, fps=120)]
    recordings += [blank("two.csv", person=person) for person in "12"]
    names = ["=a,b.csv", "#1", "two.csv, person 1", "two.csv, person 2"]
    labels = [None, "-1", "'=x", 'say "hi", <b>', "x", "x", "none", "手", "NA"]
    marks = [
        Annotation(label, name, 3 + at, 6 + at) for name in names for at, label in enumerate(labels)
    ]
    for _ in range(2):
        ps.save_annotations(path := tmp_path / f"marks{ending}", marks, recordings)
    loaded = ps.load_annotations(path, recordings)
    assert (
        loaded == marks if ending == ".csv" else sorted(map(str, loaded)) == sorted(map(str, marks))
    )
    assert ps.load_annotations(path, recordings[0]) == marks[: len(labels)]


def test_edited_labels_are_never_replaced(tmp_path, blank):
    path = tmp_path / "marks.csv"
    path.write_bytes("\ufeffrecording,label,start,stop\r\ntake.csv,wave,1,2\r\n".encode())
    with pytest.raises(FileExistsError):
        ps.save_annotations(path, [], blank())


def test_the_person_column_chooses_among_people(tmp_path, blank):
    path, people = tmp_path / "marks.csv", [blank("two.csv", person=person) for person in "12"]
    path.write_text("recording,label,start,stop,person\ntwo.csv,,1,2,2\n")
    assert ps.load_annotations(path, people) == [Annotation(None, "two.csv, person 2", 1, 2)]
    assert ps.load_annotations(path, people[0]) == []
    with pytest.raises(ValueError, match=r"unknown recording .*person 2"):
        ps.load_annotations(path, people[:1])


@pytest.mark.parametrize("ending", [".csv", ".json", ".eaf"])
def test_a_searchs_matches_read_back(tmp_path, ending):
    take = ps.synthetic.perform([("wave", 1), ("wave", 1.5)])
    matches = ps.search(take.clip(take.gestures[0]), take.recordings, k=2)
    ps.save_matches(path := tmp_path / f"matches{ending}", matches)
    assert ps.load_annotations(path, take.recordings) == [
        Annotation("gesture", "synthetic", match.start, match.stop) for match in matches
    ]


def test_a_numbered_class_has_one_name_whichever_others_occur(read):
    assert read("label\n0\n1\n1\n-1\n2\n") == [("1", 1, 3), ("2", 4, 5)]
    assert read("label\n0\n1\n1\n-1\n0\n") == [("1", 1, 3)]
    assert read("sign\n0\n1\n1\n") == [("sign", 1, 3)]


@pytest.mark.parametrize("unit", ["h", "hours"])
def test_a_header_may_say_hours(read, blank, unit):
    text = f"label,start ({unit}),stop ({unit})\nwave,0.25,0.5\n"
    assert read(text, blank(frames=3600, fps=1)) == [("wave", 900, 1800)]


def test_a_time_between_two_frames_is_rounded_alike_in_every_unit(read):
    starts = range(50, 9000, 100)
    ms = "".join(f"a,{start},{start + 100}\n" for start in starts)
    seconds = "".join(f"a,{start / 1000},{(start + 100) / 1000}\n" for start in starts)
    expected = [("a", 2 + 3 * i, 5 + 3 * i) for i in range(len(starts))]
    assert read("label,start_ms,stop_ms\n" + ms) == expected
    assert read("label,start_s,stop_s\n" + seconds) == expected


def test_letters_are_labels_and_no_units_of_time(read):
    rows = [f"{i},{int(i < 5)},{int(10 <= i < 20)},{int(i >= 25)}" for i in range(30)]
    assert read("\n".join(["frame,a,s,h", *rows])) == [("a", 0, 5), ("s", 10, 20), ("h", 25, 30)]


def test_the_first_object_in_json_may_lack_its_label(read):
    text = '[{"start": 5, "stop": 9}, {"label": " wave ", "start": 30, "stop": 75}]'
    assert read(text) == [(None, 5, 9), ("wave", 30, 75)]
