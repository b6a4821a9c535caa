"""What is searched: recordings in memory here, and an index's in `index`."""

from collections.abc import Sequence
from typing import Protocol

from poseseek._core import search as _native
from poseseek._core.patterns import Descriptor, Pattern
from poseseek.pose import PoseSequence
from poseseek.retrieval.features import Layout

# The file that makes a folder an index.
CATALOGUE = "poseseek-index.sqlite"
# In its folder of shards, the file from which a lost catalogue is rebuilt.
JOURNAL = "journal"

NativePlans = Sequence[tuple[Descriptor, Sequence[Pattern]]]


class Collection(Protocol):
    """Recordings by position."""

    layouts: list[Layout]
    longest: int  # in frames

    def __getitem__(self, position: int) -> PoseSequence: ...

    def layout_number(self, position: int) -> int: ...

    def ranking(self, plans: NativePlans) -> _native.Ranking:
        """`plans` has one for each of `layouts`."""


class Loaded:
    def __init__(self, recordings: Sequence[PoseSequence]) -> None:
        self._recordings = recordings
        numbers: dict[Layout, int] = {}
        self._numbers = [numbers.setdefault(Layout.of(each), len(numbers)) for each in recordings]
        self._joints = [each.joints for each in recordings]
        self.layouts = list(numbers)
        self.longest = max(map(len, self._joints), default=0)

    def __getitem__(self, position: int) -> PoseSequence:
        return self._recordings[position]

    def layout_number(self, position: int) -> int:
        return self._numbers[position]

    def ranking(self, plans: NativePlans) -> _native.Ranking:
        return _native.Ranking(plans, self._joints, self._numbers)
