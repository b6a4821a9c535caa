"""One skeleton from those of several individuals, and back."""

from functools import lru_cache

from poseseek.pose.anatomy import Kind
from poseseek.pose.anatomy.individuals import numbered, without_number
from poseseek.pose.skeleton import Skeleton


@lru_cache(maxsize=64)
def joined(skeletons: tuple[Skeleton, ...]) -> Skeleton:
    joints: list[str] = []
    bones: list[tuple[int, int]] = []
    for number, skeleton in enumerate(skeletons):
        bones += [(len(joints) + start, len(joints) + end) for start, end in skeleton.bones]
        joints += [numbered(number, name) for name in skeleton.anatomy.names]
    labels = [skeleton.name for skeleton in skeletons if skeleton.name]
    kinds = {skeleton.kind for skeleton in skeletons}
    is_stated = any("kind" in skeleton.arguments() for skeleton in skeletons)
    return Skeleton(
        joints,
        bones,
        name=" & ".join(labels) if len(labels) == len(skeletons) else None,
        kind=kinds.pop() if is_stated and len(kinds) == 1 else None,
    )


@lru_cache(maxsize=64)
def individual_skeletons(skeleton: Skeleton) -> list[Skeleton]:
    """The skeletons that `joined` made this one of; none for a single individual."""
    kind: Kind | None = skeleton.arguments().get("kind")
    return [
        Skeleton(
            [without_number(skeleton.joints[place]) for place in span],
            [
                (a - span.start, b - span.start)
                for a, b in skeleton.bones
                if a in span and b in span
            ],
            kind=kind,
        )
        for span in skeleton.anatomy.individuals
    ]
