"""How well search and the Spotter find labelled gestures in real data.

The figures are those of docs/benchmarks.md. A change that moves one must be meant to, and must
update that page.
"""

import numpy as np
import pytest

from benchmarks import quality

TOLERANCE = 0.005


@pytest.mark.parametrize(("options", "expected"), [({}, 0.721), ({"method": "paper"}, 0.405)])
def test_mean_average_precision_on_utkinect(utkinect, options, expected):
    found = quality.mean_average_precision(quality.utkinect_tasks(utkinect), **options)
    assert found == pytest.approx(expected, abs=TOLERANCE)


@pytest.mark.parametrize(("options", "expected"), [({}, 0.818), ({"method": "paper"}, 0.381)])
def test_mean_average_precision_on_sfinge3d(sfinge3d, sfinge3d_dictionary, options, expected):
    tasks = quality.sfinge3d_tasks(sfinge3d, sfinge3d_dictionary)
    found = quality.mean_average_precision(tasks, **options)
    assert found == pytest.approx(expected, abs=TOLERANCE)


def test_mean_average_precision_with_a_limb_hidden(utkinect, sfinge3d, sfinge3d_dictionary):
    rng = np.random.default_rng(0)
    for data, tasks, least in [
        (utkinect, quality.utkinect_tasks(utkinect), 0.65),
        (sfinge3d, quality.sfinge3d_tasks(sfinge3d, sfinge3d_dictionary), 0.70),
    ]:
        hidden = {n: quality.limb_hidden(r, rng, data.gestures) for n, r in data.recordings.items()}
        tasks = [t._replace(recordings=[hidden[r.name] for r in t.recordings]) for t in tasks]
        assert quality.mean_average_precision(tasks) >= least


@pytest.mark.parametrize(
    ("examples", "least", "most"), [(1, (0.58, 0.70), 5), (3, (0.66, 0.82), 4)]
)
def test_all_occurrences(utkinect, sfinge3d, sfinge3d_dictionary, examples, least, most):
    bodies = quality.utkinect_tasks(utkinect, examples)
    hands = quality.sfinge3d_tasks(sfinge3d, sfinge3d_dictionary, examples)
    for tasks, f1 in zip((bodies, hands), least, strict=True):
        found = quality.trade(tasks, [0.5])[0.5]
        assert found["F1"] >= f1
        assert found["reported_when_absent"] <= most


@pytest.mark.parametrize(("examples", "expected"), [(1, 0.73), (3, 0.89)])
def test_the_spotters_f1_on_sfinge3d(sfinge3d, sfinge3d_dictionary, examples, expected):
    found = quality.sfinge3d_spotting(sfinge3d, sfinge3d_dictionary, examples)
    assert found["F1"] == pytest.approx(expected, abs=TOLERANCE)
