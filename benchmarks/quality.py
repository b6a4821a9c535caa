"""How retrieval is scored: the protocols, average precision, and which matches are hits."""

import csv
from typing import NamedTuple

import numpy as np

import poseseek as ps
from poseseek.io.datasets import LabelledRecordings

_RANKS = 100
_LEAST_OVERLAP = 0.3


class Task(NamedTuple):
    """One search: the examples, what is searched, and the gestures that it should find."""

    examples: list
    recordings: list
    wanted: list


def utkinect_tasks(data, examples=1):
    """Each gesture against the other people's recordings.

    Further examples are the same gesture by the people next in turn, who are then left out too.
    """
    people = sorted({recording.person for recording in data.recordings.values()})
    tasks = []
    for gesture in data.gestures:
        first = people.index(data.recordings[gesture.recording].person)
        performers = [people[(first + turn) % len(people)] for turn in range(examples)]
        same = [other for other in data.gestures if other.label == gesture.label]
        clips = [gesture] + [
            next(other for other in same if data.recordings[other.recording].person == person)
            for person in performers[1:]
        ]
        others = {name: r for name, r in data.recordings.items() if r.person not in performers}
        wanted = [other for other in same if other.recording in others]
        tasks.append(Task([data.clip(clip) for clip in clips], list(others.values()), wanted))
    return tasks


def sfinge3d_tasks(data, dictionary, examples=1):
    """Every sixth clip of the dictionary against all recordings, with the next ones in turn."""
    return [
        Task(
            [clips[(first + 6 * turn) % len(clips)] for turn in range(examples)],
            list(data.recordings.values()),
            [gesture for gesture in data.gestures if gesture.label == label],
        )
        for label, clips in dictionary.items()
        for first in range(0, len(clips), 6)
    ]


