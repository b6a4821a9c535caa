"""Which recording a video's or a file's name stands for, though its folder and ending differ."""

import re
from collections import defaultdict
from collections.abc import Iterable

from poseseek.pose import PoseSequence
from poseseek.pose.naming import Roster, name_and_person, path_parts, some_of

# DeepLabCut puts its model's name after the video's. SLEAP puts its project's name before it.
_TRACKERS = re.compile(r"(?:DLC|DeepCut)_.*|^.*\.\d{3}_(?=.*\.analysis$)")
_ROLES = re.compile(
    r"labels?|labell?ed|annot|annotations?|annotated|events|bouts|marks|boris|elan|aggregated|"
    r"tabular|poses?|keypoints|landmarks|tracks|analysis|filtered|videos?"
)
# The fit of a name that `Roster` finds, which is better than any number of shared steps.
_EXACT = 1 << 20


def _key(name: str) -> tuple[str, ...]:
    """A path's folders and stem, without the words that only say what kind of file it is."""
    steps = (re.split(r"[\s._-]+", _TRACKERS.sub("", step).lower()) for step in path_parts(name)[0])
    kept = ("_".join(w for w in words if w and not _ROLES.fullmatch(w)) for words in steps)
    return tuple(filter(None, kept))


def _shared_steps(this: tuple[str, ...], that: tuple[str, ...]) -> int:
    """How many last steps two keys have in common."""
    most = min(len(this), len(that))
    return next((back for back in range(most) if this[~back] != that[~back]), most)


class Finder:
    """Finds recordings as `Roster` does, or else by the last steps of their paths.

    So "videos/day1/take.mp4" and "take_labels.csv" find "poses/day1/takeDLC_resnet50.h5".
    """

    def __init__(self, recordings: list[PoseSequence]) -> None:
        self.recordings, self.roster = recordings, Roster.of(recordings)
        self._keys = [_key(name) for name, _ in self.roster.tracks]
        self._by_stem: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for place, key in enumerate(self._keys):
            self._by_stem[key[-1:]].append(place)
        # The best fit that any name has to each recording.
        self._best_fit: dict[int, int] = defaultdict(int)
        self._known: dict[str, tuple[list[int], int]] = {"": ([], 0)}

    def _fitting(self, track: str) -> tuple[list[int], int]:
        """The recordings that fit best, and how many steps of their paths agree."""
        if track not in self._known:
            self._known[track] = self.roster.places_of(track), _EXACT
        if track and not self._known[track][0]:
            name, person = name_and_person(track)
            key = _key(name)
            fits = {
                place: _shared_steps(key, self._keys[place])
                for place in (self._by_stem.get(key[-1:], []) if key else [])
                if person in (None, self.recordings[place].person)
            }
            best = max(fits.values(), default=0)
            self._known[track] = [place for place, fit in fits.items() if fit == best], best
        return self._known[track]

    def compare(self, names: Iterable[str]) -> None:
        """Let names of one kind compete, so that day2/take does not take day1/take's recording."""
        self._best_fit.clear()
        for name in names:
            places, fit = self._fitting(name)
            for place in places:
                self._best_fit[place] = max(self._best_fit[place], min(fit, len(_key(name))))

    def places_of(self, name: str) -> list[int]:
        """The people of the one file that a name stands for; none if it is unknown."""
        places, fit = self._fitting(name)
        has_other_folder = fit < len(_key(name))
        places = [
            place
            for place in places
            if not has_other_folder or fit == len(self._keys[place]) or fit >= self._best_fit[place]
        ]
        files = dict.fromkeys(self.roster.tracks[place][0] for place in places)
        if len(files) > 1:
            raise ValueError(f"the recording {name!r} is ambiguous: it fits {some_of(files)}")
        return places

    def seconds_of(self, name: str) -> float | None:
        places, _ = self._fitting(name)
        return self.recordings[places[0]].duration if places else None
