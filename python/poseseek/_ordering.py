"""Names with numbers in them."""

import re

_DIGITS = re.compile(r"([0-9]+)")
_NUMBERED = re.compile(r"(.*?)([0-9]{1,18})([^0-9]*)", re.DOTALL)


def natural_order(text: str) -> list[tuple[int, str]]:
    """A sort key under which 2 comes before 10."""
    parts = _DIGITS.split(text.casefold())
    return [(len(p.lstrip("0")), p.lstrip("0")) if i % 2 else (0, p) for i, p in enumerate(parts)]


def series_and_number(name: str) -> tuple[str, int] | None:
    """Split a name at its last number: "take_12.json" gives ("take_", 12). None if it has none."""
    found = _NUMBERED.fullmatch(name[-300:])
    return (found[1], int(found[2])) if found else None
