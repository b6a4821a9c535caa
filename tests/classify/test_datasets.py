import numpy as np
import pytest

from poseseek.io import datasets


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, rows)


def test_shrec17(data_dir):
    train, test = datasets.load_shrec17(data_dir / "shrec17", classes=28)
    assert (len(train), len(test), len(set(train.labels))) == (1960, 840, 28)
    assert not set(train.people) & set(test.people)
    listed = np.loadtxt(data_dir / "shrec17" / "test_gestures.txt", int)
    assert [len(clip) for clip in test.clips] == listed[:, 6].tolist()
    assert len(set(zip(test.labels, listed[:, 5], strict=True))) == 28


@pytest.fixture
def dhg(tmp_path):
    for trial in ("gesture_1/finger_2/subject_1", "gesture_14/finger_1/subject_2"):
        rows = np.arange(10)[:, None] + np.zeros(66)
        write_rows(tmp_path / trial / "essai_1" / "skeleton_world.txt", rows)
    return tmp_path / "informations_troncage_sequences.txt"


def test_dhg_is_trimmed_and_leaves_one_subject_out(dhg):
    dhg.write_text("1 2 1 1 2 5\r\n\r\n14 1 2 1 0 9\r\n")
    data = datasets.load_dhg(dhg.parent, classes=28)
    assert data.labels.tolist() == ["grab_whole_hand", "shake_one_finger"]
    assert data.clips[0].joints[:, 0, 0].tolist() == [2, 3, 4, 5]
    folds = [(train.people[0], test.people[0]) for train, test in data.leave_one_person_out()]
    assert folds == [("subject_2", "subject_1"), ("subject_1", "subject_2")]


@pytest.mark.parametrize("line", ["1 2 1 1 2", "15 2 1 1 2 5", "1 2 1 1 20 25", "a b"])
def test_dhg_errors_name_the_line(dhg, line):
    dhg.write_text(f"1 2 1 1 2 5\n{line}\n")
    with pytest.raises(ValueError, match="line 2"):
        datasets.load_dhg(dhg.parent)


@pytest.mark.parametrize("inner", ["", "Hand_pose_annotation_v1"])
def test_fpha(tmp_path, inner):
    for trial in ("Subject_1/open_milk/1", "Subject_2/pour_milk/3"):
        write_rows(tmp_path / inner / trial / "skeleton.txt", np.arange(128).reshape(2, 64))
    listing = tmp_path / "data_split_action_recognition.txt"
    listing.write_text("Training 1\nSubject_1/open_milk/1 6\nTest 1\nSubject_2/pour_milk/3 8\n")
    train, test = datasets.load_fpha(tmp_path)
    assert (train.labels[0], test.labels[0]) == ("open_milk", "pour_milk")
    assert test.people[0] == "Subject_2"
    assert train.clips[0].joints[1, 0].tolist() == [65, 66, 67]
    listing.write_text("Subject_1/open_milk/1 6\n")
    with pytest.raises(ValueError, match="line 1"):
        datasets.load_fpha(tmp_path)
