import pickle

import numpy as np
import pytest

import poseseek as ps
from benchmarks import detection
from poseseek.model_file import read_model, write_model
from poseseek.pose.transform import on_skeleton
from poseseek.retrieval.sensitivity import least_probability
from tests.detect.conftest import TAUGHT

LABELS = ["wave", "kick", "kick", "wave"]


def labels(events):
    return [each.label for each in events]


def test_it_finds_what_it_was_taught(detector, performance, take):
    events = detector.detect(take)
    assert detector.classes_.tolist() == TAUGHT
    assert ps.score(events, performance.gestures, overlap=0.7).f1 == 1
    assert all(e.probability > 0.5 and e.stop_time == e.stop / 30 for e in events)
    probabilities = detector.predict_proba(take)
    assert probabilities.shape == (len(take), 2)
    marked = detection.frame_labels(performance, "synthetic", TAUGHT)
    assert ((probabilities > 0.5) == (marked[:, None] == [0, 1])).mean() > 0.95


def test_noise_nobody_stillness_and_untaught_gestures_give_no_event(detector, take, rng):
    others = [(gesture, 1) for gesture in ps.synthetic.GESTURES if gesture not in TAUGHT]
    recordings = [
        *ps.synthetic.perform(others * 2, seed=4).recordings.values(),
        take.replace(joints=rng.normal(size=(3000, 20, 3))),
        take.replace(joints=np.cumsum(rng.normal(size=(3000, 20, 3)), 0)),
        take.replace(joints=np.full((300, 20, 3), np.nan)),
        take.replace(joints=np.zeros((300, 20, 3))),
        take.replace(joints=np.repeat(take.joints[:1], 300, 0)),
        take[:1],
        take[:0],
    ]
    assert detector.detect(recordings) == detector.detect(recordings, live=True) == []
    assert detector.predict_proba(take[:0]).shape == (0, 2)


def test_another_rate_axis_unit_and_skeleton(detector, take):
    turned = take.replace(joints=1000 * take.joints[..., [0, 2, 1]] * [1, -1, 1], up="+z")
    fast = take.replace(joints=np.repeat(take.joints, 4, 0), fps=120)
    for each in take[::2], fast, turned, on_skeleton(take, ps.Skeleton.preset("coco17")):
        assert labels(detector.detect(each)) == labels(detector.detect(each, live=True)) == LABELS


def test_too_low_a_rate_is_told(detector, take):
    slow = take[::15]
    for call in (
        lambda: detector.detect([take, slow]),
        lambda: detector.detect(slow, live=True),
        lambda: detector.predict_proba(slow),
        lambda: detector.stream(fps=2),
    ):
        with pytest.warns(UserWarning, match="at 2 fps the detector may miss.*at least 5 fps"):
            call()
    assert labels(detector.detect(take[::6])) == LABELS  # a warning would fail the test


def test_gaps(detector, take, rng):
    joints = np.where(rng.random((len(take), 20, 1)) < 0.2, np.nan, take.joints)
    assert labels(detector.detect(take.replace(joints=joints))) == LABELS


@pytest.mark.parametrize("live", [False, True])
def test_recordings_do_not_affect_one_another(detector, take, live):
    found = detector.detect({"a": take[:200], "b": take.replace(person="ann")}, live=live)
    own = [each for each in found if each.position == 1]
    assert {(each.recording, each.person) for each in own} == {("b", "ann")}
    alone = detector.detect(take, live=live)
    assert [(e.start, e.probability) for e in own] == [(e.start, e.probability) for e in alone]


def test_sensitivity(detector, take):
    every = detector.detect(take, sensitivity=0.98)
    middle = float(np.median([each.probability for each in every]))
    strict = detector.detect(take, sensitivity=1 - middle)
    assert strict == [each for each in every if each.probability >= middle] != every
    for live in False, True:
        for allowed in 0, 2:
            setting = ps.FalseAlarms((allowed + 0.5) * 60 / take.duration, take)
            assert len(detector.detect(take, sensitivity=setting, live=live)) == allowed


