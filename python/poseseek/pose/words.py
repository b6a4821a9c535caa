"""The words of a joint's name."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W_A-Za-z0-9]+")


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def side_and_part(joint: str) -> tuple[str, str]:
    """("left", "wrist") for "left_wrist", and ("", "neck") for "neck"."""
    side, _, part = joint.partition("_")
    return (side, part) if side in ("left", "right") else ("", joint)
