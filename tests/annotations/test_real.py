import poseseek as ps
from poseseek import Annotation


def test_the_rats(data_dir, blank):
    lengths = {"1": 14734, "13": 13186}
    pairs = [blank(name, frames) for name, frames in lengths.items()]
    bouts = ps.load_annotations(data_dir / "rats/labels", pairs)
    assert bouts[0] == Annotation("social", "1", 535, 961)
    assert Annotation("bite", "1", 1542, 1566) in bouts
    assert {bout.recording for bout in bouts} == set(lengths)
    assert "base" not in {bout.label for bout in bouts}


def test_freezing(freezing):
    assert len(freezing.gestures) == 20
    assert freezing.gestures[0] == Annotation("freezing", "mouse", 505, 573)


def test_two_mice_in_boris(faults_dir):
    mice = ps.load_all(faults_dir / "real/two_mice.csv", fps=30, name="mice")
    path = faults_dir / "real/two_mice_boris.csv"
    bouts = ps.load_annotations(path, ps.together(mice))
    assert (len(bouts), bouts[0]) == (10, Annotation("interact", "mice", 896, 1042))
    assert {bout.recording for bout in ps.load_annotations(path, mice)} == {"mice, person adult"}