def test_clips_alone_and_repetitions_without_a_pause(performance, take):
    shown = ps.synthetic.perform([(gesture, 1) for gesture in TAUGHT * 3], seed=1)
    numbers = np.array([TAUGHT.index(each.label) for each in shown.gestures])
    detector = ps.Detector().fit([shown.clip(each) for each in shown.gestures], numbers)
    assert labels(detector.detect(take)) == [TAUGHT.index(label) for label in LABELS]
    kick = performance.clip(performance.gestures[1]).joints
    repeated = take.replace(joints=np.concatenate([kick] * 4))
    assert (
        labels(detector.detect(repeated)) == labels(detector.detect(repeated, live=True)) == [0] * 4
    )


def test_overlapping_and_partial_labels(take):
    shown = ps.synthetic.perform([(gesture, 1) for gesture in TAUGHT * 6], seed=1)
    marks = shown.gestures[:6]
    marks += [ps.Annotation("any", each.recording, each.start, each.stop) for each in marks]
    shares = []
    detector = ps.Detector().fit(shown.recordings, marks, complete=False, progress=shares.append)
    assert sorted(labels(detector.detect(take))) == sorted([*LABELS, *["any"] * 4])
    assert labels(detector.detect(shown.recordings)).count("any") == 12
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)


def test_point_events(performance, take):
    def moments(gestures):
        middles = [(each.label, (each.start + each.stop) // 2) for each in gestures]
        return [ps.Annotation(label, "synthetic", at, at + 1) for label, at in middles]

    shown = ps.synthetic.perform([("wave", 1), ("kick", 1)] * 4, seed=1)
    detector = ps.Detector().fit(shown.recordings, moments(shown.gestures))
    assert ps.score(detector.detect(take), moments(performance.gestures)).recall >= 0.75


def test_a_pause_between_few_bouts_is_not_bridged(take, monkeypatch):
    monkeypatch.setattr("poseseek.detect.learning._MOST_UPDATES", 2)
    marks = [ps.Annotation("state", "synthetic", *each) for each in [(0, 200), (212, 412)]]
    model = ps.Detector().fit(take, marks)._model
    assert model.classes[0].longest_gap / model.inputs.rate < 12 / take.fps


def test_one_bout_and_any_number_of_threads(performance, take):
    fitted = [ps.Detector(threads=n).fit(take[:140], performance.gestures[:1]) for n in (1, 2)]
    np.testing.assert_array_equal(*(each.predict_proba(take) for each in fitted))
    assert ps.score(fitted[0].detect(take[:140]), performance.gestures[:1]).f1 == 1


def test_real_hands_of_other_recordings(sfinge3d):
    train, test = detection.sfinge3d_halves(sfinge3d)
    detector = ps.Detector().fit(train.recordings, train.gestures)
    for live in False, True:
        assert ps.score(detector.detect(test.recordings, live=live), test.gestures).f1 > 0.92


def test_the_order_of_a_pair_makes_no_difference(rats):
    name, pair = next(iter(rats.recordings.items()))
    marks = [each for each in rats.gestures if each.recording == name and each.stop < 2000]
    detector = ps.Detector().fit(pair[:2000], marks)
    swapped = pair.replace(joints=np.roll(pair.joints, 5, 1))
    found = [detector.predict_proba(each) for each in (pair, swapped)]
    assert found[0].max() > 0.5
    np.testing.assert_allclose(*found, atol=1e-4)


def test_saving_and_pickling(detector, take, tmp_path):
    detector.save(tmp_path / "a.psm")
    for copy in ps.Detector.load(tmp_path / "a.psm"), pickle.loads(pickle.dumps(detector)):
        assert copy.detect(take) == detector.detect(take)
        assert copy.detect(take, live=True) == detector.detect(take, live=True)
        assert (copy.classes_.tolist(), copy.skeleton_) == (TAUGHT, take.skeleton)
    with pytest.raises(ValueError, match="holds a Detector"):
        ps.GestureClassifier.load(tmp_path / "a.psm")


@pytest.mark.parametrize(
    "damage",
    [
        lambda header, arrays: header["inputs"]["points"][0].__setitem__(0, 99),
        lambda header, arrays: header["inputs"]["sets"][0].append(-1),
        lambda header, arrays: header["inputs"]["measurements"].pop(),
        lambda header, arrays: header["inputs"].update(exchangeable=[[0, 10**6]]),
        lambda header, arrays: header["inputs"].update(rate=1e9),
        lambda header, arrays: header["facts"][0][3].append(7),
        lambda header, arrays: header["dilations"][0].__setitem__(1, 2**62),
        lambda header, arrays: header.update(delays=[0, 5, 2, 1, 10**9]),
        lambda header, arrays: header.update(delays=[]),
        lambda header, arrays: header.update(classes=["kick"]),
        lambda header, arrays: header.update(calibration=[float("nan")] * 5),
        lambda header, arrays: arrays.update({"network0/biases2": np.zeros(3)}),
        lambda header, arrays: arrays.update({"class0/sketches": np.zeros((1, 6, 3))}),
        lambda header, arrays: arrays.pop("scales"),
    ],
)
def test_a_damaged_file_is_refused(detector, tmp_path, damage):
    detector.save(path := tmp_path / "a.psm")
    header, arrays = read_model(path)
    damage(header, arrays)
    write_model(path, header, arrays)
    with pytest.raises(ValueError, match=r"a\.psm is damaged"):
        ps.Detector.load(path)


@pytest.mark.filterwarnings("ignore:.*the detector may miss")
def test_bad_input(detector, take):
    mark = ps.Annotation("wave", "synthetic", 10, 50)
    nobody, infinite = take.replace(joints=take.joints * np.nan), take.joints.copy()
    infinite[7, 5] = np.inf
    hand = ps.PoseSequence(np.ones((9, 21, 3)), "hand21")
    fit = ps.Detector().fit
    for call, message in [
        (lambda: fit(take, []), "at least one labelled gesture"),
        (lambda: fit([], []), "at least one labelled gesture"),
        (lambda: fit(take, [ps.Annotation(None, "synthetic", 0, 9)]), "at least one labelled"),
        (lambda: fit(take, [ps.Annotation("wave", "other", 0, 9)]), "unknown recording"),
        (lambda: fit(take, [ps.Annotation("wave", "synthetic", 0, 9999)]), "does not fit"),
        (lambda: fit(take, "labels.csv"), "load_annotations"),
        (lambda: fit([take], {"synthetic": [mark]}), "list of Annotation.*got dict"),
        (lambda: fit([take], [[mark]]), "list of Annotation, got list"),
        (lambda: fit(nobody, detector.detect(take)), "nobody is seen"),
        (lambda: fit([take, take[:1]], ["wave", "kick"]), "'kick' is a single frame"),
        (lambda: fit([take, take], ["wave"]), "a label for each of 2 clips"),
        (lambda: fit([take, take], ["wave", 1]), "all strings or all whole numbers"),
        (lambda: fit([take, take[:0]], ["wave", "kick"]), "nobody is seen in clip"),
        (lambda: fit(nobody, [mark]), "nobody is seen"),
        (lambda: fit(take.replace(joints=infinite), [mark]), "infinite value in frame 7"),
        (lambda: ps.Detector(sensitivity=2), "between 0 and 1"),
        (lambda: ps.Detector().detect(take), "not fitted"),
        (
            lambda: detector.detect([nobody, take.replace(joints=infinite)]),
            "infinite value in frame 7",
        ),
        (lambda: detector.detect(take.replace(joints=take.joints[..., :2])), "reads 3D"),
        (lambda: detector.detect(hand), "lacks too much|which hand"),
        (lambda: detector.detect(ps.together([take, take])), "1 individual"),
        (lambda: detector.detect(take.replace(fps=1e-6)), "too far from"),
        (lambda: detector.predict_proba([take]), "one PoseSequence"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()


def test_a_short_quiet_background_does_not_raise_the_sensitivity(take):
    assert least_probability(ps.FalseAlarms(0.5, take), lambda background: [0.1]) == 0.5
    assert least_probability(ps.FalseAlarms(0.5, [take] * 9), lambda background: [0.1]) < 0.1
