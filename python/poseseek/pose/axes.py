"""The up axis."""

_AXES = "xyz"


def checked_up(up: str | None, dimensions: int) -> str:
    """Spell an up axis as "+y". The default in 2D is "-y", as in image coordinates."""
    if up is None:
        return "+y" if dimensions == 3 else "-y"
    choices = [sign + axis for axis in _AXES[:dimensions] for sign in "+-"]
    spelled = str(up).strip().lower().rjust(2, "+")
    if spelled not in choices:
        raise ValueError(f"up must be one of {', '.join(choices)} in {dimensions}D, got {up!r}")
    return spelled


def axis_and_sign(up: str) -> tuple[int, int]:
    """The coordinate that a checked up axis names, and +1 or -1."""
    return _AXES.index(up[1]), 1 if up[0] == "+" else -1
