"""Probabilities, and the thresholds behind "all occurrences"."""

import numpy as np
import pytest

import poseseek as ps
from poseseek import synthetic
from poseseek._core import judge
from poseseek.retrieval.options import Matching
from poseseek.retrieval.plan import Plan, Request

ALL = {"k": None, "max_distance": "auto"}
LEVEL, ORDINARY = 0.7, 0.1
CALIBRATION = judge.Calibration(40, LEVEL, ORDINARY, [0] * 5, (0, 0))


@pytest.fixture(scope="module")
def library(take, performance):
    """Long and short, full and empty, at two rates; "take" holds the query."""
    wave = performance.clip(performance.gestures[1])
    other = synthetic.perform([("wave", 1.3), ("bow", 1)] * 6, seed=8, fps=50)
    return {
        "take": take,
        "copy": wave,
        "other": other.recordings["synthetic"],
        "clip": other.clip(other.gestures[0]),
        "absent": synthetic.perform([("bow", 1), ("kick", 1)], seed=9).recordings["synthetic"],
        "nobody": take.replace(joints=take.joints * np.nan),
        "two frames": take[:2],
    }


def facts(matches, name):
    return [(m.start, m.stop, m.distance, m.probability) for m in matches if m.recording == name]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "paper"},
        {"parts": "right arm", "mirror": True},
        {"sensitivity": 0.95},
        {"counter_examples": "clap"},
        {"more": ["kick", "wave"]},
        {"max_distance": None, "k": 10_000},
    ],
    ids=str,
)
def test_other_recordings_change_nothing(library, examples, rng, options):
    options = ALL | options
    query = [library["copy"], *(examples[name] for name in options.pop("more", ()))]
    if "counter_examples" in options:
        options["counter_examples"] = examples[options["counter_examples"]]
    alone = {
        name: facts(ps.search(query, {name: each}, **options), name)
        for name, each in library.items()
    }
    assert alone["other"]
    assert alone["copy"]
    index = ps.Index()
    index.add([each.replace(name=name) for name, each in library.items()])
    for _ in range(4):
        names = rng.permutation(list(library))[: rng.integers(2, len(library) + 1)].tolist()
        listed = ps.search(query, {name: library[name] for name in names}, **options)
        for found in listed, index.search(query, include=names, **options):
            assert {name: facts(found, name) for name in names} == {n: alone[n] for n in names}


@pytest.mark.parametrize("sensitivity", [0.1, 0.5, 0.9])
def test_all_occurrences_are_the_probable_matches_of_a_plain_search(utkinect, method, sensitivity):
    recordings = list(utkinect.recordings.values())[:6]
    for gesture in utkinect.gestures[:10]:
        query, options = utkinect.clip(gesture), {"method": method, "k": None}
        plain = ps.search(query, recordings, **options)
        assert plain[0].probability > 0.95
        found = ps.search(query, recordings, sensitivity=sensitivity, **options)
        assert found == [match for match in plain if match.probability >= 1 - sensitivity]
        assert ps.search(query, recordings, k=3, method=method) == plain[:3]
        limits = []
        for each in recordings:
            own = [match.probability for match in plain if match.recording == each.name]
            assert own == sorted(own, reverse=True)
            limits.append(ps.suggest_threshold(query, each, method=method, sensitivity=sensitivity))
            within = ps.search(query, each, max_distance=limits[-1], **options)
            assert within == [match for match in found if match.recording == each.name]
        strictest = ps.suggest_threshold(query, recordings, method=method, sensitivity=sensitivity)
        assert strictest == min(limits)


def test_a_clip_of_only_the_gesture_is_found(library, examples):
    found = ps.search(examples["wave"], library, **ALL)
    assert {match.recording for match in found} == {"take", "copy", "other", "clip"}


def test_time_with_nobody_is_no_evidence_of_what_is_ordinary(take, examples):
    plan = Plan(Request.of(examples["wave"], Matching.of()), take.setup, len(take))
    measure = judge.Evidence(plan.descriptor, plan.variants[0].pattern)
    padded = np.concatenate([take.joints, take.joints * np.nan])
    assert CALIBRATION.survey(measure, [padded], 30) == pytest.approx(
        CALIBRATION.survey(measure, [take.joints], 30), rel=0.02
    )


def test_a_movement_too_short_for_rates_is_not_found_at_rest(performance, take):
    start = performance.gestures[1].start
    rest = synthetic.perform([], seed=3).recordings["synthetic"]
    assert ps.search(take[start + 2 : start + 11], rest, **ALL) == []


def test_a_rate_of_false_alarms(utkinect):
    gesture = utkinect.gestures[0]
    query, background = utkinect.clip(gesture), list(utkinect.recordings.values())[4:8]
    minutes = sum(each.duration for each in background) / 60
    for rate in 0, 1, 3:
        found = ps.search(query, background, k=None, sensitivity=ps.FalseAlarms(rate, background))
        # Matches of equal probability pass or fail together.
        assert int(rate * minutes) - 2 <= len(found) <= rate * minutes


def test_bad_sensitivities_are_refused(take, examples):
    with pytest.raises(ValueError, match="between 0 and 1"):
        ps.search(examples["wave"], take, sensitivity=1)
    with pytest.raises(ValueError, match="max_distance must be 'auto' or left out"):
        ps.search(examples["wave"], take, sensitivity=0.5, max_distance=0.3)
    flat = take.replace(joints=take.joints[..., :2])
    with pytest.raises(ValueError, match="the background cannot be searched"):
        ps.search(examples["wave"], take, sensitivity=ps.FalseAlarms(1, flat))


def test_the_evidence_is_as_defined(isa, take, examples):
    """With the published method, whose rows are all the example's frames and have no rates."""
    example, joints = examples["wave"], take.joints[:300]
    request = Request.of(example, Matching.of(method="paper"))
    plan = Plan(request, take.setup, len(take))
    pattern, ours = plan.variants[0].pattern, request.method.described(example).values[..., 0]
    centred = ours - ours.mean(0)
    # A bone has two values, so its distance is twice their mean.
    expected = (
        np.abs(centred).mean(),
        0,
        (centred**2).mean(),
        np.abs(np.diff(ours, axis=0)).mean(1).sum(),
    )
    pose, rates, spread, path, features = judge.variation(pattern)
    assert features == ours.shape[1]
    assert (pose, rates, spread**2, path) == pytest.approx(2 * np.array(expected), rel=1e-4)

    measure = judge.Evidence(plan.descriptor, pattern)
    curve = ps.distance_curve(example, take[:300], method="paper")
    curve = curve[np.isfinite(curve)]
    brevity = 30 / (len(curve) + 30)
    near = (curve < (1.07 * LEVEL) ** 2).mean() * (1 - brevity)
    survey = (curve.mean() - ORDINARY) * (1 - brevity), curve.std(), near - 0.3, brevity
    assert CALIBRATION.survey(measure, [joints], 30) == pytest.approx(survey, rel=1e-4)

    theirs = plan.descriptor.describe(joints, 100, 170, 1)[0][..., 0]
    means, deviations = theirs.mean(0) - ours.mean(0), theirs.std(0) - ours.std(0)
    norms = [
        x
        for each in (means, deviations)
        for x in (2 * abs(each).mean(), (2 * (each**2).mean()) ** 0.5)
    ]
    expected = [*norms, 2 * deviations.mean(), 0, 0, 0, 0, 0]
    assert measure.differences(joints, 100, 270) == pytest.approx(expected, abs=1e-4)
    with pytest.raises(ValueError, match="within its recording"):
        measure.differences(joints, 100, 301)
