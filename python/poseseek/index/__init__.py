"""A collection that is stored once and searched often. docs/index.md describes its format."""

from poseseek.index.errors import DamagedIndexError
from poseseek.index.index import Index
from poseseek.index.records import Entry
from poseseek.index.repair import Repaired
from poseseek.index.sources import Added

__all__ = ["Added", "DamagedIndexError", "Entry", "Index", "Repaired"]
