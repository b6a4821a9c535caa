"""What a skeleton's joints are, worked out once from their names: `Skeleton.anatomy`."""

from poseseek.pose.anatomy.anatomy import Anatomy, anatomy_of
from poseseek.pose.anatomy.kinds import KINDS, Hand, Kind

__all__ = ["KINDS", "Anatomy", "Hand", "Kind", "anatomy_of"]
