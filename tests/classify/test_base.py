"""The shared interface, through the smallest possible subclass."""

import json
import os
import pickle
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from threadpoolctl import threadpool_info, threadpool_limits

import poseseek as ps
from poseseek import classify
from poseseek.classify.evaluation import Confusion
from poseseek.model_file import stored
from tests.systems import needs_fork


class NearestMean(classify.ClipClassifier):
    def _fit(self, clips, targets, rng, progress):
        features = self._features(clips)
        progress(0.5)
        self.means_ = np.array([features[targets == each].mean(0) for each in np.unique(targets)])

    def _features(self, clips):
        features = np.diff(clips.resampled(4), axis=1).reshape(len(clips), 3 * 21 * 3)
        return features / np.linalg.norm(features, axis=1, keepdims=True)

    def _logits(self, clips):
        return self._features(clips) @ self.means_.T

    def _state(self):
        return {"means": self.means_}

    def _restore(self, arrays):
        self.means_ = stored(arrays, "means", len(self.classes_), None)


@pytest.fixture
def model(training):
    return NearestMean().fit(*training)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model.psm")
    return tmp_path / "model.psm"


def rewrite(path, **changes):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["model.json"] = json.dumps(json.loads(members["model.json"]) | changes)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_batches_are_joined_and_errors_count_from_the_first(model, unseen):
    clips, labels = unseen
    assert model.predict(clips * 40).tolist() == labels * 40
    with pytest.raises(ValueError, match="clip 360 has no frames"):
        model.predict([*clips * 40, clips[0][:0]])
    assert model.predict_proba([]).shape == (0, 3)


def test_fit_transform_takes_an_iterator(model, training):
    clips, labels = training
    features = NearestMean().fit_transform(iter(clips), labels)
    np.testing.assert_array_equal(features, model.transform(clips))


def blas_threads_now():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_a_fit_keeps_blas_to_the_default_threads(training):
    seen = []
    with threadpool_limits({"blas": 2, "poseseek": 1}):
        NearestMean().fit(*training, progress=lambda share: seen.append(blas_threads_now()))
    assert set().union(*seen) <= {1}


def test_overlapping_fits_leave_blas_as_it_was(training):
    """The first to start is the first to end, which plain nesting gets wrong."""
    first_runs, second_runs = threading.Event(), threading.Event()

    def fit(started, wait):
        NearestMean(threads=1).fit(*training, progress=lambda share: (started.set(), wait(60)))

    with threadpool_limits(2, "blas"), ThreadPoolExecutor() as pool:
        before = blas_threads_now()
        first = pool.submit(fit, first_runs, second_runs.wait)
        assert first_runs.wait(60)
        fit(second_runs, first.result)
        assert blas_threads_now() == before


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@needs_fork
def test_a_child_forked_during_a_fit_has_the_usual_blas(training):
    statuses = []

    def fork(share):
        if (child := os.fork()) == 0:
            os._exit(blas_threads_now() != before)
        statuses.append(os.waitpid(child, 0)[1])

    with threadpool_limits(2, "blas"):
        before = blas_threads_now()
        NearestMean(threads=1).fit(*training, progress=fork)
    assert set(statuses) == {0}


def test_labels_that_numpy_would_merge_are_refused(training):
    with pytest.raises(ValueError, match="as strings"):
        NearestMean().fit(training[0], [2**63 + 1, 2**63 + 2, -1] * 4)


def test_a_confusion_of_one_class_gives_no_warning():
    result = Confusion.of(["wave"] * 3, ["wave"] * 3)
    assert (result.counts.tolist(), result.accuracy) == ([[3]], 1)


def test_it_must_be_fitted(unseen, tmp_path):
    with pytest.raises(NotFittedError):
        NearestMean().predict(unseen[0])
    with pytest.raises(NotFittedError):
        NearestMean().save(tmp_path / "model.psm")


def test_a_failed_fit_keeps_the_old_model(model, unseen):
    clips, labels = unseen
    with pytest.raises(ValueError, match="no frames"):
        model.fit([clips[0], clips[1][:0]], [1, 2])
    assert model.predict(clips).tolist() == labels


def test_progress_is_silent_unless_asked_for(training, capsys):
    shares = []
    NearestMean().fit(*training, progress=shares.append)
    assert shares == [0.5, 1]
    assert capsys.readouterr() == ("", "")
    NearestMean(verbose=True).fit(*training)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("skeleton", [None, "hand21", ps.Skeleton.preset("fpha21")])
@pytest.mark.parametrize("names", [["ä", "b", "c"], [7, 8, 9]])
def test_save_load_and_pickle(training, tmp_path, skeleton, names):
    clips = training[0]
    model = NearestMean(skeleton, random_state=np.int64(3)).fit(clips, names * 4)
    model.save(tmp_path / "model.psm")
    for copy in classify.load(tmp_path / "model.psm"), pickle.loads(pickle.dumps(model)):
        assert copy.get_params() == model.get_params()
        assert copy.predict(clips).tolist() == names * 4
        np.testing.assert_array_equal(copy.predict_proba(clips), model.predict_proba(clips))


def test_a_failed_save_keeps_the_old_file(model, saved):
    before = saved.read_bytes()
    model.means_ = model.means_.astype(object)
    with pytest.raises(ValueError, match="pickle"):
        model.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_damage_is_an_error_or_changes_nothing(model, saved):
    whole = saved.read_bytes()
    for place in range(0, len(whole), 13):
        saved.write_bytes(whole[:place])
        with pytest.raises(ValueError, match="damaged"):
            classify.load(saved)
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        try:
            np.testing.assert_array_equal(classify.load(saved).means_, model.means_)
        except ValueError as error:
            assert "damaged" in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 99}, "version 99.*upgrade"),
        ({"estimator": "Other"}, "holds a Other"),
        ({"classes": ["a", "b"]}, "damaged.*means must have shape"),
        ({"parameters": {}}, "damaged"),
    ],
)
def test_unreadable_files(saved, changes, message):
    rewrite(saved, **changes)
    with pytest.raises(ValueError, match=message):
        classify.load(saved)


def test_plain_arrays_stand_as_the_training_clips_did(training):
    clips, labels = training
    turned = [clip.replace(joints=clip.joints[..., [2, 0, 1]], up="+z") for clip in clips]
    model = NearestMean().fit(turned, labels)
    np.testing.assert_array_equal(model.transform([turned[0].joints]), model.transform(turned[:1]))
