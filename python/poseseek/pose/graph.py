"""The shape of a skeleton as a graph. Joints without a bone play no part."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from poseseek.pose.skeleton import Skeleton


def _routes(skeleton: Skeleton, source: int) -> dict[int, tuple[int, int]]:
    """For each joint that can be reached, nearest first: (bones away, the joint before it)."""
    neighbours = _neighbours(skeleton)
    routes, queue = {source: (0, source)}, [source]
    for joint in queue:
        for neighbour in neighbours[joint]:
            if neighbour not in routes:
                routes[neighbour] = routes[joint][0] + 1, joint
                queue.append(neighbour)
    return routes


@lru_cache(maxsize=16)
def _neighbours(skeleton: Skeleton) -> list[list[int]]:
    neighbours: list[list[int]] = [[] for _ in skeleton.joints]
    for start, end in skeleton.bones:
        neighbours[start].append(end)
        neighbours[end].append(start)
    return neighbours


def steps_from(skeleton: Skeleton, source: int) -> NDArray[np.int64]:
    """The bones between one joint and each other, or the number of joints where no path leads."""
    steps = np.full(len(skeleton.joints), len(skeleton.joints), np.int64)
    routes = _routes(skeleton, source)
    steps[list(routes)] = [bones for bones, _ in routes.values()]
    return steps


@lru_cache(maxsize=16)
def steps_between(skeleton: Skeleton) -> NDArray[np.int64]:
    """`steps_from` each joint."""
    return np.array([steps_from(skeleton, joint) for joint in range(len(skeleton.joints))])


def longest_path(skeleton: Skeleton) -> list[int]:
    """From end to end of the piece that holds the first bone; the longest way, in a tree."""
    end = list(_routes(skeleton, skeleton.bones[0][0]))[-1]
    routes = _routes(skeleton, end)
    path = [list(routes)[-1]]
    while path[-1] != end:
        path.append(routes[path[-1]][1])
    return path


def far_apart_joints(skeleton: Skeleton, most: int) -> list[int]:
    """The middle joint, and then each time the joint that is furthest from all those before."""
    path = longest_path(skeleton)
    chosen = [path[len(path) // 2]]
    with_bones = np.unique(skeleton.bones)
    away = np.full(len(with_bones), len(skeleton.joints))
    while len(chosen) < min(most, len(with_bones)):
        away = np.minimum(away, steps_from(skeleton, chosen[-1])[with_bones])
        chosen.append(int(with_bones[away.argmax()]))
    return chosen
