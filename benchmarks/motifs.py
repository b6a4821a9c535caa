"""How discovery is scored, and recordings whose idle movement is lively."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

import poseseek as ps
from poseseek.pose.labels import LabelledRecordings


def labels_of(matches, data):
    """For each match, the gesture with which its intersection over union is at least 0.3."""

    def overlap(match, gesture):
        shared = min(match.stop, gesture.stop) - max(match.start, gesture.start)
        return shared / (max(match.stop, gesture.stop) - min(match.start, gesture.start))

    labels = []
    for match in matches:
        own = [
            (overlap(match, g), g.label) for g in data.gestures if g.recording == match.recording
        ]
        share, label = max(own, default=(0, None))
        labels.append(label if share >= 0.3 else None)
    return labels


def gestures_found(motifs, data):
    """Those that are 70% of the best eight matches of a motif that has five or more."""
    found = set()
    for motif in motifs:
        best = labels_of(motif.matches[:8], data)
        [(label, count)] = Counter(best).most_common(1)
        if label is not None and len(best) >= 5 and count >= 0.7 * len(best):
            found.add(label)
    return found


def synthetic_takes(people, rates=(30,)):
    """Each performs every gesture once, in an order and at paces of their own."""
    rng, recordings, gestures = np.random.default_rng(0), {}, []
    for seed in range(people):
        order = rng.permutation(ps.synthetic.GESTURES).tolist()
        script = [(gesture, 2 ** rng.uniform(-0.3, 0.4)) for gesture in order]
        take = ps.synthetic.perform(script, seed=seed, name=str(seed), fps=rates[seed % len(rates)])
        recordings |= take.recordings
        gestures += take.gestures
    return LabelledRecordings(recordings, gestures)


def with_fidgeting(data, bend, travel, turn, seed=0):
    """Between the gestures, 3D recordings pause for 3 to 6 s longer, and move smoothly at random.

    Each bone bends by about `bend` radians and the whole turns by `turn`. It travels by `travel`
    times its own size.
    """
    rng, recordings, gestures = np.random.default_rng(seed), {}, []
    for name, recording in data.recordings.items():
        own = sorted((g for g in data.gestures if g.recording == name), key=lambda g: g.start)
        repeats = np.ones(len(recording), int)
        for before, after in pairwise(own):
            if after.start > before.stop:
                repeats[(before.stop + after.start) // 2] = rng.uniform(3, 6) * recording.fps
        moved = np.concatenate([[0], repeats.cumsum()]).tolist()
        own = [replace(g, start=moved[g.start], stop=moved[min(g.stop, len(repeats))]) for g in own]
        paused = recording.replace(joints=np.repeat(recording.joints, repeats, 0))
        recordings[name] = _fidgeting(paused, own, bend, travel, turn, rng)
        gestures += own
    return LabelledRecordings(recordings, gestures)


def _fidgeting(recording, gestures, bend, travel, turn, rng):
    fps, joints = recording.fps, recording.joints.astype(float)
    idle, margin = np.ones((len(joints), 1)), round(0.25 * fps)
    for gesture in gestures:
        idle[max(0, gesture.start - margin) : gesture.stop + margin] = 0
    idle = gaussian_filter1d(idle, 0.15 * fps, axis=0)

    def wandering():
        noise = gaussian_filter1d(
            rng.normal(size=(len(joints), 3)), 0.25 * fps, axis=0, mode="wrap"
        )
        return noise / noise.std()

    root = recording.skeleton.bones[0][0]
    size = np.linalg.norm(joints - joints[:, [root]], axis=2).max(1).mean()
    moved, turns = joints.copy(), {root: Rotation.from_rotvec(turn * idle * wandering())}
    moved[:, root] += travel * size * np.cumsum(np.gradient(wandering(), axis=0) * idle, 0)
    for start, end in recording.skeleton.bones:
        turns[end] = turns[start] * Rotation.from_rotvec(
            bend * (start != root) * idle * wandering()
        )
        moved[:, end] = moved[:, start] + turns[end].apply(joints[:, end] - joints[:, start])
    return recording.replace(joints=moved.astype(np.float32))
