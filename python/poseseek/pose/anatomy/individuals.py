"""Skeletons of several individuals, whose joints are named "1/nose", "2/nose" and so on."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, groupby, pairwise, starmap

from poseseek.pose.anatomy.anatomy import Anatomy, anatomy_of
from poseseek.pose.anatomy.kinds import Kind
from poseseek.pose.anatomy.words import places_by_name

_NUMBERED = re.compile(r"[1-4]/.+", re.DOTALL)


def numbered(individual: int, joint: str) -> str:
    """Such as "2/nose" for the individual 1, since `individual` counts from 0."""
    return f"{individual + 1}/{joint}"


def without_number(joint: str) -> str:
    return joint.partition("/")[2]


def individuals_among(joints: Sequence[str]) -> tuple[range, ...]:
    """The places of each individual's joints, or nothing if the skeleton is a single one's."""
    if not all(map(_NUMBERED.fullmatch, joints)):
        return ()
    runs = [(number, len(list(own))) for number, own in groupby(joint[0] for joint in joints)]
    if len(runs) < 2 or len(runs) > len(dict(runs)):
        return ()
    ends = [0, *accumulate(count for _, count in runs)]
    return tuple(starmap(range, pairwise(ends)))


class Several(Anatomy):
    """The anatomies of the individuals, side by side.

    A part or a joint, such as "right arm", is that of each of them. "2/right arm" is only the
    second's, and "2" is all of the second.
    """

    def __init__(self, joints: Sequence[str], kind: Kind | None, spans: tuple[range, ...]) -> None:
        super().__init__(joints, "other")
        self.individuals, self.hands = spans, ()
        self._members = [
            (joints[span.start][0], span.start, anatomy_of(_own_joints(joints, span), kind))
            for span in spans
        ]
        members = self._members
        kinds = {own.kind for _, _, own in members}
        self.kind = kinds.pop() if len(kinds) == 1 else "other"
        self.names = tuple(f"{number}/{name}" for number, _, own in members for name in own.names)
        self._places = places_by_name(self.names)
        self.sides = tuple(side for _, _, own in members for side in own.sides)
        self.twins = tuple(first + twin for _, first, own in members for twin in own.twins)
        self.regions = tuple(region for _, _, own in members for region in own.regions)
        self.main_parts = tuple(f"{n}/{part}" for n, _, own in members for part in own.main_parts)
        shared = dict.fromkeys(part for _, _, own in members for part in own.parts)
        self.parts = {part: self.joints_of(part) for part in shared}

    def joints_of(self, part: str) -> tuple[int, ...]:
        wanted, _, rest = str(part).partition("/")
        # By place and not by name, so that a query's first stays its first in every order.
        chosen = [each for at, each in enumerate(self._members, 1) if str(at) == wanted]
        places, errors = [], []
        for _, first, own in chosen or self._members:
            try:
                is_all = chosen and not rest
                found = range(len(own.names)) if is_all else own.joints_of(rest if chosen else part)
                places += [first + place for place in found]
            except ValueError as error:
                errors.append(error)
        if not places:
            raise errors[0]
        return tuple(places)


def _own_joints(joints: Sequence[str], span: range) -> tuple[str, ...]:
    return tuple(without_number(joints[place]) for place in span)


@lru_cache(maxsize=64)
def several_of(joints: tuple[str, ...], kind: Kind | None) -> Several | None:
    """None if the joints are those of a single individual."""
    spans = individuals_among(joints)
    return Several(joints, kind, spans) if spans else None
