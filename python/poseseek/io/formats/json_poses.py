"""JSON files, whose structure tells which tracker wrote them."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from poseseek.io.formats import json_records, keypoints, mediapipe, openpose
from poseseek.io.formats.json_text import collector_paused, parse_documents, structure_errors
from poseseek.io.parsed import Format, Hints, Parsed
from poseseek.io.text import read_text

_SIGNS = re.compile(
    r'"(\w*keypoints(_?[23]d)?|\w*landmarks|instances|instance_info|meta_info|bodies)"\s*:'
    r'|\[\s*\[\s*\[\s*[-\d]|"x"\s*:[^{}]{1,80}"y"\s*:',
    re.IGNORECASE,
)


def holds_poses(path: Path) -> bool:
    text = read_text(path, 1 << 20)
    return bool(_SIGNS.search(text)) or json_records.opens_with_row(text)


def _is_openpose(frame: object) -> bool:
    return isinstance(frame, dict) and ("people" in frame or "bodies" in frame)


def _tracker(document: Any) -> str:
    if isinstance(document, dict):
        if _is_openpose(document) or _is_openpose(next(iter(document.values()), None)):
            return "openpose"
        known = {"instance_info": "mmpose", "annotations": "coco"}
        return next((known[key] for key in known if key in document), "mediapipe")
    first = next(filter(None, document), None)
    if json_records.is_row(first):
        return "records"
    first = first[0] if isinstance(first, list) else first
    if not isinstance(first, dict):
        return "mediapipe"
    if _is_openpose(first):
        return "openpose"
    if isinstance(points := first.get("keypoints"), dict) and isinstance(points.get("x"), list):
        return "ultralytics"
    if "image_id" in first and "keypoints" in first:
        return "coco"
    return "mmpose" if "instances" in first or "keypoint_scores" in first else "mediapipe"


def _as_results(document: Any) -> Any:
    """AlphaPose's evaluation and PoseFlow files list detections under their images' names."""
    found = next(filter(None, document.values()), None) if isinstance(document, dict) else None
    first = found[0] if isinstance(found, list) else None
    if not (isinstance(first, dict) and "keypoints" in first and "image_id" not in first):
        return document
    if not all("." in image for image in document):
        return document
    return [one | {"image_id": image} for image, listed in document.items() for one in listed]


def _from_openpose(document: Any, hints: Hints) -> Parsed:
    """One frame, a list of frames, or frames by the names of their images."""
    if isinstance(document, dict) and not _is_openpose(document):
        places = keypoints.frames_of_images(list(document))
        return openpose.from_frames(list(document.values()), places, hints)
    listed = document if isinstance(document, list) else [document]
    return openpose.from_frames(listed, np.arange(len(listed)), hints)


_READERS = {
    "openpose": _from_openpose,
    "coco": keypoints.from_coco,
    "alphapose": keypoints.from_coco,
    "mmpose": keypoints.from_mmpose,
    "ultralytics": keypoints.from_ultralytics,
    "records": json_records.from_rows,
    "mediapipe": mediapipe.from_results,
}


@collector_paused()
def read(path: Path, hints: Hints) -> Parsed:
    document = parse_documents(path.read_bytes())
    if not isinstance(document, (list, dict)):
        raise ValueError(f"expected a list or an object, got {document!r:.40}")
    if isinstance(document, dict) and path.suffix.lower() == ".jsonl":  # of one line
        document = [document]
    with structure_errors():
        document = _as_results(document)
        return _READERS.get(hints.format or "", _READERS[_tracker(document)])(document, hints)


FORMATS = [
    Format("json", read, (".json", ".jsonl"), holds_poses, openings=("{", "[[", "[{")),
    *(Format(name, read) for name in _READERS if name != "openpose"),
]
