"""The windows in which something moves, each with a fingerprint of 64 bytes.

A window is averaged in 8 steps. Each step is reduced to its principal components, and then the
whole window to its own. Windows of all lengths have one shape, so any two can be compared.
"""

import math
from dataclasses import dataclass, fields
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._core.pairs import FINGERPRINT_BYTES, TOP_FINGERPRINT
from poseseek._progress import Progress
from poseseek.pairs.family import Family, Floats, Whole
from poseseek.pose.means import mean_of_seen

_STEPS = 8
_HOP = 2  # in steps
_STEP_COMPONENTS = 32
# One length is at most this many times the one before.
_LENGTH_RATIO = 1.45
# The steps, and the windows, from which the components are found.
_SAMPLES = 2048
# Long recordings are pooled in pieces of this many steps, which bounds the memory.
_PIECE_STEPS = 4096
# The variation below which a window is still. A depth camera's noise alone gives about this much.
_STILL = 0.045
# A window must show this much of the weight that the best-seen step of its piece shows.
_LEAST_SEEN = 0.6
# The share of the values that may be too large for their bytes.
_CLIPPED = 0.001
# Time on a family's line is counted in ticks, of which the shortest window has this many.
_TICKS = 16


@dataclass(frozen=True)
class Windows:
    """Each array has an entry for each window. They are in the order of their middles.

    Attributes:
        members: the recording's number in its family.
        frames: `(windows, 2)`, the half-open range in that recording.
        ticks: the same on the family's line of time.
        seen: the share of its features' weight that is not missing.
        variation: the root mean square of how far its features stray from their means.
    """

    members: Whole
    frames: Whole
    ticks: Whole
    seen: Floats
    variation: Floats
    fingerprints: NDArray[np.uint8]

    def __len__(self) -> int:
        return len(self.members)

    def __getitem__(self, chosen: Whole | NDArray[np.bool_]) -> "Windows":
        return Windows(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @property
    def moves(self) -> NDArray[np.bool_]:
        return self.variation > _STILL

    def liveliness(self, line: "Line") -> FloatArray:
        """For each tick, the variation of the shortest windows around it, and a little more."""
        lengths = self.ticks[:, 1] - self.ticks[:, 0]
        is_shortest = lengths <= lengths.min() * math.sqrt(_LENGTH_RATIO)
        middles, variation = self.ticks[is_shortest].mean(1), self.variation[is_shortest]
        return np.asarray(np.interp(np.arange(line.length), middles, variation) + _STILL / 10)


class Line:
    """Turns frames of a family's members into ticks."""

    def __init__(self, family: Family, shortest: float) -> None:
        self.ticks_a_second = _TICKS / shortest
        self._begins = family.begins
        self._fps = np.array([recording.fps for recording in family.recordings])
        self.length = math.ceil(family.begins[-1] * self.ticks_a_second) + 1

    def ticks(self, members: Whole, frames: Whole) -> Whole:
        """For `(count, 2)` ranges of frames."""
        seconds = self._begins[members, None] + frames / self._fps[members, None]
        return np.asarray(np.rint(seconds * self.ticks_a_second), np.intp)


def window_lengths(shortest: float, longest: float) -> list[float]:
    """In seconds, at equal ratios."""
    count = 1 + math.ceil(math.log(longest / shortest, _LENGTH_RATIO) - 1e-9)
    return [float(length) for length in np.geomspace(shortest, longest, count)]


def all_windows(
    family: Family, line: Line, lengths: list[float], progress: Progress
) -> Windows | None:
    """The windows that are seen well enough, or None if there are none."""
    reduction = _StepReduction(family, lengths[len(lengths) // 2] / _STEPS)
    members, frames, shares, firsts, steps, count = [], [], [], [], [], 0
    for member, recording in enumerate(family.recordings):
        for start, stop, size in _pieces(recording.duration, len(recording), lengths):
            reduced, seen = reduction(family.pool(member, [(start, stop)], size)[0])
            first = np.arange(0, size - _STEPS + 1, _HOP)
            shown = np.convolve(seen, np.full(_STEPS, 1 / _STEPS), "valid")
            first = first[shown[first] > _LEAST_SEEN * seen.max()]
            shares.append(shown[first].astype(np.float32))
            ends = start + (first[:, None] + [0, _STEPS]) * (stop - start) / size
            members.append(np.full(len(first), member))
            frames.append(np.rint(ends).astype(np.intp))
            firsts.append(count + first)
            steps.append(reduced)
            count += size
            progress((family.begins[member] + stop / recording.fps) / family.begins[-1])
    if not any(map(len, members)):
        return None
    of_members, ranges = np.concatenate(members), np.concatenate(frames)
    ticks = line.ticks(of_members, ranges)
    all_steps = np.concatenate(steps)
    del steps  # the pieces take as much memory again
    variation, fingerprints = _fingerprints(all_steps, np.concatenate(firsts))
    windows = Windows(of_members, ranges, ticks, np.concatenate(shares), variation, fingerprints)
    return windows[np.argsort(ticks.sum(1), kind="stable")]


def _pieces(seconds: float, frames: int, lengths: list[float]) -> list[tuple[int, int, int]]:
    """(start, stop, steps) for each length. Pieces overlap, so that no window is lost between."""
    pieces = []
    for length in lengths:
        steps = round(seconds / length * _STEPS)
        for first in range(0, steps - _STEPS + 1, _PIECE_STEPS):
            last = min(first + _PIECE_STEPS + _STEPS - _HOP, steps)
            pieces.append((first * frames // steps, last * frames // steps, last - first))
    return sorted(pieces, key=lambda piece: piece[1])


class _StepReduction:
    """Turns steps into principal components, in which the weights are part of the distance."""

    def __init__(self, family: Family, seconds: float) -> None:
        self._weights = family.weights
        sample = family.sample(_SAMPLES, seconds)
        self._means = mean_of_seen(sample, 0)
        scales = np.sqrt(self._weights)
        centred = np.nan_to_num(sample - self._means) * scales
        self._basis = scales[:, None] * _principal_axes(centred, _STEP_COMPONENTS)

    def __call__(self, steps: Floats) -> tuple[Floats, Floats]:
        """The components of consecutive steps, and the share of the weight that each shows."""
        centred, is_seen = steps - self._means, ~np.isnan(steps)
        if not is_seen.all():
            # A hidden feature holds its last value, or its first. A jump would look like movement.
            latest = np.where(is_seen, np.arange(len(steps))[:, None], is_seen.argmax(0))
            centred = np.nan_to_num(np.take_along_axis(centred, np.maximum.accumulate(latest), 0))
        return np.asarray(centred @ self._basis), np.asarray(is_seen @ self._weights, np.float32)


def _principal_axes(centred: FloatArray, count: int) -> Floats:
    """(features, count), the widest first. Any beyond the number of features are zero."""
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :count]
    return np.asarray(np.pad(axes, ((0, 0), (0, count - axes.shape[1]))), np.float32)


def _fingerprints(steps: Floats, firsts: Whole) -> tuple[Floats, NDArray[np.uint8]]:
    """The variation and the fingerprint of the windows that begin at these steps."""

    def windows_at(chosen: Whole) -> Floats:
        return steps.take(chosen[:, None] + np.arange(_STEPS), axis=0)

    blocks = np.array_split(firsts, len(firsts) // _SAMPLES + 1)
    variation = np.concatenate([np.sqrt(windows_at(block).var(1).sum(1)) for block in blocks])
    # Where most windows are still, the bytes must yet have room for the few that move.
    lively = firsts[variation > _STILL] if (variation > _STILL).any() else firsts
    sample = windows_at(lively[:: len(lively) // _SAMPLES + 1]).reshape(-1, steps[0].size * _STEPS)
    centre = sample.mean(0)
    # A Hadamard rotation keeps distances, and gives all components the same range for their bytes.
    doublings = FINGERPRINT_BYTES.bit_length() - 1
    rotation = reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32)] * doublings)
    basis = _principal_axes(sample - centre, FINGERPRINT_BYTES) @ rotation
    reach = np.quantile(np.abs((sample - centre) @ basis), 1 - _CLIPPED)
    middle = TOP_FINGERPRINT / 2
    basis *= middle / max(float(reach), _STILL)
    levels = ((windows_at(block).reshape(len(block), -1) - centre) @ basis for block in blocks)
    rounded = [np.rint(middle + each).clip(0, TOP_FINGERPRINT).astype(np.uint8) for each in levels]
    return variation, np.concatenate(rounded)
