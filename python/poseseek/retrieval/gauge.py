"""The distance of any one window, whether or not a search would have picked it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from poseseek._checks import FloatArray
from poseseek.pose import PoseSequence, Setup
from poseseek.retrieval.plan import Plan, Request, Variant


class Measured(NamedTuple):
    """A window's distance, the variant that gives it, and its features and bridge costs."""

    distance: float
    variant: Variant
    described: tuple[FloatArray, FloatArray]


class Gauge:
    """Measures windows of recordings that have one setup against a request.

    Attributes:
        lengths: for each example, the frames that the request's limits on speed allow.
    """

    def __init__(self, request: Request, setup: Setup, longest_recording: int) -> None:
        self._request, self._setup = request, setup
        self.plan = Plan(request, setup, longest_recording)
        self.lengths: list[Sequence[int]] = [
            request.method.window_lengths(request.matching, example, setup.fps)
            for example in request.examples
        ]

    def measure(
        self, recording: PoseSequence, start: int, stop: int, only: tuple[int, bool] | None = None
    ) -> Measured | None:
        """The nearest variant, laid from the window's first frame to its last.

        A person may mark a window whose length the limits on speed do not allow. That is compared
        at its own even pace.

        Args:
            only: the example, and whether it is mirrored. If there is none such, it gives None.
        """
        frames, plan = stop - start, self.plan
        wanted = range(len(self.lengths)) if only is None else only[:1]
        if not (known := [number for number in wanted if 0 <= number < len(self.lengths)]):
            return None
        if not (examples := [number for number in known if frames in self.lengths[number]]):
            examples, plan = known[:1], self._at_even_pace(known[0], frames)
        described = plan.descriptor.describe(recording.joints, start, frames, 1)
        # One example has several variants if its individuals can swap, or a hand can be either.
        measured = (
            Measured(variant.pattern.distance(*described), variant, described)
            for variant in plan.variants
            if variant.example in examples and (only is None or variant.mirrored == only[1])
        )
        best = min(measured, key=lambda each: each.distance, default=None)
        # Rounding can leave a copy a little below 0, where a search gives 0.
        return best and best._replace(distance=max(best.distance, 0.0))

    def _at_even_pace(self, example: int, frames: int) -> Plan:
        request = self._request
        speed = request.examples[example].duration * self._setup.fps / frames
        matching = replace(request.matching, speed=(speed, speed), scales=None)
        return Plan(replace(request, matching=matching), self._setup, frames)
