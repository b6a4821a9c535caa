"""JSON lists of detections: AlphaPose and COCO results, COCO annotations, MMPose, Ultralytics."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import FloatArray
from poseseek._ordering import natural_order, series_and_number
from poseseek.io import limits
from poseseek.io.confidence import confident
from poseseek.io.meaning.skeletons import with_hands_and_face
from poseseek.io.parsed import Hints, Parsed, bones_among
from poseseek.io.people import id_labels, informative_ids, into_tracks
from poseseek.io.points import as_float32, blank_zeros, number_array
from poseseek.io.timing import frame_indices
from poseseek.pose import Skeleton

_MMPOSE_DATA_SETS = {"h36m": "h36m17", "coco_wholebody": "wholebody133", "halpe26": "halpe26"}
# A first number above this is a timestamp or a serial number, not a count from the video's start.
LATEST_START = 100_000


def frames_of_images(images: Sequence[object]) -> NDArray[np.int64]:
    """Frames for ids such as 7 or "7.jpg". Names that are no series count in natural order."""
    stems = {image: str(image).rpartition(".")[0] or str(image) for image in set(images)}
    numbered = {image: series_and_number(stem) for image, stem in stems.items()}
    counted = {image: found[1] for image, found in numbered.items() if found}
    series = {found[0] if found else None for found in numbered.values()}
    if len(series) != 1 or len(set(counted.values())) < len(stems):
        order = sorted(stems, key=lambda image: natural_order(str(image)))
        counted, series = {image: place for place, image in enumerate(order)}, {""}
    values = np.array([counted[image] for image in images], np.int64)
    least = int(values.min())
    # AlphaPose numbers a video's frames from "0.jpg"; ffmpeg's start at "00001.jpg".
    starts_at_one = least == 1 and "1" not in stems.values()
    return frame_indices(values, least if starts_at_one or least > LATEST_START else 0)


def _people(
    points: FloatArray, frames: NDArray[np.int64], labels: list[str] | None, length: int
) -> Parsed:
    parsed = into_tracks(points, frames, labels, length=length)
    parsed.usual = ("coco17", "hand21") if points.shape[2] == 2 else ("h36m17", "hand21")
    if points.shape[1] == 136:
        parsed.points = with_hands_and_face(Skeleton.preset("halpe26"), 68, hands=True)
    if points.shape[2] == 2:
        parsed.up, parsed.up_is = "-y", "certain"
    return parsed


def from_coco(document: Any, hints: Hints) -> Parsed:
    """A list of results, or annotations with their images and categories."""
    is_results = isinstance(document, list)
    found = [
        one for one in (document if is_results else document["annotations"]) if one.get("keypoints")
    ]
    if not found:
        return Parsed({})
    images = (
        {}
        if is_results
        else {
            i["id"]: i.get("frame_id", i.get("file_name", i["id"]))
            for i in document.get("images", ())
        }
    )
    values = number_array([one["keypoints"] for one in found], "the keypoints")
    if values[0].size % 3 or values.shape[2:] not in ((), (3,)):
        raise ValueError(
            f"expected x, y and a score for each keypoint, got {values[0].size} values"
        )
    values = values.reshape(len(found), -1, 3)
    frames = frames_of_images(
        [*(images.get(one["image_id"], one["image_id"]) for one in found), *images.values()]
    )
    ids = [one.get("track_id", one.get("idx")) for one in found]
    # AlphaPose scores the hands and the face on a far lower scale than the body.
    is_alphapose = hints.format == "alphapose" or "idx" in found[0]
    tracker = "alphapose" if is_alphapose and values.shape[1] <= 26 else "coco"
    points = confident(values[..., :2], values[..., 2], hints, tracker)
    own = frames[: len(found)]
    parsed = _people(points, own, informative_ids(ids, own), int(frames.max()) + 1)
    parsed.format = "coco"
    for category in () if is_results else document.get("categories", ()):
        if len(names := category.get("keypoints", ())) == points.shape[1]:
            parsed.points = list(map(str, names))
            parsed.bones = bones_among(names, category.get("skeleton", ()), first=1)
    return parsed


def from_mmpose(document: Any, hints: Hints) -> Parsed:
    """Frames of instances, bare or under `instance_info` beside `meta_info`."""
    meta = document.get("meta_info", {}) if isinstance(document, dict) else {}
    listed = document["instance_info"] if isinstance(document, dict) else document
    if listed and isinstance(listed[0], dict) and "keypoints" in listed[0]:  # one image
        listed = [listed]
    instances = [frame["instances"] if isinstance(frame, dict) else frame for frame in listed]
    found = [instance for frame in instances for instance in frame]
    if not found:
        return Parsed({})
    ids = [f.get("frame_id", i) if isinstance(f, dict) else i for i, f in enumerate(listed)]
    places = frame_indices(number_array(ids, "the frame ids"))
    values = number_array([one["keypoints"] for one in found], "the keypoints")
    if values.ndim not in (3, 4) or values.shape[-1] not in (2, 3):
        raise ValueError(f"expected keypoints of (joints, 2 or 3), got {values.shape[1:]}")
    values = values.reshape(len(found), -1, values.shape[-1])
    limits.check_count(values.shape[1], limits.MAX_POINTS, "points")
    points: FloatArray = as_float32(values)
    if "keypoint_scores" in found[0]:
        scores = number_array([one["keypoint_scores"] for one in found], "the scores")
        points = confident(values, scores.reshape(values.shape[:2]), hints, "mmpose")
    frames = places.repeat([len(frame) for frame in instances])
    labels = informative_ids([one.get("track_id") for one in found], frames)
    parsed = _people(points, frames, labels, int(places.max()) + 1)
    parsed.format, parsed.up = "mmpose", parsed.up or "+z"

    names = meta.get("keypoint_id2name", {})
    preset = _MMPOSE_DATA_SETS.get(meta.get("dataset_name", ""))
    if preset and len(Skeleton.preset(preset).joints) == points.shape[1]:
        parsed.points = Skeleton.preset(preset)
    elif len(names) == points.shape[1] and parsed.points is None:
        parsed.points = [str(names[str(index)]) for index in range(len(names))]
        parsed.bones = bones_among(parsed.points, meta.get("skeleton_links", ()))
    return parsed


def ultralytics_people(
    points: FloatArray, frames: NDArray[np.int64], ids: Sequence[object], length: int
) -> Parsed:
    # Some releases move a doubtful point to the origin, and leave its score above 0.
    parsed = _people(blank_zeros(points), frames, id_labels(ids, frames), length)
    parsed.may_be_shares = True
    return parsed


def from_ultralytics(document: Any, hints: Hints) -> Parsed:
    """What `Results.to_json` gives for one image, or a list of those."""
    listed = [document] if isinstance(next(filter(None, document), None), dict) else document
    found = [one for frame in listed for one in frame or ()]
    if not found:
        return Parsed({})
    ids = [one.get("track_id") for one in found]
    if listed is not document:
        # Within one image no id repeats, and detections without ids are by falling confidence.
        scores = [one.get("confidence", 0) for one in found]
        if scores != sorted(scores, reverse=True) if None in ids else len(set(ids)) < len(ids):
            raise ValueError("expected a list of detections for each frame, got several in one")
    fields = ("x", "y", "visible") if found[0]["keypoints"].get("visible") else ("x", "y")
    values = number_array([[one["keypoints"][f] for f in fields] for one in found], "the keypoints")
    if values.ndim != 3:
        raise ValueError("expected a list of x and a list of y in the keypoints")
    points = as_float32(values[:, :2].swapaxes(1, 2))
    if "visible" in fields:
        points = confident(points, values[:, 2], hints, "ultralytics")
    frames = np.arange(len(listed)).repeat([len(frame or ()) for frame in listed])
    parsed = ultralytics_people(points, frames, ids, len(listed))
    parsed.format = "ultralytics"
    return parsed
