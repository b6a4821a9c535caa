"""One model of time for every reader: a steady rate with gaps."""

import numpy as np
import pytest

import poseseek as ps
from poseseek.io import LoadWarning
from poseseek.io.timing import steady_frames
from tests.io.bodies import delimited, same, walker, wide_rows

COCO = ps.Skeleton.preset("coco17")
JOINTS = walker(frames=150)
FRAMES = np.arange(150)
PAUSED = FRAMES + 1800 * (FRAMES >= 70)
HEADER = wide_rows(JOINTS[:1], COCO.joints)[0][1:]


def rows(*columns, joints=JOINTS):
    return np.column_stack([*columns, joints.reshape(len(joints), -1)]).tolist()


@pytest.fixture
def load(tmp_path):
    def load_table(columns, joints=JOINTS, above=(), under=()):
        table = [*above, [*columns, *HEADER], *under, *rows(*columns.values(), joints=joints)]
        (tmp_path / "a.csv").write_text(delimited(table), "utf-8")
        return ps.load(tmp_path / "a.csv")

    return load_table


@pytest.mark.parametrize(
    ("name", "frames"), [("pause", 2091), ("measured_fps", 60), ("minutes", 60)]
)
def test_reported_files(faults_dir, name, frames):
    loaded = ps.load(faults_dir / "made" / f"{name}.csv")
    assert (loaded.fps, len(loaded)) == (30, frames)


@pytest.mark.parametrize("jitter", [0, 0.004])
@pytest.mark.parametrize(
    "source", ["numbered", "timed", "bare", "both bare", "trc", "json", "frame"]
)
def test_a_pause_is_a_gap(tmp_path, rng, source, jitter):
    times = (PAUSED / 30 + rng.uniform(-jitter, jitter, 150)).round(4)
    tables = {
        "numbered": [["frame", "time", *HEADER], *rows(FRAMES, times)],
        "timed": [["time", *HEADER], *rows(times)],
        "bare": rows(times),
        "both bare": rows(FRAMES, 1000 * times),
        "trc": [
            ["DataRate", "Units"],
            [30, "m"],
            ["Frame#", "Time", *COCO.joints],
            *rows(FRAMES, times),
        ],
    }
    if source in tables:
        (given := tmp_path / ("a.trc" if source == "trc" else "a.csv")).write_text(
            delimited(tables[source])
        )
    elif source == "json":
        poses = zip(times, JOINTS.tolist(), strict=True)
        given = [{"frame": n, "time": t, "landmarks": pose} for n, (t, pose) in enumerate(poses)]
    else:
        header, *values = tables["numbered"]
        given = pytest.importorskip("pandas").DataFrame(values, columns=header)
    loaded = ps.load(given, skeleton="coco17")
    assert (loaded.fps, len(loaded)) == (30, 1950)
    same(loaded.joints[PAUSED], JOINTS)
    assert np.isnan(loaded.joints[70:1870]).all()


@pytest.mark.parametrize("kind", ["slowing", "two rates", "ticks", "hiccups"])
def test_a_frame_is_within_a_frame_of_its_stamp(load, rng, kind):
    times = {
        "slowing": np.linspace(1 / 30, 1 / 22, 150).cumsum(),
        "two rates": np.where(FRAMES < 90, 1 / 30, 1 / 15).cumsum(),
        "ticks": np.floor(PAUSED / 30 * 64) / 64,
        "hiccups": (1 / 30 + rng.exponential(0.3, 150) * (rng.random(150) < 0.1)).cumsum(),
    }[kind]
    joints = JOINTS.copy()
    joints[:, 0, 2] = times - times[0]
    loaded = load({"frame": FRAMES, "time": times}, joints)
    stamps = loaded.joints[:, 0, 2]
    assert 22 < loaded.fps < 31
    assert np.nanmax(np.abs(stamps * loaded.fps - np.arange(len(loaded)))) <= 1
    assert len(np.unique(stamps)) > 140


@pytest.mark.parametrize(
    ("title", "step", "fps"),
    [
        ("time_s", 5, 0.2),
        ("Time [s]", 1, 1),
        ("t (h)", 1 / 108_000, 30),
        ("TIME_MIN", 1 / 1800, 30),
        ("elapsedMs", 1.25, 800),
        ("Time (µs)", 1250, 800),
        (r"Time (\xb5s)", 1250, 800),  # as Windows-1252 is read
        ("seconds", 4, 0.25),
        ("timestamps", 40, 25),
        ("times", 40, 25),
    ],
)
def test_a_named_unit_wins(load, title, step, fps):
    loaded = load({title: step * FRAMES})
    assert (loaded.fps, len(loaded)) == (fps, 150)


