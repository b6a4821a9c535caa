"""A collection that is stored once and searched often. docs/index.md describes its format."""

from poseseek.retrieval.index.errors import DamagedIndexError
from poseseek.retrieval.index.index import Index
from poseseek.retrieval.index.records import Entry
from poseseek.retrieval.index.repair import Repaired
from poseseek.retrieval.index.sources import Added

__all__ = ["Added", "DamagedIndexError", "Entry", "Index", "Repaired"]
