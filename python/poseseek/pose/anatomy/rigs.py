"""A rig's joints, from its hierarchy and proportions where their names do not tell them."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek.pose.anatomy.kinds import hands_among, kind_of
from poseseek.pose.anatomy.names import hand_names, unique
from poseseek.pose.anatomy.words import SIDES, side_and_rest
from poseseek.pose.presets import FINGERS
from poseseek.pose.sampling import evenly_spaced

Bones = tuple[tuple[int, int], ...]
_POSES = 12
# The search through a limb is cubic in its joints, and no character has more than these.
_LONGEST_LIMB = 16
_MOST_BRANCHES = 32


class _Proportions(NamedTuple):
    """An adult's limb. Lengths are shares of the upper and the lower segment together."""

    joints: tuple[str, str, str]
    upper_to_lower: float
    from_middle: float  # half the way between the two shoulders or hips
    beyond: float  # the hand or the foot


_ARM = _Proportions(("shoulder", "elbow", "wrist"), 1.15, 0.33, 0.25)
_LEG = _Proportions(("hip", "knee", "ankle"), 1.03, 0.11, 0.2)
# A misfit is a sum of deviations from those shares. Above this, a chain is no human limb.
_WORST_MISFIT = 1.0
# Fingers and toes branch at the wrist and the ankle, or beyond them.
_PAST_A_FORK = 0.6
# Names are believed unless the proportions speak against them by this much.
_TRUST_IN_NAMES = 0.35


class _Tree:
    """The hierarchy, with a few of its poses."""

    def __init__(self, bones: Bones, poses: NDArray[np.float64]) -> None:
        self.poses = poses
        self.parents = {end: start for start, end in bones}
        self.children: list[list[int]] = [[] for _ in range(poses.shape[1])]
        starts, ends = np.array(bones).T
        lengths = np.linalg.norm(poses[:, ends] - poses[:, starts], axis=2).mean(0)
        self.length: dict[int, float] = dict(zip(ends.tolist(), lengths.tolist(), strict=True))
        # The longest way down from each joint. A file lists a parent before its children.
        self.reach = [0.0] * poses.shape[1]
        for start, end in sorted(bones, reverse=True):
            self.children[start].insert(0, end)
            self.reach[start] = max(self.reach[start], self.branch(end))

    def branch(self, joint: int) -> float:
        return self.length[joint] + self.reach[joint]

    def chain(self, joint: int) -> list[int]:
        """The longest way down."""
        chain = [joint]
        while below := self.children[chain[-1]]:
            chain.append(max(below, key=self.branch))
        return chain

    def ancestry(self, joint: int) -> list[int]:
        """The joint, and then those above it."""
        line = [joint]
        while line[-1] in self.parents:
            line.append(self.parents[line[-1]])
        return line

    def apart(self, one: int, other: int) -> float:
        return self.away(one, self.poses[:, other])

    def away(self, joint: int, point: NDArray[np.float64]) -> float:
        return float(np.linalg.norm(self.poses[:, joint] - point, axis=1).mean())

    def middle(self, joints: Sequence[int]) -> NDArray[np.float64]:
        return np.asarray(self.poses[:, list(joints)].mean(1))


def _pairs_of_limbs(tree: _Tree) -> list[list[list[int]]]:
    """The two longest pairs of equal branches, the one nearer the root first."""

    def inequality(pair: tuple[int, int]) -> float:
        return abs(math.log(tree.reach[pair[0]] / tree.reach[pair[1]]))

    found = []
    for children in tree.children:
        long = [child for child in children if tree.reach[child] > 0][:_MOST_BRANCHES]
        equal = [pair for pair in combinations(long, 2) if inequality(pair) < 0.15]
        # The back with an arm can be as long as a leg, but the other leg is closer still.
        taken: set[int] = set()
        for pair in sorted(equal, key=inequality):
            if taken.isdisjoint(pair):
                taken.update(pair)
                found.append(pair)
    found.sort(key=lambda pair: -tree.reach[pair[0]])
    chains = ([tree.chain(start)[:_LONGEST_LIMB] for start in pair] for pair in found[:8])
    limbs = [pair for pair in chains if min(map(len, pair)) >= 3][:2]
    return sorted(limbs, key=lambda pair: len(tree.ancestry(pair[0][0])))


