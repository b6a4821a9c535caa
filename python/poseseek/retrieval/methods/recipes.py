"""What the motion method measures on bodies, on hands and on anything else."""

from functools import lru_cache
from itertools import combinations, pairwise

from poseseek.pose import Skeleton
from poseseek.pose.anatomy.kinds import LIMB_BONES, Hand, count_limb_bones
from poseseek.pose.anatomy.words import SIDES
from poseseek.pose.graph import far_apart_joints, longest_path
from poseseek.pose.joining import individual_skeletons
from poseseek.pose.presets import FINGERS
from poseseek.retrieval.methods.animal_recipe import animal_recipe
from poseseek.retrieval.methods.measurements import IncludedHand, Link, Point, Recipe
from poseseek.retrieval.methods.together_recipe import together_recipe

_SHOULDERS = ("left_shoulder", "right_shoulder")
_LIMB_ENDS = ("arm", "leg", *FINGERS)
_HIPS = ("left_hip", "right_hip")
# Limb bones with their usual lengths, as shares of their mean in an adult.
_LIMB_BONES = dict(zip(LIMB_BONES, (0.9, 0.75, 1.2, 1.15), strict=True))


@lru_cache(maxsize=256)
def recipe_for(skeleton: Skeleton, dimensions: int) -> Recipe:
    """A body or a hand with too few known joints is measured by its own bones, as others are."""
    anatomy = skeleton.anatomy
    if anatomy.individuals:
        own = [recipe_for(each, dimensions) for each in individual_skeletons(skeleton)]
        return together_recipe(skeleton, own)
    hands = [hand for hand in anatomy.hands if _has_whole_fingers(hand)]
    sided = [hand for hand in hands if hand.side]
    if anatomy.kind == "body" and count_limb_bones(anatomy.names) >= 2:
        recipe = _body(skeleton, dimensions, sided)
        _include_hands(recipe, sided, dimensions)
        return recipe
    if sided and anatomy.kind != "animal":
        return _hands_without_a_body(skeleton, dimensions, sided)
    if hands and anatomy.kind == "hand":
        return _hand(skeleton, dimensions)
    return animal_recipe(skeleton, dimensions) or _by_bones(skeleton, dimensions)


def _has_whole_fingers(hand: Hand) -> bool:
    has = hand.joints.keys()
    return sum(f"{f}_mcp" in has and bool({f"{f}_tip", f"{f}_dip"} & has) for f in FINGERS[1:]) >= 2


def _finger_joints(hand: Hand) -> dict[str, int]:
    return {name: place for name, place in hand.joints.items() if name.startswith(FINGERS)}


def _include_hands(recipe: Recipe, hands: list[Hand], dimensions: int) -> None:
    """Each is measured as it would be alone, and also in the axes of its body."""
    names = recipe.anatomy.names
    fingers = {place for hand in hands for place in _finger_joints(hand).values()}
    body = {name: name for place, name in enumerate(names) if place not in fingers}
    for hand in hands:
        own = {name: names[place] for name, place in _finger_joints(hand).items()}
        alone = Skeleton(own, [(0, 1)], kind="hand")  # a hand's recipe reads no bones
        group = recipe.include(_hand(alone, dimensions), own)
        if heading := recipe.groups[0].heading:
            recipe.turn_with(group, heading)
        root = [names[hand.joints["hand_root"]]] if "hand_root" in hand.joints else []
        recipe.hands.append(IncludedHand(group, hand.side, (*root, *own.values()), body))


def _hands_without_a_body(skeleton: Skeleton, dimensions: int, hands: list[Hand]) -> Recipe:
    """Adds where one hand is from the other, and the bones of any forearms."""
    recipe = Recipe(skeleton)
    _include_hands(recipe, hands, dimensions)
    axes = ("right", "up", "depth")[:dimensions]
    recipe.groups[0].size_bones = [bone for group in recipe.groups for bone in group.size_bones]
    apart = Link("left_middle_mcp", "right_middle_mcp", True)
    recipe.add("offset", [apart], **dict.fromkeys(axes, 2 / dimensions))
    bones = list(_bones_beside(skeleton, hands))
    recipe.add("direction", bones, **dict.fromkeys(axes, 8 / dimensions))
    return recipe


def _bones_beside(skeleton: Skeleton, hands: list[Hand]) -> dict[Link, str]:
    """The bones that end in no finger of these hands, each with its part."""
    fingers = {place for hand in hands for place in _finger_joints(hand).values()}
    return {
        link: skeleton.anatomy.main_parts[end]
        for link, (_, end) in zip(_bones(skeleton), skeleton.bones, strict=True)
        if end not in fingers
    }


def _both(start: str, end: str) -> list[Link]:
    return [Link(f"{side}_{start}", f"{side}_{end}") for side in SIDES]


def _to_both(start: Point | None, end: str) -> list[Link]:
    return [Link(start, f"{side}_{end}") for side in SIDES]


