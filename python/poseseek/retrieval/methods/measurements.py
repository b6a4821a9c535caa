"""Builds the list of what the motion method measures on a skeleton.

A measurement takes one quantity, such as the direction or the velocity, of the link between two
points. Each of its chosen components, such as `up`, becomes one feature. The quantities and
components are defined in cpp/kernels/search/motion.hpp, and `recipes.py` chooses among them.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._core.patterns import Component, Quantity
from poseseek.pose import Skeleton
from poseseek.retrieval.methods.base import Features

# Each lies between what a value differs by in two performances of a gesture and in unrelated
# frames. For a rate, it comes on top of the cost of standing still.
_MISSING_COSTS = {
    Quantity.direction: 0.2,
    Quantity.offset: 0.3,
    Quantity.velocity: 0.1,
    Quantity.stretch: 0.1,
    Quantity.tilt: 0.1,
}
_NO_POINT = -1
_NEED_A_HEADING = (Component.along, Component.side, Component.across)
_IN_OWN_AXES = {Component.right: Component.along, Component.depth: Component.side}
_NEVER_NEGATIVE = (Component.horizontal, Component.length, Component.across)

# A joint's standard name, or two for the point between them.
Point = str | tuple[str, str]


class Link(NamedTuple):
    """The vector from `start` to `end`, or without a start the end's own position."""

    start: Point | None
    end: Point
    mutual: bool = False  # whether both ends count as moving, instead of the end alone


class Measurement(NamedTuple):
    quantity: Quantity
    link: Link
    group: int
    weights: dict[Component, float]


@dataclass
class Group:
    """A body, a hand or an animal, which gives its measurements their unit and their axis.

    Attributes:
        size_bones: the links that give its size in each frame, with their usual lengths.
        heading: the link that gives its own horizontal axis, if there is one.
    """

    size_bones: list[tuple[Link, float]] = field(default_factory=list)
    heading: Link | None = None


class FeatureTable(NamedTuple):
    """What each of a recipe's features is."""

    quantities: NDArray[np.intp]
    components: NDArray[np.intp]
    groups: NDArray[np.intp]

    def of(self, *kinds: Quantity | Component) -> NDArray[np.bool_]:
        """For each feature, whether it is any of these."""
        found = np.zeros(len(self.groups), bool)
        for kind in kinds:
            found |= (
                self.quantities if isinstance(kind, Quantity) else self.components
            ) == kind.value
        return found


class Program(NamedTuple):
    """A recipe in numbers, as `MotionDescriptor` takes it. Links join places in `points`."""

    points: list[list[int]]
    groups: list[tuple[list[tuple[int, int, float]], tuple[int, int]]]
    measurements: list[tuple[Quantity, int, int, int, list[Component]]]
    from_above: bool


class IncludedHand(NamedTuple):
    """A hand that is part of a larger skeleton. Joints have that skeleton's standard names."""

    group: int
    side: str
    joints: tuple[str, ...]  # its own, without the body's wrist
    body: dict[str, str]  # the other joints of its owner, by the names that they have alone


