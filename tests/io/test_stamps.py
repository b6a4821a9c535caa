"""Frame numbers and times with glitches and jitter."""

from collections import Counter

import numpy as np
import pytest

import poseseek as ps
from poseseek.io import LoadWarning
from tests.io.bodies import delimited, same, walker, wide_rows

COCO = ps.Skeleton.preset("coco17")
JOINTS = walker(frames=150)
FRAMES = np.arange(150.0)


@pytest.fixture
def load(tmp_path):
    def load_table(joints=JOINTS, order=slice(None), loader=ps.load, **columns):
        header, *rows = wide_rows(joints, COCO.joints)
        rows = [[*own, *row[1:]] for *own, row in zip(*columns.values(), rows, strict=True)]
        rows = np.array(rows, object)[order].tolist()
        (tmp_path / "a.csv").write_text(delimited([[*columns, *header[1:]], *rows]))
        return loader(tmp_path / "a.csv", fps=None if "time" in columns else 30)

    return load_table


def glitched(stamps, row, value):
    return np.where(np.arange(len(stamps)) == row, value, stamps)


@pytest.mark.parametrize("row", [1, 50, 148])
@pytest.mark.parametrize(
    ("title", "stamps", "value"),
    [
        ("time", 1000 + FRAMES / 30, 0),
        ("time", 1.7e9 + FRAMES / 30, 0),
        ("time", FRAMES / 30, 3),
        ("frame", FRAMES, 99999),
        ("frame", FRAMES + 5, 0),
    ],
)
def test_a_lone_stamp_is_mended(load, title, stamps, value, row):
    with pytest.warns(LoadWarning, match=f"line {row + 2}: '{title}' is {value}, "):
        loaded = load(**{title: glitched(stamps, row, value)})
    assert loaded.fps == 30
    same(loaded.joints, JOINTS)


def test_a_bad_time_beside_frame_numbers_or_in_falling_rows(load):
    times = glitched(1000 + FRAMES / 25, 50, 0)
    for more in ({"frame": FRAMES}, {"order": slice(None, None, -1)}):
        with pytest.warns(LoadWarning, match="out of line"):
            loaded = load(time=times, **more)
        assert loaded.fps == 25
        same(loaded.joints, JOINTS)


def test_a_bad_stamp_in_a_long_table_and_in_landmarks(tmp_path):
    rows = [
        [frame, name, *point]
        for frame, pose in enumerate(JOINTS.tolist())
        for name, point in zip(COCO.joints, pose, strict=True)
    ]
    rows[500][0] = 99999
    (tmp_path / "a.csv").write_text(delimited([["frame", "joint", "x", "y", "z"], *rows]))
    with pytest.warns(LoadWarning, match="line 502"):
        same(ps.load(tmp_path / "a.csv", fps=30).joints, JOINTS)
    results = [
        {"time": time, "landmarks": pose}
        for time, pose in zip(glitched(1000 + FRAMES / 25, 50, 0), JOINTS.tolist(), strict=True)
    ]
    with pytest.warns(LoadWarning, match="entry 51"):
        assert ps.load(results, skeleton="coco17").fps == 25


@pytest.mark.parametrize(
    ("row", "value"), [(0, 0), (0, 99999), (149, 0), (149, 99999), (100, 99999)]
)
def test_a_stamp_that_its_neighbours_cannot_mend_is_refused(load, row, value):
    frames = 5000 + FRAMES + 20 * (FRAMES >= 100)
    with pytest.raises(ValueError, match=f"line {row + 2}: 'frame' is {value}, far from"):
        load(frame=glitched(frames, row, value))


@pytest.mark.parametrize("order", ["kept", "shuffled", "swapped", "late", "falling"])
@pytest.mark.parametrize("title", ["frame", "time"])
def test_pauses_and_unsorted_rows_are_no_glitches(load, rng, title, order):
    frames = np.r_[0, 300:370, 1000, 3000:3078]
    expected = np.full((3078, 17, 3), np.nan)
    expected[frames] = JOINTS
    order = {
        "kept": slice(None),
        "shuffled": rng.permutation(150),
        "swapped": np.r_[:20, 50, 21:50, 20, 51:150],
        "late": np.r_[:20, 21:50, 20, 50:150],
        "falling": slice(None, None, -1),
    }[order]
    same(load(order=order, **{title: frames / 30 if title == "time" else frames}).joints, expected)


def test_someone_who_is_seen_once_keeps_their_frame(load):
    people = ["ann"] * 149 + ["bo"]
    _, bo = load(loader=ps.load_all, frame=glitched(FRAMES + 100, 149, 0), person=people)
    same(bo.joints[0], JOINTS[-1])


@pytest.mark.parametrize("kind", ["wandering", "scattered", "numbered", "dropped"])
def test_the_files_of_one_device_share_few_rates_and_keep_their_times(load, rng, kind):
    rates = Counter()
    for _ in range(40):
        noise = rng.normal(0, 0.002, 150)
        frames = np.sort(rng.choice(160, 150, replace=False)) if kind == "dropped" else FRAMES
        times = frames / 29.5 + (noise if kind == "scattered" else noise.cumsum())
        joints = JOINTS.copy()
        joints[:, 0, 2] = (times - times[0]).round(4)
        loaded = load(joints, time=times, **{"frame": FRAMES} if kind == "numbered" else {})
        rates[loaded.fps] += 1
        late = loaded.joints[:, 0, 2] * loaded.fps - np.arange(len(loaded))
        assert np.nanmax(np.abs(late)) < (1.5 if kind == "numbered" else 1.1)
    assert len(rates) <= 8
    assert rates[29.5] > 20


@pytest.mark.parametrize("fps", [12.5, 29.7, 30000 / 1001, 100 / 3])
def test_even_times_keep_their_rate(load, fps):
    loaded = load(time=FRAMES / fps)
    assert loaded.fps == pytest.approx(fps, rel=3e-4)
    same(loaded.joints, JOINTS)
