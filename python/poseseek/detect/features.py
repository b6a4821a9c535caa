"""Chooses a detector's inputs for a skeleton: its features, and the sets that are summarised."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations, product
from typing import Any

import numpy as np

from poseseek._core.patterns import Component, Quantity
from poseseek.detect.inputs import InputMasks, Inputs
from poseseek.pose import Skeleton
from poseseek.pose.anatomy.individuals import without_number
from poseseek.pose.graph import far_apart_joints
from poseseek.pose.joining import individual_skeletons
from poseseek.pose.presets import FINGERS
from poseseek.retrieval.methods.measurements import Link, Recipe, ends
from poseseek.retrieval.methods.recipes import recipe_for
from poseseek.retrieval.methods.together_recipe import together_recipe

# Sets of features beside those of the body parts.
_WHOLE, _BETWEEN, _NEAR = "whole", "between", "near"
# Where individuals touch, the most telling first.
_CONTACTS = ("nose", "spine", "tail_base", "tail_mid", "left_wrist", "right_wrist", "left_hip")
_MOST_CONTACTS = 4


def inputs_for(skeleton: Skeleton, dimensions: int, rate: float) -> tuple[Inputs, InputMasks]:
    """The inputs for a skeleton, not yet standardised."""
    recipe = _recipe(skeleton, dimensions)
    is_pose = recipe.table.of(Quantity.direction, Quantity.offset)
    groups = [_group_name(recipe, skeleton, group) for group in range(len(recipe.groups))]
    # Inputs with the same name measure the same on different individuals.
    names: list[Any] = []
    sets: dict[tuple[bool, int, str], list[int]] = defaultdict(list)
    for quantity, link, group, components in recipe.measurements():
        owner, group_name = groups[group]
        joints = [joint for point in link[:2] if point for joint in ends(point)]
        relative = tuple(_relative_name(skeleton, owner, joint) for joint in joints)
        is_between = any(not is_own for is_own, *_ in relative)
        part = _BETWEEN if is_between else _part_of(recipe, link)
        for component in components:
            feature = len(names)
            names.append((quantity, relative, component, group_name))
            sets[bool(is_pose[feature]), group, part].append(feature)
            if not (is_pose[feature] or is_between):
                sets[False, group, _WHOLE].append(feature)
            if component == Component.nearness:
                sets[True, group, _NEAR].append(feature)
    moving = [key for key in sets if not key[0] or key[2] == _NEAR]
    keys = moving + [key for key in sets if key not in moving]
    features = len(names)
    for kind, own in ("missing", keys), ("moving", moving):
        names += [(kind, of_pose, groups[group][1], part) for of_pose, group, part in own]
    alike: dict[Any, list[int]] = defaultdict(list)
    for place, name in enumerate(names if skeleton.anatomy.individuals else ()):
        alike[name].append(place)
    pose, missing, overall = np.zeros((3, len(names)), bool)
    pose[:features] = is_pose
    missing[features : features + len(keys)] = True
    overall[features + len(keys) :] = [part == _WHOLE for *_, part in moving]
    exchangeable = [places for places in alike.values() if len(places) > 1]
    listed = [sets[key] for key in keys]
    inputs = Inputs(skeleton, dimensions, rate, recipe.program, listed, len(moving), exchangeable)
    return inputs, InputMasks(pose, missing, overall)


def _recipe(skeleton: Skeleton, dimensions: int) -> Recipe:
    """Search's own, with details that a network can weigh and a plain distance cannot."""
    if skeleton.anatomy.individuals:
        return _with_contacts(skeleton, dimensions)
    if skeleton.kind == "hand":
        return _with_fingertips(skeleton, dimensions)
    return recipe_for(skeleton, dimensions)


def _with_fingertips(skeleton: Skeleton, dimensions: int) -> Recipe:
    """Adds where each fingertip is, the index finger's path, and how the palm turns."""
    own, recipe, names = recipe_for(skeleton, dimensions), Recipe(skeleton), skeleton.anatomy.names
    first = recipe.include(own, dict(zip(names, names, strict=True)))
    groups = {hand.side: hand.group for hand in own.hands}
    axes = dict.fromkeys(("right", "up", "depth")[:dimensions], 1.0)
    for hand in skeleton.anatomy.hands:
        name = defaultdict(
            lambda: "?", {joint: names[place] for joint, place in hand.joints.items()}
        )
        knuckles, group = (name["index_mcp"], name["little_mcp"]), first + groups.get(hand.side, 0)
        recipe.add("offset", [Link(knuckles, name[f"{f}_tip"]) for f in FINGERS], group, **axes)
        recipe.add("velocity", [Link(None, name["index_tip"]), Link(*knuckles)], group, **axes)
    return recipe


def _with_contacts(skeleton: Skeleton, dimensions: int) -> Recipe:
    """Adds how near single joints of different individuals are.

    In close contact a tracker loses many joints, and those few distances are all that is left.
    """
    spans = skeleton.anatomy.individuals
    individuals = individual_skeletons(skeleton)
    recipe = together_recipe(skeleton, [recipe_for(own, dimensions) for own in individuals])
    contacts = []
    for own, span in zip(individuals, spans, strict=True):
        known = [own.anatomy.index(joint) for joint in _CONTACTS if joint in own.anatomy]
        chosen = list(dict.fromkeys([*known, *far_apart_joints(own, _MOST_CONTACTS)]))
        contacts.append([skeleton.anatomy.names[span[at]] for at in chosen[:_MOST_CONTACTS]])
    owners = [_group_name(recipe, skeleton, group) for group in range(len(recipe.groups))]
    for one, other in permutations(range(len(spans)), 2):
        group = next(at for at, (owner, name) in enumerate(owners) if owner == one and name)
        links = [Link(*pair, True) for pair in product(contacts[one], contacts[other])]
        recipe.add("offset", links, group, nearness=1)
    return recipe


def _part_of(recipe: Recipe, link: Link) -> str:
    part = recipe.anatomy.main_parts[recipe.ends_of(link)[1]]
    return without_number(part) or part


def _individual(skeleton: Skeleton, joint: str) -> int:
    place = skeleton.anatomy.index(joint)
    return next((n for n, span in enumerate(skeleton.anatomy.individuals) if place in span), 0)


def _relative_name(skeleton: Skeleton, owner: int, joint: str) -> tuple[bool, str, str]:
    """Whether a joint is the owner's, the kind of its individual, and its name there."""
    if not skeleton.anatomy.individuals:
        return True, skeleton.kind, joint
    number = _individual(skeleton, joint)
    return number == owner, individual_skeletons(skeleton)[number].kind, without_number(joint)


def _group_name(recipe: Recipe, skeleton: Skeleton, group: int) -> tuple[int, Sequence[Any]]:
    """The individual that a group belongs to, and a name that the others' like groups share."""
    joints = [recipe.anatomy.names[place] for place in recipe.size_joints(group)]
    owner = _individual(skeleton, joints[0]) if joints else 0
    return owner, tuple(sorted(_relative_name(skeleton, owner, joint) for joint in joints))
