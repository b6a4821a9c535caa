"""How well search and the Spotter find labelled gestures."""

import functools

import numpy as np
import pytest

import poseseek as ps
from benchmarks import confidence, quality
from benchmarks.collection import missing_at_random, with_idle_fingers
from poseseek.io import datasets
from poseseek.io.datasets import LabelledRecordings
from poseseek.pose.labels import LabelledClips
from poseseek.retrieval import plan
from poseseek.retrieval.methods import base, measurements, motion, recipes


@pytest.fixture(scope="module")
def tasks(utkinect, sfinge3d, sfinge3d_dictionary):
    return lambda examples=1: {
        "UTKinect": quality.utkinect_tasks(utkinect, examples),
        "SFINGE 3D": quality.sfinge3d_tasks(sfinge3d, sfinge3d_dictionary, examples),
    }


def scores(tasks, **options):
    return {name: quality.mean_average_precision(own, **options) for name, own in tasks.items()}


def test_the_papers_experiments(report, utkinect):
    """Clips of the first recording, sought in each of the other people's."""
    for label, frames in ("walk", 20), ("waveHands", 30):
        own, *others = (gesture for gesture in utkinect.gestures if gesture.label == label)
        first = (own.start + own.stop - frames) // 2
        query = utkinect.recordings[own.recording][first : first + frames]
        found, dips, travelling = [], [], 0
        for gesture in others[1:]:
            recording = utkinect.recordings[gesture.recording]
            [best] = ps.search(query, recording, k=1, method="paper")
            middle = (best.start + best.stop) / 2
            there = [
                g.label
                for g in utkinect.gestures
                if g.recording == best.recording and g.start <= middle < g.stop
            ]
            found.append(there[0] if there else "unlabelled")
            way = np.linalg.norm(
                recording.joints[best.stop - 1, 0] - recording.joints[best.start, 0]
            )
            travelling += int(way > 0.3 * (best.stop_time - best.start_time))
            curve = ps.distance_curve(query, recording, method="paper", scales=[1])[frames:]
            dips.append([curve.min(), np.median(curve), curve.max()])
        best_is = ", ".join(
            f"{found.count(name)} {name}" for name in sorted(set(found), key=found.count)[::-1]
        )
        curve = dict(
            zip(
                ["curve_least", "curve_median", "curve_most"],
                np.mean(dips, 0).tolist(),
                strict=True,
            )
        )
        report(
            "The paper's queries in 18 recordings",
            query=f"{label}, {frames} frames",
            best_match=best_is,
            travelling=travelling,
            **curve,
        )


@pytest.mark.parametrize("examples", [1, 3])
@pytest.mark.parametrize("method", ["paper", "motion"])
def test_mean_average_precision(report, tasks, method, examples):
    found = scores(tasks(examples), method=method)
    report("Mean average precision", method=method, examples=examples, **found)


def test_people_and_recordings_that_chose_no_setting(
    report, utkinect, sfinge3d, sfinge3d_dictionary
):
    def part(data, keep):
        recordings = {name: each for name, each in data.recordings.items() if keep(name)}
        return LabelledRecordings(recordings, [g for g in data.gestures if keep(g.recording)])

    for used, label in (True, "used to choose settings"), (False, "not used"):
        people = part(utkinect, lambda name, used=used: (int(name[1:3]) <= 5) == used)
        recordings = part(sfinge3d, lambda name, used=used: int(name) % 2 == used)
        halves = {
            "UTKinect": quality.utkinect_tasks(people),
            "SFINGE 3D": quality.sfinge3d_tasks(recordings, sfinge3d_dictionary),
        }
        report("Mean average precision within each half", half=label, **scores(halves))


