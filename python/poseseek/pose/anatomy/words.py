"""The words of a joint's name."""

import re
from collections import Counter
from collections.abc import Sequence

SIDES = ("left", "right")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W_A-Za-z0-9]+")


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def side_and_rest(joint: str) -> tuple[str, str]:
    """("left", "wrist") for "left_wrist", and ("", "neck") for "neck"."""
    side, _, rest = joint.partition("_")
    return (side, rest) if side in SIDES else ("", joint)


def places_by_name(names: Sequence[str]) -> dict[str, int]:
    """Each name's place, also under its lower case unless another name shares that."""
    lowered = Counter(name.lower() for name in names)
    places = {name.lower(): at for at, name in enumerate(names) if lowered[name.lower()] == 1}
    return places | {name: at for at, name in enumerate(names)}
