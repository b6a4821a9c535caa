"""Puts poses from any skeleton on the one that a detector reads."""

import numpy as np

from poseseek.pose import PoseSequence, Setup, Skeleton
from poseseek.pose.naming import some_of
from poseseek.pose.transform import Places, on_skeleton, placements
from poseseek.retrieval.methods.recipes import recipe_for

# Another skeleton must have the joints for this much of the features' weight.
_LEAST_SHARED = 0.6


def places_in(setup: Setup, ours: Skeleton, dimensions: int) -> Places | None:
    """For each of our joints its place in the setup's, or None if the joints are the same."""
    if setup.dimensions != dimensions:
        raise ValueError(f"the detector reads {dimensions}D joints, got {setup}")
    if (theirs := setup.skeleton).joints == ours.joints:
        return None
    counts = [len(each.anatomy.individuals) or 1 for each in (ours, theirs)]
    if counts[0] != counts[1]:
        raise ValueError(
            f"the detector reads {counts[0]} individual(s) at a time, got {counts[1]}: use "
            "together or --together both in training and here, or in neither"
        )
    places, *others = placements(theirs, ours)
    if others or (ours.kind == "hand" and len(theirs.anatomy.hands) > len(ours.anatomy.hands)):
        raise ValueError(
            f"the detector reads {ours} and cannot tell which hand of {theirs} is which: pick "
            "the same joints as in training, with select or --pick"
        )
    features = recipe_for(ours, dimensions).features()
    lacking = np.array([place is None for place in places])
    if np.average(~features.needs[:, lacking].any(1), weights=features.weights) < _LEAST_SHARED:
        names = some_of(np.array(ours.joints)[lacking].tolist())
        raise ValueError(f"the detector reads {ours}, and {theirs} lacks too much of it: {names}")
    return places


def adapted(recording: PoseSequence, ours: Skeleton, dimensions: int) -> PoseSequence:
    """The recording on our skeleton. An error names it."""
    try:
        places = places_in(recording.setup, ours, dimensions)
    except ValueError as error:
        raise ValueError(f"{recording.name}: {error}") from None
    return recording if places is None else on_skeleton(recording, ours, places)
