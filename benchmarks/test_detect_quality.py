"""How well a detector finds labelled gestures, with its defaults."""

import numpy as np
import pytest

import poseseek as ps
from benchmarks import detection, quality
from poseseek.io import datasets


@pytest.fixture(scope="module")
def halves(sfinge3d, utkinect):
    return {
        "SFINGE 3D": detection.sfinge3d_halves(sfinge3d),
        "UTKinect": detection.utkinect_halves(utkinect),
    }


def add_rows(report, name, runs):
    """`runs` has pairs of a detector and the data that it is tested on."""
    plain, live, delays, judged = ps.Score(), ps.Score(), [], []
    for detector, test in runs:

        def scored(events, test=test):
            return ps.score(events, test.gestures, recordings=test.recordings)

        streamed = detector.detect(test.recordings, live=True)
        plain, live = plain + scored(detector.detect(test.recordings)), live + scored(streamed)
        delays += detection.delays(streamed, test)
        every = detector.detect(test.recordings, sensitivity=0.98)
        judged += [(event.probability, scored([event]).events.hits) for event in every]
    report(
        "Events",
        data=name,
        F1=plain.f1,
        precision=plain.precision,
        recall=plain.recall,
        false_alarms_a_minute=plain.false_alarms_per_minute,
        live_F1=live.f1,
        **{"median delay, s": float(np.median(delays))},
    )
    said, hits = np.array(judged).T
    shares = {}
    for low, high in (0, 0.2), (0.2, 0.5), (0.5, 0.8), (0.8, 0.95), (0.95, 1):
        within = hits[(low < said) & (said <= high)]
        shares[f"{low} to {high}"] = f"{within.sum():.0f} of {len(within)}"
    report("Hits among the events of each probability", data=name, **shares)


@pytest.mark.parametrize("name", ["SFINGE 3D", "UTKinect"])
def test_halves(report, halves, name):
    pairs = zip(halves[name], halves[name][::-1], strict=True)
    runs = [(ps.Detector().fit(train.recordings, train.gestures), test) for train, test in pairs]
    add_rows(report, f"{name}, halves", runs)


@pytest.mark.parametrize("examples", [3, 36])
def test_clips(report, sfinge3d, sfinge3d_dictionary, examples):
    clips = [
        (c, label) for label, own in sfinge3d_dictionary.items() for c in own[:: 36 // examples]
    ]
    detector = ps.Detector().fit(*zip(*clips, strict=True))
    add_rows(report, f"SFINGE 3D, from {examples} clips a class", [(detector, sfinge3d)])


def test_subtle_gestures_of_other_people(report, data_dir):
    train, test = map(quality.joined, datasets.load_shrec17(data_dir / "shrec17"))
    detector = ps.Detector().fit(train.recordings, train.gestures)
    add_rows(report, "SHREC'17, joined clips", [(detector, test)])


def test_rats(report, rats):
    train, test = detection.rat_halves(rats)
    detector = ps.Detector().fit(train.recordings, train.gestures)
    report("Frames", data="Rats, three states", F1=detection.rat_f1(detector, test))


def test_freezing(report, freezing):
    events, frames = np.mean([detection.freezing_f1(freezing, draw) for draw in range(10)], 0)
    report("Frames", data="Freezing from 3 bouts, by `predict_proba`", F1=float(frames))
    report("Frames", data="Freezing from 3 bouts, by `detect`", F1=float(events))


@pytest.mark.parametrize("name", ["SFINGE 3D", "UTKinect"])
def test_untaught(report, halves, name):
    """A third of the classes at a time are cut out of the training half."""
    test, train = halves[name]
    labels, reported = sorted({each.label for each in train.gestures}), 0
    for untaught in labels[::3], labels[1::3], labels[2::3]:
        taught = detection.without(train, untaught)
        events = ps.Detector().fit(taught.recordings, taught.gestures).detect(test.recordings)
        reported += sum(
            any(
                event.recording == each.recording
                and 2 * (min(event.stop, each.stop) - max(event.start, each.start))
                > event.stop - event.start
                for event in events
            )
            for each in test.gestures
            if each.label in untaught
        )
    report("Untaught gestures", data=name, gestures=len(test.gestures), reported=reported)
