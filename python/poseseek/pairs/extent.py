"""Moves the ends of a motif's example to where its repeats stop resembling it.

The best window is often only the most regular part of a movement, or has rest at its ends.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from poseseek.pairs.family import Family, Floats, mean_size

# (member, start, stop)
Place = tuple[int, int, int]

# A step of time is this share of the shortest movement.
_STEP = 1 / 6
# A step belongs to the movement if the repeats are nearer to it than this quantile of a sample of
# all steps. The pose of rest is near to many of those, and so stays out.
_ORDINARY, _SAMPLES = 0.15, 128
# It must also gain this share of what the best step does, or rest that is alike by chance joins in.
_LEAST_GAIN = 0.1


class Extents:
    def __init__(self, family: Family, shortest: float, longest: float) -> None:
        self._family, self.shortest, self._longest = family, shortest, longest

    def whole(self, example: Place, repeats: Sequence[Place]) -> Place:
        """The frames around the example's middle that the repeats share best."""
        member, start, stop = example
        recording = self._family.recordings[member]
        seconds = (stop - start) / recording.fps
        inside = round(seconds / self._step)
        fewest, most = (round(each / seconds * inside) for each in (self.shortest, self._longest))
        margin = max(most - inside // 2, 1)
        ours = self._steps(example, inside, margin)
        theirs = np.stack([self._steps(repeat, inside, margin) for repeat in repeats])
        weights = self._family.weights
        nearest = np.sort(mean_size((theirs - ours)[:, :, None], weights), 0)[
            (len(theirs) - 1) // 2
        ]
        to_samples = np.sort(mean_size((self._sample - ours[:, None])[:, :, None], weights), 1)
        ordinary = to_samples[:, int(_ORDINARY * len(self._sample))]
        is_known = np.isfinite(nearest) & np.isfinite(ordinary)
        gains = np.zeros(len(ours))
        gains[is_known] = ordinary[is_known] - nearest[is_known]
        gains -= _LEAST_GAIN * max(gains.max(), 1e-6)

        # The best of all ranges of steps that have a legal length and hold the middle.
        edges = np.arange(len(ours) + 1)
        frames = np.rint(start + (edges - margin) * (stop - start) / inside).astype(int)
        totals, middle = np.concatenate([[0], gains.cumsum()]), len(ours) // 2
        firsts = edges[(edges <= middle) & (frames >= 0)][:, None]
        lasts = edges[(edges > middle) & (frames <= len(recording))]
        is_legal = (lasts - firsts >= min(fewest, inside)) & (lasts - firsts <= max(most, inside))
        values = np.where(is_legal, totals[lasts] - totals[firsts], -np.inf)
        first, last = np.unravel_index(values.argmax(), values.shape)
        return member, int(frames[firsts[first, 0]]), int(frames[lasts[last]])

    @property
    def _step(self) -> float:
        return _STEP * self.shortest

    @cached_property
    def _sample(self) -> Floats:
        return self._family.sample(_SAMPLES, self._step)

    def _steps(self, place: Place, inside: int, margin: int) -> Floats:
        """The place in `inside` steps, and `margin` more on either side; NaN where none are."""
        member, start, stop = place
        size, frames = (stop - start) / inside, len(self._family.recordings[member])
        before, after = min(margin, int(start / size)), min(margin, int((frames - stop) / size))
        stretch = start - round(before * size), stop + round(after * size)
        steps = self._family.pool(member, [stretch], before + inside + after)[0]
        return np.pad(steps, ((margin - before, margin - after), (0, 0)), constant_values=np.nan)
