"""A list of what the motion method measures on a skeleton (cpp/kernels/search/motion.hpp)."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from poseseek.pose import Skeleton
from poseseek.retrieval.features import Features

QUANTITIES = ("direction", "offset", "velocity", "stretch", "tilt")
PARTS = ("right", "up", "depth", "level", "length", "along", "side", "across")

# Between what a value differs by in two performances of a gesture and in unrelated frames. For a
# rate, this comes on top of the cost of standing still.
_CHARGES = {"direction": 0.2, "offset": 0.3, "velocity": 0.1, "stretch": 0.1, "tilt": 0.1}

# A joint's name, or two for the point between them.
Point = str | tuple[str, str]


class Link(NamedTuple):
    """The vector from `start` to `end`, or without a start the end's own position."""

    start: Point | None
    end: Point
    mutual: bool = False  # whether both ends count as moving, instead of the end alone


class Probe(NamedTuple):
    quantity: str
    link: Link
    weights: dict[str, float]  # by part


class Recipe:
    """Whatever names a joint that the skeleton lacks is left out."""

    def __init__(self, skeleton: Skeleton, from_above: bool = False) -> None:
        self.skeleton, self.from_above = skeleton, from_above
        self.rulers: list[tuple[Link, float]] = []
        self.heading: Link | None = None
        self._probes: dict[tuple[str, Link], dict[str, float]] = {}

    def possible(self, links: Iterable[Link]) -> list[Link]:
        return [link for link in links if all(j in self.skeleton for j in _joints(link))]

    def measure_size(self, links: Iterable[Link], usual: float) -> None:
        self.rulers += [(link, usual) for link in self.possible(links)]

    def add(self, quantity: str, links: list[Link], **weights: float) -> None:
        """Each part's weight is shared among the links."""
        for link in self.possible(links):
            for part, weight in weights.items():
                if self.heading or part not in ("along", "side", "across"):
                    self._probes.setdefault((quantity, link), {})[part] = weight / len(links)

    def probes(self) -> list[Probe]:
        """Those of pose first."""
        probes = [Probe(*key, weights) for key, weights in self._probes.items()]
        return sorted(probes, key=lambda probe: QUANTITIES.index(probe.quantity))

    def count(self, *quantities: str) -> int:
        """How many features measure these."""
        return sum(
            len(weights) for (kind, _), weights in self._probes.items() if kind in quantities
        )

    def ruler_joints(self) -> list[int]:
        return sorted({self.skeleton.index(j) for link, _ in self.rulers for j in _joints(link)})

    def features(self) -> Features:
        index = self.skeleton.index
        readings = [(probe, part) for probe in self.probes() for part in probe.weights]
        needs = np.zeros((len(readings), len(self.skeleton.joints)), bool)
        owners = []
        for row, ((_, link, _), part) in zip(needs, readings, strict=True):
            turned = self.heading if part in ("along", "side", "across") else None
            row[[index(joint) for each in (link, turned) if each for joint in _joints(each)]] = True
            moving = _joints(link if link.mutual else Link(None, link.end))
            owners.append([index(moving[0]), index(moving[-1])])
        return Features(
            np.array([probe.weights[part] for probe, part in readings]),
            np.array([_CHARGES[probe.quantity] for probe, _ in readings]),
            np.array(owners),
            needs,
            np.array([_range(probe.quantity, part) for probe, part in readings]),
        )


def _range(quantity: str, part: str) -> tuple[float, float]:
    if quantity != "stretch" and part in ("level", "length", "across"):
        return 0, {"direction": 1, "offset": 3.5}.get(quantity, 2.5)
    most = {"direction": 1, "offset": 2.4}.get(quantity, 2)
    return -most, most


def ends(point: Point) -> tuple[str, str]:
    return (point, point) if isinstance(point, str) else point


def _joints(link: Link) -> list[str]:
    return [joint for point in (link.start, link.end) if point for joint in ends(point)]
