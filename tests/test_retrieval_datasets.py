import numpy as np
import pytest

from poseseek import Annotation
from poseseek.io import datasets


def test_utkinect(utkinect):
    assert len(utkinect.recordings) == 20
    assert sum(map(len, utkinect.recordings.values())) == 15_860
    assert len(utkinect.gestures) == 199
    assert max(len(utkinect.clip(g)) for g in utkinect.gestures if g.label == "push") < 40


def test_sfinge3d(sfinge3d, sfinge3d_dictionary):
    assert (len(sfinge3d.recordings), len(sfinge3d.gestures)) == (72, 278)
    assert sfinge3d.gestures[0] == Annotation("expand", "1", 50, 93)
    assert [len(clips) for clips in sfinge3d_dictionary.values()] == [36] * 13
    assert [clip.name for clip in sfinge3d_dictionary["one"][:2]] == ["one/1", "one/10"]


@pytest.fixture
def small_utkinect(tmp_path):
    (tmp_path / "joints").mkdir()
    rows = np.column_stack([[2, 4, 4, 8, 10], np.ones((5, 60))])
    np.savetxt(tmp_path / "joints" / "joints_s01_e01.txt", rows)
    return tmp_path


def test_utkinect_labels_are_frame_numbers_not_rows(small_utkinect):
    (small_utkinect / "actionLabel.txt").write_text("s01_e01\r\nwalk: 3 8 \r\ncarry:  NaN NaN\n\n")
    loaded = datasets.load_utkinect(small_utkinect)
    assert loaded.gestures == [Annotation("walk", "s01_e01", 1, 4)]


def test_errors_name_the_place(small_utkinect):
    with pytest.raises(FileNotFoundError, match="actionLabel"):
        datasets.load_utkinect(small_utkinect)
    (small_utkinect / "actionLabel.txt").write_text("s01_e01\nwalk 3\n")
    with pytest.raises(ValueError, match="line 2"):
        datasets.load_utkinect(small_utkinect)
