"""Fits the rule of retrieval/threshold.py, and prints its weights.

    python -m benchmarks.calibration

It reads POSESEEK_DATA. docs/benchmarks/search.md describes the tasks and what is minimised.
"""

import math
import os
import sys
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks import quality
from poseseek._core import judge
from poseseek.io import datasets
from poseseek.retrieval import threshold
from poseseek.retrieval.methods import METHODS
from poseseek.retrieval.options import Matching
from poseseek.retrieval.plan import Request
from poseseek.retrieval.ranking import Listing

# What one report costs where the gesture is absent, in F1, for other skeletons and for hands.
PRICES = 0.02, 0.006
# What it costs for the weights of those two to differ.
RIDGE = 0.003
# How sharply the smooth stand-in for "is reported" rises, and the weight of the log-loss beside it.
SHARPNESS, LOG_LOSS = 170, 0.1


def _labelled(tasks, *labels):
    return [task for task in tasks if task.wanted[0].label in labels]


def fitting_tasks(folder):
    """By name, the weight of a kind of search, its tasks, and any parts that it compares."""
    utkinect = datasets.load_utkinect(folder / "utkinect")
    sfinge3d = datasets.load_sfinge3d(folder / "sfinge3d")
    dictionary = datasets.load_sfinge3d_dictionary(folder / "sfinge3d")
    shrec17 = quality.joined(datasets.load_shrec17(folder / "shrec17", classes=28).train)
    # The benchmarks' queries are every sixth clip from the first, and these lie between them.
    others = {
        label: clips[2:] + clips[:2] + clips[4:] + clips[:4] for label, clips in dictionary.items()
    }
    bodies, hands = quality.utkinect_tasks(utkinect), quality.sfinge3d_tasks(sfinge3d, others)
    of_arms = _labelled(bodies, "waveHands", "clapHands", "push", "pull", "throw")
    return {
        "UTKinect": (1, bodies),
        "UTKinect, clips": (0.2, list(quality.repetition_tasks(utkinect, bodies[::7], 1))),
        "UTKinect, repeated": (0.4, list(quality.repetition_tasks(utkinect, bodies[::3], 4))),
        "SFINGE 3D, clips": (0.2, list(quality.repetition_tasks(sfinge3d, hands[::5], 1))),
        "SFINGE 3D, repeated": (0.4, list(quality.repetition_tasks(sfinge3d, hands[::3], 4))),
        "UTKinect, three": (1.2, quality.utkinect_tasks(utkinect, 3)[::3]),
        "UTKinect, 2D": (0.3, quality.utkinect_tasks(quality.flattened(utkinect))[::3]),
        "UTKinect, own": (0.2, quality.same_person_tasks(utkinect)[::3]),
        "SFINGE 3D": (2.5, hands),
        "SFINGE 3D, three": (3.5, quality.sfinge3d_tasks(sfinge3d, others, 3)),
        "SFINGE 3D, held": (0.2, quality.held_pose_tasks(sfinge3d, others)[::2]),
        # These weigh little, so they settle only the term that the others have no use for.
        "UTKinect, arms": (0.02, of_arms[::3], "arms"),
        "UTKinect, an arm": (0.03, of_arms[1::3], "right arm"),
        "SFINGE 3D, a finger": (0.02, _labelled(hands, "tap", "swipe_v", "swipe_o"), "index"),
        "SFINGE 3D, two": (0.02, _labelled(hands, "pinch", "ok", "tap"), "thumb", "index"),
        "SHREC'17": (0.5, quality.stream_tasks(shrec17)),
        "SHREC'17, three": (0.3, quality.stream_tasks(shrec17, 3)),
        "SHREC'17, own": (0.2, quality.same_person_tasks(shrec17)[::33]),
    }


def candidates(request, recordings, count):
    """The best matches, and for each its root, its example's terms and its other evidence."""
    listing, rows = Listing(recordings), []
    matches = listing.ranking(request, 1).take(count, math.inf)
    for match in matches:
        recording = recordings[match.position]
        joints, plan = recording.joints, listing.plan(request, recording.setup)
        [variant] = (each for each in plan.variants if each.example == match.example)
        evidence = judge.Evidence(plan.descriptor, variant.pattern)
        frames = max(variant.sequence.duration * recording.fps, 2)
        clips = [joints[first:stop] for first, stop in judge.excerpts(len(joints), frames)]
        own = threshold.calibration_of(request, variant)
        excess, *rest = judge.Calibration(*own, variant.lacking).survey(evidence, clips, frames)
        mean = own.ordinary + excess / max(1 - rest[-1], 1e-9)
        if len(own.shift) > 2 + len(rest):  # the method's present rule weighs the differences
            rest += evidence.differences(joints, match.start, match.stop)
        terms = threshold.example_terms(request, variant)
        rows.append((math.sqrt(max(match.distance, 0)), *terms, mean, *rest))
    return matches, rows


