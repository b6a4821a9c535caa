"""A Parquet table reads as the same table does in CSV."""

import subprocess
import sys

import numpy as np
import pytest

import poseseek as ps
from poseseek.io import find_recordings
from tests.io.bodies import same, walker
from tests.io.stored import MOUSE, PARTS, deeplabcut_frame, same_recording

pandas = pytest.importorskip("pandas")
pyarrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")

HOLISTIC = {
    "face": np.random.default_rng(0).uniform(0.4, 0.5, (8, 468, 3)),
    "left_hand": np.full((8, 21, 3), np.nan),
    "pose": walker("mediapipe33", 8) / [400, -400, 400] + 0.5,
    "right_hand": np.random.default_rng(1).uniform(0.2, 0.3, (8, 21, 3)),
}


def wide():
    titles = [f"{part}_{axis}" for part in PARTS for axis in "xy"]
    return pandas.DataFrame(MOUSE.reshape(30, -1), columns=titles)


def kaggle_long():
    rows = [
        (frame + 20, f"{frame}-{kind}-{index}", kind, index, *point)
        for frame in range(8)
        for kind, points in HOLISTIC.items()
        for index, point in enumerate(points[frame])
    ]
    titles = ["frame", "row_id", "type", "landmark_index", "x", "y", "z"]
    return pandas.DataFrame(rows, columns=titles).astype({"frame": "i2", "landmark_index": "i2"})


def kaggle_wide():
    columns = {
        f"{axis}_{kind}_{index}": points[:, index, place].astype(np.float32)
        for place, axis in enumerate("xyz")
        for kind, points in HOLISTIC.items()
        for index in range(points.shape[1])
    }
    return pandas.DataFrame(
        {"frame": range(8), **columns}, pandas.Index([77] * 8, name="sequence_id")
    )


def two_people():
    both = pandas.concat([wide().assign(person="Ann"), (wide() + 300).assign(person="Bö")])
    return both.astype({"person": "category"}).rename_axis("frame")


TABLES = {
    "wide": wide,
    "frames as the index": lambda: wide().drop([4, 9]).rename_axis("frame"),
    "a range as the index": lambda: wide().set_axis(pandas.RangeIndex(0, 60, 2, name="frame")),
    "times": lambda: wide().assign(time=np.arange(30) / 25, note="calm"),
    "nulls": lambda: wide().round().astype("Int32").mask(wide() > wide().max() - 0.1),
    "people": two_people,
    "Kaggle's long": kaggle_long,
    "Kaggle's wide": kaggle_wide,
    "DeepLabCut": lambda: deeplabcut_frame(["Ann", "Bo's", "single"]),
    "DeepLabCut with gaps": lambda: deeplabcut_frame().drop([4, 9]),
    "DeepLabCut's labels": lambda: deeplabcut_frame(fields="xy").rename(index="{}.png".format),
}


@pytest.mark.parametrize("name", TABLES)
def test_the_same_as_the_csv_file(tmp_path, name):
    frame = TABLES[name]()
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=max(7, len(frame) // 3))
    assert find_recordings(tmp_path) == [tmp_path / "a.parquet"]
    frame.to_csv(tmp_path / "a.csv", index=bool(frame.index.name) or "DeepLabCut" in name)
    same_recording(tmp_path / "a.parquet", tmp_path / "a.csv")
    assert find_recordings(tmp_path) == [tmp_path / "a.csv"]


def test_timestamps_and_columns_that_are_not_cells(tmp_path):
    times = pandas.date_range("2020-01-01", periods=30, freq="40ms", tz="UTC")
    wide().assign(time=times, picture=b"\xff", box=[[1, 2]] * 30).to_parquet(tmp_path / "a.parquet")
    loaded = ps.load(tmp_path / "a.parquet")
    assert loaded.fps == 25
    same(loaded.joints, MOUSE)


def test_pandas_is_not_needed(tmp_path):
    two_people().to_parquet(tmp_path / "a.parquet")
    (tmp_path / "pandas.py").write_text("raise ImportError")
    code = "import poseseek; print(len(poseseek.load_all('a.parquet', fps=30)))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"2"


def test_a_release_of_pyarrow_that_unpickles_is_refused(tmp_path, monkeypatch):
    wide().to_parquet(tmp_path / "a.parquet")
    monkeypatch.setattr(pyarrow, "__version__", "14.0.0")
    with pytest.raises(ImportError, match="pyarrow>=15"):
        ps.load(tmp_path / "a.parquet")


def test_declared_sizes_are_checked(tmp_path, monkeypatch):
    monkeypatch.setattr("poseseek.io.limits.MAX_PADDING_VALUES", 1000)
    empty = pyarrow.nulls(10**6, pyarrow.float64())
    parquet.write_table(pyarrow.table(dict.fromkeys(wide(), empty)), tmp_path / "a.parquet")
    with pytest.raises(ValueError, match=r"at most .* cells"):
        ps.load(tmp_path / "a.parquet")


def test_other_tables_are_passed_over_and_damaged_ones_are_not(tmp_path):
    pandas.DataFrame({"sign": ["a"], "count": [1]}).to_parquet(tmp_path / "train.parquet")
    (tmp_path / "cut.parquet").write_bytes(wide().to_parquet()[:-20])
    assert find_recordings(tmp_path) == [tmp_path / "cut.parquet"]
    with pytest.raises(ValueError, match=r"cut\.parquet: expected a Parquet table"):
        ps.load(tmp_path / "cut.parquet")
    with pytest.raises(ValueError, match=r"train\.parquet: expected columns such as"):
        ps.load(tmp_path / "train.parquet")