def test_a_unit_in_the_row_of_units(load):
    assert load({"time": FRAMES / 1800}, under=[["min", *["mm"] * 51]]).fps == 30


@pytest.mark.parametrize(
    "times",
    [
        (45_000.5 + FRAMES / 30 / 86400).round(10),
        (1.7e12 + 123 + FRAMES * 1000 / 30).round(-2),
        (1.7e12 + 123 + FRAMES * 1000 / 30).round(-3),
        np.floor(1.7e9 + 0.4 + FRAMES / 30),
        np.where(FRAMES % 7, FRAMES / 30, np.nan),
        FRAMES % 60 / 30,
    ],
    ids=["days", "tenths", "rounded", "whole seconds", "blanks", "restarts"],
)
def test_poor_clocks_beside_frame_numbers(load, times):
    loaded = load({"frame": FRAMES, "timestamp": times})
    assert loaded.fps == 30
    same(loaded.joints, JOINTS)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"frame": FRAMES, "time": 1.7e12 + 1e7 * (FRAMES > 40)}, "no frame rate"),
        ({"time": FRAMES / 1800}, "unlikely 1800 fps"),
        ({"time_ms": FRAMES / 30}, "unlikely 30000 fps"),
        ({"time": FRAMES / 12, "fps": np.full(150, 30)}, "states 30 fps, but its times give 12"),
    ],
)
def test_a_doubtful_rate_is_never_silent(load, columns, message):
    with pytest.warns(LoadWarning, match=message):
        same(load(columns).joints, JOINTS)


@pytest.mark.parametrize("row", [0, 1])
@pytest.mark.parametrize(
    ("title", "values"),
    [
        ("time", FRAMES / 12),
        ("time", [f"14:05:{frame / 12:06.3f}" for frame in FRAMES]),
        ("frame", PAUSED),
        ("fps", np.full(150, 12)),
    ],
    ids=["seconds", "clock", "frame", "fps"],
)
def test_one_word_among_values_is_named(load, title, values, row):
    cells = np.array(values, object)
    cells[row] = "start"
    with pytest.raises(ValueError, match=f"line {row + 2}.*start"):
        load({title: cells})
    pandas = pytest.importorskip("pandas")
    with pytest.raises(ValueError, match="start"):
        ps.load(pandas.DataFrame(rows(cells), columns=[title, *HEADER]))


def test_a_column_of_words_with_gaps_is_passed_over(load):
    names = np.array(["" if frame == 1 else f"{frame}.png" for frame in FRAMES], object)
    assert load({"frame": names, "time": FRAMES / 12}).fps == 12


def test_any_rising_stamps_are_within_a_frame(rng):
    for _ in range(500):
        count = rng.integers(2, 60)
        steps = rng.uniform(1 - (spread := rng.random()), 1 + spread, count)
        seconds = (steps + rng.exponential(9, count) * (rng.random(count) < 0.1)).cumsum() / 30
        shown, fps = steady_frames(seconds)
        frames = np.flatnonzero(shown >= 0)
        assert np.abs((seconds[shown[frames]] - seconds[0]) * fps - frames).max() <= 1


def test_a_measured_rate_without_times(load, rng):
    assert load({"fps": np.r_[0.8, rng.normal(30, 0.5, 149)]}).fps == 30


def test_bare_frame_numbers_keep_every_row(tmp_path, rng):
    (tmp_path / "a.txt").write_text(delimited(rows(rng.integers(1, 6, 150).cumsum()), " "), "utf-8")
    with pytest.warns(LoadWarning, match="no frame rate"):
        same(ps.load(tmp_path / "a.txt").joints, JOINTS)


def test_takes_with_clocks_of_their_own_share_a_rate(tmp_path):
    numbers = np.r_[:60, :90]
    (tmp_path / "a.csv").write_text(
        delimited([["frame", "time", *HEADER], *rows(numbers, FRAMES / 25)])
    )
    assert [(one.fps, len(one)) for one in ps.load_all(tmp_path / "a.csv")] == [(25, 90)] * 2
