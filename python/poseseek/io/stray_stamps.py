"""A lone frame number or time that is out of line, and would stretch or split a recording."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from poseseek.pose.sampling import is_usable

Stamps = NDArray[np.float64]

# With fewer stamps than this, none can be told to be out of line.
_FEWEST = 5
# In usual steps: how far a stamp must be from its neighbours, and from all others.
_OUT_OF_LINE, _FAR = 3, 10
# A pause after the first stamp or before the last may be this many steps, or times all the rest.
_END_STEPS, _END_SPANS = 1000, 10


def _strays(values: Stamps) -> Iterator[tuple[int, float | None]]:
    """Each bad stamp's place, and its true value if its neighbours tell. `values` mostly rise."""
    steps = np.diff(values)
    step = float(np.median(steps[steps > 0]))
    before, own, after = values[:-2], values[1:-1], values[2:]
    away = np.maximum(before - own, own - after)
    lone = 1 + np.flatnonzero((before <= after) & (away > _OUT_OF_LINE * step))
    rest = np.delete(values, lone)
    if (
        len(rest) < _FEWEST - 1
        or max(len(lone) - 1, (np.diff(rest) < 0).sum() - 1) > len(rest) / 10
    ):
        return  # the rows are not in order
    low, high, ordered, usual = rest.min(), rest.max(), np.sort(values), np.sort(rest)

    def is_among(stamps: Stamps, value: float) -> bool:
        first, stop = stamps.searchsorted([value - step / 2, value + step / 2])
        return bool(first < stop)

    for at in lone.tolist():
        value, gap = values[at], values[at + 1] - values[at - 1]
        between, has_room = values[at - 1] + gap / 2, 1.5 * step < gap < 2.5 * step
        if not low - _FAR * step <= value <= high + _FAR * step:
            yield at, between if has_room or not gap else None
        elif has_room and not is_among(ordered, between):
            # A row that is only out of its place fills a hole elsewhere.
            fills_a_hole = low < value < high and not is_among(usual, value)
            if not fills_a_hole:
                yield at, between
    for at, others, outwards in (0, rest[1:], -1), (len(values) - 1, rest[:-1], 1):
        beyond = outwards * (values[at] - others)
        longest = max(_END_STEPS * step, _END_SPANS * np.ptp(others))
        if beyond.min() > longest or beyond.max() < -_FAR * step:
            yield at, None


def _rise_evenly(values: Stamps) -> bool:
    """Whether each is above the one before, and neither end lies far out."""
    ends = max(values[1] - values[0], values[-1] - values[-2])
    return bool((values[1:] > values[:-1]).all() and ends <= _END_SPANS * (values[-2] - values[1]))


def mend_strays(
    stamps: Stamps, title: str, place: Callable[[int], str], owners: Stamps | None = None
) -> list[str]:
    """Mend them in place, and give a note of it. One that cannot be mended raises ValueError.

    Rows with one stamp count as one. `place` names a row, and `owners` has each row's person.
    """
    if len(stamps) < _FEWEST or _rise_evenly(stamps):
        return []
    rows = np.flatnonzero(is_usable(stamps))
    starts = np.flatnonzero(np.diff(stamps[rows], prepend=np.nan))
    values = stamps[rows[starts]]
    if len(values) < _FEWEST or _rise_evenly(values):
        return []
    steps = np.diff(values)
    sign = 1 if 2 * (steps > 0).sum() >= len(steps) else -1
    mended, ends = [], np.r_[starts[1:], len(rows)]
    for at, value in _strays(sign * values):
        run = rows[starts[at] : ends[at]]
        if owners is not None and (owners == owners[run[0]]).sum() in range(1, len(run) + 1):
            continue  # someone who is seen only once can be seen at any time
        fault = f"{place(run[0])}: {title!r} is {values[at]:.15g}"
        if value is None:
            beside = values[at - 1 if at else 1]
            raise ValueError(f"{fault}, far from the {beside:.15g} beside it: correct or remove it")
        stamps[run] = sign * value
        mended.append(f"{fault}, which is out of line, so {sign * value:.15g} is assumed")
    more = f" (and likewise in {len(mended) - 1} more places)" * (len(mended) > 1)
    return [note + more for note in mended[:1]]