def turned(sequence, rng):
    cos, sin = np.cos(angle := rng.uniform(0, 2 * np.pi)), np.sin(angle)
    return sequence.replace(joints=sequence.joints @ [[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])


@pytest.mark.parametrize("method", ["motion", "paper"])
def test_robustness(report, tasks, utkinect, sfinge3d, method):
    def same(sequence, rng):
        return sequence

    hidden = functools.partial(quality.limb_hidden, gestures=utkinect.gestures + sfinge3d.gestures)
    for name, of_query, of_recording in [
        ("10% of joints missing on both sides", missing_at_random, missing_at_random),
        ("each recording turned", same, turned),
        ("query at half the frame rate", lambda query, rng: query[::2], same),
        ("a limb hidden for a third of each gesture", same, hidden),
    ]:
        rng = np.random.default_rng(0)
        change = functools.cache(functools.partial(of_recording, rng=rng))
        changed = {
            data: [
                quality.Task([of_query(e[0], rng)], list(map(change, r)), wanted)
                for e, r, wanted in own
            ]
            for data, own in tasks().items()
            if of_recording is not turned or data == "UTKinect"
        }
        report(
            "Mean average precision under changes",
            method=method,
            change=name,
            **scores(changed, method=method),
        )


def test_handshape(report, fingerspelling):
    bodies, hands = fingerspelling, quality.each_letter(fingerspelling, quality.right_hand)
    for name, found in {
        "search, whole bodies": quality.handshape_top1(bodies, bodies),
        'search, parts="right hand"': quality.handshape_top1(bodies, bodies, parts="right hand"),
        "search, the hand cut out": quality.handshape_top1(hands, hands),
        "search, a hand among whole bodies": quality.handshape_top1(hands, bodies),
        "GestureClassifier, whole bodies": quality.handshape_accuracy(bodies),
        "GestureClassifier, the hand cut out": quality.handshape_accuracy(hands),
    }.items():
        mean = float(np.mean(list(found.values())))
        report("Fingerspelled letters of another alphabet", how=name, **found, mean=mean)


def test_idle_fingers(report, utkinect):
    def tasks_with(**fingers):
        rng, bodies = np.random.default_rng(0), utkinect.recordings
        recordings = {name: with_idle_fingers(r, rng, **fingers) for name, r in bodies.items()}
        return quality.utkinect_tasks(LabelledRecordings(recordings, utkinect.gestures))

    kinds = {
        "set": tasks_with(),
        "noisy": tasks_with(noise=0.015),
        "drifting": tasks_with(noise=0.002, drift=0.15),
    }
    for name, ours in kinds.items():
        found = {
            f"{other}_in_recordings": quality.mean_average_precision(
                task._replace(examples=own.examples) for own, task in zip(ours, theirs, strict=True)
            )
            for other, theirs in kinds.items()
        }
        report("Mean average precision on UTKinect with idle fingers", in_query=name, **found)


def without(*quantities):
    def patch(monkeypatch):
        add = measurements.Recipe.add
        monkeypatch.setattr(
            measurements.Recipe,
            "add",
            lambda self, kind, *links, **weights: (
                kind in quantities or add(self, kind, *links, **weights)
            ),
        )

    return patch


def setting(**settings):
    pattern = functools.partial(motion._native.motion_pattern, **settings)
    return lambda monkeypatch: monkeypatch.setattr(motion._native, "motion_pattern", pattern)


INGREDIENTS = {
    "all rates": without("velocity", "stretch", "tilt"),
    "velocities": without("velocity"),
    "stretch and tilt": without("stretch", "tilt"),
    "directions": without("direction"),
    "offsets": without("offset"),
    "stillness": setting(stillness=0),
    "emphasis": setting(emphasis=0),
    "the pace penalty": setting(pace_penalty=0),
    "elastic matching": lambda monkeypatch: monkeypatch.setattr(
        ps._windows, "DEFAULT_SPEEDS", (1, 1)
    ),
}


@pytest.mark.parametrize("ingredient", INGREDIENTS)
def test_ingredients(report, tasks, ingredient):
    def forget():
        for cached in recipes.recipe_for, motion._features, base._descriptor, plan._compared:
            cached.cache_clear()

    forget()
    try:
        with pytest.MonkeyPatch.context() as monkeypatch:
            INGREDIENTS[ingredient](monkeypatch)
            report(
                "Mean average precision without one ingredient",
                without=ingredient,
                **scores(tasks()),
            )
    finally:
        forget()


@pytest.fixture(scope="module")
def shrec17_streams(data_dir):
    """The test people's clips, with 28 classes and with only the 14 of the whole hand."""
    test = datasets.load_shrec17(data_dir / "shrec17", classes=28).test
    whole = [at for at, label in enumerate(test.labels) if label.endswith("whole_hand")]
    part = LabelledClips([test.clips[at] for at in whole], test.labels[whole])
    return quality.joined(test), quality.joined(part)


@pytest.mark.parametrize("examples", [1, 3])
def test_all_occurrences(report, tasks, shrec17_streams, examples):
    streams = quality.stream_tasks(shrec17_streams[0], examples)
    for name, own in (tasks(examples) | {"SHREC'17, joined": streams}).items():
        for level, found in quality.trade(own, [0.1, 0.3, 0.5, 0.7, 0.9]).items():
            report("All occurrences", data=name, examples=examples, sensitivity=level, **found)


@pytest.mark.parametrize(("times", "holding"), [(1, "one gesture"), (4, "four repetitions")])
def test_recordings_of_nothing_else(report, tasks, utkinect, sfinge3d, times, holding):
    for (name, own), data in zip(tasks().items(), (utkinect, sfinge3d), strict=True):
        found = quality.precision_recall(quality.repetition_tasks(data, own, times))
        report("All occurrences in recordings of nothing else", data=name, each=holding, **found)


@pytest.mark.filterwarnings("ignore")
def test_calibration(report, tasks, shrec17_streams, fingerspelling, data_dir):
    hands = quality.each_letter(fingerspelling, quality.right_hand)
    pairs = {name: quality.rated(own) for name, own in tasks().items()} | {
        "SHREC'17, joined": quality.rated(quality.stream_tasks(shrec17_streams[0])),
        "Fingerspelling, hands": quality.rated_letters(hands),
        "Fingerspelling, bodies": quality.rated_letters(fingerspelling),
        "Freezing": quality.rated_freezing(data_dir / "freezing"),
    }
    for name, own in pairs.items():
        report("Share of hits by a match's probability", data=name, **quality.calibration(own))


@pytest.mark.parametrize("examples", [1, 3, 10, 36])
def test_spotter(report, sfinge3d, sfinge3d_dictionary, utkinect, shrec17_streams, examples):
    trials = {"SFINGE 3D": quality.sfinge3d_trials(sfinge3d, sfinge3d_dictionary, examples)}
    if examples <= 10:
        trials["UTKinect"] = quality.other_people_trials(utkinect, examples)
        trials["SHREC'17, joined"] = quality.other_people_trials(shrec17_streams[1], examples)
    for name, own in trials.items():
        report("Spotter", data=name, examples=examples, **quality.spotter_scores(own))


@pytest.mark.filterwarnings("ignore")
def test_pairs_of_rats(report, data_dir):
    """On other recordings than those that chose the weights. Chance is about a third."""
    for label, together in ("one by one", False), ("together", True):
        share = confidence.rats(None, range(3, 24, 4), together)
        report("Share of the 20 best matches with the query's behaviour", rats=label, share=share)
