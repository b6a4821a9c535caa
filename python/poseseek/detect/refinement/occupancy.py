"""Keeping windows from overlapping."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Sequence

from poseseek.retrieval.results import Track, Window

# A window that would lose more of itself to its neighbours shows what they already show.
_LEAST_KEPT = 0.5


class Occupancy:
    """The frames that windows have taken."""

    def __init__(self, windows: Iterable[Window] = ()) -> None:
        # For each track, its taken stretches in order, none overlapping.
        self._taken: dict[Track, list[tuple[int, int]]] = defaultdict(list)
        for window in windows:
            self.take(window)

    def take(self, window: Window) -> None:
        for low, high in self._gaps(window, window.stop):
            insort(self._taken[window.track], (max(low, window.start), min(high, window.stop)))

    def overlapping(self, window: Window) -> list[Window]:
        """The taken stretches that share a frame with the window."""
        taken = self._taken[window.track]
        first = bisect_right(taken, window.start, key=lambda stretch: stretch[1])
        last = bisect_left(taken, window.stop, key=lambda stretch: stretch[0])
        return [Window(window.track, *stretch) for stretch in taken[first:last]]

    def covers(self, window: Window) -> bool:
        """Whether more than half of the window is taken."""
        return 2 * sum(map(window.shared, self.overlapping(window))) > window.frames

    def free_part(self, window: Window) -> Window | None:
        """The longest part of the window that is not taken."""
        parts = (
            Window(window.track, max(low, window.start), min(high, window.stop))
            for low, high in self._gaps(window, window.stop)
        )
        return max(parts, key=lambda part: part.frames, default=None)

    def fitted(self, window: Window, lengths: list[Sequence[int]], end: int) -> Window | None:
        """The nearest free window that has one of the lengths, if it is still much the same.

        Args:
            lengths: lists of allowed lengths, each in rising order.
            end: the recording's length.
        """
        part = self.free_part(window)
        if part is None or part.frames < _LEAST_KEPT * window.frames:
            return None
        if any(part.frames in allowed for allowed in lengths):
            return part
        low, high = self._gaps(part, end)[0]
        nearby = [
            frames
            for allowed in lengths
            for at in [bisect_left(allowed, part.frames)]
            for frames in allowed[max(at - 1, 0) : at + 1]
            if frames <= high - low
        ]
        if not nearby:
            return None
        frames = min(nearby, key=lambda frames: abs(frames - part.frames))
        start = min(max((part.start + part.stop - frames) // 2, low), high - frames)
        return Window(window.track, start, start + frames)

    def _gaps(self, window: Window, end: int) -> list[tuple[int, int]]:
        """The whole free stretches that the window reaches into. The last one stops at `end`."""
        taken, gaps = self._taken[window.track], []
        for at in range(bisect_left(taken, (window.start + 1,)), len(taken) + 1):
            low = taken[at - 1][1] if at else 0
            high = taken[at][0] if at < len(taken) else end
            if high > low and high > window.start and low < window.stop:
                gaps.append((low, high))
            if high >= window.stop:
                break
        return gaps
