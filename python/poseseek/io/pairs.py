"""The hint `together`: the people of a file, two by two."""

from itertools import combinations

import numpy as np

from poseseek.io import limits
from poseseek.pose import PoseSequence
from poseseek.pose.naming import some_of
from poseseek.pose.together import together


def _padded(sequence: PoseSequence, length: int) -> PoseSequence:
    if len(sequence) == length:
        return sequence
    padding = [(0, length - len(sequence)), (0, 0), (0, 0)]
    return sequence.replace(joints=np.pad(sequence.joints, padding, constant_values=np.nan))


def in_pairs(people: list[PoseSequence], label: str | None) -> list[PoseSequence]:
    """Every two who are ever seen at once, or those whom `label` names, as in "ann+bo"."""
    if people[0].skeleton.anatomy.individuals:  # they were saved together
        groups = [[each] for each in people]
    else:
        length = max(map(len, people))
        people = [_padded(each, length) for each in people]
        is_seen = np.array([np.isfinite(each.joints[..., 0]).any(axis=1) for each in people], "f4")
        meet = is_seen @ is_seen.T > 0
        groups = [
            [people[a], people[b]] for a, b in combinations(range(len(people)), 2) if meet[a, b]
        ]
    if not groups:
        raise ValueError("together needs two people or animals in one frame, but never has them")
    if label is not None:
        labels = {"+".join(str(each.person) for each in group): group for group in groups}
        named = {each.person: each for each in people}
        chosen = labels.get(label) or [named[one] for one in label.split("+") if one in named]
        if label not in labels and len(chosen) < max(2, label.count("+") + 1):
            raise ValueError(f"person must be one of {some_of(labels)}, got {label!r}")
        groups = [chosen]
    held = sum(each.joints.size for each in people)
    wanted = sum(each.joints.size for group in groups for each in group)
    limits.check_count(wanted, limits.padded_values(held), f"values in its {len(groups)} pairs")
    return [together(group) if len(group) > 1 else group[0] for group in groups]
