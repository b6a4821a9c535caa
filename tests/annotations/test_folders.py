import pytest

import poseseek as ps


@pytest.fixture
def labelled(tmp_path, monkeypatch, blank):
    """Writes files that have their own number as a label, and says which recording got which."""
    monkeypatch.chdir(tmp_path)

    def load(files, recordings):
        for number, name in enumerate(files):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"label,start,stop\n{number},30,75\n")
        found = ps.load_annotations(".", list(map(blank, recordings)))
        return {each.recording: files[int(each.label)] for each in found}

    return load


@pytest.mark.parametrize(
    "pairs",
    [
        {"poses/1.csv": "labels/1.txt", "poses/11.csv": "labels/11.txt"},
        {"Take 1DLC_resnet50_x.h5": "take_1_labels.csv", "b_poses.npz": "b.annotations.tsv"},
        {"labels.v001.000_cage.analysis.h5": "cage.txt"},
        {"day1/poses.csv": "day1/labels.csv", "day2/poses.csv": "day2/labels.csv"},
        {"poses/day1/a.csv": "labels/day1/a.txt", "poses/day2/a.csv": "labels/day2/a.txt"},
    ],
)
def test_files_are_named_like_their_recordings(labelled, pairs):
    assert labelled(list(pairs.values()), list(pairs)) == pairs


def test_other_files_are_passed_over(labelled, tmp_path):
    (tmp_path / "notes.txt").write_text("Ann labelled these.\n")
    (tmp_path / "a.json").write_text(
        "[" + ",".join(["[" + ",".join(["[1,2]"] * 17) + "]"] * 9) + "]"
    )
    found = labelled(["l/day1/a.txt", "l/day2/a.txt", "l/b.txt"], ["p/day1/a.csv"])
    assert found == {"p/day1/a.csv": "l/day1/a.txt"}


def test_a_folder_must_label_something(labelled):
    with pytest.raises(ValueError, match=r"no file of labels that is named like 'a\.csv'"):
        labelled(["b.txt"], ["a.csv"])


def test_a_recordings_own_file_must_be_readable(labelled, tmp_path):
    (tmp_path / "b.txt").write_text("wave at the start\n")
    with pytest.raises(ValueError, match=r"b\.txt: expected an ELAN"):
        labelled(["a.txt"], ["a.csv", "b.csv"])


def test_one_file_for_several_recordings_must_say_which(read, blank):
    with pytest.raises(ValueError, match="does not say which of 'a', 'b'"):
        read("label,start,stop\nwave,30,75\n", [blank("a"), blank("b")])


def test_two_files_for_one_recording_are_pointed_out(labelled):
    with pytest.warns(ps.io.LoadWarning, match=r"same recording as a\.txt"):
        labelled(["a.txt", "old/a.txt"], ["a.csv"])


def test_labels_of_unnamed_recordings_are_never_mixed_up(tmp_path, blank):
    (path := tmp_path / "a.csv").write_text("label,start,stop\nwave,30,75\n")
    takes = [blank(None), blank(None)]
    marks = [mark for take in takes for mark in ps.load_annotations(path, take)]
    assert ps.tally(marks[:1], takes[0])[0].bouts == 1
    with pytest.raises(ValueError, match="ambiguous"):
        ps.tally(marks, takes)
