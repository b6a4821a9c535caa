"""Scoring a detector, a Spotter or a search on labelled recordings that it has not seen."""

import copy
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

import numpy as np

from poseseek import _checks
from poseseek._progress import Progress, or_silent, part_of
from poseseek.detect.detector import Detector
from poseseek.detect.scores import Score
from poseseek.detect.scoring import DEFAULT_OVERLAP, Stretch, checked_overlap, score
from poseseek.detect.takes import between_bouts
from poseseek.pose import PoseSequence
from poseseek.pose.labels import Annotation, annotations_by_recording, are_complete
from poseseek.pose.naming import Recordings, named, track_name
from poseseek.retrieval import Spotter, search
from poseseek.retrieval.sensitivity import DEFAULT, Sensitivity

MethodName = Literal["detector", "spotter", "search"]
DEFAULT_FOLDS = 5
DEFAULT_EXAMPLES = 3


class _Marked(NamedTuple):
    """A recording, or a stretch of one, with its annotations."""

    recording: PoseSequence
    marks: list[Annotation]


def evaluate(
    recordings: Recordings,
    annotations: Sequence[Annotation],
    method: MethodName | Detector | Spotter = "detector",
    *,
    complete: bool | None = None,
    folds: int = DEFAULT_FOLDS,
    groups: Sequence[Hashable] | None = None,
    examples: int = DEFAULT_EXAMPLES,
    sensitivity: Sensitivity | None = None,
    live: bool = False,
    overlap: float = DEFAULT_OVERLAP,
    random_state: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Score:
    """Score a method on your labels, each recording by a model that learnt only from others.

    A lone recording is cut into stretches of time instead, which flatters the method.

    Args:
        method: "detector", "spotter" or "search". A fitted Detector or a Spotter is scored as it
            is, so give it recordings that it has not seen.
        complete, overlap: as in `score`.
        folds: into how many parts the recordings are divided, each of which is held out in turn.
        groups: for each recording, a key that it shares with those it must be held out with, such
            as its performer. By default the people of one file stay together.
        examples: how many of each label a Spotter or a search gets, drawn at random.
        sensitivity: by default the method's own.
        live: whether a detector looks only as far ahead as it does in a stream.

    Example:
        >>> import poseseek as ps
        >>> script = [("wave", 1), ("kick", 1)] * 2
        >>> takes = [ps.synthetic.perform(script, seed=n, name=f"take {n}") for n in range(3)]
        >>> recordings = [each for take in takes for each in take.recordings.values()]
        >>> marks = [mark for take in takes for mark in take.gestures]
        >>> ps.evaluate(recordings, marks, "spotter").recall
        1.0
    """
    listed, overlap = named(recordings), checked_overlap(overlap)
    takes = list(map(_Marked, listed, annotations_by_recording(listed, annotations)))
    if not any(mark.label is not None for take in takes for mark in take.marks):
        raise ValueError("expected annotations with at least one gesture, got none")
    examples = _checks.whole_number(examples, "examples", 1)
    if len(kinds := set(are_complete([take.marks for take in takes], complete))) == 1:
        complete = kinds.pop()
    methods = _Methods(complete, examples, sensitivity, live, random_state, threads)
    if isinstance(method, Spotter) and sensitivity is not None:
        raise ValueError("a Spotter gets its sensitivity when it is made or loaded")
    if isinstance(method, (Detector, Spotter)):
        parts = [takes]
    else:
        _checks.one_of(method, "method", get_args(MethodName))
        parts = _divided(takes, _checks.whole_number(folds, "folds", 2), groups)
    if complete is None:
        # Nothing is known of an unmarked recording, yet in a part without partial labels it
        # would count as free of gestures.
        parts = [kept for part in parts if (kept := [take for take in part if take.marks])]
    total, report = Score(), or_silent(progress)
    for number, part in enumerate(parts):
        advance = part_of(report, number / len(parts), 1 / len(parts))
        others = [take for other in parts if other is not part for take in other]
        held_out = [take.recording for take in part]
        found = methods.found_in(held_out, method, others, advance)
        marks = [mark for take in part for mark in take.marks]
        total += score(found, marks, recordings=held_out, complete=complete, overlap=overlap)
        advance(1.0)
    return total


def _divided(
    takes: list[_Marked], folds: int, groups: Sequence[Hashable] | None
) -> list[list[_Marked]]:
    """Parts with about as many gestures each."""
    if groups is not None and (len(groups) != len(takes) or len(set(groups)) < 2):
        raise ValueError(
            f"groups must have a key for each of {len(takes)} recordings, and two that differ"
        )
    grouped: dict[Hashable, list[_Marked]] = defaultdict(list)
    keys = [take.recording.name for take in takes] if groups is None else groups
    for key, take in zip(keys, takes, strict=True):
        grouped[key].append(take)

    def gestures(group: list[_Marked]) -> int:
        return sum(mark.label is not None for take in group for mark in take.marks)

    if len(grouped) == 1:
        parts = list(_stretches(takes, folds))
    else:
        parts = [[] for _ in range(min(folds, len(grouped)))]
        for group in sorted(grouped.values(), key=gestures, reverse=True):
            min(parts, key=lambda part: (gestures(part), len(part))).extend(group)
    if sum(gestures(part) > 0 for part in parts) < 2:
        raise ValueError(
            "holding out needs gestures in at least two recordings, or two apart in a lone one"
        )
    return parts


def _stretches(takes: list[_Marked], folds: int) -> Iterator[list[_Marked]]:
    """One file's people, cut midway between gestures."""
    bouts = sorted((m.start, m.stop) for take in takes for m in take.marks if m.label is not None)
    gaps = between_bouts(np.array(bouts)).tolist()
    count = min(folds, len(gaps) + 1)
    cuts = [gaps[(len(gaps) + 1) * number // count - 1] for number in range(1, count)]
    for start, stop in pairwise([0, *cuts, max(len(take.recording) for take in takes)]):
        yield [
            _Marked(
                recording[start:stop],
                [
                    replace(m, start=max(m.start - start, 0), stop=min(m.stop, stop) - start)
                    for m in marks
                    if m.start < stop and m.stop > start
                ],
            )
            for recording, marks in takes
        ]


@dataclass(frozen=True)
class _Methods:
    """Makes each method ready, with the keywords of `evaluate`."""

    complete: bool | None
    examples: int
    sensitivity: Sensitivity | None
    live: bool
    random_state: int
    threads: int | None

    def found_in(
        self,
        recordings: list[PoseSequence],
        method: MethodName | Detector | Spotter,
        takes: list[_Marked],
        progress: Progress,
    ) -> Sequence[Stretch]:
        """What a method finds after it has learnt from the takes, unless it is ready."""
        if method == "detector":
            method = self._detector(takes, progress)
        if isinstance(method, Detector):
            return method.detect(recordings, sensitivity=self.sensitivity, live=self.live)
        if method == "search":
            return list(self._searched(recordings, self._clips(takes)))
        if isinstance(method, Spotter):
            spotter = copy.deepcopy(method)  # so that a stream under way is not disturbed
            return [event for each in recordings for event in _spotted(spotter, each)]
        clips = self._clips(takes)
        spotters = {
            setup: Spotter(
                clips,
                skeleton=setup.skeleton,
                fps=setup.fps,
                up=setup.up,
                sensitivity=DEFAULT if self.sensitivity is None else self.sensitivity,
            )
            for setup in {each.setup for each in recordings}
        }
        return [event for each in recordings for event in _spotted(spotters[each.setup], each)]

    def _detector(self, takes: list[_Marked], progress: Progress) -> Detector:
        # The stretches of one recording share its name, so each take goes by its position.
        recordings = {place: take.recording for place, take in enumerate(takes)}
        marks = [
            replace(mark, recording=str(place))
            for place, take in enumerate(takes)
            for mark in take.marks
        ]
        detector = Detector(random_state=self.random_state, threads=self.threads)
        return detector.fit(recordings, marks, self.complete, progress=progress)

    def _searched(
        self, recordings: list[PoseSequence], clips: dict[str, list[PoseSequence]]
    ) -> Iterator[Annotation]:
        for label, examples in clips.items():
            for match in search(
                examples,
                recordings,
                k=None,
                max_distance="auto",
                sensitivity=self.sensitivity,
                threads=self.threads,
            ):
                name = track_name(match.recording, match.person)
                yield Annotation(label, name, match.start, match.stop)

    def _clips(self, takes: list[_Marked]) -> dict[str, list[PoseSequence]]:
        clips = defaultdict(list)
        for recording, marks in takes:
            for mark in marks:
                if mark.label is not None and mark.stop - mark.start > 1:
                    clips[mark.label].append(recording[mark.start : mark.stop])
        rng = np.random.default_rng(self.random_state)
        return {
            label: [own[place] for place in rng.permutation(len(own))[: self.examples]]
            for label, own in clips.items()
        }


def _spotted(spotter: Spotter, recording: PoseSequence) -> Iterator[Annotation]:
    """The events in the recording's own frames, though the Spotter's rate may differ."""
    times = None if spotter.fps == recording.fps else np.arange(len(recording)) / recording.fps
    name = track_name(str(recording.name), recording.person)
    for event in spotter.push(recording, time=times) + spotter.flush():
        start, stop = (round(time * recording.fps) for time in (event.start_time, event.stop_time))
        yield Annotation(event.label, name, start, max(stop, start + 1))
