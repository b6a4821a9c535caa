"""A page's marks say that they are partial, and the commands learn from them as such."""

from pathlib import Path

import pytest

import poseseek as ps
from poseseek.cli.annotations import LabelFiles
from poseseek.cli.inputs import Reader


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Recording a is labelled throughout, b in a page, and c not at all."""
    monkeypatch.chdir(tmp_path)
    recording = ps.synthetic.perform([("wave", 1)]).recordings["synthetic"][:100]
    paths = [Path(f"{name}.npz") for name in "abc"]
    for path in paths:
        ps.save(path, recording)
    Path("all.csv").write_text("recording,label,start,stop\na.npz,wave,10,50\na.npz,arm,20,30\n")
    Path("marks.csv").write_text('recording,label,start,stop,partial\n"b.npz","wave",5,9,yes\n')

    def labelled(files, partial=None):
        found = LabelFiles(list(map(Path, files))).with_recordings(paths, Reader(), partial)
        empty = [(m.recording[0], m.start, m.stop) for m in found.annotations if m.label is None]
        return "".join(each.name[0] for each in found.recordings), found.complete, empty

    return labelled


def test_the_file_decides_unless_an_option_does(read):
    assert read(["all.csv"]) == ("abc", True, [])
    assert read(["all.csv"], partial=True) == ("abc", False, [])
    assert read(["marks.csv"]) == ("b", False, [])
    assert read(["marks.csv"], partial=False) == ("b", True, [])


def test_complete_labels_lose_nothing_beside_partial_ones(read):
    empty = [("a", 0, 10), ("a", 50, 100), ("c", 0, 100)]
    assert read(["all.csv", "marks.csv"]) == ("abc", False, empty)
