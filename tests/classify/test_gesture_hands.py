"""A body and its hands are read apart."""

import pickle

import numpy as np
import pytest

import poseseek as ps
from benchmarks import quality
from benchmarks.collection import a_hand, with_hands, with_idle_fingers
from poseseek.model_file import read_model, write_model
from tests.search.test_hands import FORMS, SHAPES, only


def performed(labels, seed):
    take = ps.synthetic.perform([(label, 1) for label in labels], seed=seed)
    return [take.clip(gesture) for gesture in take.gestures]


def spelled(seeds):
    """Each shape by each person, whose body and left hand do the same throughout."""
    clips = []
    for seed in seeds:
        rng, [body] = np.random.default_rng(seed), performed(["wave"], seed)
        body = body.replace(joints=np.repeat(body.joints[:1], 12, 0))
        for bends in SHAPES.values():
            hands = (a_hand(rng.normal(each, 0.03, (12, 5))) for each in ([0.3] * 5, bends))
            clips.append(with_hands(body, *hands))
    return clips, [*SHAPES] * len(seeds)


@pytest.fixture(scope="module")
def speller():
    return ps.GestureClassifier().fit(*spelled([1, 2]))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("people", [[1], [1, 2, 3]])
def test_handshape_counts(form, people):
    (clips, labels), (unseen, expected) = spelled(people), spelled([8])
    model = ps.GestureClassifier().fit([only(clip, FORMS[form]) for clip in clips], labels)
    assert model.predict([only(clip, FORMS[form]) for clip in unseen]).tolist() == expected


@pytest.mark.parametrize("people", [[1], [1, 2, 3]])
def test_idle_fingers_do_no_harm(rng, people):
    labels = list(ps.synthetic.GESTURES)
    clips, unseen = (
        [with_idle_fingers(c, rng, noise=0.015) for seed in seeds for c in performed(labels, seed)]
        for seeds in (people, [8])
    )
    model = ps.GestureClassifier().fit(clips, labels * len(people))
    assert model.predict(unseen).tolist() == labels
    for clip in unseen:
        clip.joints[:, 20:] = np.nan
    assert model.predict(unseen).tolist() == labels


def test_a_clip_that_shows_only_the_hand(speller):
    clips, labels = spelled([8])
    for clip in clips:
        clip.joints[:, :-21] = np.nan
    assert speller.predict(clips).tolist() == labels
    clips[2].joints[:] = np.nan
    with pytest.raises(ValueError, match="clip 2"):
        speller.predict(clips)


def test_the_parts_are_stored(speller, tmp_path):
    clips, path = spelled([8])[0], tmp_path / "model.psm"
    speller.save(path)
    for again in ps.classify.load(path), pickle.loads(pickle.dumps(speller)):
        np.testing.assert_array_equal(again.predict_proba(clips), speller.predict_proba(clips))
    assert speller.transform(clips).shape == (4, len(speller.get_feature_names_out()))
    header, arrays = read_model(path)
    assert header["version"] == 2
    for change in {"shares": arrays["shares"][:-1]}, {"part1/places": arrays["part1/places"] + 99}:
        write_model(path, header, arrays | change)
        with pytest.raises(ValueError, match="damaged"):
            ps.classify.load(path)


def test_fingerspelling(fingerspelling):
    assert np.mean(list(quality.handshape_accuracy(fingerspelling).values())) >= 0.78


def test_clips_of_a_body_alone_mix_with_those_that_have_hands():
    labels = ["wave", "kick", "bow"]
    rng = np.random.default_rng(0)
    hands = [a_hand(rng.normal(0.3, 0.03, (60, 5))) for _ in range(2)]
    with_them = [with_hands(clip, *hands) for clip in performed(labels, 1)]
    model = ps.GestureClassifier().fit(with_them + performed(labels, 2), labels * 2)
    assert model.predict(performed(labels, 3)).tolist() == labels
