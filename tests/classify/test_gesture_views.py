"""Bodies from other sides, and accuracy on real people."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import poseseek as ps
from poseseek import synthetic
from poseseek.io.datasets import LabelledClips
from poseseek.pose.transform import mirrored


def performed(seeds, gestures=synthetic.GESTURES):
    script = [(gesture, 1.0) for gesture in gestures]
    takes = [LabelledClips.cut_from(synthetic.perform(script, seed=seed)) for seed in seeds]
    return [clip for take in takes for clip in take.clips], [*gestures] * len(takes)


def turned(clip, degrees):
    rotation = Rotation.from_euler("y", degrees, degrees=True).as_matrix()
    return clip.replace(joints=clip.joints @ rotation)


@pytest.mark.parametrize("named", [True, False])
def test_a_body_is_the_same_from_every_side(named):
    clips, labels = performed(range(2))
    if not named:
        skeleton = ps.Skeleton(map(str, range(20)), clips[0].skeleton.bones)
        clips = [clip.replace(skeleton=skeleton) for clip in clips]
    model = ps.GestureClassifier().fit(clips, labels)
    front, back, other = model.transform([clips[0], turned(clips[0], 140), clips[1]])
    assert np.linalg.norm(back - front) < 0.01 * np.linalg.norm(other - front)


def test_a_fixed_view_can_tell_headings_apart():
    clips, _ = performed([0])
    both = [turned(clip, degrees) for degrees in (0, 90, 10, 100) for clip in clips]
    labels = [0] * 5 + [1] * 5
    assert ps.GestureClassifier(view="fixed").fit(both[:10], labels).score(both[10:], labels) == 1


def test_the_other_hand_is_recognised_unless_it_is_a_class():
    clips, labels = performed(range(3))
    fresh, fresh_labels = performed([7, 8])
    assert ps.GestureClassifier().fit(clips, labels).score(map(mirrored, fresh), fresh_labels) == 1

    def sided(seeds):
        waves, _ = performed(seeds, ["wave"])
        return [*waves, *map(mirrored, waves)], ["right"] * len(waves) + ["left"] * len(waves)

    assert ps.GestureClassifier().fit(*sided(range(3))).score(*sided(range(3, 6))) == 1


def test_utkinect_from_other_sides(utkinect, rng):
    data = LabelledClips.cut_from(utkinect)
    train, test = data.subset(data.people <= "s05"), data.subset(data.people > "s05")
    model = ps.GestureClassifier().fit(train.clips, train.labels)
    clips = [turned(clip, rng.uniform(0, 360)) for clip in test.clips]
    assert model.score(clips, test.labels) > 0.9


def test_sfinge3d_from_its_dictionary(sfinge3d, sfinge3d_dictionary):
    pairs = [(clip, label) for label, clips in sfinge3d_dictionary.items() for clip in clips]
    model = ps.GestureClassifier().fit(*zip(*pairs, strict=True))
    test = LabelledClips.cut_from(sfinge3d)
    assert model.score(test.clips, test.labels) > 0.95
