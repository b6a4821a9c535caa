"""One request's search of some recordings, which hands out the matches best first."""

from collections.abc import Callable, Sequence

from poseseek import _checks
from poseseek._core import search as _native
from poseseek._core.judge import Criteria
from poseseek._progress import Progress
from poseseek.pose import PoseSequence, Setup
from poseseek.retrieval.plan import Plan, Request
from poseseek.retrieval.results import Match, name_at
from poseseek.retrieval.threshold import native_calibration


class Ranking:
    """Has the core's judge pick from the windows of `native`, and makes a Match of each.

    `recording_at` and `plan_at` take a recording's position among those that `native` scans.
    """

    def __init__(
        self,
        request: Request,
        native: _native.Ranking,
        recording_at: Callable[[int], PoseSequence],
        plan_at: Callable[[int], Plan],
        threads: int,
    ) -> None:
        self._matching, self._recording_at, self._threads = request.matching, recording_at, threads
        self._known: dict[int, tuple[str, str | None, float]] = {}  # name, person and rate
        self.judge = _native.Judge(
            native, lambda at: _criteria(request, plan_at(at)), request.least_probability
        )

    @property
    def windows_taken(self) -> int:
        """With those that the judge dropped."""
        return self.judge.windows_taken

    def take(
        self, count: int, max_distance: float, progress: Progress | None = None
    ) -> list[Match]:
        """The next `count` matches, or all that are left within `max_distance`."""
        try:
            found = self.judge.take(count, max_distance, self._threads, progress)
        except OverflowError as error:
            recording = self._recording_at(error.args[0])
            label = f"recording {name_at(recording, error.args[0])!r}"
            raise _checks.overflow_error(recording.joints, label) from None
        matches = []
        for at, start, stop, distance, speed, coverage, mirrored, example, probability in found:
            name, person, fps = self._known.get(at) or self._look_up(at)
            match = Match(
                name,
                start,
                stop,
                start / fps,
                stop / fps,
                distance,
                speed,
                coverage,
                mirrored,
                person,
                example,
                at,
                None,
                probability,
            )
            match.matching = self._matching  # type: ignore[misc]  # a slot of its base
            matches.append(match)
        return matches

    def _look_up(self, position: int) -> tuple[str, str | None, float]:
        recording = self._recording_at(position)
        self._known[position] = name_at(recording, position), recording.person, recording.fps
        return self._known[position]


def _criteria(request: Request, plan: Plan) -> Criteria:
    return Criteria(
        plan.examples(),
        [native_calibration(request, variant) for variant in plan.variants],
        [each.examples() for each in plan.of_counter_examples()],
    )


class Listing:
    """Recordings in memory, sorted by their setups."""

    def __init__(self, recordings: Sequence[PoseSequence]) -> None:
        self.recordings = recordings
        self.setups: dict[Setup, int] = {}
        self._numbers = [self.setups.setdefault(r.setup, len(self.setups)) for r in recordings]
        self._plans: dict[tuple[Request, Setup], Plan] = {}

    def plan(self, request: Request, setup: Setup) -> Plan:
        """It is kept, since a search for the probable matches needs it twice."""
        if (key := (request, setup)) not in self._plans:
            self._plans[key] = Plan(request, setup, max(map(len, self.recordings), default=0))
        return self._plans[key]

    def ranking(self, request: Request, threads: int) -> Ranking:
        joints, numbers = [each.joints for each in self.recordings], self._numbers
        plans = [self.plan(request, setup) for setup in self.setups]
        native = _native.Ranking([plan.native() for plan in plans], joints, numbers)
        recording_at = self.recordings.__getitem__
        return Ranking(request, native, recording_at, lambda at: plans[numbers[at]], threads)
