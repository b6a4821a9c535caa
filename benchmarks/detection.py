"""The protocols by which a detector is scored, and the peer that it is timed against."""

import numpy as np
from sklearn.metrics import f1_score

import poseseek as ps
from poseseek.io.datasets import LabelledRecordings
from poseseek.retrieval.methods import METHODS

RAT_STATES = ["aggression", "social", "nonsocial"]


def chosen(data, is_chosen):
    """The recordings for which is_chosen(position, name) holds, with their gestures."""
    kept = {n: each for at, (n, each) in enumerate(data.recordings.items()) if is_chosen(at, n)}
    return LabelledRecordings(kept, [each for each in data.gestures if each.recording in kept])


def sfinge3d_halves(data):
    return [chosen(data, lambda at, _, side=side: at % 2 == side) for side in (0, 1)]


def utkinect_halves(data):
    return [chosen(data, lambda _, name, side=side: int(name[1:3]) % 2 == side) for side in (0, 1)]


def rat_halves(data):
    """For training, and for testing."""
    return [chosen(data, lambda _, name, rest=rest: int(name) % 4 == rest) for rest in (1, 3)]


def delays(events, data):
    """For each live event that is a hit, the seconds from the gesture's end to its report."""
    return [
        (event.reported - gesture.stop) / data.recordings[event.recording].fps
        for event in events
        for gesture in data.gestures
        if (gesture.recording, gesture.label) == (event.recording, event.label)
        and min(event.stop, gesture.stop) - max(event.start, gesture.start)
        >= 0.3 * (max(event.stop, gesture.stop) - min(event.start, gesture.start))
    ]


def frame_labels(data, name, labels):
    """For each frame the place of its label, or -1."""
    found = np.full(len(data.recordings[name]), -1)
    for each in data.gestures:
        if each.recording == name and each.label in labels:
            found[each.start : each.stop] = labels.index(each.label)
    return found


def rat_f1(detector, test):
    """Macro F1 by frame over the three states, on the frames that have one."""
    columns = [list(detector.classes_).index(state) for state in RAT_STATES]
    truth = np.concatenate([frame_labels(test, name, RAT_STATES) for name in test.recordings])
    odds = np.concatenate([detector.predict_proba(each) for each in test.recordings.values()])
    return f1_score(truth[truth >= 0], odds[truth >= 0][:, columns].argmax(1), average="macro")


def freezing_f1(data, draw):
    """By frame, from three bouts and three stretches of other movement that are as long.

    It gives the F1 of the events, and of the frames whose probability is above a half.
    """
    [(name, mouse)] = data.recordings.items()
    truth, rng = frame_labels(data, name, ["freezing"]) == 0, np.random.default_rng(draw)
    marks = [data.gestures[at] for at in rng.choice(len(data.gestures), 3, replace=False)]
    while len(marks) < 6:
        length = marks[-3].stop - marks[-3].start
        start = int(rng.integers(len(mouse) - length))
        if not truth[start : start + length].any():
            marks.append(ps.Annotation(None, name, start, start + length))
    detector = ps.Detector().fit(mouse, marks, complete=False)
    rest, found = np.ones(len(mouse), bool), np.zeros(len(mouse), bool)
    for each in marks:
        rest[each.start : each.stop] = False
    for each in detector.detect(mouse):
        found[each.start : each.stop] = True
    by_frame = detector.predict_proba(mouse)[:, 0] > 0.5
    return [f1_score(truth[rest], each[rest]) for each in (found, by_frame)]


def without(data, labels):
    """The recordings with these gestures cut out, so that they are neither taught nor denied."""
    recordings, gestures = {}, []
    for name, recording in data.recordings.items():
        own = [each for each in data.gestures if each.recording == name]
        kept = np.ones(len(recording), bool)
        for each in own:
            kept[max(each.start - 5, 0) : each.stop + 5] &= each.label not in labels
        place = np.cumsum([0, *kept])
        recordings[name] = recording.replace(joints=recording.joints[kept])
        moved = [(e.label, *place[[e.start, min(e.stop, len(kept))]].tolist()) for e in own]
        gestures += [ps.Annotation(n, name, a, b) for n, a, b in moved if n not in labels and a < b]
    return LabelledRecordings(recordings, gestures)


def box_features(recording):
    """For every frame: the means of each feature over boxes of three sizes at several offsets,
    and its deviation over the two longer boxes."""
    values = np.nan_to_num(METHODS["motion"].described(recording).values[..., 0])
    reach = int(4 * recording.fps)
    padded = np.pad(values, ((reach, reach), (0, 0)), "edge").astype(np.float64)
    sums, squares = np.cumsum(padded, 0), np.cumsum(padded**2, 0)
    columns = []
    for seconds, boxes in (0.16, 5), (0.5, 5), (1.3, 3):
        width = max(1, round(seconds * recording.fps))
        means = ((sums[width:] - sums[:-width]) / width).astype(np.float32)
        kinds = [means]
        if seconds > 0.2:
            variances = (squares[width:] - squares[:-width]) / width - means**2
            kinds.append(np.sqrt(np.maximum(variances, 0), dtype=np.float32))
        for box in range(boxes):
            first = reach - width // 2 - 1 + (box - boxes // 2) * width
            columns += [each[first : first + len(values)] for each in kinds]
    return np.hstack(columns)
