"""Draws the filters: the arrays of Bank in cpp/core/classify/describer.hpp."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from poseseek._core.classify import FILTERS, PITCH
from poseseek.classify.inputs import Floats

# The groups of channels whose principal components a Gaussian describes.
_PRINCIPAL = (
    *("pose", "bone", "distance", "local_pose", "local_bone", "smooth_velocity", "pose_velocity"),
    *("path", "pose smooth_velocity", "distance travel", "bone path", "local_pose travel"),
)
# Further Gaussians describe rectified filters over these, in turn.
_RECTIFIED = (
    *("pose", "distance", "smooth_velocity", "path", "bone smooth_velocity", "distance path"),
    *("travel", "local_pose smooth_velocity"),
)
# The groups that blocks of pooled filters read, in turn.
_POOLED = (
    *("pose", "bone", "distance", "local_pose", "local_bone", "pose_velocity", "pose_change"),
    *("distance_change", "travel", "travel", *["smooth_velocity"] * 3, "path", "path"),
    *("pose smooth_velocity", "pose smooth_velocity", "bone travel", "distance path"),
)
# These are the same from every side, even in 2D.
_POOLED_FOR_ANY_VIEW = ("height", "height", "climb", "height climb")
_CHANNELS_READ = 12
_DILATIONS = (1, 2, 4, 8)
_NO_FLOOR = -1e30
# In mean bone lengths. A group that hardly varies in training is not blown up into noise.
_LEAST_SPREAD = 0.05
_LEAST_DURATION_SPREAD = 0.4  # of its logarithm
_LEAST_VARIANCE = 1e-3
_GAUSSIAN_SHARE, _POOLED_SHARE, _DURATION_SHARE = 0.57, 0.38, 0.05
_RIDGE = 0.15


class Shape(NamedTuple):
    gaussians: int
    order: int
    pooled: int


# 16,128 and 26,688 features. The counts of Gaussians fill whole vectors of the eigensolver.
NARROW, WIDE = Shape(16, 32, 120), Shape(48, 24, 192)


@dataclass(frozen=True)
class _Block:
    offsets: NDArray[Any]
    weights: NDArray[Any]  # (terms, FILTERS)
    floors: NDArray[Any]


class _Drawer:
    """Standardises a sample of (clips, channels, samples), and makes blocks that suit it."""

    def __init__(self, channels: Floats, starts: dict[str, int], rng: np.random.Generator) -> None:
        self.rng = rng
        self.rows = {
            name: np.arange(start, stop) for (name, start), (_, stop) in pairwise(starts.items())
        }
        # Neighbouring samples are much alike, so every third says as much.
        values = channels[:, :, 1::3].transpose(1, 0, 2).reshape(channels.shape[1], -1)
        values = values.clip(-1e3, 1e3)
        values[np.isnan(values)] = 0
        self.centres, variances = values.mean(axis=1), values.var(axis=1)
        self.gains = np.ones_like(self.centres)
        moving = variances > 1e-12  # which leaves out z in 2D
        self.rows["height"], self.rows["climb"] = (
            self.rows["pose"][1::3],
            self.rows["velocity"][1::3],
        )
        for name, rows in self.rows.items():
            self.rows[name] = rows = rows[moving[rows]] if moving[rows].any() else rows
            if name in starts:
                least = _LEAST_DURATION_SPREAD if name == "duration" else _LEAST_SPREAD
                self.gains[rows] = 1 / max(np.sqrt(variances[rows].mean()), least)
        self.centres[starts["one"]], self.gains[starts["one"]] = 0, 1
        self.values = (values - self.centres[:, None]) * self.gains[:, None]
        self.clock = np.array([starts["time"], starts["one"]]) * PITCH
        self._components: dict[str, NDArray[Any]] = {}

    def components(self, group: str, count: int) -> NDArray[Any]:
        """(channels, count) principal axes, scaled so that their mean variance is at most 1."""
        values = self.values[self.rows[group]]
        if group not in self._components:
            self._components[group] = np.linalg.eigh(values @ values.T)[1][:, ::-1]
        axes = self._components[group][:, :count]
        return np.asarray(axes / max(np.sqrt(np.mean((axes.T @ values) ** 2)), 1))

    def principal(self, groups: str, order: int) -> _Block:
        """The groups' principal components, the time and a constant: a Gaussian embedding."""
        names, room = groups.split(), order - 2
        counts = [room] if len(names) == 1 else [room - room // 3, room // 3]
        rows = np.concatenate([self.rows[name] for name in names])
        weights = np.zeros((len(rows) + 2, FILTERS))
        top = left = 0
        for name, count in zip(names, counts, strict=True):
            axes = self.components(name, count)
            weights[top : top + len(axes), left : left + axes.shape[1]] = axes
            top, left = top + len(axes), left + count
        weights[-2:, room:order] = np.eye(2)
        return _Block(np.append(rows * PITCH, self.clock), weights, np.full(FILTERS, _NO_FLOOR))

    def random(self, groups: str, read: int, dilation: int) -> _Block:
        """Rectified filters of three taps over some channels, with a bias that drifts in time."""
        names = groups.split()
        rows = [self.rng.permutation(self.rows[name])[: read // len(names)] for name in names]
        offsets = (np.concatenate(rows)[:, None] * PITCH + [-dilation, 0, dilation]).ravel()
        weights = self.rng.normal(size=(len(offsets) + 2, FILTERS))
        weights[:-2] /= np.linalg.norm(weights[:-2], axis=0)
        weights[-2:] *= 0.7
        return _Block(np.append(offsets, self.clock), weights, np.zeros(FILTERS))

    def rectified(self, groups: str, order: int) -> _Block:
        """Random filters and a constant, for a Gaussian of the responses."""
        block = self.random(groups, 3 * _CHANNELS_READ, self.rng.choice(_DILATIONS[1:]))
        block.weights[:] *= 1.5
        block.weights[:, order - 1] = np.arange(len(block.offsets)) == len(block.offsets) - 1
        return block


def draw_bank(
    channels: Floats,
    starts: dict[str, int],
    rng: np.random.Generator,
    *,
    shape: Shape,
    any_view: bool,
    mirrored: bool,
) -> dict[str, NDArray[Any]]:
    """The blocks are the Gaussians, the pooled ones, and last one that reads the duration."""
    drawer = _Drawer(channels, starts, rng)
    blocks = [drawer.principal(groups, shape.order) for groups in _PRINCIPAL]
    blocks += [
        drawer.rectified(groups, shape.order)
        for groups in np.resize(_RECTIFIED, shape.gaussians - len(blocks))
    ]
    recipes = _POOLED + (_POOLED_FOR_ANY_VIEW if any_view else ())
    for number in range(shape.pooled - 1):
        turn, place = divmod(number, len(recipes))
        dilation = _DILATIONS[(turn + place) % len(_DILATIONS)]
        blocks.append(drawer.random(recipes[place], _CHANNELS_READ, dilation))
    blocks.append(drawer.random("duration", 1, 0))
    return {
        "centres": drawer.centres,
        "gains": drawer.gains,
        "starts": np.cumsum([0, *(len(block.offsets) for block in blocks)]).astype(np.int32),
        "offsets": np.concatenate([block.offsets for block in blocks], dtype=np.int32),
        "filters": np.concatenate([block.weights for block in blocks], dtype=np.float32),
        "floors": np.array([block.floors for block in blocks], np.float32),
        "gaussians": np.array(shape.gaussians, np.int32),
        "order": np.array(shape.order, np.int32),
        "ridge": np.array(_RIDGE, np.float32),
        "mirrored": np.array(mirrored),
    }


def feature_gains(bank: dict[str, NDArray[Any]], variances: Floats) -> Floats:
    """Factors that bring the features' variances to a sum of about 1.

    The Gaussians have equal shares, and so has each way of pooling each block.
    """
    gaussians, order = int(bank["gaussians"]), int(bank["order"])
    split = gaussians * order * (order + 1) // 2

    def gains(parts: Floats, shares: NDArray[Any]) -> NDArray[Any]:
        totals = parts.sum(axis=1) + _LEAST_VARIANCE * parts.shape[1]
        return np.repeat(np.sqrt(shares / totals), parts.shape[1])

    pools = variances[split:].reshape(-1, FILTERS)
    shares = np.full(len(pools), _POOLED_SHARE / (len(pools) - 2))
    # The duration's greatest responses are left out: unlike its shares they have no bound.
    shares[-2:] = _DURATION_SHARE, 0
    embeddings = variances[:split].reshape(gaussians, -1)
    return np.concatenate(
        [gains(embeddings, np.full(gaussians, _GAUSSIAN_SHARE / gaussians)), gains(pools, shares)],
        dtype=np.float32,
    )
