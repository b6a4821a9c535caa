"""GestureClassifier's accuracy beside its peers. Each figure is a mean over three seeds."""

import functools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import poseseek as ps
from benchmarks.classify_peers import as_series, dtw_distances, minirocket
from poseseek.io import datasets

SEEDS = range(3)
pytestmark = pytest.mark.filterwarnings("ignore:The number of unique classes")


@pytest.fixture(scope="module")
def shrec17(data_dir):
    return functools.cache(
        lambda classes: datasets.load_shrec17(data_dir / "shrec17", classes=classes)
    )


@pytest.fixture(scope="module")
def utkinect_clips(utkinect):
    return datasets.LabelledClips.cut_from(utkinect)


def spread(shares):
    percent = 100 * np.array(shares)
    return f"{percent.mean():.2f} ({percent.min():.2f} to {percent.max():.2f})"


def ours(train, test, seed):
    model = ps.GestureClassifier(random_state=seed).fit(train.clips, train.labels)
    return model.predict(test.clips) == test.labels


def rocket(train, test, seed):
    model = minirocket(seed).fit(as_series(train.clips), train.labels)
    return model.predict(as_series(test.clips)) == test.labels


def compared(splits):
    return {
        name: spread(
            [np.concatenate([hits(*one, seed) for one in splits]).mean() for seed in SEEDS]
        )
        for name, hits in {"GestureClassifier": ours, "MiniRocket": rocket}.items()
    }


@pytest.mark.parametrize("classes", [14, 28])
def test_shrec17(shrec17, classes, report):
    report("accuracy, %", data=f"SHREC'17, {classes} classes", **compared([shrec17(classes)]))


@pytest.mark.parametrize("classes", [14, 28])
def test_training_people(shrec17, classes, report):
    """The score to tune on: five folds of SHREC'17's training people."""
    data = shrec17(classes).train
    folds = np.unique(data.people, return_inverse=True)[1] % 5
    splits = [(data.subset(folds != fold), data.subset(folds == fold)) for fold in range(5)]
    shares = [np.concatenate([ours(*one, seed) for one in splits]).mean() for seed in SEEDS]
    report("cross-validation, %", classes=classes, GestureClassifier=spread(shares))


def seen_from_elsewhere(data, yaw, tilt, dimensions):
    angles = np.random.default_rng(0).uniform(-1, 1, (len(data), 2)) * [yaw, tilt]
    turns = Rotation.from_euler("yx", angles, degrees=True).as_matrix()
    clips = [
        clip.replace(joints=(clip.joints @ turn.T)[..., :dimensions])
        for clip, turn in zip(data.clips, turns, strict=True)
    ]
    return datasets.LabelledClips(clips, data.labels)


@pytest.mark.parametrize(("yaw", "tilt", "dimensions"), [(0, 0, 3), (180, 20, 3), (45, 0, 2)])
def test_utkinect(utkinect_clips, yaw, tilt, dimensions, report):
    splits = [
        (
            seen_from_elsewhere(train, 0, 0, dimensions),
            seen_from_elsewhere(test, yaw, tilt, dimensions),
        )
        for train, test in utkinect_clips.leave_one_person_out()
    ]
    view = f", {dimensions}D, test turned ±{yaw}° and tilted ±{tilt}°" if yaw else ""
    report("accuracy, %", data=f"UTKinect{view}", **compared(splits))


def test_sfinge3d(sfinge3d, sfinge3d_dictionary, report):
    pairs = [(clip, label) for label, clips in sfinge3d_dictionary.items() for clip in clips]
    train = datasets.LabelledClips([clip for clip, _ in pairs], np.array([y for _, y in pairs]))
    split = train, datasets.LabelledClips.cut_from(sfinge3d)
    report("accuracy, %", data="SFINGE 3D", **compared([split]))


@pytest.mark.parametrize("data", ["SHREC'17, 14 classes", "SHREC'17, 28 classes", "UTKinect"])
def test_few_examples(shrec17, utkinect_clips, data, report):
    """The seed draws the examples too. UTKinect's first five people train, and the rest test."""
    first = utkinect_clips.people <= "s05"
    halves = utkinect_clips.subset(first), utkinect_clips.subset(~first)
    pool, test = halves if data == "UTKinect" else shrec17(int(data.split()[1]))
    results = {count: [] for count in (1, 3, 5)}
    for seed in SEEDS:
        rng, classes = np.random.default_rng(seed), np.unique(pool.labels)
        drawn = [rng.permutation(np.flatnonzero(pool.labels == label))[:5] for label in classes]
        examples = pool.subset(np.transpose(drawn).ravel())
        distances = dtw_distances(as_series(test.clips), as_series(examples.clips))
        for count, rows in results.items():
            train = examples.subset(np.arange(count * len(classes)))
            nearest = train.labels[distances[:, : len(train)].argmin(axis=1)] == test.labels
            rows.append(np.mean([ours(train, test, seed), rocket(train, test, seed), nearest], 1))
    for count, rows in results.items():
        names = "GestureClassifier", "MiniRocket", "nearest by DTW"
        columns = dict(zip(names, map(spread, np.transpose(rows)), strict=True))
        report("accuracy from few examples, %", data=data, examples=count, **columns)
