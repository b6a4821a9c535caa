"""What the motion method measures on several individuals: each alone, and towards the others."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from poseseek.pose import Skeleton
from poseseek.pose.graph import longest_path
from poseseek.pose.joining import individual_skeletons
from poseseek.retrieval.methods.measurements import Link, Point, Recipe

# The share of the weight that lies between the individuals. Their own movements have the rest.
_BETWEEN = 0.5
# The joints that can stand for an individual's two ends, the best first.
_FRONTS = ("nose", "snout", "head", "neck", "middle_tip", "index_tip")
_BACKS = ("tail_base", "tail", "pelvis", "abdomen", "wrist", "palm")


class _Landmarks(NamedTuple):
    """Points of one individual, by their names in the whole skeleton."""

    centre: Point
    # What it touches others with, and where else it can be touched.
    feelers: list[Point]
    targets: list[Point]


def _landmarks(own: Skeleton, names: dict[str, str]) -> _Landmarks:
    def found(*joints: str) -> list[str]:
        return [names[joint] for joint in joints if joint in names]

    shoulders, hips = found("left_shoulder", "right_shoulder"), found("left_hip", "right_hip")
    if own.kind == "body" and (
        trunk := [(pair[0], pair[-1]) for pair in (shoulders, hips) if pair]
    ):
        limbs = found("left_wrist", "right_wrist", "left_ankle", "right_ankle")
        return _Landmarks(trunk[0], [*limbs], [*trunk])
    path = [own.anatomy.names[joint] for joint in longest_path(own)]
    front, back = found(*_FRONTS, path[0])[0], found(*_BACKS, path[-1])[0]
    if front == back:
        front, back = found(path[0], path[-1])
    return _Landmarks((front, back), [front], [(front, back), back])


def together_recipe(skeleton: Skeleton, recipes: Sequence[Recipe]) -> Recipe:
    """`recipes` has each individual's own. All are treated alike, whatever their order."""
    recipe = Recipe(skeleton, from_above=all(each.from_above for each in recipes))
    groups, landmarks = [], []
    individuals = zip(individual_skeletons(skeleton), skeleton.anatomy.individuals, strict=True)
    for (own, span), own_recipe in zip(individuals, recipes, strict=True):
        names = dict(zip(own.anatomy.names, skeleton.anatomy.names[span.start :], strict=False))
        weight = (1 - _BETWEEN) / len(recipes) / own_recipe.total_weight()
        groups.append(recipe.include(own_recipe, names, weight))
        landmarks.append(_landmarks(own, names))
    share = _BETWEEN / (len(recipes) * (len(recipes) - 1))
    for one, other in permutations(range(len(recipes)), 2):
        heading = recipe.groups[groups[other]].heading
        _add_towards(recipe, groups[one], landmarks[one], landmarks[other], heading, share)
    return recipe


def _add_towards(
    recipe: Recipe,
    group: int,
    ours: _Landmarks,
    theirs: _Landmarks,
    their_heading: Link | None,
    share: float,
) -> None:
    """Distance, facing, approach and contact, in the size and heading of one of the two."""
    between = [Link(ours.centre, theirs.centre, True)]
    touches = [
        Link(feeler, point, True)
        for feeler in ours.feelers
        for point in (*theirs.feelers, *theirs.targets)
    ]
    recipe.add("offset", between, group, nearness=0.25 * share)
    recipe.add("offset", touches, group, nearness=0.35 * share)
    recipe.add("direction", between, group, along=0.07 * share, side=0.07 * share)
    if their_heading:
        recipe.add("direction", [their_heading], group, along=0.06 * share)
    recipe.add("stretch", between, group, length=0.2 * share)
