"""Standard names for the points that laboratories track on animals, and the outline they make."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from poseseek._ordering import natural_order
from poseseek.pose.anatomy.names import is_standard
from poseseek.pose.anatomy.regions import is_boneless
from poseseek.pose.anatomy.words import SIDES, run_together, side_and_rest, side_readings

_FRONT, _HIND = "(front|fore|f)", "(hind|back|rear|b|h)"
_PAW = "(paw|foot|hoof)"


def _patterns(table: dict[str, str]) -> dict[str, list[str]]:
    """The patterns stay text, since compiling them would slow every import."""
    return {name: patterns.split() for name, patterns in table.items()}


# Each standard name, and what else it is called, the surest first. Names are without their side
# and separators. A point goes to the first standard name that takes it.
_MIDDLE = _patterns(
    {
        # The foremost point is the nose, even if it is called the head.
        "nose": "nose|snout|muzzle|beak (nose|snout|beak)tip|tipofnose head|top",
        "head": "head(cent(er|re)|mid(point|dle)?)?",
        "neck": "neck|nape (neck|head)base|baseofneck|withers",
        "spine": "(body|mouse|rat)?cent(er|re|roid)(body|ofmass)? "
        "mid(dle)?(back|body|spine)|(back|body|spine)(m|mid|middle|cent(er|re)) "
        "spine|body|back|trunk|torso|thorax",
        "tail_base": "tail(base|root|start|set)|(base|root|start)(of)?(the)?tail|tti tail0*",
        "tail_tip": "tail(tip|end|e)|(tip|end)(of)?(the)?tail tail",
        "tail_mid": "tail(m|mid|middle|cent(er|re))|mid(dle)?tail",
    }
)
_PAIRED = _patterns(
    {
        "ear": "ear earbase ear(tip|end)",
        "eye": "eye",
        "front_paw": f"{_FRONT}{_PAW}|{_PAW}{_FRONT} hand paw",
        "hind_paw": f"{_HIND}{_PAW}|{_PAW}{_HIND} foot",
        "shoulder": f"shoulder {_FRONT}(hip|thigh|thai)",
        "elbow": f"elbow {_FRONT}(elbow|knee)",
        "flank": "flank|lat(eral)?|(mid|body)?side|body(mid(dle)?)?",
        "hip": f"hip|haunch {_HIND}(hip|thigh|thai)|thigh",
        "knee": f"knee {_HIND}knee",
    }
)
# Points of the back that have no standard name, before and behind its middle.
_FORE_BACK = re.compile(r"chest|(spine|back|body)(f|front|base|upper)|upper(spine|back|body)")
_HIND_BACK = re.compile(
    r"pelvis|rump|sacrum|abdomen|(spine|(mid)?back|body)(l|h|end|rear|lower)\d*|lower(spine|back)"
)
_VERTEBRA = re.compile(r"(spine|back|body)\d+")
_TAIL = re.compile(r"tail\d+")
# Where other points hang: from the first of these that the animal has, on their side if it can.
_ANCHORS = {
    pattern: anchors.split()
    for pattern, anchors in {
        r"ear": "ear head neck nose",
        r"eye|jaw|mouth|whisker|antenna|antler|horn|chin|head|nose": "head nose",
        r"throat|neck": "neck head spine",
        r"tail": "tail_base",
        rf"{_FRONT}{_PAW}": "front_paw shoulder spine neck",
        rf"{_HIND}{_PAW}|toe": "hind_paw hip spine tail_base",
        r"": "spine neck tail_base nose",
    }.items()
}
_LIMBS = (
    ("shoulder", "elbow", "wrist", "front_paw"),
    ("hip", "knee", "ankle", "hind_paw"),
)


def animal_names(names: Sequence[str], is_like_a_person: bool) -> list[str]:
    """The standard name of each point that has one. The others keep theirs.

    An animal with a person's arms keeps a person's names, so that the two still meet.
    """
    free = {
        place: side_readings(name)
        for place, name in enumerate(names)
        if not is_boneless(name) and not (is_like_a_person and is_standard(name))
    }
    renamed = list(names)

    def take(standard: str, side: str, patterns: Sequence[str]) -> None:
        if standard in names:
            free.pop(names.index(standard), None)
            return
        spelled = sorted((rest, at) for at in free for own, rest in free[at] if own == side)
        found = (at for pattern in patterns for rest, at in spelled if re.fullmatch(pattern, rest))
        if (place := next(found, None)) is not None:
            del free[place]
            renamed[place] = standard

    for name, patterns in _MIDDLE.items():
        take(name, "", patterns)
    if "tail_base" not in renamed:
        take("tail_base", "", ["tail0*1"])
    for side in SIDES:
        for name, patterns in _PAIRED.items():
            take(f"{side}_{name}", side, patterns)
        # Seen from above, the one point of a hind leg is where it leaves the body.
        leg = [name for name in _LIMBS[1] if f"{side}_{name}" in renamed]
        if leg == ["knee"] and not is_like_a_person:
            renamed[renamed.index(f"{side}_knee")] = f"{side}_hip"
    return renamed if len(set(renamed)) == len(renamed) else list(names)


def backbone(names: Sequence[str]) -> list[str]:
    """The points in the middle of the body, from the nose to the base of the tail."""
    ordered = sorted(names, key=lambda name: natural_order(run_together(name)))

    def like(pattern: re.Pattern[str]) -> list[str]:
        return [name for name in ordered if pattern.fullmatch(run_together(name))]

    numbered = like(_VERTEBRA)
    half = (len(numbered) + 1) // 2
    back = [*like(_FORE_BACK), *numbered[:half], "spine", *numbered[half:], *like(_HIND_BACK)]
    return [name for name in ("nose", "head", "neck", *back, "tail_base") if name in names]


def _tail(names: Sequence[str]) -> list[str]:
    numbered = sorted(
        (name for name in names if _TAIL.fullmatch(run_together(name))),
        key=lambda name: natural_order(run_together(name)),
    )
    half = len(numbered) // 2
    tail = [*numbered[:half], "tail_mid", *numbered[half:], "tail_tip"]
    return [name for name in tail if name in names]


def outline(names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Bones among standard names: the backbone and tail, the head, each flank and the limbs."""
    present = set(names)

    def having(*wanted: str, side: str = "") -> list[str]:
        spellings = (n for name in wanted for n in (f"{side}_{name}", name))
        return [name for name in spellings if name in present]

    back, tail = backbone(names), _tail(names)
    if len(back) < 2:
        return
    trunk = [name for name in back if name not in ("nose", "head")]
    # A bone belongs to the point at which it ends, so all point away from the middle of the back.
    middle = back.index("spine") if "spine" in back else len(back) // 2
    chains = [back[middle::-1], back[middle:] + tail]
    ears = having("left_ear", "right_ear")
    if len(ears) == 2 and trunk and "head" not in present:
        # The ears close the head, and a line through it would only hide it.
        chains[0] = [name for name in chains[0] if name != "nose"]
    for side in SIDES:
        face = having("ear", "eye", side=side)
        behind = trunk[:1] if f"{side}_ear" in face else []
        chains.append([*behind, *face, *having("nose")])
        flank = having("shoulder", "flank", "hip", side=side)
        if flank:
            start = having("neck", "ear", side=side) or back[:1]
            chains.append([start[0], *flank, back[-1]])
        for limb, root in zip(_LIMBS, (trunk[:1], trunk[-1:]), strict=True):
            joints = having(*limb, side=side)
            chains.append(joints if f"{side}_{limb[0]}" in present else root + joints)
    placed = {name for chain in chains if len(chain) > 1 for name in chain}
    yield from (bone for chain in chains for bone in pairwise(chain))
    # Numbered points of one limb, such as an insect's forelegL1 to forelegL4, form a chain.
    last: dict[str, str] = {}
    for name in sorted(present - placed, key=lambda name: (natural_order(name), name)):
        side, rest = side_and_rest(name)
        anchors = next(
            found for kind, found in _ANCHORS.items() if re.search(kind, run_together(rest))
        )
        anchor = next((n for n in having(*anchors, side=side) if n in placed), back[middle])
        series = name.rstrip("0123456789")
        yield last.get(series, anchor), name
        last[series] = name


def counterpart(name: str) -> str:
    """For a point that only animals have, a person's joint in the same part, or "tail"; else ""."""
    side, rest = side_and_rest(name)
    plain = run_together(name)
    if plain.startswith("tail") and name != "tail_base":
        return "tail"
    if rest == "tail_base" or _HIND_BACK.fullmatch(plain):
        return "pelvis"
    if rest == "flank" or _FORE_BACK.fullmatch(plain) or _VERTEBRA.fullmatch(plain):
        return "spine"
    return {"front_paw": f"{side}_hand", "hind_paw": f"{side}_foot"}.get(rest, "")
