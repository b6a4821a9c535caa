"""The skeleton of a parsed file."""

from poseseek._checks import FloatArray
from poseseek.io.body import layouts
from poseseek.io.parsed import Parsed
from poseseek.pose import PRESETS, Skeleton


def skeleton_for(parsed: Parsed, fullest: FloatArray, hint: Skeleton | None) -> Skeleton:
    count = fullest.shape[1]
    if hint is not None:
        if len(hint.joints) != count:
            raise ValueError(
                f"expected {len(hint.joints)} joints for {hint.name or 'the skeleton'}, got {count}"
            )
        return hint
    if isinstance(parsed.points, Skeleton):
        return parsed.points
    if found := layouts.recognised(fullest):
        return found
    presets = [str(s.name) for s in layouts.with_count(count) if s.name in PRESETS]
    if len(presets) != 1:
        raise ValueError(
            f"{count} joints could be {' or '.join(presets) or 'anything'}: pass skeleton="
        )
    return Skeleton.preset(presets[0])
