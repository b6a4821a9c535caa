"""Several individuals are classified with the liveliest first, however they were listed."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from poseseek._core import classify as _core
from poseseek.description import Description
from poseseek.pose import PoseSequence, Skeleton
from poseseek.pose.together import orders_of


@lru_cache(maxsize=64)
def _numbers(skeleton: Skeleton) -> NDArray[np.int64]:
    """(orders, joints): the number from 0 that each joint's individual has in each order."""
    spans, orders = skeleton.anatomy.individuals, orders_of(skeleton)
    numbers = np.zeros((len(orders), len(skeleton.joints)), np.int64)
    for own, order in zip(numbers, orders, strict=True):
        for number, span in enumerate(sorted(spans, key=lambda span: order.joints[span.start])):
            own[span] = number
    return numbers


def liveliest_first(clip: PoseSequence) -> PoseSequence:
    """The joints stay in their places, so only their names tell who is who."""
    if not clip.skeleton.anatomy.individuals:
        return clip
    order = _core.liveliest_order(clip.joints, _numbers(clip.skeleton))
    return clip.replace(skeleton=orders_of(clip.skeleton)[order])


def description_of_orders(skeleton: Skeleton) -> Description:
    """With which the C library does the same, and then puts the joints back on the skeleton."""
    if not skeleton.anatomy.individuals:
        return {"numbers": [], "places": []}
    places = [order.anatomy.places_of(skeleton.anatomy) for order in orders_of(skeleton)]
    if any(None in own for own in places):
        raise ValueError("individuals of one kind must have the same joints to change places")
    return {"numbers": _numbers(skeleton), "places": np.array(places)}