class Recipe:
    """The measurements for one skeleton. Links to joints that it lacks are left out.

    Attributes:
        from_above: whether 2D joints lie on the ground, instead of standing upright.
        groups: the recipe's own, which may stay empty, and then those that were included.
        hands: the groups whose weights depend on the example, as `attention.py` decides.
    """

    def __init__(self, skeleton: Skeleton, from_above: bool = False) -> None:
        self.anatomy, self.from_above = skeleton.anatomy, from_above
        self.groups = [Group()]
        self.hands: list[IncludedHand] = []
        self._weights: dict[tuple[Quantity, Link, int], dict[Component, float]] = {}

    def possible(self, links: Iterable[Link]) -> list[Link]:
        """The links whose joints the skeleton has."""
        return [link for link in links if all(j in self.anatomy for j in _joints(link))]

    def measure_size(self, links: Iterable[Link], usual: float) -> None:
        self.groups[0].size_bones += [(link, usual) for link in self.possible(links)]

    def add(self, quantity: str, links: list[Link], group: int = 0, /, **weights: float) -> None:
        """Measure a `Quantity` on each link, with a keyword for each wanted `Component`.

        A component's weight is shared equally among the links, including those left out. The
        links may join any points, and are measured by the size and heading of `group`.
        """
        for link in self.possible(links):
            for name, weight in weights.items():
                component = Component[name]
                if self.groups[group].heading or component not in _NEED_A_HEADING:
                    chosen = self._weights.setdefault((Quantity[quantity], link, group), {})
                    chosen[component] = weight / len(links)

    def include(self, other: "Recipe", names: Mapping[str, str], weight: float = 1) -> int:
        """Add all that the recipe of a part measures, with its weights times `weight`.

        `names` gives, for each standard name in the part, the one in this skeleton. Returns the
        number that the part's first group has here. Its other groups follow.
        """
        first = len(self.groups)
        for group in other.groups:
            size_bones = [(_renamed(link, names), usual) for link, usual in group.size_bones]
            self.groups.append(Group(size_bones, group.heading and _renamed(group.heading, names)))
        for quantity, link, number, weights in other.measurements():
            scaled = {component: weight * share for component, share in weights.items()}
            self._weights[quantity, _renamed(link, names), first + number] = scaled
        for number, side, joints, body in other.hands:
            owner = {name: names[there] for name, there in body.items()}
            fingers = tuple(names[joint] for joint in joints)
            self.hands.append(IncludedHand(first + number, side, fingers, owner))
        return first

    def turn_with(self, group: int, heading: Link) -> None:
        """Also take along and beside a heading what a group measures in the sensor's axes."""
        self.groups[group].heading = heading
        for (_, _, number), weights in self._weights.items():
            if number == group:
                weights |= {own: weights[c] for c, own in _IN_OWN_AXES.items() if c in weights}

    def ends_of(self, link: Link) -> tuple[int, int]:
        """The places of a link's first and last joint."""
        joints = _joints(link)
        return self.anatomy.index(joints[0]), self.anatomy.index(joints[-1])

    def measurements(self) -> list[Measurement]:
        """In the order of their features, which puts pose before motion."""
        unsorted = [Measurement(*key, weights) for key, weights in self._weights.items()]
        return sorted(unsorted, key=lambda measurement: measurement.quantity.value)

    @cached_property
    def program(self) -> Program:
        """For the core, at any frame rate. Like `table`, only for a finished recipe."""
        points: dict[Point, int] = {}

        def numbered(link: Link) -> tuple[int, int]:
            start = _NO_POINT if link.start is None else points.setdefault(link.start, len(points))
            return start, points.setdefault(link.end, len(points))

        groups = [
            (
                [(*numbered(link), usual) for link, usual in group.size_bones],
                numbered(group.heading) if group.heading else (_NO_POINT, _NO_POINT),
            )
            for group in self.groups
        ]
        measurements = [
            (quantity, *numbered(link), group, list(weights))
            for quantity, link, group, weights in self.measurements()
        ]
        places = [[self.anatomy.index(joint) for joint in ends(point)] for point in points]
        return Program(places, groups, measurements, self.from_above)

    def total_weight(self) -> float:
        """Without that of the hands on a body, which depends on the example."""
        on_a_body = self.hands_on_a_body()
        shares = (w for (*_, group), w in self._weights.items() if group not in on_a_body)
        return sum(sum(weights.values()) for weights in shares)

    def hands_on_a_body(self) -> list[int]:
        """Their groups."""
        return [hand.group for hand in self.hands if self.groups[hand.group].heading]

    @cached_property
    def table(self) -> FeatureTable:
        """It is made once, so only a finished recipe may be asked."""
        rows = [
            (each.quantity.value, component.value, each.group)
            for each in self.measurements()
            for component in each.weights
        ]
        return FeatureTable(*np.array(rows, np.intp).reshape(-1, 3).T)

    def size_joints(self, group: int) -> list[int]:
        """The joints on which a group's measured size depends."""
        names = (joint for link, _ in self.groups[group].size_bones for joint in _joints(link))
        return sorted(set(map(self.anatomy.index, names)))

    def features(self) -> Features:
        index = self.anatomy.index
        features = [(each, component) for each in self.measurements() for component in each.weights]
        needs = np.zeros((len(features), len(self.anatomy.names)), bool)
        owners = []
        for row, ((_, link, group, _), component) in zip(needs, features, strict=True):
            row[list(map(index, _joints(link)))] = True
            if (heading := self.groups[group].heading) and component in _NEED_A_HEADING:
                row[list(map(index, _joints(heading)))] = True
            moving = _joints(link if link.mutual else Link(None, link.end))
            owners.append([index(moving[0]), index(moving[-1])])
        return Features(
            np.array([each.weights[component] for each, component in features]),
            np.array([_MISSING_COSTS[each.quantity] for each, _ in features]),
            np.array(owners),
            needs,
            np.array([_usual_range(each.quantity, component) for each, component in features]),
        )


def _usual_range(quantity: Quantity, component: Component) -> tuple[float, float]:
    if component == Component.nearness:
        return 0, 1
    if quantity != Quantity.stretch and component in _NEVER_NEGATIVE:
        return 0, {Quantity.direction: 1, Quantity.offset: 3.5}.get(quantity, 2.5)
    most = {Quantity.direction: 1, Quantity.offset: 2.4}.get(quantity, 2)
    return -most, most


def ends(point: Point) -> tuple[str, str]:
    """The two joints between which a point lies."""
    return (point, point) if isinstance(point, str) else point


def _renamed(link: Link, names: Mapping[str, str]) -> Link:
    def point(old: Point) -> Point:
        return names[old] if isinstance(old, str) else (names[old[0]], names[old[1]])

    return Link(None if link.start is None else point(link.start), point(link.end), link.mutual)


def _joints(link: Link) -> list[str]:
    return [joint for point in (link.start, link.end) if point for joint in ends(point)]
