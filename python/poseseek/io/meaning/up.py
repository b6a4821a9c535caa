"""The up axis of a file, from what it declares, its body and its floor."""

from poseseek._checks import FloatArray
from poseseek.io.parsed import Parsed
from poseseek.pose import Skeleton
from poseseek.pose.axes import checked_up
from poseseek.pose.upright import above_floor, up_from_body

# Hand trackers that always report the same way up.
_TRACKER_UP = {"leap20": "+y", "realsense22": "+y"}
_LIKELY_UP = {"hand21": "-y", "mediapipe33": "-y"}


def up_axis(parsed: Parsed, joints: FloatArray, skeleton: Skeleton) -> tuple[str, bool]:
    """The up axis, and whether it is only a guess."""
    dimensions = joints.shape[2]
    stated = parsed.up if parsed.up and (dimensions == 3 or parsed.up[1] != "z") else None
    if stated and parsed.up_is == "certain":
        return stated, False
    usual = _TRACKER_UP.get(str(skeleton.name)) if dimensions == 3 else "-y"
    usual = stated if stated and parsed.up_is == "usual" else usual
    expected = checked_up(stated or usual or _LIKELY_UP.get(str(skeleton.name)), dimensions)
    shown = up_from_body(joints, skeleton, expected)
    floor = None
    # A laboratory's origin is on its floor. That counts for more than a trunk, which may lean.
    if parsed.has_floor and dimensions == 3 and not (shown and shown.by_whole_body):
        floor = above_floor(joints)
    if shown and floor in (None, shown.up) and (not usual or shown.up[1] == usual[1]):
        return shown.up, False
    return floor or expected, not usual
