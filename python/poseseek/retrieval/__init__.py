"""Finding a movement in recordings and in live streams."""

from poseseek.retrieval.explanation import Explanation, distance_curve, explain
from poseseek.retrieval.results import Match, Matches
from poseseek.retrieval.search import search, suggest_threshold
from poseseek.retrieval.sensitivity import FalseAlarms
from poseseek.retrieval.spotter import Event, Spotter

__all__ = [
    "Event",
    "Explanation",
    "FalseAlarms",
    "Match",
    "Matches",
    "Spotter",
    "distance_curve",
    "explain",
    "search",
    "suggest_threshold",
]
