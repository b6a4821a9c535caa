"""The Spotter's update for one frame in NumPy, vectorised over features, templates and rows."""

import numpy as np

from tests.reference import motion as reference
from tests.reference.search import step_ranges


class NumpySpotter:
    """For complete 3D hands with +y up. It leaves out gaps and the choice of events."""

    def __init__(self, templates):
        first = templates[0]
        self._prepare_descriptor(first.skeleton, first.fps)
        rows, weights, ranges = [], [], []
        for template in templates:
            frames, values, weight, is_rate, *_ = reference.rows_of(template)
            rows.append(values)
            weights.append(weight)
            steps = step_ranges(frames, -(-len(template) // 3), 3 * len(template))
            ranges.append(np.vstack([[0, -1, -1], steps]))
        self.lasts = np.cumsum([len(each) for each in rows]) - 1
        self.rows, self.weights = np.vstack(rows, dtype="f"), np.vstack(weights, dtype="f")
        self.still = (reference.STILLNESS * is_rate * self.weights).astype("f")
        self.bias = (self.still * abs(self.rows)).sum(1)
        spans = np.concatenate([[steps[1:, 1].sum()] * len(steps) for steps in ranges])
        least, usual, most = np.vstack(ranges).T
        step = np.arange(most.max() + 1)[:, None]
        penalty = np.where(step < usual, 2 * (usual - step), step - usual) / spans
        self.penalty = np.where(
            (least <= step) & (step <= most), reference.PACE_PENALTY * penalty, np.inf
        )
        self.begins = np.where(most < 0, 0, np.inf)
        self.totals = np.full((len(step), len(self.rows) + 1), np.inf)  # by age; column 0 is spare
        self.elapsed = np.zeros_like(self.totals)
        self.columns = np.arange(len(self.rows))

    def _prepare_descriptor(self, skeleton, fps):
        def mixtures(links):
            return np.array([reference.mixture(skeleton, link) for link in links], "f")

        hand = reference.hand(3)
        self.size_bones, self.usual = mixtures(hand.size), sum(hand.size.values())
        self.links = {
            kind: mixtures(dict.fromkeys(f.link for f in hand.features if f.quantity == kind))
            for kind in ("direction", "offset", "velocity", "stretch")
        }
        offsets, weights = reference.velocity_taps(fps)
        self.context = offsets[-1]
        self.taps = np.zeros(2 * self.context + 1, "f")
        self.taps[self.context + offsets], self.taps[self.context - offsets] = weights, -weights
        self.recent = None

    def _features(self):
        def length(vectors):
            return np.sqrt((vectors * vectors).sum(1))

        pose, velocity = self.recent[self.context], np.tensordot(self.taps, self.recent, 1)
        size = length(self.size_bones @ pose).sum() / self.usual
        direction, moving = self.links["direction"] @ pose, self.links["velocity"] @ velocity / size
        span = self.links["stretch"] @ pose
        rate = (span * (self.links["stretch"] @ velocity)).sum(1) / length(span) / size
        return np.concatenate([
            (direction / length(direction)[:, None]).ravel(),
            length(self.links["offset"] @ pose) / size,
            (moving / np.sqrt(length(moving) + 0.1)[:, None]).ravel(),
            rate / np.sqrt(abs(rate) + 0.1),
        ])  # fmt: skip

    def push(self, frame):
        """Each template's distance and length for the window that ends `context` frames ago."""
        if self.recent is None:
            self.recent = np.repeat(frame[None], len(self.taps), 0)
        self.recent[:-1], self.recent[-1] = self.recent[1:], frame
        x = self._features()
        cost = (
            np.einsum("ij,ij->i", abs(self.rows - x), self.weights)
            + self.bias
            - self.still @ abs(x)
        )
        self.totals[1:], self.elapsed[1:] = self.totals[:-1], self.elapsed[:-1] + 1
        ways = self.totals[1:, :-1] + self.penalty[1:]
        step = ways.argmin(0)
        best = np.minimum(ways[step, self.columns], self.begins)
        elapsed = np.where(self.begins, self.elapsed[1:][step, self.columns], 0)
        total, time = self.totals[0], self.elapsed[0]
        total[1:], time[1:] = best + cost, elapsed
        while (stays := total[:-1] + self.penalty[0] < best).any():  # steps of 0 frames
            best = np.where(stays, total[:-1] + self.penalty[0], best)
            time[1:] = np.where(stays, time[:-1], time[1:])
            total[1:] = best + cost
        return total[1:][self.lasts], time[1:][self.lasts] + 1
