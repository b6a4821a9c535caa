"""`suggest_threshold` applies or refuses the options that choose recordings."""

import pytest

import poseseek as ps
from poseseek import synthetic


@pytest.fixture(scope="module")
def takes():
    script = [(gesture, 1.0) for gesture in synthetic.GESTURES]
    return {
        name: synthetic.perform(script[seed:], seed=seed).recordings["synthetic"]
        for seed, name in enumerate(["a", "b"])
    }


@pytest.mark.parametrize("options", [{"exclude": ["a"]}, {"exclude": "a"}, {"include": ["b"]}])
def test_names_choose_the_recordings(takes, options):
    query = takes["a"][60:110]
    expected = ps.suggest_threshold(query, takes["b"], method="paper")
    assert ps.suggest_threshold(query, takes["a"], method="paper") != expected
    assert ps.suggest_threshold(query, takes, method="paper", **options) == expected
    swapped = {"a": takes["b"], "b": takes["a"]}
    assert ps.suggest_threshold(query, swapped, method="paper", **options) != expected


def test_what_cannot_be_applied_is_refused(takes):
    query = takes["a"][60:110]
    with pytest.raises(TypeError, match="where= needs"):
        ps.suggest_threshold(query, takes, where={"day": 1})
    with pytest.raises(TypeError, match="name must be text"):
        ps.suggest_threshold(query, takes, exclude=[0])
    with pytest.raises(ValueError, match="that have names"):
        ps.suggest_threshold(query, takes["a"].replace(name=None), exclude=["a"])
