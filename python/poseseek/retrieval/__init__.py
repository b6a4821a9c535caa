"""Finding a movement in recordings."""

from poseseek.retrieval.match import Match
from poseseek.retrieval.search import search

__all__ = ["Match", "search"]
