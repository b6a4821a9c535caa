"""Where on a body a point is, as far as its name tells."""

import re
from typing import NamedTuple

from poseseek.pose.anatomy.words import side_and_rest

# The usual marker sets (Plug-in Gait, Helen Hayes, IOR, CAST) and plain words. The first that
# fits wins. Each is matched at the start of a name, less its side.
_REGIONS = {
    region: re.compile(pattern)
    for region, pattern in {
        "head": r"(fore|front|back|top)?head|hed|[fb]hd|hd[fb]|temple|nose$|eye$|ear$",
        "pelvis": r"as(i|\d)|ps(i|\d)|i[ap]s$|sacr|pel|(front|back)?waist|[fb]wt|root$|lowerback",
        "chest": r"clav|strn|ster|snj|sxs|xiph|bak$|topspine|scap|chest|thorax|neck",
        "shoulder": r"f?sho|acr|saj|sjc",
        "elbow": r"(outer|inner|lat|med|m)?elb|epi|h[lm]e$|ejc",
        "forearm": r"fr[am]$|larm|forearm|fa\d",
        "upper_arm": r"upa|bicep|arm|ua\d|hum|delt",
        "wrist": r"wr[abi]|styl|[ru]sp$|uhe|wjc",
        "hand": r"fin$|hm\d|hand$",
        "hip": r"ftc|troc|gtr?$|hip$|hjc",
        "thigh": r"thi|th?\d",
        "knee": r"(outer|inner|lat|med|m)?kne|f[lm]e$|[lm]fc$|patel|kjc",
        "shank": r"tib|tb\d|shank|shi?n|fax|ttc|sk?\d",
        "ankle": r"ank|[lm]?mal|fal$|tam$|ajc",
        "foot": r"(big|small)?toe|hee|cal|fcc|mt\d|fm\d|(outer|inner)?meta|foot",
    }.items()
}
# A vertebra has no side, so RT1 is a marker on the right thigh and T1 is on the spine.
_VERTEBRAE = {"chest": re.compile(r"cv?7|tv?\d+$"), "pelvis": re.compile(r"s\d$")}
_SIDES = {"l": "left", "r": "right"}
_MARKED_LAST = re.compile(r".*(?:[\W_]|[a-z](?=[LR]))([lrLR])")
_SCENERY = re.compile(
    r"^\*\d+$|corner|arena|floor|wall|maze|cage|^box|^object|^unlabel|^unnamed|^face_\d+$"
)


class Region(NamedTuple):
    side: str  # "left", "right" or ""
    name: str  # such as "thigh"


def is_boneless(joint: str) -> bool:
    """Fixed points of the scene, stray reflections, and the face, which would outweigh the body."""
    return bool(_SCENERY.search(joint.lower()))


def region_of(joint: str) -> Region | None:
    side, part = side_and_rest(joint)
    name = re.sub(r"[\W_]", "", part.lower())
    readings = [(side, name)]
    if not side and (marked := _MARKED_LAST.fullmatch(part)):
        readings.insert(0, (_SIDES[marked[1].lower()], name[:-1]))
    elif not side and name[:1] in _SIDES:
        readings.insert(part[1:2].isalnum(), (_SIDES[name[0]], name[1:]))
    for side, rest in readings:
        for region, pattern in [*(() if side else _VERTEBRAE.items()), *_REGIONS.items()]:
            if pattern.match(rest):
                return Region(side, region)
    return None
