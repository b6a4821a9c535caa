"""What a detector reads of a recording: the default method's features, pooled into steps.

cpp/core/detect/steps.hpp has the layout of a step's inputs.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import permutations, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek import _checks
from poseseek._checks import FloatArray
from poseseek._core import detect as _native
from poseseek._core.patterns import Component, Descriptor, MotionDescriptor, Quantity
from poseseek.description import Description
from poseseek.pose import PoseSequence, Setup, Skeleton
from poseseek.pose.anatomy.individuals import without_number
from poseseek.pose.graph import far_apart_joints
from poseseek.pose.joining import individual_skeletons
from poseseek.pose.naming import some_of
from poseseek.pose.presets import FINGERS
from poseseek.pose.transform import Places, on_skeleton, placements
from poseseek.retrieval.methods.base import joint_layout
from poseseek.retrieval.methods.measurements import Link, Program, Recipe, ends
from poseseek.retrieval.methods.recipes import recipe_for
from poseseek.retrieval.methods.together_recipe import together_recipe

Floats = NDArray[np.float32]

_NO_STATISTICS: Floats = np.zeros(0, np.float32)
# An input that hardly varies in training would otherwise magnify another day's noise.
_LEAST_DEVIATION = 0.1
_DEVIATION_OF_SHARES = 0.5
# A recording on another skeleton must have the joints for this much of the features' weight.
_LEAST_SHARED = 0.6
# Sets of features beside those of the body parts.
_WHOLE, _BETWEEN, _NEAR = "whole", "between", "near"
# Where individuals touch, the most telling first.
_CONTACTS = ("nose", "spine", "tail_base", "tail_mid", "left_wrist", "right_wrist", "left_hip")
_MOST_CONTACTS = 4


class Kinds(NamedTuple):
    """Masks over the inputs."""

    pose: NDArray[np.bool_]
    missing: NDArray[np.bool_]  # the share of a set of features that is missing
    overall: NDArray[np.bool_]  # how much a whole body, hand or animal moves


@dataclass(frozen=True, eq=False)
class Inputs:
    """It holds its own program, so that a saved detector outlives any change to the recipes.

    Attributes:
        rate: steps a second.
        sets: lists of features that are summarised. Of the first `moving` of them, which are
            rates or nearnesses, the mean magnitude is an input too.
        exchangeable: lists of inputs that measure the same on different individuals.
        centres, scales: what standardises each input; empty before `standardised`.
    """

    skeleton: Skeleton
    dimensions: int
    rate: float
    program: Program
    sets: list[list[int]]
    moving: int
    exchangeable: list[list[int]]
    centres: Floats = field(default_factory=_NO_STATISTICS.copy)
    scales: Floats = field(default_factory=_NO_STATISTICS.copy)

    @cached_property
    def native(self) -> _native.Inputs:
        return _native.Inputs(self.description())

    def description(self) -> Description:
        return {
            "features": sum(len(components) for *_, components in self.program.measurements),
            "sets": [{"members": each} for each in self.sets],
            "moving": self.moving,
            "centres": self.centres,
            "scales": self.scales,
            "exchangeable": [{"members": each} for each in self.exchangeable],
        }

    def source(self, up: str, fps: float) -> tuple[Descriptor, float]:
        """What the C++ core needs to read joints on this skeleton."""
        return _descriptor(self, up, fps), fps / self.rate

    def describe(self, joints: FloatArray, up: str, fps: float) -> Floats:
        """`(steps, inputs)`."""
        try:
            return self.native.describe(self.source(up, fps), joints)
        except OverflowError:
            raise _checks.overflow_error(joints, "a recording") from None

    def standardised(self, recordings: Iterable[PoseSequence], kinds: Kinds) -> "Inputs":
        """With the centres and scales of these recordings."""
        counts, sums, squares = totals = np.zeros((3, len(kinds.pose)))
        for each in recordings:
            values = self.describe(each.joints, each.up, each.fps)
            counts += np.count_nonzero(~np.isnan(values), axis=0)
            sums += np.nansum(values, 0, np.float64)
            squares += np.nansum(values * values, 0, np.float64)
        if not counts[~kinds.missing].any():
            raise ValueError("nobody is seen in any frame of the recordings")
        for places in self.exchangeable:
            totals[:, places] = totals[:, places].sum(1, keepdims=True)
        centres = np.where(kinds.missing, 0, sums / np.maximum(counts, 1))
        variances = squares / np.maximum(counts, 1) - centres**2
        variances[kinds.missing] = _DEVIATION_OF_SHARES**2
        # An input that was never seen has taught nothing, and so must stay at 0.
        scales = (counts > 0) / np.sqrt(variances + _LEAST_DEVIATION**2)
        return replace(self, centres=centres.astype(np.float32), scales=scales.astype(np.float32))

    def places_in(self, setup: Setup) -> Places | None:
        """For each of our joints its place in theirs, or None if the joints are the same."""
        if setup.dimensions != self.dimensions:
            raise ValueError(f"the detector reads {self.dimensions}D joints, got {setup}")
        return None if setup.skeleton.joints == self.skeleton.joints else _places(self, setup)

    def on_own_skeleton(self, recording: PoseSequence) -> PoseSequence:
        try:
            places = self.places_in(recording.setup)
        except ValueError as error:
            raise ValueError(f"{recording.name}: {error}") from None
        return recording if places is None else on_skeleton(recording, self.skeleton, places)

    def header(self) -> dict[str, Any]:
        points, groups, measurements, from_above = self.program
        return {
            "skeleton": self.skeleton.arguments(),
            "dimensions": self.dimensions,
            "rate": self.rate,
            "points": points,
            "groups": groups,
            "measurements": [
                [quantity.name, *link, [each.name for each in components]]
                for quantity, *link, components in measurements
            ],
            "from_above": from_above,
            "sets": self.sets,
            "moving": self.moving,
            "exchangeable": self.exchangeable,
        }

    @staticmethod
    def from_header(header: Mapping[str, Any], centres: Floats, scales: Floats) -> "Inputs":
        measurements = [
            (Quantity[quantity], start, end, group, [Component[each] for each in components])
            for quantity, start, end, group, components in header["measurements"]
        ]
        return Inputs(
            Skeleton(**header["skeleton"]),
            int(header["dimensions"]),
            _checks.positive_number(header["rate"], "the rate"),
            Program(header["points"], header["groups"], measurements, header["from_above"]),
            header["sets"],
            header["moving"],
            header["exchangeable"],
            centres,
            scales,
        )


@lru_cache(maxsize=64)
def _descriptor(inputs: Inputs, up: str, fps: float) -> Descriptor:
    layout = joint_layout(Setup(inputs.skeleton, inputs.dimensions, up, fps))
    return MotionDescriptor(layout, fps, *inputs.program, frozenset())


def _places(inputs: Inputs, setup: Setup) -> Places:
    ours, theirs = inputs.skeleton, setup.skeleton
    counts = [len(each.anatomy.individuals) or 1 for each in (ours, theirs)]
    if counts[0] != counts[1]:
        raise ValueError(
            f"the detector reads {counts[0]} individual(s) at a time, got {counts[1]}: use "
            "together or --together both in training and here, or in neither"
        )
    places, *others = placements(theirs, ours)
    if others or (ours.kind == "hand" and len(theirs.anatomy.hands) > len(ours.anatomy.hands)):
        raise ValueError(
            f"the detector reads {ours} and cannot tell which hand of {theirs} is which: pick "
            "the same joints as in training, with select or --pick"
        )
    features = recipe_for(ours, inputs.dimensions).features()
    lacking = np.array([place is None for place in places])
    if np.average(~features.needs[:, lacking].any(1), weights=features.weights) < _LEAST_SHARED:
        names = some_of(np.array(ours.joints)[lacking].tolist())
        raise ValueError(f"the detector reads {ours}, and {theirs} lacks too much of it: {names}")
    return places


def inputs_for(skeleton: Skeleton, dimensions: int, rate: float) -> tuple[Inputs, Kinds]:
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
    inputs = Inputs(skeleton, dimensions, rate, recipe.program(), listed, len(moving), exchangeable)
    return inputs, Kinds(pose, missing, overall)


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
