"""What the motion method measures on an animal.

Laboratories track different points. Each measurement is between standard landmarks, and has the
same weight on every skeleton that has them, so two skeletons agree on all that they share.
"""

from itertools import combinations

from poseseek.pose import Skeleton
from poseseek.pose.anatomy.words import SIDES
from poseseek.retrieval.methods.measurements import Link, Point, Recipe, ends

_EARS = ("left_ear", "right_ear")
_HIPS = ("left_hip", "right_hip")
# Landmarks on the body's axis, and roughly how far ahead of the tail they are on a rodent. The unit
# of size is half a body, about as much as a person's limb bone is of their trunk and head.
_AHEAD: dict[Point, float] = {"nose": 2, _EARS: 1.55, "spine": 0.95, _HIPS: 0.5}
# Shorter distances change too much with the posture to give the size.
_SHORTEST_SIZE_BONE = 0.8
# The weights of a link in the head or the trunk, and of one to a limb, the tail or any other point.
_MAIN, _MINOR = 0.22, 0.12


def animal_recipe(skeleton: Skeleton, dimensions: int) -> Recipe | None:
    """None unless it is an animal that has a front and a rear. In 2D it is seen from above."""
    anatomy = skeleton.anatomy
    recipe = Recipe(skeleton, from_above=dimensions == 2)
    rear = "tail_base" if "tail_base" in anatomy else "abdomen"
    lengths = recipe.possible([Link(rear, "nose", True), Link(rear, _EARS, True)])
    if anatomy.kind != "animal" or not lengths:
        return None
    recipe.groups[0].heading = lengths[0]
    ahead = _AHEAD | {rear: 0}
    # Any one landmark may be hidden, so the size comes from all their distances.
    for front, back in combinations(ahead, 2):
        if (usual := ahead[front] - ahead[back]) >= _SHORTEST_SIZE_BONE:
            recipe.measure_size([Link(back, front)], usual)

    main = [Link(rear, "nose"), Link(_EARS, "nose"), Link("spine", "nose"), Link("spine", rear)]
    main += [Link(rear, f"{side}_{point}") for point in ("ear", "hip") for side in SIDES]
    main.append(Link(rear, "neck"))
    measured = {joint for link in main for joint in ends(link.end)} | {"spine"}
    others = {anatomy.names[joint] for bone in skeleton.bones for joint in bone} - measured
    minor = [Link(rear, point) for point in sorted(others)]
    for links, weight in ((main, _MAIN), (minor, _MINOR)):
        whole = weight * len(links)
        turning = [link for link in links if link[:2] != lengths[0][:2]]
        level = 0.75 * weight * len(turning)
        recipe.add("direction", turning, along=level, side=level)
        recipe.add("offset", links, length=1.5 * whole)
        recipe.add("stretch", links, length=0.5 * whole)
        recipe.add("velocity", turning, side=0.5 * weight * len(turning))
        if dimensions == 3:
            recipe.add("direction", links, up=1.5 * whole)
            recipe.add("tilt", links, up=0.5 * whole)

    travel = [Link(None, point) for point in ahead]
    recipe.add("velocity", travel, horizontal=4, along=1, side=0.5)
    if dimensions == 3:
        recipe.add("velocity", travel, up=1.5)
    return recipe