def _body(skeleton: Skeleton, dimensions: int, hands: list[Hand]) -> Recipe:
    """Uses the twelve limb joints that every body tracker has, so skeletons agree."""
    recipe = Recipe(skeleton)
    for bone, usual in _LIMB_BONES.items():
        recipe.measure_size(_both(*bone), usual)
    girdles = recipe.possible([Link(*_SHOULDERS[::-1], True), Link(*_HIPS[::-1], True)])
    recipe.groups[0].heading = girdles[0] if girdles else None

    bones = [link for bone in _LIMB_BONES for link in _both(*bone)] + [Link(_HIPS, _SHOULDERS)]
    reaches = _both("shoulder", "wrist") + _both("hip", "ankle")
    spans = [Link(f"left_{end}", f"right_{end}", True) for end in ("wrist", "ankle")]
    spans += _to_both(_SHOULDERS, "wrist") + _to_both(_HIPS, "wrist") + _to_both(_HIPS, "ankle")
    trunk = [Link(None, _HIPS), Link(None, _SHOULDERS)]
    recipe.add("direction", bones, up=3, horizontal=1.5)
    recipe.add("offset", reaches, up=1.5, along=0.25)
    recipe.add("offset", spans, length=2)
    recipe.add("tilt", bones, up=1)
    recipe.add("stretch", spans, length=1)
    recipe.add("velocity", _to_both(None, "wrist") + _to_both(None, "ankle"), up=1, horizontal=0.5)
    recipe.add("velocity", trunk, up=1.5, along=0.125)
    if dimensions == 3:
        recipe.add("direction", bones, across=1.5)
        recipe.add("velocity", trunk, across=0.5)
        recipe.add("velocity", girdles[:1], across=0.125)
    else:
        recipe.add("velocity", trunk, horizontal=0.5)

    # The head, hands and feet count for little, unless they are asked for.
    further = {
        link: part
        for link, part in _bones_beside(skeleton, hands).items()
        if not str(link.end).lower().endswith(("elbow", "wrist", "knee", "ankle"))
    }
    recipe.add("direction", [b for b in further if further[b] == "head"], up=0.15, along=0.1)
    recipe.add("direction", [b for b in further if further[b].endswith(_LIMB_ENDS)], up=0.5)
    return recipe


def _hand(skeleton: Skeleton, dimensions: int) -> Recipe:
    """Keeps the sensor's axes, since a swipe to the left is not one to the right."""
    recipe = Recipe(skeleton)
    fingers = FINGERS[1:]
    # A rig often ends at the last joint of each finger.
    tip = {finger: f"{finger}_{'ip' if finger == 'thumb' else 'dip'}" for finger in FINGERS}
    tip |= {finger: f"{finger}_tip" for finger in FINGERS if f"{finger}_tip" in skeleton.anatomy}
    for (start, end), usual in zip(
        pairwise(("mcp", "pip", "dip", "tip")), (0.48, 0.28, 0.24), strict=True
    ):
        recipe.measure_size(
            (Link(f"{finger}_{start}", f"{finger}_{end}") for finger in fingers), usual
        )
    lengths = [Link(f"{finger}_mcp", tip[finger]) for finger in fingers]
    if not recipe.groups[0].size_bones:
        recipe.measure_size(lengths, 1)
    knuckles = ("index_mcp", "little_mcp")
    pinches = [Link(tip["thumb"], tip[finger]) for finger in fingers]

    def in_axes(quantity: str, links: list[Link], weight: float) -> None:
        axes = ("right", "up", "depth")[:dimensions]
        recipe.add(quantity, links, **dict.fromkeys(axes, weight / dimensions))

    in_axes("direction", [Link(*knuckles)], 1.5)
    in_axes("direction", [Link(f"{finger}_mcp", tip[finger]) for finger in FINGERS[:2]], 0.5)
    recipe.add("offset", lengths, length=1)
    recipe.add("offset", pinches, length=0.75)
    recipe.add("offset", [Link(tip[a], tip[b], True) for a, b in pairwise(fingers)], length=1.25)
    recipe.add("offset", [Link(knuckle, tip["thumb"]) for knuckle in knuckles], length=1.25)
    recipe.add("stretch", pinches + lengths, length=1)
    in_axes("velocity", [Link(None, knuckles)], 2)
    in_axes("velocity", [Link(knuckles, tip[f]) for f in ("thumb", "index", "ring")], 1.25)
    return recipe


def _by_bones(skeleton: Skeleton, dimensions: int) -> Recipe:
    """A 2D view of an animal or an unknown thing may be from above. Its own axis then replaces
    gravity. A hand keeps the sensor's axes."""
    names, kind = skeleton.anatomy.names, skeleton.kind
    recipe = Recipe(skeleton, from_above=dimensions == 2 and kind in ("animal", "other"))
    bones, spine = _bones(skeleton), [names[joint] for joint in longest_path(skeleton)]
    recipe.measure_size(bones, 1 / max(1, (len(spine) - 1) / 4))
    centre, *tips = (names[joint] for joint in far_apart_joints(skeleton, 7))
    spans = [Link(centre, tip) for tip in tips] + [
        Link(*pair, True) for pair in combinations(tips, 2)
    ]
    moving = [Link(None, tip) for tip in tips]
    recipe.add("offset", spans, length=3)
    recipe.add("stretch", spans, length=1)
    if recipe.from_above:
        quarter = (len(spine) - 1) // 4
        recipe.groups[0].heading = Link(spine[quarter], spine[-1 - quarter], True)
        recipe.add("direction", bones, along=1.5, side=1.5)
        recipe.add("velocity", [Link(centre, tip) for tip in tips], side=1)
        recipe.add("velocity", moving, horizontal=0.5)
        recipe.add("velocity", [Link(None, centre)], along=1, side=0.5)
    else:
        recipe.add("direction", bones, up=2, horizontal=1)
        recipe.add("tilt", bones, up=1)
        recipe.add("velocity", moving, up=0.75, horizontal=0.5)
        recipe.add("velocity", [Link(None, centre)], up=0.5, horizontal=0.5)
    if kind == "hand":
        recipe.add("velocity", moving, **dict.fromkeys(("right", "depth")[: dimensions - 1], 1))
    return recipe


def _bones(skeleton: Skeleton) -> list[Link]:
    names = skeleton.anatomy.names
    return [Link(names[start], names[end]) for start, end in skeleton.bones]
