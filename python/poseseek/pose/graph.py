"""The shape of a skeleton as a graph. Joints without a bone play no part."""

from poseseek.pose.skeleton import Skeleton


def _routes(skeleton: Skeleton, source: int) -> dict[int, tuple[int, int]]:
    """For each joint that can be reached, nearest first: (bones away, the joint before it)."""
    neighbours: dict[int, list[int]] = {}
    for start, end in skeleton.bones:
        neighbours.setdefault(start, []).append(end)
        neighbours.setdefault(end, []).append(start)
    routes, queue = {source: (0, source)}, [source]
    for joint in queue:
        for neighbour in neighbours[joint]:
            if neighbour not in routes:
                routes[neighbour] = routes[joint][0] + 1, joint
                queue.append(neighbour)
    return routes


def longest_path(skeleton: Skeleton) -> list[str]:
    """From end to end of the piece that holds the first bone; the longest way, in a tree."""
    end = list(_routes(skeleton, skeleton.bones[0][0]))[-1]
    routes = _routes(skeleton, end)
    path = [list(routes)[-1]]
    while path[-1] != end:
        path.append(routes[path[-1]][1])
    return [skeleton.joints[joint] for joint in path]


def landmarks(skeleton: Skeleton, most: int) -> list[str]:
    """The middle joint, and then each time the joint that is furthest from all those before."""
    path = longest_path(skeleton)
    chosen = [skeleton.index(path[len(path) // 2])]
    away = dict.fromkeys(
        sorted({joint for bone in skeleton.bones for joint in bone}), len(skeleton.joints)
    )
    while len(chosen) < min(most, len(away)):
        for joint, (bones, _) in _routes(skeleton, chosen[-1]).items():
            away[joint] = min(away[joint], bones)
        chosen.append(max(away, key=away.__getitem__))
    return [skeleton.joints[joint] for joint in chosen]
