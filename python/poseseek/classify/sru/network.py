"""The network up to its representation: parameters, and the passes that C++ runs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from poseseek import spd
from poseseek._checks import FloatArray, thread_count
from poseseek._core import sru as _core

DECAYS = np.array([0, 0.25, 0.5, 0.9, 0.99])
SPANS = 6
FINGERS = 5
_NEIGHBOURS = np.array([[1, 0, 1], [0, 1, 2], [1, 2, 3], [2, 3, 2]])
# A cell's 12 scalars are three groups. Each becomes shares: its squares over their sum.
_GROUPS = {"blend": 2, "recall": len(DECAYS), "output": len(DECAYS)}

Parameters = dict[str, FloatArray]


@dataclass(frozen=True)
class Design:
    """All that is not learned. Pairs are for the first and the second order."""

    concatenate: bool = True
    orders: tuple[int, ...] = (1, 2)
    frames: int = 60
    lookbacks: tuple[int, int] = (2, 15)
    strides: tuple[int, int] = (3, 10)
    floors: tuple[float, float] = (1e-5, 1e-2)

    def size(self, order: int) -> int:
        """The rows of h1 or h2."""
        first = 10 if self.concatenate else 4
        return first if order == 1 else first * (first + 1) // 2

    @property
    def features(self) -> int:
        rows = self.size(self.orders[-1]) + len(self.orders) - 1
        return FINGERS * SPANS * rows * (rows + 1) // 2

    def windows(self, order: int) -> list[list[tuple[int, int]]]:
        """For the whole, its halves and its thirds, the frames [first, stop) behind each step."""
        length, stride = self.lookbacks[order - 1] + 1, self.strides[order - 1]
        spans = [
            (self.frames * part // parts, self.frames * (part + 1) // parts)
            for parts in (1, 2, 3)
            for part in range(parts)
        ]
        return [
            [(max(stop - length, 0), stop) for stop in range(end, begin, -stride)[::-1]]
            for begin, end in spans
        ]

    def untrained(self) -> Parameters:
        parameters: Parameters = {}
        for order in self.orders:
            for name, count in _GROUPS.items():
                parameters[f"{name}{order}"] = np.ones((SPANS, count), np.float32)
            identity = np.eye(self.size(order), dtype=np.float32)
            parameters[f"matrix{order}"] = np.tile(identity, (SPANS, 1, 1))
        return parameters


def _shares(weights: FloatArray) -> FloatArray:
    squares = np.square(weights, dtype=np.float64)
    return np.asarray(squares / squares.sum(axis=1, keepdims=True))


def _through_shares(weights: FloatArray, by_shares: FloatArray) -> FloatArray:
    centred = by_shares - (by_shares * _shares(weights)).sum(axis=1, keepdims=True)
    return np.asarray(2 * weights * centred / np.square(weights).sum(axis=1, keepdims=True))


class _Cells:
    """Turns one order's parameters into the rows of cpp/core/sru/cell.hpp, and gradients back.

    State j holds (1 - a) a^k of the P from k steps ago, for its decay a.
    """

    def __init__(self, design: Design, order: int) -> None:
        self.names = [f"{name}{order}" for name in (*_GROUPS, "matrix")]
        windows = design.windows(order)
        self.plan = design.size(order), design.floors[order - 1], windows
        counts = np.array([len(each) for each in windows])
        steps = np.arange(counts.max())
        self._by_age = (1 - DECAYS) * DECAYS ** steps[:, None]
        ages = counts[:, None] - 1 - steps
        self._by_step = np.where(ages[..., None] >= 0, self._by_age[ages], 0)

    def rows(self, parameters: Parameters) -> FloatArray:
        *scalars, matrix = (parameters[name] for name in self.names)
        blend, recall, output = map(_shares, scalars)
        feedback = blend[:, :1] * (recall @ self._by_age.T)
        readout = np.einsum("stj,sj->st", self._by_step, output)
        return np.hstack([blend[:, 1:], feedback, readout, matrix.reshape(SPANS, -1)])

    def gradients(self, parameters: Parameters, by_rows: FloatArray) -> Parameters:
        blend, recall, output, matrix = (parameters[name] for name in self.names)
        ends = np.cumsum([1, len(self._by_age), len(self._by_age)])
        by_gain, by_feedback, by_readout, by_matrix = np.split(by_rows, ends, axis=1)
        by_states = by_feedback @ self._by_age
        by_blend = np.hstack([(by_states * _shares(recall)).sum(axis=1, keepdims=True), by_gain])
        gradients = (
            _through_shares(blend, by_blend),
            _through_shares(recall, _shares(blend)[:, :1] * by_states),
            _through_shares(output, np.einsum("stj,st->sj", self._by_step, by_readout)),
            by_matrix.reshape(matrix.shape),
        )
        return dict(zip(self.names, gradients, strict=True))


class Network:
    """Several threads may call `forward` at once, unless it records."""

    def __init__(self, design: Design, parameters: Parameters, *, double: bool = False) -> None:
        self.design, self.parameters, self._double = design, parameters, double
        self._cells = {order: _Cells(design, order) for order in design.orders}

    def __reduce__(self) -> tuple[object, ...]:
        return Network, (self.design, self.parameters), {"_double": self._double}

    @cached_property
    def _fused(self) -> _core.Single | _core.Double:
        plans = [self._cells[order].plan if order in self._cells else None for order in (1, 2)]
        return (_core.Double if self._double else _core.Single)(self.design.frames, plans)

    def forward(
        self, fingers: FloatArray, *, record: bool = False, threads: int | None = None
    ) -> FloatArray:
        """`(clips, 5, frames, 4, 3)` to `(clips, features)`, by finger and then sub-sequence."""
        design = self.design
        lookback, rows = design.lookbacks[0], design.size(1)
        points = fingers[:, :, np.arange(-lookback, design.frames).clip(0)]
        if design.concatenate:
            points = points[:, :, :, _NEIGHBOURS]
        samples = points.reshape(-1, 4 * (design.frames + lookback), rows - 1)
        h1 = spd.gaussian_embedding(samples, 4 * (lookback + 1), 4, threads=threads)
        unused = np.empty(0, h1.dtype)
        logs = spd.log_vector(h1, design.floors[0], threads=threads) if 2 in self._cells else unused
        weights = [
            self._cells[order].rows(self.parameters) if order in self._cells else unused
            for order in (1, 2)
        ]
        features = self._fused.forward(h1, logs, weights, record, thread_count(threads))
        return features.reshape(len(fingers), design.features)

    def backward(self, by_features: FloatArray, *, threads: int | None = None) -> Parameters:
        """The parameters' gradients, from that by the features of the last recorded pass."""
        by_items = by_features.reshape(FINGERS * len(by_features), SPANS, -1)
        by_rows = self._fused.backward(by_items, thread_count(threads))
        gradients: Parameters = {}
        for order, cells in self._cells.items():
            gradients |= cells.gradients(self.parameters, by_rows[order - 1])
        return gradients
