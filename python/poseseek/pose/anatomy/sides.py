"""Left and right: each joint's side, and its twin on the other."""

import re
from collections.abc import Mapping, Sequence

from poseseek.pose.anatomy.words import place_in, side_among, words

_SIDE_WORD = re.compile(r"(?<![a-z])(left|right)(?![a-z])|(Left|Right)(?![a-z])|(LEFT|RIGHT)")
_OPPOSITE = {"left": "right", "Left": "Right", "LEFT": "RIGHT", "L": "R", "l": "r"}
_OPPOSITE |= {right: left for left, right in _OPPOSITE.items()}
_LONGEST_NAME = 64


def _side_and_twin(place: int, name: str, places: Mapping[str, int]) -> tuple[str, int]:
    side = side_among(words(name))
    swapped = [(side, _SIDE_WORD.sub(lambda word: _OPPOSITE[word[0]], name))]
    # A single letter is a side only if the skeleton has the name with the opposite letter too.
    swapped += [
        ("left" if letter in "Ll" else "right", name[:at] + _OPPOSITE[letter] + name[at + 1 :])
        for at, letter in enumerate(name[:_LONGEST_NAME])
        if letter in "LRlr"
    ]
    for twin_side, twin in swapped:
        if (found := place_in(places, twin)) is not None and found != place:
            return side or twin_side, found
    return side, place


def sides_and_twins(
    names: Sequence[str], places: Mapping[str, int]
) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """For each joint "left", "right" or "", and the place of its twin, or else its own."""
    found = [_side_and_twin(place, name, places) for place, name in enumerate(names)]
    return tuple(side for side, _ in found), tuple(twin for _, twin in found)
