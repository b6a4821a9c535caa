"""Find and recognise gestures in pose data."""

import importlib
from typing import TYPE_CHECKING

from poseseek import kernels as kernels
from poseseek import runtime as runtime
from poseseek.pose import PoseSequence as PoseSequence
from poseseek.pose import Skeleton as Skeleton
from poseseek.pose.labels import Annotation as Annotation
from poseseek.pose.together import together as together
from poseseek.retrieval import Event as Event
from poseseek.retrieval import Explanation as Explanation
from poseseek.retrieval import FalseAlarms as FalseAlarms
from poseseek.retrieval import Match as Match
from poseseek.retrieval import Matches as Matches
from poseseek.retrieval import Spotter as Spotter
from poseseek.retrieval import distance_curve as distance_curve
from poseseek.retrieval import explain as explain
from poseseek.retrieval import search as search
from poseseek.retrieval import suggest_threshold as suggest_threshold

__version__ = "0.2.0"

# These are slow to import, and so load at first use. A type checker reads the first branch, and
# since it sees no `__getattr__` it reports a misspelt name. A test keeps the two branches alike.
if TYPE_CHECKING:
    from poseseek import classify as classify
    from poseseek import io as io
    from poseseek import spd as spd
    from poseseek import synthetic as synthetic
    from poseseek import viz as viz
    from poseseek.classify import GestureClassifier as GestureClassifier
    from poseseek.classify import SRUHOSClassifier as SRUHOSClassifier
    from poseseek.detect.detection import Detection as Detection
    from poseseek.detect.detector import Detector as Detector
    from poseseek.detect.evaluation import evaluate as evaluate
    from poseseek.detect.refinement import refine as refine
    from poseseek.detect.scores import Score as Score
    from poseseek.detect.scoring import score as score
    from poseseek.detect.tally import tally as tally
    from poseseek.embedding import export as export
    from poseseek.index import DamagedIndexError as DamagedIndexError
    from poseseek.index import Index as Index
    from poseseek.io import load as load
    from poseseek.io import load_all as load_all
    from poseseek.io import save as save
    from poseseek.io.annotations import load_annotations as load_annotations
    from poseseek.io.annotations import save_annotations as save_annotations
    from poseseek.outputs import matches_frame as matches_frame
    from poseseek.outputs import save_clips as save_clips
    from poseseek.outputs import save_matches as save_matches
    from poseseek.outputs.detections import save_detections as save_detections
    from poseseek.outputs.detections import save_frame_table as save_frame_table
    from poseseek.outputs.detections import save_tally as save_tally
    from poseseek.pairs import Duplicate as Duplicate
    from poseseek.pairs import Motif as Motif
    from poseseek.pairs import Motifs as Motifs
    from poseseek.pairs import discover as discover
    from poseseek.pairs import distance_matrix as distance_matrix
    from poseseek.viz import report as report
    from poseseek.viz import view as view
else:
    _LAZY = {
        name: module
        for module, names in {
            "classify": "classify GestureClassifier SRUHOSClassifier",
            "detect.detection": "Detection",
            "detect.detector": "Detector",
            "detect.evaluation": "evaluate",
            "detect.refinement": "refine",
            "detect.scores": "Score",
            "detect.scoring": "score",
            "detect.tally": "tally",
            "embedding": "export",
            "index": "DamagedIndexError Index",
            "io": "io load load_all save",
            "io.annotations": "load_annotations save_annotations",
            "outputs": "matches_frame save_clips save_matches",
            "outputs.detections": "save_detections save_frame_table save_tally",
            "pairs": "Duplicate Motif Motifs discover distance_matrix",
            "spd": "spd",
            "synthetic": "synthetic",
            "viz": "viz report view",
        }.items()
        for name in names.split()
    }
    _EAGER = [name for name, value in vars().items() if callable(value) and name[0] != "_"]
    __all__ = sorted([*_EAGER, *_LAZY, "kernels", "runtime"])

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'poseseek' has no attribute {name!r}")
        module = importlib.import_module(f"poseseek.{_LAZY[name]}")
        globals()[name] = module if name == _LAZY[name] else getattr(module, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})
