from collections import Counter

from poseseek import Annotation


def test_the_rats(rats):
    counts = Counter(bout.label for bout in rats.gestures)
    assert (len(rats.recordings), counts["aggression"], counts["base"]) == (29, 121, 0)
    assert rats.gestures[0] == Annotation("social", "1", 535, 961)


def test_freezing(freezing):
    assert len(freezing.gestures) == 20
    assert freezing.gestures[0] == Annotation("freezing", "mouse", 505, 573)
