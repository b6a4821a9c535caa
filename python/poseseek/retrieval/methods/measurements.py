"""Builds the list of what the motion method measures on a skeleton.

A measurement takes one quantity, such as the direction or the velocity, of the link between two
points. Each of its chosen components, such as `up`, becomes one feature. The quantities and
components are defined in cpp/kernels/search/motion.hpp, and `recipes.py` chooses among them.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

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
_NEED_A_HEADING = (Component.along, Component.side, Component.across)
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
    weights: dict[Component, float]


class Recipe:
    """The measurements for one skeleton. Links to joints that it lacks are left out.

    Attributes:
        from_above: whether 2D joints lie on the ground, instead of standing upright.
        size_bones: the links that give the body's size in each frame, with their usual lengths.
        heading: the link that gives the body's own horizontal axis, if there is one.
    """

    def __init__(self, skeleton: Skeleton, from_above: bool = False) -> None:
        self.anatomy, self.from_above = skeleton.anatomy, from_above
        self.size_bones: list[tuple[Link, float]] = []
        self.heading: Link | None = None
        self._weights: dict[tuple[Quantity, Link], dict[Component, float]] = {}

    def possible(self, links: Iterable[Link]) -> list[Link]:
        """The links whose joints the skeleton has."""
        return [link for link in links if all(j in self.anatomy for j in _joints(link))]

    def measure_size(self, links: Iterable[Link], usual: float) -> None:
        self.size_bones += [(link, usual) for link in self.possible(links)]

    def add(self, quantity: str, links: list[Link], **weights: float) -> None:
        """Measure a `Quantity` on each link, with a keyword for each wanted `Component`.

        A component's weight is shared equally among the links, including those left out.
        """
        for link in self.possible(links):
            for name, weight in weights.items():
                component = Component[name]
                if self.heading or component not in _NEED_A_HEADING:
                    chosen = self._weights.setdefault((Quantity[quantity], link), {})
                    chosen[component] = weight / len(links)

    def measurements(self) -> list[Measurement]:
        """In the order of their features, which puts pose before motion."""
        unsorted = [Measurement(*key, weights) for key, weights in self._weights.items()]
        return sorted(unsorted, key=lambda measurement: measurement.quantity.value)

    def count(self, *quantities: str) -> int:
        """How many features measure these quantities."""
        wanted = [Quantity[name] for name in quantities]
        return sum(len(weights) for (kind, _), weights in self._weights.items() if kind in wanted)

    def size_joints(self) -> list[int]:
        """The joints on which the body's measured size depends."""
        names = (joint for link, _ in self.size_bones for joint in _joints(link))
        return sorted(set(map(self.anatomy.index, names)))

    def features(self) -> Features:
        index = self.anatomy.index
        features = [(each, component) for each in self.measurements() for component in each.weights]
        needs = np.zeros((len(features), len(self.anatomy.names)), bool)
        owners = []
        for row, ((_, link, _), component) in zip(needs, features, strict=True):
            row[list(map(index, _joints(link)))] = True
            if self.heading and component in _NEED_A_HEADING:
                row[list(map(index, _joints(self.heading)))] = True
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
    if quantity != Quantity.stretch and component in _NEVER_NEGATIVE:
        return 0, {Quantity.direction: 1, Quantity.offset: 3.5}.get(quantity, 2.5)
    most = {Quantity.direction: 1, Quantity.offset: 2.4}.get(quantity, 2)
    return -most, most


def ends(point: Point) -> tuple[str, str]:
    """The two joints between which a point lies."""
    return (point, point) if isinstance(point, str) else point


def _joints(link: Link) -> list[str]:
    return [joint for point in (link.start, link.end) if point for joint in ends(point)]
