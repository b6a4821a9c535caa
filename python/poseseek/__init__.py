"""Find and recognise gestures in pose data."""

import importlib
from typing import TYPE_CHECKING, Any

from poseseek import kernels, runtime
from poseseek.pose import PoseSequence, Skeleton
from poseseek.retrieval import (
    Event,
    Explanation,
    Match,
    Spotter,
    distance_curve,
    explain,
    search,
    suggest_threshold,
)

if TYPE_CHECKING:
    from poseseek import classify, io, spd, synthetic, viz
    from poseseek.classify import GestureClassifier, SRUHOSClassifier
    from poseseek.io import load, load_all, save
    from poseseek.io.exports import matches_frame, save_clips, save_matches
    from poseseek.retrieval.index import DamagedIndexError, Index
    from poseseek.viz import report

__version__ = "0.1.0"

__all__ = [
    "DamagedIndexError",
    "Event",
    "Explanation",
    "GestureClassifier",
    "Index",
    "Match",
    "PoseSequence",
    "SRUHOSClassifier",
    "Skeleton",
    "Spotter",
    "classify",
    "distance_curve",
    "explain",
    "io",
    "kernels",
    "load",
    "load_all",
    "matches_frame",
    "report",
    "runtime",
    "save",
    "save_clips",
    "save_matches",
    "search",
    "spd",
    "suggest_threshold",
    "synthetic",
    "viz",
]

# Names whose modules are slow to import, and so load at first use.
_LAZY = {
    "DamagedIndexError": "retrieval.index",
    "Index": "retrieval.index",
    "GestureClassifier": "classify",
    "SRUHOSClassifier": "classify",
    "classify": "classify",
    "io": "io",
    "load": "io",
    "load_all": "io",
    "save": "io",
    "spd": "spd",
    "synthetic": "synthetic",
    "matches_frame": "io.exports",
    "report": "viz",
    "save_clips": "io.exports",
    "save_matches": "io.exports",
    "viz": "viz",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'poseseek' has no attribute {name!r}")
    module = importlib.import_module(f"poseseek.{_LAZY[name]}")
    globals()[name] = module if name == _LAZY[name] else getattr(module, name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})
