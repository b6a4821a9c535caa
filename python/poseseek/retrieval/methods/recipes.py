"""What the motion method measures on bodies, on hands and on anything else."""

from functools import lru_cache
from itertools import combinations, pairwise

from poseseek.pose import Skeleton
from poseseek.pose.anatomy.kinds import LIMB_BONES, count_limb_bones
from poseseek.pose.anatomy.words import SIDES
from poseseek.pose.graph import far_apart_joints, longest_path
from poseseek.pose.presets import FINGERS
from poseseek.pose.together import individual_skeletons
from poseseek.retrieval.methods.measurements import Link, Point, Recipe
from poseseek.retrieval.methods.together_recipe import together_recipe

_SHOULDERS = ("left_shoulder", "right_shoulder")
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
    if anatomy.kind == "body" and count_limb_bones(anatomy.names) >= 2:
        return _body(skeleton, dimensions)
    whole_fingers = [f"{f}_mcp" in anatomy and f"{f}_tip" in anatomy for f in FINGERS[1:]]
    if anatomy.kind == "hand" and sum(whole_fingers) >= 2:
        return _hand(skeleton, dimensions)
    return _by_bones(skeleton, dimensions)


def _both(start: str, end: str) -> list[Link]:
    return [Link(f"{side}_{start}", f"{side}_{end}") for side in SIDES]


def _to_both(start: Point | None, end: str) -> list[Link]:
    return [Link(start, f"{side}_{end}") for side in SIDES]


def _body(skeleton: Skeleton, dimensions: int) -> Recipe:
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
        link: skeleton.anatomy.main_parts[end]
        for link, (_, end) in zip(_bones(skeleton), skeleton.bones, strict=True)
        if not str(link.end).lower().endswith(("elbow", "wrist", "knee", "ankle"))
    }
    recipe.add("direction", [b for b in further if further[b] == "head"], up=0.15, along=0.1)
    recipe.add("direction", [b for b in further if further[b].endswith(("arm", "leg"))], up=0.5)
    return recipe


def _hand(skeleton: Skeleton, dimensions: int) -> Recipe:
    """Keeps the sensor's axes, since a swipe to the left is not one to the right."""
    recipe = Recipe(skeleton)
    fingers = FINGERS[1:]
    for (start, end), usual in zip(
        pairwise(("mcp", "pip", "dip", "tip")), (0.48, 0.28, 0.24), strict=True
    ):
        recipe.measure_size(
            (Link(f"{finger}_{start}", f"{finger}_{end}") for finger in fingers), usual
        )
    lengths = [Link(f"{finger}_mcp", f"{finger}_tip") for finger in fingers]
    if not recipe.groups[0].size_bones:
        recipe.measure_size(lengths, 1)
    knuckles = ("index_mcp", "little_mcp")
    pinches = [Link("thumb_tip", f"{finger}_tip") for finger in fingers]

    def in_axes(quantity: str, links: list[Link], weight: float) -> None:
        axes = ("right", "up", "depth")[:dimensions]
        recipe.add(quantity, links, **dict.fromkeys(axes, weight / dimensions))

    in_axes("direction", [Link(*knuckles)], 1.5)
    in_axes("direction", [Link(f"{finger}_mcp", f"{finger}_tip") for finger in FINGERS[:2]], 0.5)
    recipe.add("offset", lengths, length=1)
    recipe.add("offset", pinches, length=0.75)
    recipe.add(
        "offset", [Link(f"{a}_tip", f"{b}_tip", True) for a, b in pairwise(fingers)], length=1.25
    )
    recipe.add("offset", [Link(knuckle, "thumb_tip") for knuckle in knuckles], length=1.25)
    recipe.add("stretch", pinches + lengths, length=1)
    in_axes("velocity", [Link(None, knuckles)], 2)
    in_axes("velocity", [Link(knuckles, f"{f}_tip") for f in ("thumb", "index", "ring")], 1.25)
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
