"""Where on a body a point is, as far as its name tells."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from poseseek.pose.anatomy.names import is_standard
from poseseek.pose.anatomy.words import side_readings

# The usual marker sets (Plug-in Gait, Helen Hayes, IOR, CAST) and plain words. The first that
# fits wins. Each is matched at the start of a name, less its side. Plug-in Gait's HEDA, PELP and
# the like are the tips of axes, and not on the body.
_REGIONS = {
    region: re.compile(f"(?:outer|inner|lat(?:eral)?|med(?:ial)?)?(?:{pattern})")
    for region, pattern in {
        "head": r"(fore|front|back|rear|top|[ft])?head|hed(?![alp]$)|[fb]hd|hd[fb]"
        r"|temple|ariel$|nose$|eye$|ear$",
        "pelvis": r"as(i|\d)|ps(i|\d)|i[ap]s$|v?sacr|pel(?![alp]$)|(front|back)?waist"
        r"|[fmb]wt|root$|lowerback|iliac|mid[ap]si",
        "chest": r"clav|strn|ster|snj|sjn|sxs|x[iy]ph|bak$|topspine|spinetop|scap|chest|thorax|neck"
        r"|back(top)?$|spinethor",
        "shoulder": r"[fb]?sho|[fb]sh$|a$|acr|saj|sae$|caj$|sjc|hup$",
        "elbow": r"[lm]?elb|(arm(lat|med))?epi|h[lm]e$|ejc|huo$|[lm]e[lep]$|iel$",
        "forearm": r"fr[am]$|[lf]arm|forearm|fa(\d|sup)",
        "upper_arm": r"upa|upperarm|uarm|[bt]r?icep|arm|ua$|ua\d|hum|delt",
        "wrist": r"[lm]?wr[abier]|[io]wr$|[lm]w$|styl|(radial|ulnar)styl|[ru]sp$|uhe|wjc|rao$"
        r"|fa(radius|ulna)",
        "hand": r"fin$|hm[\dl]|[io]?hand(in|out|\d)?$|glove",
        "hip": r"ftc|(greater)?troc|gt(ro?)?$|hip(jc|front|back|out)?$|hjc|fep$",
        "thigh": r"thi|th$|th?\d",
        "knee": r"[lm]?kn[ei]|f[lm]e$|[lm]f[ce]v?$|lek$|[lm]e$|patel|kjc|feo$",
        "shank": r"tib|tb\d|shank|shi?n|sh\d|fax|fib|hf$|tt$|ttc|sk$|sk?\d",
        "ankle": r"[lm]?ank|[lm]?mal|[lm]m$|fal$|tam$|ajc|tio$",
        "foot": r"(big|small)?toe|hee|hel$|ca$|cal|[fsv]m$|fcc|mth?\d|fm\d|\d?meta|(fore|mid)?foot",
    }.items()
}
# A vertebra has no side, so RT1 is a marker on the right thigh and T1 is on the spine.
_VERTEBRAE = {"chest": re.compile(r"cv?7|tv?\d+$"), "pelvis": re.compile(r"s\d$")}
_SCENERY = re.compile(
    r"^\*\d+$|corner|arena|floor|wall|maze|cage|^box|^object|^unlabel|^unnamed|^face_\d+$"
)
_END_OF_A_PREFIX = re.compile(r"(?<=[\W_])(?=[^\W_])|(?<=[a-z\d])(?=[A-Z])|(?<=\d)(?=[a-z])")
_LONGEST_PREFIX = 64


class Region(NamedTuple):
    side: str  # "left", "right" or ""
    name: str  # such as "thigh"
    # The label without its side and separators, in lower case: "kneeout" for "LKneeOut".
    landmark: str


def is_boneless(joint: str) -> bool:
    """Fixed points of the scene, stray reflections, and the face, which would outweigh the body."""
    return bool(_SCENERY.search(joint.lower()))


def _region_of(label: str) -> Region | None:
    for side, rest in sorted(side_readings(label), key=lambda reading: not reading[0]):
        for region, pattern in [*(() if side else _VERTEBRAE.items()), *_REGIONS.items()]:
            if pattern.match(rest):
                return Region(side, region, rest)
    return None


def _shared_prefixes(labels: Sequence[str]) -> list[str]:
    """The beginnings that most labels have, such as a subject's name."""
    own = [label for label in labels if not is_standard(label) and not is_boneless(label)]
    counts = Counter(
        label[: end.start()]
        for label in own
        for end in _END_OF_A_PREFIX.finditer(label[:_LONGEST_PREFIX])
    )
    return [prefix for prefix, count in counts.items() if count >= max(2, 0.6 * len(own))]


@lru_cache(maxsize=64)
def regions_of(labels: tuple[str, ...]) -> tuple[Region | None, ...]:
    """For each label. A prefix that they share is left out if more is understood without it."""
    found = (
        tuple(_region_of(label.removeprefix(prefix)) for label in labels)
        for prefix in ("", *_shared_prefixes(labels))
    )
    return max(found, key=lambda regions: len({(at.side, at.name) for at in regions if at}))
