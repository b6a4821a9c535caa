import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline

import poseseek as ps
from poseseek import synthetic
from poseseek.classify.gesture import bank, estimator, ridge, scorer
from poseseek.classify.inputs import checked_clips
from poseseek.model_file import read_model, write_model
from poseseek.pose import PRESETS
from poseseek.pose.transform import mirrored
from tests.classify.conftest import synthetic_clip, synthetic_set
from tests.reference import classify as reference


@pytest.fixture(scope="module")
def model(training):
    return ps.GestureClassifier().fit(*training)


def with_gaps(clip, rng, unseen=()):
    joints = clip.joints.copy()
    joints[rng.random(joints.shape[:2]) < 0.2] = np.nan
    joints[:, list(unseen)] = np.nan
    return clip.replace(joints=joints)


@pytest.fixture(scope="module", params=[("hand21", 3), ("kinect25", 3), ("coco17", 2)], ids=str)
def kind(request):
    options = dict(zip(("skeleton", "dimensions"), request.param, strict=True))
    return ps.GestureClassifier().fit(*synthetic_set(2, **options)), options


def test_features_match_the_reference(kind, isa, rng):
    model, options = kind
    clips = [synthetic_clip("circle", rng, frames=frames, **options) for frames in (9, 70)]
    clips[1] = with_gaps(clips[1], rng, unseen=[5, 8])
    expected = np.array([reference.gesture_features(clip, model._state()) for clip in clips])
    errors = np.linalg.norm(model.transform(clips) - expected, axis=1)
    assert (errors < 1e-3 * np.linalg.norm(expected, axis=1)).all()


def test_prediction_is_a_ridge_on_the_features(isa):
    clips, labels = synthetic_set(1, skeleton="coco17")
    model = ps.GestureClassifier().fit(clips, labels)
    first, second = np.split(model.transform(clips).astype(float), 2, axis=1)
    gram = first @ first.T + 0.3 * second @ second.T + 0.1
    scores = gram @ np.linalg.solve(gram + 0.2 * np.eye(3), np.eye(3) - 1 / 3) + 1 / 3
    np.testing.assert_allclose(model.decision_function(clips), 8 * scores, atol=2e-3)


@pytest.mark.parametrize("skeleton", PRESETS)
def test_every_preset_from_three_examples(skeleton):
    options = {"skeleton": skeleton, "dimensions": 2 + len(skeleton) % 2}
    model = ps.GestureClassifier().fit(*synthetic_set(3, **options))
    assert model.score(*synthetic_set(2, seed=1, **options)) == 1


def test_a_skeleton_of_one_bone():
    stick = ps.Skeleton(["a", "b"], [(0, 1)])
    clips, labels = synthetic_set(3, skeleton=stick)
    model = ps.GestureClassifier(stick).fit([clip.joints for clip in clips], labels)
    assert model.predict(np.stack([clips[0].joints] * 2)).tolist() == [labels[0]] * 2


def test_probabilities(model, unseen):
    clips, labels = unseen
    probabilities = model.predict_proba(clips)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert model.classes_[probabilities.argmax(axis=1)].tolist() == labels
    assert probabilities.max(axis=1).min() > 0.7
    assert model.predict([]).shape == (0,)


def test_two_classes_have_one_decision(training):
    clips, labels = training
    curls = np.array(labels) == "curl"
    model = ps.GestureClassifier().fit(clips, curls)
    np.testing.assert_array_equal(model.decision_function(clips) > 0, curls)


def test_units_place_and_frame_rate_do_not_matter(model, unseen):
    clip = unseen[0][0]
    moved = clip.replace(joints=clip.joints * 1000 + 5000)
    faster = clip.replace(joints=np.repeat(clip.joints, 4, axis=0), fps=4 * clip.fps)
    same, scaled, resampled, other = model.transform([clip, moved, faster, unseen[0][1]])
    assert np.linalg.norm(scaled - same) < 1e-3
    assert np.linalg.norm(resampled - same) < 0.3 * np.linalg.norm(other - same)


@pytest.mark.parametrize("fps", [2, 12.5, 240])
def test_features_match_the_reference_at_other_frame_rates(model, rng, fps):
    for frames in (1, 9, 300):
        clip = synthetic_clip("circle", rng, frames=max(frames, 2))[:frames].replace(fps=fps)
        expected = reference.gesture_features(clip, model._state())
        error = np.linalg.norm(model.transform([clip])[0] - expected)
        assert error < 1e-3 * np.linalg.norm(expected)


def test_missing_joints(training, unseen, rng):
    clips = [with_gaps(clip, rng, unseen=[4]) for clip in training[0]]
    model = ps.GestureClassifier().fit(clips, training[1])
    assert model.score(*unseen) == 1
    assert model.score([with_gaps(clip, rng, unseen=[0, 20]) for clip in unseen[0]], unseen[1]) == 1


