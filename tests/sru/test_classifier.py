"""SRUHOSClassifier, on synthetic hands."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import poseseek as ps
from poseseek.classify.sru import estimator
from poseseek.classify.sru.hand import finger_grid
from poseseek.classify.sru.network import Design
from poseseek.model_file import read_model, write_model
from tests.classify.conftest import MOVES, synthetic_set

TRAINING, UNSEEN = synthetic_set(4), synthetic_set(3, seed=1)


@pytest.fixture(scope="module")
def model():
    return ps.SRUHOSClassifier(epochs=4).fit(*TRAINING)


def test_it_predicts_with_probabilities(model):
    clips, labels = UNSEEN
    assert model.predict(clips).tolist() == labels
    probabilities = model.predict_proba(clips)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert model.classes_[probabilities.argmax(axis=1)].tolist() == labels
    assert model.transform(clips).shape == (9, 47_880)
    assert model.predict_proba([]).shape == (0, 3)


def test_the_cells_are_trained(model):
    for name, start in Design().untrained().items():
        assert (model.cells_[name] != start).mean() > 0.99, name
    assert model.loss_curve_[-1] < model.loss_curve_[0] / 2
    untrained = ps.SRUHOSClassifier(epochs=0).fit(*TRAINING)
    np.testing.assert_equal(untrained.cells_, Design().untrained())


def test_the_last_layer_is_a_linear_svm(model):
    seen, fresh = model.transform(TRAINING[0]), model.transform(UNSEEN[0])
    centre, scale = seen.mean(axis=0), np.sqrt(seen.var(axis=0).sum())
    svm = SVC(C=model.C, kernel="linear")
    svm.fit((seen - centre) / scale, np.array(TRAINING[1]) == MOVES[0])
    margins = fresh @ model.coef_[0] + model.intercept_[0]
    np.testing.assert_allclose(margins, svm.decision_function((fresh - centre) / scale), atol=5e-3)


@pytest.mark.parametrize(
    ("skeleton", "dimensions"),
    [("hand21", 2), ("fpha21", 3), ("realsense22", 3), ("leap20", 3)],
)
def test_every_hand(skeleton, dimensions):
    options = {"skeleton": skeleton, "dimensions": dimensions}
    clips, labels = synthetic_set(3, **options)
    fitted = ps.SRUHOSClassifier(skeleton, up="+y").fit([clip.joints for clip in clips], labels)
    assert fitted.score(*synthetic_set(2, seed=1, **options)) == 1


def test_one_of_two_hands_must_be_chosen():
    clips, labels = synthetic_set(3, skeleton="wholebody133")
    with pytest.raises(ValueError, match="which has 2; give skeleton="):
        ps.SRUHOSClassifier().fit(clips, labels)
    hand = ps.Skeleton.preset("hand21")
    left = ps.Skeleton([f"left_{joint}" for joint in hand.joints], hand.bones)
    fitted = ps.SRUHOSClassifier(left).fit(clips, labels)
    assert fitted.score(*synthetic_set(2, seed=1, skeleton="wholebody133")) == 1


def test_the_grid_follows_names():
    leap, fpha = ps.Skeleton.preset("leap20"), ps.Skeleton.preset("fpha21")
    assert finger_grid(leap).ravel().tolist() == list(range(20))
    assert finger_grid(fpha)[:2].tolist() == [[1, 6, 7, 8], [2, 9, 10, 11]]


@pytest.mark.parametrize(
    ("options", "features"),
    [({"concatenate": False}, 66), ({"statistics": "h1"}, 55), ({"statistics": "h2"}, 1540)],
)
def test_ablations(options, features, tmp_path):
    fitted = ps.SRUHOSClassifier(**options).fit(*TRAINING)
    fitted.save(tmp_path / "model.psm")
    assert ps.classify.load(tmp_path / "model.psm").score(*UNSEEN) == 1
    assert fitted.coef_.shape == (3, 30 * features)


def test_place_size_and_up_axis_do_not_matter(model):
    clip = UNSEEN[0][0]
    moved = clip.replace(joints=1000 * clip.joints[..., [0, 2, 1]] * [1, -1, 1] + 5e4, up="+z")
    np.testing.assert_allclose(*model.decision_function([clip, moved]), atol=0.02)


def test_missing_joints_and_any_length(model, rng):
    clips, labels = UNSEEN
    gappy = [np.where(rng.random((len(clip), 21, 1)) < 0.1, np.nan, clip.joints) for clip in clips]
    assert model.predict(gappy).tolist() == labels
    gappy[0][:, 4] = np.nan
    glitch = clips[0].joints.copy()
    glitch[5] += 1e14
    odd = [gappy[0], glitch, clips[0][:1], clips[0][:2], clips[0].joints.repeat(500, axis=0)]
    assert np.isfinite(model.predict_proba(odd)).all()
    assert model.predict(odd[-1:]) == labels[0]


def test_one_example_a_class_and_identical_clips():
    clips = TRAINING[0]
    pair = ps.SRUHOSClassifier().fit(clips[:2], [7, 9])
    assert pair.predict(clips[:2]).tolist() == [7, 9]
    assert pair.decision_function(clips[:2]).shape == (2,)
    same = ps.SRUHOSClassifier().fit([clips[0][:1]] * 2, [7, 9])
    np.testing.assert_allclose(same.predict_proba([clips[0][:1]]), 0.5, atol=0.01)


def test_a_seed_repeats_on_any_threads():
    clips, labels = synthetic_set(7)
    shares = []
    first = ps.SRUHOSClassifier(threads=1).fit(clips, labels, progress=shares.append)
    again = ps.SRUHOSClassifier(threads=2).fit(clips, labels)
    other = ps.SRUHOSClassifier(random_state=1).fit(clips, labels)
    np.testing.assert_array_equal(again.cells_["matrix2"], first.cells_["matrix2"])
    np.testing.assert_allclose(again.coef_, first.coef_, atol=1e-5)
    assert not np.allclose(other.cells_["matrix2"], first.cells_["matrix2"], atol=1e-4)
    assert len(shares) > 4
    assert shares == sorted(shares)


def test_pipelines_and_cross_validation_by_person(model):
    pipeline = make_pipeline(clone(model).set_params(epochs=1), RidgeClassifier())
    people = np.arange(12) // 6
    assert cross_val_score(pipeline, *TRAINING, groups=people, cv=GroupKFold(2)).min() == 1


def test_save_load_and_pickle(model, tmp_path):
    model.save(tmp_path / "model.psm")
    for copy in ps.SRUHOSClassifier.load(tmp_path / "model.psm"), pickle.loads(pickle.dumps(model)):
        assert copy.get_params() == model.get_params()
        np.testing.assert_array_equal(copy.predict_proba(UNSEEN[0]), model.predict_proba(UNSEEN[0]))


@pytest.mark.parametrize(
    "change",
    [
        {"frames": 10**9},
        {"strides": [0, 1]},
        {"lookbacks": [1.5, 2]},
        {"floors": [0.0, 1.0]},
        {"orders": [2, 1]},
        {"concatenate": False},
        {"matrix1": np.full((6, 10, 10), np.nan)},
        {"blend2": np.zeros((6, 2))},
    ],
    ids=lambda change: next(iter(change)),
)
def test_unsound_files_are_refused(model, tmp_path, change):
    path = tmp_path / "model.psm"
    model.save(path)
    header, arrays = read_model(path)
    write_model(path, header, arrays | {name: np.array(value) for name, value in change.items()})
    with pytest.raises(ValueError, match="damaged"):
        ps.classify.load(path)


@pytest.mark.parametrize(
    "options", [{"epochs": -1}, {"C": 0}, {"statistics": "h3"}, {"concatenate": "no"}]
)
def test_bad_settings_are_named(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        ps.SRUHOSClassifier(**options).fit(*TRAINING)


def test_bad_clips_are_named(model, monkeypatch):
    with pytest.raises(ValueError, match=r"needs one hand.*kinect20.*GestureClassifier"):
        ps.SRUHOSClassifier().fit(*synthetic_set(1, skeleton="kinect20"))
    with pytest.raises(ValueError, match="clip 72 shows no finger"):
        model.predict([*UNSEEN[0] * 8, np.zeros((5, 21, 3))])
    monkeypatch.setattr(estimator, "MOST_CLIPS", 11)
    with pytest.raises(ValueError, match="up to 11 clips, got 12"):
        ps.SRUHOSClassifier().fit(*TRAINING)


def test_the_commands(run, tmp_path):
    for number, (clip, label) in enumerate(zip(*TRAINING, strict=True)):
        (tmp_path / "data" / label).mkdir(parents=True, exist_ok=True)
        ps.save(tmp_path / "data" / label / f"{number}.npz", clip)
    path = tmp_path / "model.psm"
    assert not run("train", tmp_path / "data", "-o", path, "--method", "sru-hos")[0]
    assert isinstance(ps.classify.load(path), ps.SRUHOSClassifier)
    ps.save(tmp_path / "new.npz", UNSEEN[0][1])
    assert UNSEEN[1][1] in run("classify", path, tmp_path / "new.npz")[1]


def test_it_loads_lazily_and_without_pytorch():
    code = """
import sys, numpy, poseseek
assert "sklearn" not in sys.modules
clips = numpy.random.default_rng(0).normal(size=(2, 9, 21, 3))
poseseek.SRUHOSClassifier("hand21").fit(clips, [0, 1]).predict(clips)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