def stream_tasks(data, examples=1):
    """Three queries a class by the first half of the people, in the other half's recordings."""
    people = sorted({recording.person for recording in data.recordings.values()})
    searched = [r for r in data.recordings.values() if r.person in people[len(people) // 2 :]][:64]
    names, tasks = {recording.name for recording in searched}, []
    for label in sorted({gesture.label for gesture in data.gestures}):
        same = [gesture for gesture in data.gestures if gesture.label == label]
        own = [g for g in same if data.recordings[g.recording].person in people[: len(people) // 2]]
        wanted = [gesture for gesture in same if gesture.recording in names]
        for first in range(0, 18, 6):
            clips = [data.clip(own[(first + 7 * turn) % len(own)]) for turn in range(examples)]
            tasks.append(Task(clips, searched, wanted))
    return tasks


def same_person_tasks(data):
    """Each gesture against its performer's other recordings."""
    tasks = []
    for gesture in data.gestures:
        own = data.recordings[gesture.recording]
        others = {
            n: r for n, r in data.recordings.items() if r.person == own.person and r is not own
        }
        wanted = [g for g in data.gestures if g.label == gesture.label and g.recording in others]
        if wanted:
            tasks.append(Task([data.clip(gesture)], list(others.values()), wanted))
    return tasks


def held_pose_tasks(data, dictionary):
    """The middles of SFINGE 3D's static gestures, in which the hand is held still."""
    static = {label: dictionary[label] for label in ("one", "two", "three", "four", "ok")}
    return [
        task._replace(examples=[clip[len(clip) // 2 - 11 : len(clip) // 2 + 11]])
        for task in sfinge3d_tasks(data, static)
        for clip in task.examples
    ]


def repetition_tasks(data, tasks, times):
    """In recordings that hold nothing but one gesture, `times` over; with 1, they are cut clips."""
    recordings, gestures = {}, {}
    for number, gesture in enumerate(data.gestures):
        clip, name = data.clip(gesture), str(number)
        # The body glides back to where it began in a fifth of the gesture's time.
        back = np.linspace(clip.joints[-1], clip.joints[0], len(clip) // 5 + 2)[1:-1]
        cycle = np.concatenate([clip.joints, back])
        joints = np.tile(cycle, (times, 1, 1))[: len(cycle) * times - len(back)]
        recordings[gesture] = clip.replace(joints=joints, name=name)
        starts = range(0, len(joints), len(cycle))
        gestures[gesture] = [
            ps.Annotation(gesture.label, name, at, at + len(clip)) for at in starts
        ]
    for examples, searched, wanted in tasks:
        names = {recording.name for recording in searched}
        chosen = [gesture for gesture in data.gestures if gesture.recording in names][::times]
        chosen = [gesture for gesture in chosen if gesture not in wanted] + wanted[::times]
        yield Task(
            examples,
            [recordings[gesture] for gesture in chosen],
            [each for gesture in wanted[::times] for each in gestures[gesture]],
        )


def flattened(data):
    """As a camera in front would see it."""
    flat = {name: r.replace(joints=r.joints[..., :2]) for name, r in data.recordings.items()}
    return LabelledRecordings(flat, data.gestures)


def overlap(a, b):
    """Intersection over union."""
    return (min(a.stop, b.stop) - max(a.start, b.start)) / (
        max(a.stop, b.stop) - min(a.start, b.start)
    )


def claims(matches, wanted):
    """For each match in turn, the gesture that it is the first to hit, or None."""
    unclaimed = {}
    for gesture in wanted:
        unclaimed.setdefault(gesture.recording, []).append(gesture)
    for match in matches:
        left = unclaimed.get(match.recording, [])
        hit = next((gesture for gesture in left if overlap(match, gesture) >= _LEAST_OVERLAP), None)
        if hit:
            left.remove(hit)
        yield hit


def average_precision(matches, wanted):
    hits = np.array([hit is not None for hit in claims(matches, wanted)], bool)
    precision = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    return precision[hits].sum() / min(len(wanted), _RANKS)


def mean_average_precision(tasks, **options):
    return float(np.mean([
        average_precision(ps.search(examples, recordings, k=_RANKS, **options), wanted)
        for examples, recordings, wanted in tasks
    ]))  # fmt: skip


def _scores(matches, wanted):
    hits = sum(hit is not None for hit in claims(matches, wanted))
    return hits / max(len(matches), 1), hits / len(wanted), 2 * hits / (len(matches) + len(wanted))


def precision_recall(tasks, **options):
    """Their means, and F1's, over searches for all occurrences. Finding nothing is precision 0."""
    scores = [
        _scores(ps.search(examples, recordings, k=None, max_distance="auto", **options), wanted)
        for examples, recordings, wanted in tasks
    ]
    return dict(zip(["precision", "recall", "F1"], np.mean(scores, 0).tolist(), strict=True))


def cut_out(task):
    """What is left of a task's recordings without its gestures and half a second on either side."""
    rest = []
    for recording in task.recordings:
        margin = round(recording.fps / 2)
        own = sorted((g.start, g.stop) for g in task.wanted if g.recording == recording.name)
        cuts = [0, *(end for a, b in own for end in (max(0, a - margin), b + margin)), None]
        rest += [recording[a:b] for a, b in zip(cuts[::2], cuts[1::2], strict=True)]
    return rest


def trade(tasks, sensitivities, **options):
    """By sensitivity, `precision_recall` and the mean count in what `cut_out` leaves."""
    options |= {"k": None, "sensitivity": max(sensitivities)}
    scores = []
    for task in tasks:
        found = ps.search(task.examples, task.recordings, **options)
        absent = ps.search(task.examples, cut_out(task), **options)
        scores.append([
            [
                *_scores([m for m in found if m.probability >= 1 - level], task.wanted),
                sum(m.probability >= 1 - level for m in absent),
            ]
            for level in sensitivities
        ])  # fmt: skip
    names = "precision", "recall", "F1", "reported_when_absent"
    return {
        level: dict(zip(names, means, strict=True))
        for level, means in zip(sensitivities, np.mean(scores, 0).tolist(), strict=True)
    }


def rated(tasks, **options):
    """(probability, whether it is a hit) for twice as many matches as a search should find."""
    pairs = []
    for examples, recordings, wanted in tasks:
        matches = ps.search(examples, recordings, k=2 * len(wanted), **options)
        hits = (hit is not None for hit in claims(matches, wanted))
        pairs += zip((match.probability for match in matches), hits, strict=True)
    return pairs


def rated_letters(alphabets):
    """As `rated`, with one match for each clip of the other alphabets."""
    pairs = []
    for name, own in alphabets.items():
        others = {(a, k): v for a, each in alphabets.items() if a != name for k, v in each.items()}
        letters = [letter for _, letter in others]
        for letter, query in own.items():
            best = {}
            for match in ps.search(query, list(others.values()), k=100):
                best.setdefault(
                    match.position, (match.probability, letters[match.position] == letter)
                )
            pairs += list(best.values())[: 2 * (len(alphabets) - 1)]
    return pairs


def rated_freezing(folder):
    """As `rated`, for each bout. A hit is a match in which the mouse mostly freezes."""
    mouse = ps.load(folder / "mouse.csv", fps=50)
    with (folder / "bouts.csv").open() as file:
        bouts = [Spotted("", int(row["start"]), int(row["stop"])) for row in csv.DictReader(file)]
    freezes = np.zeros(len(mouse))
    for bout in bouts:
        freezes[bout.start : bout.stop] = 1
    return [
        (match.probability, freezes[match.start : match.stop].mean() > 0.5)
        for bout in bouts
        for match in ps.search(mouse[bout.start : bout.stop], mouse, k=2 * len(bouts))
        if overlap(match, bout) <= 0
    ]


def calibration(pairs):
    """The share of hits in each fifth of the probabilities, and their mean distance from it."""
    probability, hit = np.array(pairs).T
    fifth = np.minimum(5 * probability, 4).astype(int)
    shares = {
        f"{at / 5:g} to {(at + 1) / 5:g}": f"{own.mean():.2f} of {len(own)}" if len(own) else ""
        for at in range(5)
        for own in [hit[fifth == at]]
    }
    error = np.abs(np.bincount(fifth, probability - hit)).sum() / len(hit)
    return shares | {"error": float(error)}


class Spotted(NamedTuple):
    recording: str
    start: int
    stop: int


def spotting(spotter, recordings, gestures):
    """(events, gestures, each hit's seconds from the gesture's marked end to its report)."""
    count, delays = 0, []
    for recording in recordings:
        events = spotter.push(recording) + spotter.flush()
        count += len(events)
        for label in {event.label for event in events}:
            own = [event for event in events if event.label == label]
            places = [Spotted(recording.name, event.start, event.stop) for event in own]
            hits = claims(places, [gesture for gesture in gestures if gesture.label == label])
            delays += [
                (e.reported - hit.stop) / recording.fps
                for e, hit in zip(own, hits, strict=True)
                if hit
            ]
    names = {recording.name for recording in recordings}
    return count, sum(gesture.recording in names for gesture in gestures), delays


def spotter_scores(trials, **options):
    """Pooled over (templates, recordings, gestures). Untaught gestures count as no gesture."""
    events, gestures, delays, seconds = 0, 0, [], 0
    for templates, recordings, labelled in trials:
        taught = [gesture for gesture in labelled if gesture.label in templates]
        counts = spotting(ps.Spotter(templates, **options), recordings, taught)
        events, gestures, delays = events + counts[0], gestures + counts[1], delays + counts[2]
        seconds += sum(recording.duration for recording in recordings)
    return {
        "precision": len(delays) / events,
        "recall": len(delays) / gestures,
        "F1": 2 * len(delays) / (events + gestures),
        "false_alarms_a_minute": 60 * (events - len(delays)) / seconds,
        "median_delay_s": float(np.median(delays)),
        "delay_of_9_in_10_s": float(np.quantile(delays, 0.9)),
    }


def sfinge3d_trials(data, dictionary, examples):
    """Sets of templates from the dictionary, over all recordings: six, or fewer large ones."""
    for first in range(0, 36, 6)[: max(1, min(6, 36 // examples))]:
        places = [(first + 6 * turn + turn // 6) % 36 for turn in range(examples)]
        templates = {label: [clips[at] for at in places] for label, clips in dictionary.items()}
        yield templates, list(data.recordings.values()), data.gestures


def sfinge3d_spotting(data, dictionary, examples, **options):
    return spotter_scores(sfinge3d_trials(data, dictionary, examples), **options)


def other_people_trials(data, examples):
    """Templates by every other person, spread over them, in the rest's recordings; and swapped."""
    people = sorted({recording.person for recording in data.recordings.values()})
    for teachers in people[::2], people[1::2]:
        shown = {}
        for gesture in data.gestures:
            if data.recordings[gesture.recording].person in teachers:
                shown.setdefault(gesture.label, []).append(data.clip(gesture))
        templates = {
            label: clips[:: max(1, len(clips) // examples)][:examples]
            for label, clips in shown.items()
        }
        rest = [each for each in data.recordings.values() if each.person not in teachers]
        yield templates, rest, data.gestures


def right_hand(sequence):
    """Cut out of a body, as `hand21`."""
    [hand] = (hand for hand in sequence.skeleton.anatomy.hands if hand.side == "right")
    places = [hand.joints[name] for name in ps.Skeleton.preset("hand21").joints]
    return sequence.replace(joints=sequence.joints[:, places], skeleton="hand21")


def each_letter(alphabets, change):
    return {name: {k: change(v) for k, v in own.items()} for name, own in alphabets.items()}


def handshape_top1(queries, recordings, **options):
    """By the query's alphabet, the share of searches of another whose best match is the letter."""
    return {
        name: float(np.mean([
            ps.search(query, letters, k=1, **options)[0].recording == letter
            for other, letters in recordings.items() if other != name
            for letter, query in own.items()
        ]))
        for name, own in queries.items()
    }  # fmt: skip


def handshape_accuracy(alphabets, **parameters):
    """By alphabet, the accuracy of a GestureClassifier that learned from the others."""
    scores = {}
    for name, own in alphabets.items():
        taught = [
            pair for other, each in alphabets.items() if other != name for pair in each.items()
        ]
        letters, clips = zip(*taught, strict=True)
        model = ps.GestureClassifier(**parameters).fit(clips, letters)
        scores[name] = float(model.score(list(own.values()), list(own)))
    return scores


def limb_hidden(sequence, rng, gestures):
    """An arm, a leg or a finger, for the middle third of each gesture."""
    parts = sequence.skeleton.anatomy.parts
    limbs = [p for p in parts if p.endswith((" arm", " leg")) or p in ps.pose.presets.FINGERS]
    joints = sequence.joints.copy()
    for gesture in gestures:
        if gesture.recording == sequence.name:
            third = (gesture.stop - gesture.start) // 3
            hidden = list(parts[rng.choice(limbs)])
            joints[gesture.start + third : gesture.stop - third, hidden] = np.nan
    return sequence.replace(joints=joints)


def joined(part, seed=0, per_stream=7):
    """Each person's clips in random order, end to end, as a LabelledRecordings.

    The hand glides from one clip to the next in half a second. A clip's gesture is the stretch that
    holds the middle 96% of its joints' squared speed, as the clips begin and end at rest.
    """
    clips, labels = part.clips, part.labels
    rng, recordings, gestures = np.random.default_rng(seed), {}, []
    for person in sorted({clip.person for clip in clips}):
        own = rng.permutation([at for at, clip in enumerate(clips) if clip.person == person])
        for first in range(0, len(own), per_stream):
            name, pieces = f"{person}/{first}", []
            for at in own[first : first + per_stream]:
                clip = clips[at]
                joints = clip.joints
                if pieces:
                    last = pieces[-1][-1]
                    joints = joints + (last.mean(0) - joints[0].mean(0))
                    pieces.append(np.linspace(last, joints[0], round(clip.fps / 2)))
                offset = sum(map(len, pieces))
                start, stop = moving_part(clip)
                gestures.append(ps.Annotation(str(labels[at]), name, offset + start, offset + stop))
                pieces.append(joints)
            recordings[name] = clip.replace(joints=np.concatenate(pieces), name=name)
    return LabelledRecordings(recordings, gestures)


def moving_part(clip):
    lag = 4  # frames, over which a sensor's jitter matters less
    steps = np.linalg.norm(clip.joints[lag:] - clip.joints[:-lag], axis=2).mean(1)
    travel = np.cumsum(np.nan_to_num(steps) ** 2)
    start, stop = np.searchsorted(travel, [0.02 * travel[-1], 0.98 * travel[-1]])
    return int(start), int(stop) + lag + 1