def test_clips_of_any_length(model, rng):
    clips = [synthetic_clip("lift", rng, frames=frames) for frames in (4, 2000, 1)]
    assert model.predict(clips[:2]).tolist() == ["lift"] * 2
    assert np.isfinite(model.predict_proba(clips)).all()


def test_degenerate_clips_give_finite_results(model, rng):
    lone = np.full((9, 21, 3), np.nan)
    lone[:, 3] = rng.normal(size=(9, 3))
    wild = rng.normal(size=(9, 21, 3))
    wild[4] += 1e14
    clips = [np.zeros((9, 21, 3)), lone, wild, wild * 1e-40, np.ones((1, 21, 3))]
    assert np.isfinite(model.predict_proba(clips)).all()
    refitted = ps.GestureClassifier("hand21").fit(clips, [0, 1, 0, 1, 2])
    assert np.isfinite(refitted.predict_proba(clips)).all()


@pytest.mark.parametrize("distance", [3, 1e9])
@pytest.mark.parametrize("where", [np.s_[0], np.s_[-1], np.s_[9], np.s_[0, 0], np.s_[5:8, 12]])
def test_a_glitch_counts_as_missing(model, rng, where, distance):
    glitched = synthetic_clip("lift", rng, frames=40).joints.copy()
    gapped = glitched.copy()
    glitched[where] += distance * np.ptp(glitched[0], axis=0).max()
    gapped[where] = np.nan
    np.testing.assert_array_equal(model.transform([glitched]), model.transform([gapped]))


@pytest.mark.parametrize(
    ("path", "kept"),
    [
        (3 * np.arange(40), None),
        ([0] * 20 + [50] * 20, None),
        ([0] * 9 + [2.5] * 3, None),
        ([0] * 31 + [1.8, 3.6] + [0] * 7, None),
        ([0] * 28 + [np.nan] * 4 + [6] + [0] * 7, [0] * 40),
        ([0] * 20 + [9, -30, 17] + [0] * 17, [0] * 40),
        ([900] * 6 + [0] * 34, [0] * 40),
    ],
)
def test_only_a_leap_away_and_back_is_a_glitch(rng, path, kept):
    pose = rng.random((21, 3))
    clips = checked_clips([pose + np.multiply.outer(path, [[1, 0, 0]])], "hand21", 3, None)
    followed = clips.resampled(len(path))[0, :, 0, 0]
    np.testing.assert_allclose(followed, path if kept is None else kept, atol=1e-4)


def test_a_clip_of_face_points_alone_is_refused(rng):
    clips = rng.normal(size=(4, 9, 133, 3))
    model = ps.GestureClassifier("wholebody133").fit(clips, [0, 1, 0, 1])
    clips[1, :, :23] = clips[1, :, 91:] = np.nan
    with pytest.raises(ValueError, match="clip 1 shows none of the joints"):
        model.predict(clips)


def test_still_poses_can_be_classes(rng):
    poses = rng.normal(size=(3, 1, 21, 3))
    model = ps.GestureClassifier("hand21").fit(poses, list("abc"))
    trembling = poses + rng.normal(0, 0.02, (3, 20, 21, 3))
    assert model.predict(trembling).tolist() == list("abc")


def test_bad_input_is_named(training):
    clips, labels = training
    with pytest.raises(ValueError, match="clip 11 has no frames"):
        ps.GestureClassifier().fit([*clips[:11], clips[0][:0]], labels)
    with pytest.raises(ValueError, match="view must be one of"):
        ps.GestureClassifier(view="side").fit(clips, labels)


def test_the_seed_repeats_on_any_threads(model, training, unseen):
    again = ps.GestureClassifier(threads=2).fit(*training)
    features = model.transform(unseen[0])
    np.testing.assert_array_equal(again.transform(unseen[0]), features)
    np.testing.assert_array_equal(again.transform(unseen[0][4:5]), features[4:5])
    other = ps.GestureClassifier(random_state=1).fit(*training)
    assert not np.allclose(other.transform(unseen[0]), features, atol=1e-3)


def test_scikit_learn_tools(model, training):
    clips, labels = training
    people = np.arange(len(clips)) // 3
    assert cross_val_score(clone(model), clips, labels, groups=people, cv=GroupKFold(2)).min() == 1
    assert make_pipeline(clone(model), RidgeClassifier()).fit(*training).score(*training) == 1


def test_save_load_and_pickle(tmp_path, unseen):
    model = ps.GestureClassifier(view="any").fit(*synthetic_set(6))
    assert len(model._state()["landmarks"])
    model.save(tmp_path / "model.psm")
    for copy in (
        ps.GestureClassifier.load(tmp_path / "model.psm"),
        pickle.loads(pickle.dumps(model)),
    ):
        assert copy.view == "any"
        np.testing.assert_array_equal(copy.predict_proba(unseen[0]), model.predict_proba(unseen[0]))
    assert pickle.loads(pickle.dumps(ps.GestureClassifier(view="any"))).view == "any"


