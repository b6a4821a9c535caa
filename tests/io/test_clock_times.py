"""Dates and clock times that are written as text."""

from datetime import datetime, timedelta, timezone

import numpy as np
import pytest

import poseseek as ps
from poseseek._core.io import clock_seconds
from tests.io.bodies import delimited, same, walker, wide_rows

JOINTS = walker(frames=100)
HEADER, *ROWS = (row[1:] for row in wide_rows(JOINTS, ps.Skeleton.preset("coco17").joints))
# 25 fps, over midnight, with a pause of a minute.
FRAMES = np.r_[:60, 1560:1600]
START = datetime(2024, 2, 29, 23, 59, 59, tzinfo=timezone.utc)
TIMES = [START + timedelta(seconds=frame / 25) for frame in FRAMES.tolist()]
LATER = timedelta(seconds=0.2)
SPELLINGS = {
    "Python": lambda time: str(time.replace(tzinfo=None)),
    "ISO": lambda time: f"{time:%Y-%m-%dT%H:%M:%S.%f}Z",
    "changing zone": lambda time: time.astimezone(
        timezone(timedelta(hours=time.day % 3))
    ).isoformat(),
    "clock": lambda time: f"{time:%H:%M:%S.%f}"[:-3],
    "milliseconds after a colon": lambda time: f"{time:%H:%M:%S:%f}"[:-3],
    "milliseconds without zeros": lambda time: (
        f"{time + LATER:%H:%M:%S}:{(time + LATER).microsecond // 1000}"
    ),
    "German": lambda time: f"{time:%d.%m.%Y %H:%M:%S,%f}",
    "American": lambda time: f"{time:%m/%d/%Y %I:%M:%S.%f} {'AP'[time.hour // 12]}M",
    "minutes": lambda time: f"{time:%M:%S.%f}",
    "duration": lambda time: f"0 days {time - START}",
}


def write(path, rows, delimiter=";"):
    path.write_text("".join(delimiter.join(map(str, row)) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("form", ["text", "numbered text", "data frame"])
def test_they_give_the_rate_and_the_gaps(tmp_path, spelling, form):
    stamps = list(map(SPELLINGS[spelling], TIMES))
    rows = [["Timestamp", *HEADER], *([t, *row] for t, row in zip(stamps, ROWS, strict=True))]
    if form == "numbered text":
        rows = [[number or "frame", *row] for number, row in enumerate(rows)]
    if form == "data frame":
        source = pytest.importorskip("pandas").DataFrame(rows[1:], columns=rows[0])
    else:
        source = write(tmp_path / "a.csv", rows)
    loaded = ps.load(source)
    assert (loaded.fps, len(loaded)) == (25, 1600)
    same(loaded.joints[FRAMES], JOINTS)


@pytest.mark.parametrize("people", ["a", "ab"])
def test_a_clock_of_whole_seconds_keeps_every_row(tmp_path, people):
    rows = [[f"10:00:{i // 25:02}", who, *row] for i, row in enumerate(ROWS) for who in people]
    loaded = ps.load_all(write(tmp_path / "a.csv", [["time", "person", *HEADER], *rows]))
    assert [one.fps for one in loaded] == [25] * len(people)
    same(loaded[-1].joints, JOINTS)


@pytest.mark.parametrize("stamp", ["2024-02-29", "2024-02-29 10:00:00", "14:05", "00:00:01:12"])
def test_one_stamp_for_all_rows_gives_no_rate(tmp_path, stamp):
    path = write(tmp_path / "a.csv", [["time", *HEADER], *([stamp, *row] for row in ROWS)])
    with pytest.warns(ps.io.LoadWarning, match="no frame rate"):
        same(ps.load(path).joints, JOINTS)


def test_a_word_among_them_is_an_error_with_its_line(tmp_path):
    rows = [["time", *HEADER], ["10:00:00.1", *ROWS[0]], ["noon", *ROWS[1]]]
    (tmp_path / "a.csv").write_text(delimited(rows))
    with pytest.raises(ValueError, match="line 3, column 1: expected a time such as"):
        ps.load(tmp_path / "a.csv")


def test_a_date_counts_from_1970():
    assert clock_seconds("2024-03-01T05:29:59.5+05:30") == START.timestamp() + 0.5


def test_a_data_frame_s_index_of_dates_needs_no_name():
    frame = pytest.importorskip("pandas").DataFrame(ROWS, columns=HEADER, index=TIMES)
    same(ps.load(frame).joints[FRAMES], JOINTS)


def test_a_fast_mover_within_one_second_is_one_person(tmp_path):
    joints = JOINTS + 200 * np.sin(np.arange(100)).round(2)[:, None, None]
    rows = [[f"10:00:{i // 25:02}", *pose.ravel()] for i, pose in enumerate(joints)]
    same(ps.load(write(tmp_path / "a.csv", [["time", *HEADER], *rows])).joints, joints)


@pytest.mark.parametrize("spell", [str, datetime.timestamp])
def test_a_long_table_whose_every_row_read_the_clock(tmp_path, spell):
    names = ps.Skeleton.preset("coco17").joints
    rows = [
        [spell(time + timedelta(microseconds=20 * place)), names[place], *point]
        for time, pose in zip(TIMES, JOINTS, strict=True)
        for place, point in enumerate(pose)
    ]
    loaded = ps.load(write(tmp_path / "a.csv", [["timestamp", "joint", *"xyz"], *rows]))
    assert loaded.fps == 25
    same(loaded.joints[FRAMES], JOINTS)


def test_people_who_were_recorded_days_apart_share_only_a_rate(tmp_path):
    rows = [
        [START + timedelta(days=day, seconds=frame / 25), day, *row]
        for day in (0, 9)
        for frame, row in enumerate(ROWS)
    ]
    loaded = ps.load_all(write(tmp_path / "a.csv", [["time", "subject", *HEADER], *rows]))
    assert [(one.fps, len(one)) for one in loaded] == [(25, 100)] * 2
