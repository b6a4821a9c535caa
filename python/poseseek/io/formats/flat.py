"""Rows of numbers without names: which columns are the joints?"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek.io.body import layouts
from poseseek.io.parsed import Hints, Parsed
from poseseek.io.points import coordinates_of, sampled, single, without_lost
from poseseek.pose import PRESETS, Skeleton

# Values for each joint: x y z, x y, x y z and a confidence, x y z and a quaternion.
STRIDES = (3, 2, 4, 7)
# Columns before the joints: a frame number, a time or both.
_LEADS = (0, 1, 2)


def _options(width: int, skeletons: Iterable[Skeleton]) -> list[tuple[int, int, Skeleton]]:
    return [
        (lead, stride, skeleton)
        for skeleton in skeletons
        for lead in _LEADS
        for stride in STRIDES
        if lead + stride * len(skeleton.joints) == width
    ]


def fits_a_layout(width: int) -> bool:
    return bool(_options(width, layouts.layouts().values()))


def _joints(rows: NDArray[Any], lead: int, stride: int) -> NDArray[Any]:
    return rows[:, lead:].reshape(len(rows), (rows.shape[1] - lead) // stride, stride)


def _is_possible(sample: NDArray[np.float64], lead: int, stride: int) -> bool:
    extras = _joints(sample, lead, stride)[..., 3:]
    if stride == 4 and ((extras < 0) | (extras > 2)).any():
        return False
    if stride == 7 and (np.abs(extras) > 1.01).any():
        return False
    return not (np.diff(sample[:, :lead], axis=0) < 0).any()


def _split(rows: NDArray[Any], hints: Hints) -> tuple[int, int, Skeleton | None]:
    """The leading columns, the values for each joint, and the skeleton if that decided it."""
    width, sample = rows.shape[1], sampled(rows)
    fitting = _options(width, [hints.skeleton] if hints.skeleton else layouts.layouts().values())
    if hints.skeleton:
        if not fitting:
            count = len(hints.skeleton.joints)
            raise ValueError(
                f"expected {count} joints × 2, 3, 4 or 7 values a row for "
                f"{hints.skeleton.name or 'the skeleton'}, after at most a frame number and a "
                f"time, got {width} values"
            )
        return fitting[0]
    fitting = [option for option in fitting if _is_possible(sample, *option[:2])]
    winner = layouts.clear_winner(
        [
            layouts.misfit(skeleton, coordinates_of(_joints(sample, lead, stride), hints))
            for lead, stride, skeleton in fitting
        ]
    )
    if winner is not None:
        return fitting[winner]
    presets = [option for option in fitting if option[2].name in PRESETS]
    if len(presets) == 1:
        return *presets[0][:2], None
    if not presets and hints.dimensions and width % hints.dimensions == 0:
        return 0, hints.dimensions, None
    names = " or ".join(dict.fromkeys(str(option[2].name) for option in presets))
    raise ValueError(
        f"rows of {width} values could be {names}: say which with skeleton= or --skeleton"
        if presets
        else f"rows of {width} values fit no preset: pass skeleton= or dimensions=, or add a "
        "header such as nose_x, nose_y"
    )


def from_rows(rows: NDArray[Any], hints: Hints, *, as_copy: bool = False) -> Parsed:
    """Every row is a frame, whatever its frame number says."""
    lead, stride, skeleton = _split(rows, hints)
    joints = _joints(rows, lead, stride)
    if as_copy:
        joints = single(joints[..., :3] if stride == 7 else joints)
    points = coordinates_of(joints, hints)
    return Parsed({"0": without_lost(points) if as_copy else points}, skeleton)