def test_inconsistent_arrays_are_refused(tmp_path):
    stick = ps.Skeleton(["a", "b", "c"], [(0, 1), (1, 2)])
    path = tmp_path / "model.psm"
    ps.GestureClassifier().fit(*synthetic_set(5, skeleton=stick)).save(path)
    header, arrays = read_model(path)
    changes = [
        {name: array[:-1]} for name, array in arrays.items() if array.ndim and name != "pairs"
    ]
    changes += [{name: arrays[name] + 10**6} for name in ("joints", "pairs", "offsets", "order")]
    for change in changes:
        write_model(path, header, arrays | change)
        with pytest.raises(ValueError, match="damaged"):
            ps.classify.load(path)


def test_held_out_scores_are_those_of_fits_without_each_fold(rng):
    features = rng.normal(size=(53, 200)) / 14
    gram, wanted = features @ features.T, rng.normal(size=(53, 3))
    held, expected = rng.permutation(53)[:47], []
    for fold in np.array_split(held, 5):
        rest = np.setdiff1d(np.arange(53), fold)
        duals = np.linalg.solve(gram[rest][:, rest] + 0.2 * np.eye(len(rest)), wanted[rest])
        expected.append(gram[fold][:, rest] @ duals)
    scores = ridge.out_of_fold(gram.astype(np.float32), wanted.astype(np.float32), held)
    np.testing.assert_allclose(scores, np.concatenate(expected), atol=1e-5)


def test_a_fit_in_several_batches_is_the_same(monkeypatch, model, training, unseen):
    monkeypatch.setattr(ps.GestureClassifier, "_batch", 5)
    shares = []
    again = ps.GestureClassifier().fit(*training, progress=shares.append)
    np.testing.assert_array_equal(again.transform(unseen[0]), model.transform(unseen[0]))
    assert shares == sorted(shares)


def test_large_sets_are_streamed_to_the_same_ridge(monkeypatch, rng, unseen):
    features = rng.normal(size=(700, 40)).astype(np.float32) / 6
    wanted = np.eye(3, dtype=np.float32)[rng.integers(3, size=700)] - np.float32(1 / 3)
    fitted = ridge.fit_by_features(features.__getitem__, wanted, rng, lambda share: None)

    def solved(rows):
        gram = features[rows].T @ features[rows] + 0.2 * np.eye(40)
        return np.linalg.solve(gram, features[rows].T @ wanted[rows])

    np.testing.assert_allclose(fitted.weights.T, solved(slice(None)), atol=1e-4)
    without = solved(np.setdiff1d(np.arange(700), fitted.held_out))
    np.testing.assert_allclose(fitted.scores, features[fitted.held_out] @ without, atol=1e-4)

    monkeypatch.setattr(estimator, "_MOST_CLIPS_IN_MEMORY", 10)
    monkeypatch.setattr(scorer, "NARROW", bank.Shape(13, 8, 20))
    shares = []
    model = ps.GestureClassifier().fit(*synthetic_set(24), progress=shares.append)
    assert model.score(*unseen) == 1
    assert shares == sorted(shares)


def test_importing_poseseek_leaves_scikit_learn_alone():
    code = "import sys, poseseek; assert 'sklearn' not in sys.modules; poseseek.GestureClassifier"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)


def test_a_file_of_the_first_format_version_gives_the_same_answers(isa):
    model = ps.classify.load(Path(__file__).parent / "data" / "gesture-v1.psm")
    clip = np.sin(np.arange(180).reshape(20, 3, 3) ** 2 / 2000)
    np.testing.assert_allclose(
        model.decision_function([clip]),
        [[5.188799858093262, 8.30840015411377, -5.324100017547607]],
        atol=2e-3,
    )


def test_features_as_a_data_frame():
    pytest.importorskip("pandas")
    clips, labels = synthetic_set(2, 0)
    features = ps.GestureClassifier().set_output(transform="pandas").fit_transform(clips, labels)
    assert (len(features), features.columns[1]) == (len(clips), "gestureclassifier1")


def test_a_saved_model_keeps_the_up_axis_that_it_was_fitted_with(tmp_path):
    model = ps.GestureClassifier().fit(*synthetic_set(2, 0))
    model.set_params(up="-x").save(tmp_path / "model.psm")
    assert ps.classify.load(tmp_path / "model.psm").up_ == model.up_
    with pytest.raises(FileExistsError, match="is not a file"):
        model.save(tmp_path)


def test_sides_named_by_letters_are_mirrored_too():
    takes = [synthetic.perform([(g, 1) for g in synthetic.GESTURES], seed=s) for s in range(4)]
    words = takes[0].clip(takes[0].gestures[0]).skeleton
    names = [joint.replace("left_", "L_").replace("right_", "R_") for joint in words.joints]
    letters = ps.Skeleton(names, words.bones)
    clips = [take.clip(g).replace(skeleton=letters) for take in takes for g in take.gestures]
    labels = [g.label for take in takes for g in take.gestures]
    assert ps.GestureClassifier().fit(clips, labels).score(map(mirrored, clips), labels) == 1
