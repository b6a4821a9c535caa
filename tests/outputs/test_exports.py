import csv
import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest

import poseseek as ps
from tests.outputs.scenes import MARKUP, take, wave

MATCHES = [
    ps.Match('é, "b"', 60, 90, 2.0, 3.0, 0.125, 1.5, 0.9, True, "left", position=1),
    ps.Match("a", 10, 20, 1 / 3, 2 / 3, 0.25, 1.0),
    ps.Match("a", 0, 10, 0.0, 1 / 3, 0.5, 1.0),
]


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_csv_json_and_the_data_frame_agree(tmp_path):
    pd = pytest.importorskip("pandas")
    ps.save_matches(tmp_path / "m.csv", MATCHES)
    ps.save_matches(tmp_path / "m.JSON", iter(MATCHES))
    records = json.loads((tmp_path / "m.JSON").read_text())
    assert [ps.Match(**record) for record in records] == MATCHES
    frame = ps.matches_frame(MATCHES)
    pd.testing.assert_frame_equal(frame, pd.DataFrame(records))
    pd.testing.assert_frame_equal(frame.fillna(""), pd.read_csv(tmp_path / "m.csv").fillna(""))
    assert ps.matches_frame([]).dtypes["distance"] == np.float64


def test_a_table_without_probabilities_is_still_ours_to_replace(tmp_path):
    columns = "recording,start,stop,start_time,stop_time,distance,speed,coverage,mirrored,person"
    (path := tmp_path / "m.csv").write_bytes(f"\ufeff{columns},example\r\n".encode())
    ps.save_matches(path, [dataclasses.replace(MATCHES[1], probability=0.25)])
    assert [row["probability"] for row in rows_of(path)] == ["0.25"]
    path.write_bytes(f"\ufeff{columns},example,my notes\r\n".encode())
    with pytest.raises(FileExistsError):
        ps.save_matches(path, MATCHES)


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " \r=1"])
def test_a_name_is_no_formula(tmp_path, name):
    match = dataclasses.replace(MATCHES[0], recording=name, person=name)
    ps.save_matches(tmp_path / "m.csv", [match])
    [row] = rows_of(tmp_path / "m.csv")
    assert row["recording"] == row["person"] == f"'{name}"


def test_an_independent_reader_opens_the_elan_file(tmp_path):
    pympi = pytest.importorskip("pympi")
    odd = dataclasses.replace(MATCHES[1], recording=MARKUP + "\0\udcff", position=2)
    namesake = dataclasses.replace(MATCHES[1], position=3)
    ps.save_matches(path := tmp_path / "m.eaf", [*MATCHES, odd, namesake])
    eaf = pympi.Elan.Eaf(str(path))
    tiers = ["a", 'é, "b", person left', MARKUP + r"\x00\udcff", "a (4)"]
    assert list(eaf.get_tier_names()) == tiers
    assert [span[:2] for span in eaf.get_annotation_data_for_tier("a")] == [(0, 333), (333, 667)]
    assert eaf.get_annotation_data_for_tier(tiers[1]) == [
        (2000, 3000, "match 1: distance 0.1250, speed 1.50, mirrored")
    ]
    assert not eaf.media_descriptors

    eaf.add_annotation("a", 5000, 6000, "somebody's work")
    eaf.to_file(str(path))
    with pytest.raises(FileExistsError):
        ps.save_matches(path, MATCHES)


@pytest.mark.parametrize("searched", [f"my take.{end}" for end in ("mp4", "npz", "pose", "CSV")])
def test_the_elan_file_links_the_video(tmp_path, searched):
    (video := tmp_path / "my take.mp4").touch()
    match = dataclasses.replace(MATCHES[1], recording=str(tmp_path / searched))
    ps.save_matches(tmp_path / "m.eaf", [match])
    text = (tmp_path / "m.eaf").read_text()
    assert f'MEDIA_URL="{video.resolve().as_uri()}" MIME_TYPE="video/mp4"' in text
    assert 'RELATIVE_MEDIA_URL="./my take.mp4"' in text


@pytest.mark.parametrize("suffix", [".csv", ".json", ".eaf"])
def test_an_earlier_output_is_replaced_whole_or_not_at_all(tmp_path, suffix, monkeypatch):
    path = tmp_path / f"m{suffix}"
    for matches in ([], MATCHES, MATCHES[1:]):
        ps.save_matches(path, matches)
    before = path.read_bytes()
    assert b"0.25" in before
    assert b"0.125" not in before

    def full_disk(self, data):
        self.touch()
        raise OSError("no space")

    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(OSError, match="no space"):
        ps.save_matches(path, MATCHES)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_an_output_that_starts_with_a_long_name_is_replaced(tmp_path):
    for name in ("動" * 5000, "b"):
        ps.save_matches(tmp_path / "m.json", [dataclasses.replace(MATCHES[0], recording=name)])
    assert json.loads((tmp_path / "m.json").read_text())[0]["recording"] == "b"


def test_a_private_output_stays_private(tmp_path):
    (path := tmp_path / "m.csv").touch(0o600)
    mode = path.stat().st_mode
    ps.save_matches(path, MATCHES)
    assert (len(rows_of(path)), path.stat().st_mode) == (3, mode)


def test_clips_of_poses_stay_in_their_folder_and_replace_nothing(tmp_path):
    recording = take(name="../../" + "é" * 300).replace(person="../x")
    matches = ps.search(wave(), recording, k=2)
    paths = [p for _ in range(2) for p in ps.save_clips(tmp_path / "a/b", matches, recording)]
    assert sorted(paths) == sorted((tmp_path / "a/b").iterdir())
    for path, match in zip(paths, matches * 2, strict=True):
        assert np.array_equal(ps.load(path).joints, recording.joints[match.start : match.stop])
