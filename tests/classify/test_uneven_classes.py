"""A class with few clips is recognised beside large ones, about as well as among small ones."""

import numpy as np
import pytest

import poseseek as ps
from poseseek import synthetic
from poseseek.io import datasets


def recalls(model, test, classes):
    predicted = model.predict(test.clips)
    assert (model.classes_[model.predict_proba(test.clips).argmax(axis=1)] == predicted).all()
    return np.array([(predicted[test.labels == label] == label).mean() for label in classes])


def first_of_each(data, counts):
    chosen = [np.flatnonzero(data.labels == label)[:count] for label, count in counts.items()]
    subset = data.subset(np.concatenate(chosen))
    return subset.clips, subset.labels


@pytest.fixture(scope="module")
def people_apart(data_dir):
    """SHREC'17's training people, shuffled and divided in two."""
    data = datasets.load_shrec17(data_dir / "shrec17").train
    data = data.subset(np.random.default_rng(0).permutation(len(data)))
    unseen = np.isin(data.people, np.unique(data.people)[::4])
    return data.subset(~unseen), data.subset(np.flatnonzero(unseen)[:280])


@pytest.mark.parametrize("few", [1, 3])
@pytest.mark.parametrize(
    ("model", "many"), [(ps.GestureClassifier(), 100), (ps.SRUHOSClassifier(epochs=1), 20)]
)
def test_small_classes_of_shrec17(people_apart, model, many, few):
    train, test = people_apart
    classes = np.unique(train.labels)
    even = dict.fromkeys(classes, few)
    among_small = recalls(model.fit(*first_of_each(train, even)), test, classes)
    uneven = dict.fromkeys(classes, many) | dict.fromkeys(classes[::4], few)
    beside_large = recalls(model.fit(*first_of_each(train, uneven)), test, classes)
    assert beside_large[::4].mean() > among_small[::4].mean() - 0.12
    assert beside_large.mean() > among_small.mean()


def test_one_example_beside_forty_survives_saving(tmp_path):
    script = [(gesture, 1.0) for gesture in synthetic.GESTURES]
    people = [datasets.LabelledClips.cut_from(synthetic.perform(script, seed=n)) for n in range(50)]
    clips = [clip for person in people for clip in person.clips]
    data = datasets.LabelledClips(clips, np.concatenate([person.labels for person in people]))
    classes = np.unique(data.labels)
    counts = dict.fromkeys(classes, 40) | {classes[0]: 1}
    model = ps.GestureClassifier().fit(*first_of_each(data, counts))
    test = data.subset(np.arange(40 * len(script), len(data)))
    assert recalls(model, test, classes).min() >= 0.8
    model.save(tmp_path / "a.psm")
    loaded = ps.classify.load(tmp_path / "a.psm")
    assert (loaded.predict_proba(test.clips) == model.predict_proba(test.clips)).all()
