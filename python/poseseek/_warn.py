"""Warnings that point at the user's code."""

import inspect
import warnings


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the nearest line outside poseseek, however many of its calls lie in between."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "poseseek":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
