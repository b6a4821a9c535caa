"""The ways in which poses on one skeleton are compared with poses on another, as in search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core.patterns import MotionDescriptor, Quantity
from poseseek.pose import PoseSequence, Setup, Skeleton
from poseseek.pose.transform import mirrored, on_skeleton
from poseseek.retrieval.methods import METHODS
from poseseek.retrieval.methods.base import Described
from poseseek.retrieval.methods.recipes import recipe_for
from poseseek.retrieval.options import Matching
from poseseek.retrieval.plan import Request, SharedFeatures

MOTION = METHODS["motion"]
# The weight of a rate's absolute value, beside that of the rate.
_MAGNITUDE_WEIGHT = 0.75


@dataclass(frozen=True, eq=False)
class View:
    """One way to put poses on a host skeleton, and the columns by which they are compared there.

    The core pools every feature and then each rate's absolute value (cpp/core/pairs/pooling.hpp).
    The columns are those of them that have weight.

    Attributes:
        renamed: the poses' own skeleton, with its individuals numbered in this view's order.
    """

    renamed: Skeleton
    flipped: bool
    host: Skeleton
    dimensions: int
    shared: SharedFeatures

    @cached_property
    def is_identity(self) -> bool:
        stays = self.shared.places == tuple(range(len(self.host.joints)))
        return stays and not self.flipped and self.renamed == self.host

    def of_host(self) -> "View":
        """The same columns, for poses that are on the host skeleton already."""
        unmoved = self.shared._replace(places=tuple(range(len(self.host.joints))))
        return replace(self, renamed=self.host, flipped=False, shared=unmoved)

    def placed(self, poses: PoseSequence) -> PoseSequence:
        if self.is_identity:
            return poses
        poses = poses.replace(skeleton=self.renamed)
        return on_skeleton(
            mirrored(poses) if self.flipped else poses, self.host, self.shared.places
        )

    def descriptor(self, setup: Setup) -> MotionDescriptor:
        """For placed poses of this setup."""
        descriptor = MOTION.descriptor(setup, skipped=self.shared.unread)
        assert isinstance(descriptor, MotionDescriptor)
        return descriptor

    @cached_property
    def _is_pose(self) -> NDArray[np.bool_]:
        return recipe_for(self.host, self.dimensions).table.of(Quantity.direction, Quantity.offset)

    @cached_property
    def _pooled(self) -> NDArray[np.intp]:
        """The feature from which each pooled one is made."""
        return np.concatenate([np.arange(len(self._is_pose)), np.flatnonzero(~self._is_pose)])

    @cached_property
    def sources(self) -> NDArray[np.intp]:
        """Each column's place among the pooled features."""
        return np.flatnonzero(self.shared.weights[self._pooled] > 0)

    @cached_property
    def _features(self) -> NDArray[np.intp]:
        return self._pooled[self.sources]

    @cached_property
    def is_pose(self) -> NDArray[np.bool_]:
        """For each column, whether it is of the pose and not of a rate."""
        return self._is_pose[self._features]

    @cached_property
    def missing_costs(self) -> FloatArray:
        return MOTION.features(self.host, self.dimensions).missing_costs[self._features]

    @cached_property
    def weights(self) -> FloatArray:
        is_magnitude = self.sources >= len(self.shared.weights)
        return self.shared.weights[self._features] * np.where(is_magnitude, _MAGNITUDE_WEIGHT, 1)

    def weights_of(self, placed: Sequence[PoseSequence]) -> FloatArray:
        """A row for each clip if the clips decide how much their hands count, and else just one."""
        if not recipe_for(self.host, self.dimensions).hands:
            return self.weights
        weights = np.tile(self.weights, (len(placed), 1))
        for number, (row, clip) in enumerate(zip(weights, placed, strict=True)):
            descriptor = MOTION.descriptor(clip.setup)
            try:
                values = descriptor.describe(clip.joints, 0, len(clip), 1)[0]
            except OverflowError:
                raise OverflowError(number) from None  # as the core names a clip
            described = Described(clip, descriptor, values)
            attention = MOTION.attention(described, self.shared.joint_weights)
            if attention and (factors := attention.factors[self._features]).any():
                row *= factors
        return weights


def views(poses: PoseSequence, host: Setup, matching: Matching) -> list[View]:
    """Every order of individuals, mirror image and placement. The plain one comes first.

    Raises UnsuitedError if the two skeletons have too little in common.
    """
    flips = (False, True) if matching.mirror else (False,)
    request = Request((poses,), (poses,), (), matching, flips)
    return [
        View(ordered.skeleton, flipped, host.skeleton, host.dimensions, shared)
        for _, ordered, flipped, shared in request.compared(host)
    ]