def _limb(
    tree: _Tree, chain: list[int], twin: list[int], adult: _Proportions, names: Sequence[str]
) -> tuple[int, ...] | None:
    """The three joints of a chain, which may also hold a collar, twist joints and a finger."""
    points = tree.poses[:, chain]
    spans = np.linalg.norm(points[:, :, None] - points[:, None], axis=3)
    lengths: list[list[float]] = spans.mean(0).tolist()
    wobbles: list[list[float]] = spans.std(0).tolist()
    widths = [tree.apart(joint, twin[min(at, len(twin) - 1)]) for at, joint in enumerate(chain)]

    def misfit(places: tuple[int, ...]) -> float:
        first, second, third = places
        upper, lower = lengths[first][second], lengths[second][third]
        if not (upper and lower):
            return math.inf
        whole = upper + lower
        is_named = [side_and_rest(names[chain[at]])[1] for at in places] == list(adult.joints)
        return (
            abs(math.log(upper / lower / adult.upper_to_lower))
            + 2 * abs(widths[first] / 2 / whole - adult.from_middle)
            + abs(tree.reach[chain[third]] / whole - adult.beyond)
            + 10 * (wobbles[first][second] + wobbles[second][third]) / whole
            + _PAST_A_FORK * any(len(tree.children[at]) > 1 for at in chain[second + 1 : third])
            - _TRUST_IN_NAMES * is_named
            # Of joints at the same place, the first is the limb's own.
            + 1e-4 * sum(places)
        )

    best = min(combinations(range(len(chain)), 3), key=misfit)
    return tuple(chain[at] for at in best) if misfit(best) < _WORST_MISFIT else None


def _is_first_left(
    tree: _Tree, pair: list[tuple[int, ...]], names: Sequence[str], leftwards: NDArray[np.float64]
) -> bool:
    votes = sum(
        sign * {"left": 1, "right": -1, "": 0}[side_and_rest(names[joint])[0]]
        for sign, limb in zip((1, -1), pair, strict=True)
        for joint in limb
    )
    across = tree.poses[:, pair[0][0]] - tree.poses[:, pair[1][0]]
    return bool((votes or np.sum(across * leftwards)) > 0)


def _leftwards(tree: _Tree, legs: list[tuple[int, ...]]) -> NDArray[np.float64]:
    """In each pose. Toes and bent knees point forwards, and a rig's axes are right-handed."""
    leftwards = np.zeros((len(tree.poses), 3))
    for hip, knee, ankle in legs:
        at_hip, at_knee, at_ankle, at_toe = (
            tree.poses[:, joint] for joint in (hip, knee, ankle, tree.chain(ankle)[-1])
        )
        leftwards += np.cross(at_knee - at_ankle, at_toe - at_ankle + at_knee - at_hip)
    return leftwards


def _trunk(tree: _Tree, hips: list[int], shoulders: list[int]) -> dict[str, int]:
    def fork(pair: list[int]) -> list[int]:
        other = set(tree.ancestry(pair[1]))
        return [joint for joint in tree.ancestry(pair[0]) if joint in other]

    base, top = tree.middle(hips), tree.middle(shoulders)
    above_legs, back = fork(hips), fork(shoulders)
    found = {"pelvis": min(above_legs, key=lambda joint: tree.away(joint, base))}
    arms = {joint for shoulder in shoulders for joint in tree.ancestry(shoulder)}
    if others := [child for child in tree.children[back[0]] if child not in arms]:
        # The branch that leads furthest from the hips, and not to a breast or a cape.
        chain = max(map(tree.chain, others), key=lambda chain: tree.away(chain[-1], base))
        if 2 * tree.away(back[0], top) < tree.away(chain[0], top):
            chain.insert(0, back[0])
        forks = (joint for joint in chain[1:] if len(tree.children[joint]) > 1)
        found["neck"] = chain[0]
        if len(chain) > 1:
            found["head"] = next(forks, chain[max(1, len(chain) - 2)])
    if between := [joint for joint in back if joint not in (*above_legs, *found.values())]:
        found["spine"] = min(between, key=lambda joint: tree.away(joint, 0.65 * base + 0.35 * top))
    return found


def _fingers(tree: _Tree, wrist: int) -> Iterator[list[int]]:
    """The joints of each finger from its knuckle on, the thumb first, if there are five."""
    chains, open_ends = [], list(tree.children[wrist])
    while open_ends:
        chain = [open_ends.pop()]
        while len(below := tree.children[chain[-1]]) == 1:
            chain += below
        open_ends += below
        if not below and len(chain) >= 3:
            chains.append(chain)
    if len(chains) != len(FINGERS):
        return
    shortest = min(map(len, chains))
    thumb = min(chains, key=lambda chain: tree.apart(wrist, chain[-shortest]))

    def from_knuckle(chain: list[int]) -> list[int]:
        """A finger is about as long as its knuckle is far from the wrist."""

        def misfit(start: int) -> float:
            length = sum(tree.length[joint] for joint in chain[start + 1 : start + 4])
            reach = tree.apart(wrist, chain[start])
            return abs(reach - length) / (reach + length or 1)

        return chain[min(range(len(chain) - 2), key=misfit) :][:4]

    fingers = [from_knuckle(chain) for chain in chains if chain is not thumb]
    outer = max(combinations(fingers, 2), key=lambda pair: tree.apart(pair[0][0], pair[1][0]))
    index = min(outer, key=lambda finger: tree.apart(finger[0], thumb[1]))
    yield thumb[:4]
    yield from sorted(fingers, key=lambda finger: tree.apart(finger[0], index[0]))


