"""Files of labels. A reader gives a `Sheet` of marks, and `placing.py` puts them on recordings."""

from poseseek.io.annotations.loading import load_annotations
from poseseek.io.annotations.saving import save_annotations

__all__ = ["load_annotations", "save_annotations"]
