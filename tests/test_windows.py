"""What holds only on Windows. Other systems do not collect this file."""

import os

import pytest

import poseseek as ps
from poseseek import _platform, synthetic


def test_an_output_that_is_open_elsewhere_is_kept(tmp_path, monkeypatch):
    take = synthetic.perform([("wave", 1)]).recordings["synthetic"]
    monkeypatch.setattr(_platform, "_PATIENCE_SECONDS", 0.05)
    ps.save(file := tmp_path / "a.npz", take)
    with file.open("rb"), pytest.raises(PermissionError, match="close any program"):
        ps.save(file, take[:10])
    assert os.listdir(tmp_path) == ["a.npz"]
    assert len(ps.load(file)) == len(take)


def test_paths_on_two_drives():
    assert _platform.relative_path(r"C:\a\b\c.mp4", r"c:\a\d") == "../b/c.mp4"
    assert _platform.relative_path(r"D:\c.mp4", r"C:\a") is None
    assert _platform.relative_path(r"\\server\share\c.mp4", r"C:\a") is None


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"C:\takes\a.bvh", r"C:\takes\a.bvh"),
        ("R&D take.bvh", '"R&D take.bvh"'),
        ("Ann's $(take).bvh", "'Ann''s $(take).bvh'"),
    ],
)
def test_names_in_a_command_stay_text(word, quoted):
    assert _platform.shell_word(word) == quoted
    assert "4:7".join(_platform.shell_word_around(word, "@")) == (
        f'"{word}@4:7"' if word == quoted else f"{quoted[:-1]}@4:7{quoted[-1]}"
    )
