"""`watch` reads a stream as `load` reads the same bytes."""

import io
import json

import numpy as np
import pytest

import poseseek as ps
from poseseek import synthetic
from poseseek.io import LoadWarning
from poseseek.io.parsed import Hints
from poseseek.io.stream import Stream
from tests.io.bodies import delimited, same

SCRIPT = [("wave", 1), ("bow", 1), ("wave", 1.3)]
LESSON = synthetic.perform([("wave", 1)], seed=6)
WAVE = LESSON.clip(LESSON.gestures[0])
PAIR = ps.PoseSequence(np.ones((2, 2, 2)), ps.Skeleton(["a", "b"], [(0, 1)]), fps=30)
_LIMBS = ("Shoulder", "Elbow", "Wrist", "Hand"), ("Hip", "Knee", "Ankle", "Foot")
KINECT = ["HipCenter", "Spine", "ShoulderCenter", "Head"]
KINECT += [joint + side for limb in _LIMBS for side in ("Left", "Right") for joint in limb]
NOBODY = [np.nan] * 4


def take(fps=30):
    return synthetic.perform(SCRIPT, seed=5, fps=fps).recordings["synthetic"].joints.round(4)


def table(joints, names=WAVE.skeleton.joints, fields="xyz", **leading):
    rows = np.column_stack([*leading.values(), joints.reshape(len(joints), -1)]).tolist()
    header = [[*leading, *(f"{name}_{field}" for name in names for field in fields)]]
    return delimited(header + rows if names else rows)


def streams():
    joints, fast, rng = take(), take(120), np.random.default_rng(0)
    frames = np.arange(len(joints))
    kept = np.r_[:10, 14:40, 43 : len(joints)]
    paused = frames / 30 + 3600 * (frames > len(frames) - 130)
    is_lost = rng.random((len(joints), 20, 1)) < 0.05
    scored = np.concatenate([np.where(is_lost, 9, joints), 0.9 * ~is_lost], axis=2)
    likely, visible = (np.dstack([joints, np.full(is_lost.shape, 0.9)]) for _ in "ab")
    likely[:5, :, 3] = likely[40:44, :, 3] = 0.1
    visible[60:, 12:] = 9, 9, 9, 0
    clocks = np.datetime64("2024-02-29T23:59:58") + (paused * 1e6).astype("m8[us]")
    header, *rows = table(joints).splitlines()
    return {
        "nobody in view for a while": table(likely, fields=[*"xyz", "likelihood"]),
        "empty rows": "\n".join([header, *["," * 59] * 3, *rows[:9], "," * 59, *rows[9:]]),
        "visibility of 0": table(visible, fields=[*"xyz", "visibility"]),
        "dates": "\n".join([f"time,{header}", *map("{},{}".format, clocks, rows)]),
        "120 fps": table(fast, time=(np.arange(len(fast)) / 120).round(4)),
        "milliseconds": table(joints, timestamp=1.7e12 + (frames * 1000 / 30).round()),
        "skipped numbers": table(joints[kept], frame=frames[kept] + 500),
        "every other": "fps: 60\n" + table(joints, frame=2 * frames),
        "pause": table(joints, frame=frames, time=paused.round(4)),
        "z up": table(joints[..., [2, 0, 1]]),
        "bare z up": table(joints[..., [2, 0, 1]], ()),
        "bare times": table(fast, (), time=(np.arange(len(fast)) / 120).round(4)),
        "zeros": table(np.where(is_lost, 0, joints)),
        "confidences": table(scored, fields=[*"xyz", "score"]),
        "bare confidences": table(scored, ()),
        "other names": table(joints[:, ::-1], KINECT[::-1]),
        "fewer joints": table(joints[:, :12], KINECT[:12]),
        "spreadsheet": table(joints, frame=frames).replace(",", ";").replace(".", ",").upper(),
    }


STREAMS = streams()


@pytest.fixture
def watch(run, monkeypatch, tmp_path):
    def events(text, *options):
        ps.save(tmp_path / "wave.npz", WAVE)
        monkeypatch.setattr("sys.stdin", io.StringIO(text))
        status, output, errors = run("watch", tmp_path / "wave.npz", "--json", *options)
        assert (status, errors) == (0, "")
        return [json.loads(line) for line in output.splitlines()]

    return events


