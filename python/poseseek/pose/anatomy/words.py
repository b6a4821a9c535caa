"""The words of a joint's name."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

SIDES = ("left", "right")
_SHORT_SIDES = {"l": "left", "r": "right", "lt": "left", "rt": "right"}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W_A-Za-z0-9]+")


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def run_together(name: str) -> str:
    """Without case or separators, so that "Mid-Back" is "midback"."""
    return "".join(words(name))


def side_among(words: Iterable[str]) -> str:
    """The first "left" or "right" among the words of a name, or ""."""
    return next((word for word in words if word in SIDES), "")


def side_and_rest(joint: str) -> tuple[str, str]:
    """("left", "wrist") for "left_wrist", and ("", "neck") for "neck"."""
    side, _, rest = joint.partition("_")
    return (side, rest) if side in SIDES else ("", joint)


def places_by_name(names: Sequence[str]) -> dict[str, int]:
    """Each name's place, also under its lower case unless another name shares that."""
    lowered = Counter(name.lower() for name in names)
    places = {name.lower(): at for at, name in enumerate(names) if lowered[name.lower()] == 1}
    return places | {name: at for at, name in enumerate(names)}


def place_in(places: Mapping[str, int], name: str) -> int | None:
    """Look a name up in what `places_by_name` gave, whatever its case."""
    return places.get(name, places.get(name.lower()))


def side_readings(name: str) -> list[tuple[str, str]]:
    """The ways to read a name as a side and the rest, run together. The likeliest come first.

    "LASI" may be ("left", "asi") or ("", "lasi"), and only a list of landmarks can tell which.
    """
    split = words(name)
    for place, word in enumerate(split):
        if word in SIDES:
            return [(word, "".join(split[:place] + split[place + 1 :]))]
    joined = "".join(split)
    found = [
        (_SHORT_SIDES[word], "".join(split[:place] + split[place + 1 :]))
        for place, word in enumerate(split)
        if word in _SHORT_SIDES
    ]
    found.append(("", joined))
    for spelled, side in (*zip(SIDES, SIDES, strict=True), *_SHORT_SIDES.items()):
        if joined.startswith(spelled):
            found.append((side, joined.removeprefix(spelled)))
    return found
