"""Several individuals as one sequence."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import permutations

import numpy as np

from poseseek.pose.anatomy.individuals import numbered, without_number
from poseseek.pose.joining import individual_skeletons, joined
from poseseek.pose.sequence import PoseSequence, as_sequences
from poseseek.pose.skeleton import Skeleton

# A search tries every order of them, and four have 24.
MOST_INDIVIDUALS = 4


def together(individuals: Iterable[PoseSequence]) -> PoseSequence:
    """Two to four people or animals who share their frames, as one sequence.

    A search then also compares how far apart they are, how they face and approach one another, and
    where they touch. The order in which they are listed makes no difference to it.

    Example:
        >>> import poseseek as ps
        >>> ann = ps.synthetic.perform([("wave", 1)]).recordings["synthetic"].replace(person="ann")
        >>> bo = ann.replace(joints=ann.joints + [1, 0, 0], person="bo")
        >>> pair = ps.together([ann, bo])
        >>> pair.person, pair.joints.shape[1:], pair.skeleton.joints[20]
        ('ann+bo', (40, 3), '2/pelvis')
    """
    listed = as_sequences(individuals, "the individuals")
    if not 2 <= len(listed) <= MOST_INDIVIDUALS:
        raise ValueError(f"expected 2 to {MOST_INDIVIDUALS} individuals, got {len(listed)}")
    if any(each.skeleton.anatomy.individuals for each in listed):
        raise ValueError("expected single individuals, got some who are together already")
    if len({(len(each), each.fps, each.dimensions, each.up) for each in listed}) > 1:
        raise ValueError(
            "the individuals must have the same frames, rate, dimensions and up axis, got "
            + " and ".join(map(repr, listed))
        )
    # A person and a dog always stand in one order, so only those of one kind can change places.
    listed.sort(key=lambda each: each.skeleton.kind)
    names = dict.fromkeys(each.name for each in listed if each.name is not None)
    people = [each.person for each in listed if each.person is not None]
    return listed[0].replace(
        joints=np.concatenate([each.joints for each in listed], axis=1),
        skeleton=joined(tuple(each.skeleton for each in listed)),
        name="+".join(names) or None,
        person="+".join(people) if len(people) == len(listed) else None,
        keep_zeros=True,
    )


@lru_cache(maxsize=64)
def orders_of(skeleton: Skeleton) -> list[Skeleton]:
    """A skeleton of several individuals, with those of one kind numbered in each way."""
    spans = skeleton.anatomy.individuals
    kinds = [own.kind for own in individual_skeletons(skeleton)]
    renamed = (
        [
            numbered(number, without_number(skeleton.joints[place]))
            for number, span in zip(order, spans, strict=True)
            for place in span
        ]
        for order in permutations(range(len(spans)))
        if [kinds[number] for number in order] == kinds
    )
    kind = skeleton.arguments().get("kind")
    return [Skeleton(joints, skeleton.bones, name=skeleton.name, kind=kind) for joints in renamed]


def in_every_order(sequence: PoseSequence) -> list[PoseSequence]:
    """The sequence with its individuals numbered in each way. A single individual has one way.

    The joints stay in their places, so only their names tell who is who.
    """
    if not sequence.skeleton.anatomy.individuals:
        return [sequence]
    return [sequence.replace(skeleton=skeleton) for skeleton in orders_of(sequence.skeleton)]
