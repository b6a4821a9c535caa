"""SRUHOSClassifier's accuracy on SHREC'17, beside the figures of the network's slides."""

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, cross_val_predict

import poseseek as ps
from poseseek.io import datasets

# Each variant's settings, and its published accuracy for 14 and 28 classes.
ABLATIONS = {
    "no_concatenation": ({"concatenate": False}, {14: "85.36", 28: "78.09"}),
    "h1": ({"statistics": "h1"}, {14: "85.00", 28: "76.43"}),
    "h2": ({"statistics": "h2"}, {14: "89.29", 28: "86.07"}),
}


@pytest.fixture(scope="module", params=[14, 28])
def classes(request):
    return request.param


@pytest.fixture(scope="module")
def split(data_dir, classes):
    return datasets.load_shrec17(data_dir / "shrec17", classes=classes)


@pytest.fixture
def measure(split, classes, report):
    def run(name, published="", seeds=3, **settings):
        train, test = split
        models = (ps.SRUHOSClassifier(random_state=seed, **settings) for seed in range(seeds))
        scores = [
            100 * model.fit(train.clips, train.labels).score(test.clips, test.labels)
            for model in models
        ]
        figures = {"mean": f"{np.mean(scores):.2f}", "seeds": " ".join(f"{s:.2f}" for s in scores)}
        report("SRU-HOS-NET, %", network=name, classes=classes, **figures, slides=published)

    return run


def test_whole(measure, classes):
    measure("whole", {14: "94.40", 28: "89.52"}[classes])


def test_untrained(measure):
    measure("untrained", seeds=1, epochs=0)  # nothing in it is random


@pytest.mark.parametrize("name", ABLATIONS)
def test_ablation(measure, name, classes):
    settings, published = ABLATIONS[name]
    measure(name, published[classes], **settings)


@pytest.mark.parametrize("epochs", [0, 3])
def test_training_people(split, classes, epochs, report):
    """The score to tune on: five folds of the training people."""
    train, model = split.train, ps.SRUHOSClassifier(epochs=epochs)
    guesses = cross_val_predict(
        model, train.clips, train.labels, groups=train.people, cv=GroupKFold(5)
    )
    accuracy = f"{100 * np.mean(guesses == train.labels):.2f}"
    report("SRU-HOS-NET by folds, %", classes=classes, epochs=epochs, accuracy=accuracy)