@pytest.mark.parametrize("kind", STREAMS)
def test_watch_finds_what_search_finds(watch, tmp_path, kind):
    (tmp_path / "a.csv").write_text(STREAMS[kind])
    matches = ps.search(WAVE, ps.io.describe(tmp_path / "a.csv").people, k=2)
    fields = "start", "stop", "start_time", "stop_time", "distance"
    expected = sorted([getattr(match, field) for field in fields] for match in matches)
    found = [[event[field] for field in fields] for event in watch(STREAMS[kind])]
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_the_options_win(watch):
    own, told = watch(STREAMS["120 fps"]), watch(STREAMS["120 fps"], "--stream-fps", 100)
    assert told[0]["stop_time"] == pytest.approx(1.2 * own[0]["stop_time"], abs=0.2)
    assert watch(STREAMS["z up"], "--stream-up", "-z") == []


def poses(text):
    return {frame: pose.ravel() for frame, pose in Stream(io.StringIO(text), PAIR, Hints())}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,2,3,4\n,,,\n\n1,2,3,4", [[1, 2, 3, 4], NOBODY, [1, 2, 3, 4]]),
        ("7,1,2,3,4\n,,,,\n8,1,2,,", [[1, 2, 3, 4], [1, 2, np.nan, np.nan]]),
        ("Take 7\nnote,B y,b_x,,A_x,a.y\nhi,2,1,,3,4", [[1, 2, 3, 4]]),
        ("Take 1,,,\n,,,\na_x,a_y,b_x,b_y\n-,-,-,-\n1,2,3,4", [[1, 2, 3, 4]]),
        ("x0,y0,x1,y1\n,,,\n1,2,-,-\n1,2,inf,1e999", [NOBODY, *[[1, 2, np.nan, np.nan]] * 2]),
        ("null\n[]\n[[1, 2], [3, 4]]", [NOBODY, NOBODY, [1, 2, 3, 4]]),
        ("<NA>,<NA>,1.#QNAN,NA\n1,2,3,4", [NOBODY, [1, 2, 3, 4]]),
        ('a_x,a_y,b_x,b_y,note\n1,2,3,4,"a\nb"\n5,6,7,8,"c\n1,2,3,4,', np.r_[1:9, 1:5]),
        ("null\n", []),
    ],
)
def test_lines(text, expected):
    found = np.reshape(list(poses(text).values()), (-1, 2))
    found[np.isnan(found).any(axis=1)] = np.nan
    same(found, np.reshape(expected, (-1, 2)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,#REF!,3,4,5", "line 1, column 2: expected a number, got '#REF!'"),
        ("1,2,3,4\n" * 40 + "0,1,2,3,4", "line 41, column 5: expected at most 4"),
        ("1,2,3,4\n" * 40 + "1,2,3\n", "line 41: expected 4 values, got 3"),
        ("frame,joint,x,y\n0,a,1,2\n", "a row for each frame"),
        ("frame,person,a_x,a_y,b_x,b_y\n0,p,1,2,3,4\n0,q,5,6,7,8\n", "one person"),
        ("words\n" * 500, "expected a header"),
    ],
)
def test_bad_lines(text, message):
    with pytest.raises(ValueError, match=message):
        poses(text)


def test_a_flat_stream_for_3d_templates():
    with pytest.raises(ValueError, match="got no z"):
        Stream(io.StringIO(table(take()[..., :2], fields="xy")), WAVE, Hints())


def test_what_a_file_would_warn_of_is_told():
    with pytest.warns(LoadWarning, match="the stream: .*unlikely 1800 fps.*--stream-fps"):
        Stream(io.StringIO(table(take(), time=np.arange(len(take())) / 1800)), WAVE, Hints())


def test_after_the_head_no_row_waits_for_the_next():
    row = "1,2,3,4\n"
    source = io.StringIO(row * 50)
    read = [source.tell() // len(row) for _ in Stream(source, PAIR, Hints())]
    assert read == [30] * 30 + list(range(31, 51))


@pytest.mark.parametrize(("title", "step"), [("frame", 1), ("time", 0.04)])
def test_a_glitch_or_a_new_start_of_the_clock(title, step):
    def frames(stamps):
        rows = [f"{stamp * step},1,2,3,4" for stamp in stamps]
        return list(poses("\n".join([f"{title},a_x,a_y,b_x,b_y", *rows])))

    for glitch in 0, 99999:
        assert frames([*range(40), glitch, *range(41, 60)]) == list(range(60))
    with pytest.warns(LoadWarning, match="line 42: the stream's clock goes back"):
        assert frames([*range(40), *range(20)]) == list(range(60))


def test_a_stream_may_begin_with_nobody_in_view():
    header = "a_x,a_y,a_likelihood,b_x,b_y,b_likelihood\n"
    found = poses(header + "1,2,0.1,3,4,0.1\n" * 40 + "1,2,0.9,3,4,0.9\n")
    same(np.array(list(found.values())), [NOBODY] * 40 + [[1, 2, 3, 4]])
