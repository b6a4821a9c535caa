"""Which marker of a motion capture laboratory stands for which joint."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from poseseek.pose.anatomy.names import is_standard
from poseseek.pose.anatomy.regions import regions_of
from poseseek.pose.anatomy.words import SIDES, side_and_rest

_OUTER, _INNER = "(lat(eral)?|out(er)?|l)", "(med(ial)?|in(ner)?|m)"


def _beside(joint: str, side: str) -> str:
    return f"{side}({joint})(epicondyle)?|({joint}){side}(epicondyle)?"


def _landmarks(table: dict[str, str]) -> dict[str, list[str]]:
    """Each joint's patterns. They stay text, since compiling them would slow every import.

    A label may end in a number, in "v" for a virtual marker, or in OpenCap's "study".
    """
    return {
        joint: [f"(?:{pattern})(\\d|v|study|marker)?" for pattern in patterns.split()]
        for joint, patterns in table.items()
    }


# For each joint, the labels less their side, the best first: a computed joint centre, the bony
# landmark beside the joint, then others close by. FEP, FEO, TIO, HUP, HUO and RAO are Plug-in
# Gait's centres. Markers in the middle of a segment are not here.
_LIMB_JOINTS = _landmarks(
    {
        "shoulder": "sjc|hup sho|acr|acromi(on|um)|saj|sae|caj|shoulder(top)? "
        "shoulder(back|front)|[fb]sh(o(ulder)?)?|a",
        "elbow": f"ejc|huo elb(ow)?|hle|le[lep]|(arm)?lat(eral)?epicondyle|"
        f"{_beside('elb(ow)?', _OUTER)} "
        f"hme|me[lep]|iel|(arm)?med(ial)?epicondyle|{_beside('elb(ow)?', _INNER)}",
        "wrist": f"wjc|rao wri(st)? wr[ar]|iwr|rsp|radialstyloid|wrist(thumb|rad(ial|ius)?)|lw|"
        f"faradius wr[be]|owr|usp|uhe|ulnarstyloid|wrist(pinky|uln(ar?)?)|mw|faulna "
        f"{_beside('wri(st)?', _OUTER)} {_beside('wri(st)?', _INNER)}",
        "hip": "hjc|fep|hipjc ftc|gt(ro?)?|(greater)?troc(h(anter)?)?|hip(out)? "
        "asis?|as\\d|ias|fwt|frontwaist|waistfront|hipfront waist|iliac(crest)? "
        "psis?|ps\\d|ips|bwt|backwaist|waistback|hipback",
        "knee": f"kjc|feo knee?|fle|lf[ce]|lek?|{_beside('knee?', _OUTER)} "
        f"fme|mf[ce]|me|kni|{_beside('knee?', _INNER)} "
        "patella|fax|hf|fibula(head)?|ttc?",
        "ankle": f"ajc|tio ank(le)?|fal|lm|mal|{_beside('ank(le)?|mal(leolus)?', _OUTER)} "
        f"tam|mm|{_beside('ank(le)?|mal(leolus)?', _INNER)}",
    }
)
_EXTREMITIES = _landmarks(
    {
        "hand": "fin|hm2|hand handout|handin|[io]hand|hm[5l]",
        "heel": "heel?(back)?|hel|ca|cal(c(a(neus)?)?)?|fcc",
        "foot": "toe(tip)?|sm|fm2|mth?2|forefoot2 toe(in|med)|fm1?|mth?1 "
        "toe(out|lat)|vm|fm5|mth?5|5meta",
    }
)
_MIDDLE = _landmarks(
    {
        "pelvis": "pelo|midasis?",
        "neck": "cv?7|topspine|spinetop|spinethoracic2 clav|snj|sjn",
        "head": "headtop|tophead|thead hedo forehead|headfront|fronthead|fhead",
    }
)
# Where a set has nothing at the joint, the marker just beyond it is nearer than any other.
_LAST_RESORTS = {"wrist": "hand", "ankle": "heel"}
_FEWEST_LANDMARKS = 2


@lru_cache(maxsize=64)
def _candidates(labels: tuple[str, ...]) -> dict[str, list[tuple[int, int]]]:
    """For each standard joint, the (rank, place) of the markers that could stand for it."""
    found: dict[str, list[tuple[int, int]]] = {}
    for place, at in enumerate(regions_of(labels)):
        if at is None or is_standard(labels[place]):
            continue
        for joint, patterns in (_LIMB_JOINTS | _EXTREMITIES if at.side else _MIDDLE).items():
            ranks = (rank for rank, one in enumerate(patterns) if re.fullmatch(one, at.landmark))
            if (rank := next(ranks, None)) is not None:
                name = f"{at.side}_{joint}" if at.side else joint
                found.setdefault(name, []).append((rank, place))
    return {
        joint: sorted(each, key=lambda c: (c[0], labels[c[1]])) for joint, each in found.items()
    }


def is_marker_set(names: Sequence[str]) -> bool:
    """Whether, beside the names that are ours, there are markers on the landmarks of limbs."""
    of_limbs = [
        joint for joint in _candidates(tuple(names)) if side_and_rest(joint)[1] in _LIMB_JOINTS
    ]
    return len(of_limbs) >= _FEWEST_LANDMARKS


def without_false_joints(labels: Sequence[str], names: Sequence[str]) -> list[str]:
    """A marker set's names, with its label back on each marker that was taken for a joint.

    `names` are the labels as a rig means them, where "LShin" is the knee. A marker of that name is
    on the shin.
    """
    kept = list(names)
    plain = tuple(label.rpartition(":")[2].strip() for label in labels)
    for place, at in enumerate(regions_of(plain)):
        joint = side_and_rest(names[place])[1]
        if at and at.side and joint in (*_LIMB_JOINTS, "collar") and at.name != joint:
            is_clavicle = joint == "collar" and at.name == "chest"
            if not is_clavicle and plain[place] not in kept:
                kept[place] = plain[place]
    return kept


def with_stand_ins(names: Sequence[str], unused: Collection[int]) -> list[str]:
    """The names, in which the best marker for each absent joint is called after that joint."""
    if not is_marker_set(names):
        return list(names)
    usable = {
        joint: [(rank, place) for rank, place in found if place not in unused]
        for joint, found in _candidates(tuple(names)).items()
    }
    renamed = list(names)
    for joint in _MIDDLE:
        if usable.get(joint) and joint not in names:
            renamed[usable[joint][0][1]] = joint
    for joint in (*_EXTREMITIES, *_LIMB_JOINTS):
        pair = [f"{side}_{joint}" for side in SIDES]
        left, right = ({rank for rank, _ in usable.get(name, ())} for name in pair)
        for side, name in zip(SIDES, pair, strict=True):
            options = usable.get(name) or usable.get(f"{side}_{_LAST_RESORTS.get(joint)}")
            if options and name not in names:
                # The same landmark on both sides keeps the body symmetric.
                renamed[min(options, key=lambda option: option[0] not in left & right)[1]] = name
    return renamed


def seldom_seen(names: Sequence[str], shares: Sequence[float]) -> frozenset[int]:
    """The markers that are never seen, or in under half as many frames as another at their joint.

    `shares` are of the frames in which each is seen. Markers for calibration are often taken off.
    """
    seldom = {place for place, share in enumerate(shares) if not share}
    for found in _candidates(tuple(names)).values():
        most = max(shares[place] for _, place in found)
        seldom.update(place for _, place in found if shares[place] < most / 2)
    return frozenset(seldom)
