"""Windows as the query sees them: their distances from it, and their joints on its skeleton."""

from collections.abc import Sequence
from typing import NamedTuple

from poseseek._windows import MAX_WINDOW_FRAMES
from poseseek.detect.refinement.archive import Archive
from poseseek.pose import PoseSequence, Setup
from poseseek.pose.transform import Places, mirrored, on_skeleton, placements
from poseseek.retrieval.gauge import Gauge, Measured
from poseseek.retrieval.plan import Request, UnsuitedError, Variant
from poseseek.retrieval.results import Match, Window


class View(NamedTuple):
    """A window with its match, and the variant of the query that is nearest to it."""

    window: Window
    match: Match
    variant: Variant


class Aligner:
    """Measures any window of an archive against the query, and turns it to face like the query."""

    def __init__(self, request: Request, archive: Archive) -> None:
        self._request, self.archive = request, archive
        self._gauges: dict[Setup, Gauge] = {}
        # By a variant's id: its example's joints among the recording's, or None if they are alike.
        self._places: dict[int, tuple[Variant, Places | None]] = {}

    def lengths(self, window: Window) -> list[Sequence[int]]:
        """For each example, the lengths that the search allows in the window's recording."""
        return self._gauge(window).lengths

    def view(self, window: Window, match: Match | None = None) -> View:
        """`match` is the search's own match of this very window, if it has one."""
        gauge, only = self._gauge(window), (match.example, match.mirrored) if match else None
        variants = [each for each in gauge.plan.variants if (each.example, each.mirrored) == only]
        if match and len(variants) == 1:
            return View(window, match, variants[0])
        recording = self.archive.recording(window.track)
        measured = gauge.measure(recording, window.start, window.stop, only)
        assert measured is not None
        return View(window, match or self._match(window, recording, measured), measured.variant)

    def clip(self, view: View, start: int, stop: int) -> PoseSequence:
        """Frames of the view's recording on the first example's skeleton, so that all compare.

        A mirrored match is mirrored back, individuals take the roles that matched, and of two
        hands only the one that matched is left.
        """
        clip, variant = self.archive.recording(view.window.track)[start:stop], view.variant
        first, own = (self._request.examples[at].skeleton for at in (0, variant.example))
        if id(variant) not in self._places:
            theirs = {ours: at for at, ours in enumerate(variant.compared.places)}
            places = tuple(map(theirs.get, range(len(own.joints))))
            is_same = clip.skeleton == own and places == tuple(range(len(places)))
            self._places[id(variant)] = variant, None if is_same else places
        if (needed := self._places[id(variant)][1]) is not None:
            clip = on_skeleton(clip, own, needed)
        if variant.mirrored:
            clip = mirrored(clip)
        return clip if own is first else on_skeleton(clip, first, placements(own, first)[0])

    def _match(self, window: Window, recording: PoseSequence, measured: Measured) -> Match:
        (track, start, stop), variant, fps = window, measured.variant, recording.fps
        match = Match(
            track.recording,
            start,
            stop,
            start / fps,
            stop / fps,
            measured.distance,
            variant.sequence.duration / ((stop - start) / fps),
            variant.coverage(recording.joints[start:stop]),
            variant.mirrored,
            track.person,
            variant.example,
            track.position,
            track.source,
        )
        match.matching = self._request.matching  # type: ignore[misc]  # a slot of its base
        return match

    def _gauge(self, window: Window) -> Gauge:
        setup = self.archive.recording(window.track).setup
        if (gauge := self._gauges.get(setup)) is None:
            try:
                gauge = self._gauges[setup] = Gauge(self._request, setup, MAX_WINDOW_FRAMES)
            except UnsuitedError as error:
                raise UnsuitedError(f"{error} (in recording {window.track.recording!r})") from None
        return gauge
