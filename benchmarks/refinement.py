"""How refinement is scored, with a simulated user.

`python -m benchmarks.refinement` fits the weights in poseseek/detect/refinement/learner.py.
"""

import os
from pathlib import Path
from unittest import mock

import numpy as np

import poseseek as ps
from benchmarks import quality
from poseseek.detect.refinement.learner import Learner
from poseseek.io import datasets

_DEPTH, _RANKS = 200, 100


def _place(match):
    return match.position, match.start, match.stop


def marked(matches, wanted, rounds):
    """The result of each round, in which a user rightly marks that many more of the first."""
    seen = set()
    for count in rounds:
        verdicts = zip(matches, quality.claims(matches, wanted), strict=True)
        new = [(match, hit) for match, hit in verdicts if _place(match) not in seen][:count]
        seen.update(_place(match) for match, _ in new)
        accepted = [match for match, hit in new if hit]
        matches = ps.refine(matches, accepted, [match for match, hit in new if not hit])
        yield matches


def f1(matches, wanted):
    probable = [match for match in matches if match.probability >= 0.5]
    hits = sum(hit is not None for hit in quality.claims(probable, wanted))
    return 2 * hits / (len(probable) + len(wanted))


def scores(tasks, **options):
    """Mean average precision, and F1 of the matches with a probability of at least 0.5."""
    rows = []
    for examples, recordings, wanted in tasks:
        matches = ps.search(examples, recordings, k=_DEPTH, **options)
        lists = [matches, ps.refine(matches), *marked(matches, wanted, (10, 10))]
        precisions = [quality.average_precision(each[:_RANKS], wanted) for each in lists]
        rows.append(precisions + [f1(each, wanted) for each in lists])
    stages = ["search", "no marks", "10 marks", "20 marks"]
    names = stages + [f"F1, {stage}" for stage in stages]
    return dict(zip(names, np.mean(rows, 0).tolist(), strict=True))


def scores_of_all_occurrences(tasks):
    """F1 if the user sees and marks only the probable matches, which may run out before 20."""
    rows = []
    for examples, recordings, wanted in tasks:
        matches = ps.search(examples, recordings, k=None, max_distance="auto")
        [few], [_, many] = marked(matches, wanted, [2]), marked(matches, wanted, (10, 10))
        marks = len(many.feedback.accepted) + len(many.feedback.rejected)
        rows.append([*(f1(each, wanted) for each in (matches, few, many)), marks])
    names = ["search", "2 marks", "up to 20 marks", "marks made"]
    return dict(zip(names, np.mean(rows, 0).tolist(), strict=True))


def shrec17_tasks(part, queries=2):
    """Clips by every fourth person, against streams that are joined from the others' clips."""
    rng, people = np.random.default_rng(0), part.people
    asks = np.isin(people, np.unique(people)[::4])
    tasks, labels = [], np.unique(part.labels)
    kept = np.concatenate(
        [rng.permutation(np.flatnonzero(~asks & (part.labels == label)))[:20] for label in labels]
    )
    data = quality.joined(part.subset(kept))
    for label in labels:
        wanted = [gesture for gesture in data.gestures if gesture.label == label]
        for at in rng.permutation(np.flatnonzero(asks & (part.labels == label)))[:queries]:
            clip = part.clips[at][slice(*quality.moving_part(part.clips[at]))]
            tasks.append(quality.Task([clip], list(data.recordings.values()), wanted))
    return tasks


def halves(utkinect, sfinge3d, dictionary, shrec17):
    """By data set, the tasks that chose the settings and those that did not."""
    people = quality.utkinect_tasks(utkinect)
    is_odd = [int(task.examples[0].name[1:3]) % 2 for task in people]
    hands = quality.sfinge3d_tasks(sfinge3d, dictionary)
    return {
        "UTKinect": [
            [task for task, odd in zip(people, is_odd, strict=True) if odd == wanted]
            for wanted in (1, 0)
        ],
        "SFINGE 3D": [hands[::2], hands[1::2]],
        "SHREC'17": [shrec17_tasks(shrec17.train), shrec17_tasks(shrec17.test)],
    }


def cues_and_hits(task, rounds):
    """Once a match is accepted: each round's cues of the candidates, and which are right."""
    seen, original = [], Learner.cues

    def spy(self, candidates, vectors):
        seen.append(([each.view.match for each in candidates], original(self, candidates, vectors)))
        return seen[-1][1]

    examples, recordings, wanted = task
    with mock.patch.object(Learner, "cues", spy):
        for refined in marked(ps.search(examples, recordings, k=_DEPTH), wanted, rounds):
            claims = zip(refined, quality.claims(refined, wanted), strict=True)
            hits = {_place(match) for match, hit in claims if hit}
            for matches, cues in seen if refined.feedback.accepted else ():
                yield cues, [_place(match) in hits for match in matches]
            seen.clear()


def fitted_weights(tasks):
    from sklearn.linear_model import LogisticRegression

    cues, hits = zip(*(e for task in tasks for e in cues_and_hits(task, (2, 8, 10))), strict=True)
    model = LogisticRegression(C=100, fit_intercept=False, max_iter=1000)
    return model.fit(np.concatenate(cues), np.concatenate(hits)).coef_[0]


if __name__ == "__main__":
    folder = Path(os.environ["POSESEEK_DATA"])
    sets = halves(
        datasets.load_utkinect(folder / "utkinect"),
        datasets.load_sfinge3d(folder / "sfinge3d"),
        datasets.load_sfinge3d_dictionary(folder / "sfinge3d"),
        datasets.load_shrec17(folder / "shrec17"),
    )
    print(fitted_weights([task for used, _ in sets.values() for task in used]).round(2))