def gathered(kinds, method):
    """For each candidate: its row, and its task, whether it is a hit, and whether none can be."""
    rows, facts, tasks = [], [], []
    for weight, own, *parts in kinds.values():
        for task in own:
            request = Request.of(task.examples, Matching.of(method=method, parts=parts or None))
            matches, present = candidates(request, task.recordings, min(60, 8 * len(task.wanted)))
            _, absent = candidates(request, quality.cut_out(task), min(36, 4 * len(task.wanted)))
            hits = [hit is not None for hit in quality.claims(matches, task.wanted)]
            rows += present + absent
            facts += [(len(tasks), hit, False) for hit in hits]
            facts += [(len(tasks), False, True)] * len(absent)
            is_hand = task.examples[0].skeleton.kind == "hand"
            tasks.append((weight / len(own), len(task.wanted), is_hand))
    return np.array(rows), np.array(facts), np.array(tasks)


def fitted(rows, facts, tasks):
    """The rules for other skeletons and for hands."""
    task, hit, absent = facts.T
    present, weight, wanted = 1 - absent, tasks[:, 0] / tasks[:, 0].sum(), tasks[:, 1]
    each = weight[task] * present / np.bincount(task, present)[task]
    kind = tasks[task, 2].astype(int)
    price = np.take(PRICES, kind)
    root, terms, mean, rest = rows[:, 0], rows[:, 1:9], rows[:, 9], rows[:, 10:]
    # Whole skeletons, in recordings that are long and not crowded.
    measured = (present > 0) & (terms[:, 6] == 0) & (rest[:, 2] < 0.2) & (rest[:, 1] == 0)
    expected = np.linalg.lstsq(terms[measured, :3], mean[measured], rcond=None)[0]
    values = np.column_stack([terms, (mean - terms[:, :3] @ expected) * (1 - rest[:, 2]), rest])
    in_level = np.arange(values.shape[1]) < terms.shape[1]
    # Centred shifts leave a level that is right for a typical match, which the Spotter needs.
    centres = [np.r_[0, np.average(values[:, 1:], 0, each * (kind == k))] for k in (0, 1)]
    centres = np.array(centres) * (np.arange(values.shape[1]) != terms.shape[1])
    size = 0.05 / np.r_[1, np.maximum(values[:, 1:].std(0), 0.01)]
    values = (values - centres[kind]) * size

    def margins(weights):
        products = values * weights.reshape(2, -1)[kind]
        level, shift = products @ in_level, products @ ~in_level
        limited = shift.clip(-judge.MOST_DROP, judge.MOST_RAISE)
        return level + limited - root, limited == shift

    def log_loss(logits):
        return each @ (np.logaddexp(0, logits) - hit * logits)

    def loss(weights):
        margin, is_free = margins(weights)
        reported, logits = expit(SHARPNESS * margin), 45 * margin
        listed = np.bincount(task, reported * present) + wanted
        f1 = 2 * np.bincount(task, reported * hit) / listed
        gain = weight @ (f1 - np.bincount(task, price * reported * absent))
        slope = weight[task] * ((2 * hit - f1[task] * present) / listed[task] - price * absent)
        slope *= -SHARPNESS * reported * (1 - reported)
        slope += LOG_LOSS * 45 * each * (expit(logits) - hit)
        by_kind = np.array([slope * (kind == 0), slope * (kind == 1)])
        gradient = np.where(in_level, by_kind @ values, (by_kind * is_free) @ values)
        apart = np.subtract(*weights.reshape(2, -1)) * (np.arange(len(size)) > 0)
        gradient += 2 * RIDGE * np.array([apart, -apart])
        return LOG_LOSS * log_loss(logits) - gain + RIDGE * apart @ apart, gradient.ravel()

    start = np.linalg.lstsq((values * in_level)[hit > 0], root[hit > 0], rcond=None)[0]
    weights = minimize(loss, np.tile(start, 2), jac=True, method="BFGS").x
    margin = margins(weights)[0]
    rules = []
    for k, (own, centre) in enumerate(zip(weights.reshape(2, -1) * size, centres, strict=True)):
        steepness = 5 + int(np.argmin([log_loss(s * margin * (kind == k)) for s in range(5, 100)]))
        level, shift = own[in_level], np.r_[-own[~in_level] @ centre[~in_level], own[~in_level]]
        level[0] -= level @ centre[in_level]
        rounded = (tuple(np.round(each, 4).tolist()) for each in (level, expected, shift))
        rules.append(threshold.Rule(steepness, *rounded))
    return rules


if __name__ == "__main__":
    kinds = fitting_tasks(Path(os.environ["POSESEEK_DATA"]))
    for method in sys.argv[1:] or METHODS:
        rules = fitted(*gathered(kinds, method))
        print(f'"{method}": {tuple(rules)},')