def _hand(tree: _Tree, side: str, wrist: int, names: Sequence[str]) -> dict[str, int]:
    ours = hand_names(side)[1:]
    fingers = [ours[first : first + 4] for first in range(0, len(ours), 4)]
    if all(finger[0] in names for finger in fingers):
        # An end site is named after its parent, in too many ways to list.
        last = {finger[3]: names.index(finger[2]) for finger in fingers if finger[2] in names}
        return {tip: tree.children[at][0] for tip, at in last.items() if tree.children[at]}
    return {
        name: joint
        for finger, joints in zip(fingers, _fingers(tree, wrist), strict=False)
        for name, joint in zip(finger, joints, strict=False)
    }


def _body(tree: _Tree, names: Sequence[str]) -> dict[str, int]:
    """The joints of a human figure, or nothing if the rig is not built like one."""
    pairs = _pairs_of_limbs(tree)
    if len(pairs) < 2:
        return {}
    legs, arms = (
        [
            limb
            for one, other in (pair, pair[::-1])
            if (limb := _limb(tree, one, other, adult, names))
        ]
        for pair, adult in zip(pairs, (_LEG, _ARM), strict=True)
    )
    if len(legs) < 2 or len(arms) < 2:
        return {}
    leg, arm = (sum(tree.apart(*bone) for bone in pairwise(limbs[0])) for limbs in (legs, arms))
    if arm > 0.9 * leg:  # it walks on all four
        return {}
    found: dict[str, int] = {}
    leftwards = _leftwards(tree, legs)
    for limbs, adult in ((legs, _LEG), (arms, _ARM)):
        sides = SIDES if _is_first_left(tree, limbs, names, leftwards) else SIDES[::-1]
        for side, limb in zip(sides, limbs, strict=True):
            found |= {f"{side}_{name}": at for name, at in zip(adult.joints, limb, strict=True)}
    trunk = _trunk(tree, [leg[0] for leg in legs], [arm[0] for arm in arms])
    if "pelvis" in names:
        trunk.pop("spine", None)
    extra = {name: at for name, at in trunk.items() if name not in names or name == "spine"}
    for side in SIDES:
        foot = tree.chain(found[f"{side}_ankle"])[1:-1]
        if foot and f"{side}_foot" not in names:
            extra[f"{side}_foot"] = foot[0]
        collar = tree.parents[found[f"{side}_shoulder"]]
        if names[collar] == f"{side}_shoulder":
            extra[f"{side}_collar"] = collar
        extra |= _hand(tree, side, found[f"{side}_wrist"], names)
    return extra | found


@lru_cache(maxsize=64)
def _names_are_enough(names: tuple[str, ...], bones: Bones) -> bool:
    """Whether the names give a whole figure, or an animal."""
    hands = hands_among(names)
    named = {(names[start], names[end]) for start, end in bones}
    limbs = {
        (f"{side}_{start}", f"{side}_{end}")
        for side in SIDES
        for adult in (_ARM, _LEG)
        for start, end in pairwise(adult.joints)
    }
    could_have_fingers = len(names) > 2 * len(hand_names("left"))
    has_fingers = [len(hand.joints) > 20 for hand in hands] == [True, True]
    is_whole = limbs <= named and {"pelvis", "neck", "head"} <= set(names)
    return kind_of(names, hands) == "animal" or (is_whole and has_fingers == could_have_fingers)


def by_hierarchy(
    labels: Sequence[str], names: Sequence[str], bones: Bones, joints: FloatArray
) -> list[str]:
    """`names` are what the `labels` alone gave. Each bone leads from a parent to its child."""
    if not bones or joints.shape[2] < 3 or _names_are_enough(tuple(names), bones):
        return list(names)
    poses = evenly_spaced(joints, _POSES).astype(np.float64)
    poses = poses[np.isfinite(poses).all(axis=(1, 2))]
    found = _body(_Tree(bones, poses), names) if len(poses) else {}
    ours = {place: name for name, place in found.items()}
    # A joint that loses its name to another goes back to its label.
    others = [
        (label if label.lower() not in found else f"{label}_{place}") if name in found else name
        for place, (label, name) in enumerate(zip(labels, names, strict=True))
    ]
    return unique([ours.get(place, name) for place, name in enumerate(others)])
