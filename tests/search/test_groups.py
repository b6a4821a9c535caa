"""A recipe that includes others measures each part as it does alone."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import poseseek as ps
from poseseek._core.patterns import Quantity
from poseseek.retrieval.methods import motion
from poseseek.retrieval.methods.measurements import Link, Recipe
from poseseek.retrieval.methods.recipes import recipe_for
from tests.search.test_motion import MOUSE, features, wander


def test_each_group_has_its_own_size_and_heading(isa, monkeypatch):
    small, large = wander(MOUSE, 200), wander(ps.Skeleton.preset("coco17"), 200, seed=1)
    large.joints[:] *= 40
    alone = [features(small), features(large)]
    names = [f"point{number}" for number in range(25)]
    skeleton = ps.Skeleton(names, [(0, 1)])
    recipe, groups = Recipe(skeleton), []
    for part, own in (small, names[:8]), (large, names[8:]):
        mapping = dict(zip(part.skeleton.anatomy.names, own, strict=True))
        groups.append(recipe.include(recipe_for(part.skeleton, 3), mapping, 0.5))
    recipe.add("offset", [Link("point0", "point8")], length=1)
    recipe.measure_size([Link("point8", "point9")], 1)
    recipe.add("offset", [Link("point0", "point8")], groups[1], length=1)
    monkeypatch.setattr(motion, "recipe_for", lambda *_: recipe)
    joints = np.hstack([small.joints, large.joints])
    found, of = features(small.replace(joints=joints, skeleton=skeleton)), recipe.table.groups

    assert_array_equal(found[:, of == groups[0]], alone[0])
    joining = np.flatnonzero(recipe.table.of(Quantity.offset))[-1]
    assert_array_equal(found[:, (of == groups[1]) & (np.arange(len(of)) != joining)], alone[1])
    apart, unit = (np.linalg.norm(joints[:, 8] - joints[:, end], axis=1) for end in (0, 9))
    assert_allclose(found[:, of == 0][:, 0], apart / unit, rtol=1e-5)
    weights = recipe.features().weights[of == groups[0]]
    assert_allclose(weights, recipe_for(MOUSE, 3).features().weights / 2)
