"""A page's marks say that they are partial, and are learnt from and scored as such."""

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
    assert read(["all.csv", "marks.csv"]) == ("abc", None, [("c", 0, 100)])


def test_a_folder_may_hold_both_kinds(read):
    Path("labels").mkdir()
    for name in "all.csv", "marks.csv":
        Path(name).rename(Path("labels", name))
    assert read(["labels"]) == ("abc", None, [("c", 0, 100)])


@pytest.fixture
def loaded(read):
    recordings = [ps.load(f"{name}.npz") for name in "abc"]
    return recordings, *(ps.load_annotations(name, recordings) for name in ("all.csv", "marks.csv"))


def test_fit_follows_the_annotations_unless_told(loaded, monkeypatch):
    class TakesGivenError(Exception):
        pass

    def learn(takes, *_):
        raise TakesGivenError([take.complete for take in takes])

    def completes(*arguments):
        with pytest.raises(TakesGivenError) as caught:
            ps.Detector().fit(recordings, *arguments)
        return caught.value.args[0]

    monkeypatch.setattr("poseseek.detect.detector.learn", learn)
    recordings, whole, marks = loaded
    assert completes(whole) == completes(marks, True) == [True] * 3
    assert completes(marks) == completes(whole, False) == [False] * 3
    assert completes(whole + marks) == [True, False, False]


def test_only_what_is_known_is_scored(loaded):
    recordings, whole, marks = loaded
    found = [ps.Annotation("wave", f"{name}.npz", 70, 90) for name in "abc"]
    assert ps.score(found, marks).events.false_alarms == 0
    assert ps.score(found, whole + marks, recordings=recordings).events.false_alarms == 1
    assert ps.score(found, marks, complete=True).events.false_alarms == 3
    result = ps.evaluate(recordings, whole + marks, "spotter")
    assert result.minutes == pytest.approx((100 + 4) / 30 / 60)


def test_saving_keeps_it_and_spares_a_page_s_file(loaded):
    recordings, whole, marks = loaded
    for _ in range(2):
        ps.save_annotations("both.csv", whole + marks, recordings)
    again = ps.load_annotations("both.csv", recordings)
    assert [each.partial for each in again] == [False, False, True]
    page = Path("marks.csv")
    page.write_bytes(("\ufeff" + page.read_text().replace("\n", "\r\n")).encode())
    with pytest.raises(FileExistsError):
        ps.save_annotations(page, marks, recordings)
