"""How wrong points are at each confidence, and what leaving them out does to search.

    python -m benchmarks.confidence [points] [search] [video]

It reads POSESEEK_DATA, POSESEEK_SAMPLES and POSESEEK_FAULTS, and prints the tables of
docs/confidence.md. `video` needs the extra of that name, and is run only when asked for.
"""

import csv
import os
import re
import sys
import tempfile
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np

import poseseek as ps
from benchmarks import quality

# The lower ends of the bands of confidence.
BANDS = (0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8)
THRESHOLDS = (0, 0.1, 0.3, 0.5, 0.6, 0.8)
# A point is wrong if it is this share of the body's size from where it should be.
FAR = 0.1
FEWEST_POINTS = 20


class Bout(NamedTuple):
    recording: str
    start: int
    stop: int


def folder(variable: str) -> Path:
    return Path(os.environ[f"POSESEEK_{variable}"])


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: object) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def with_bands(path: Path, **hints: object) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each person's points in the picture, and each point's band, or -1 where it is missing."""
    loads = [ps.load_all(path, min_confidence=least, **hints) for least in BANDS]

    def kept(joints: np.ndarray, load: list[ps.PoseSequence]) -> np.ndarray:
        """By value, as people may be linked and labelled differently when points are missing."""
        return np.any([one.joints[..., 0] == joints[..., 0] for one in load], axis=0)

    return [(one.joints, sum(kept(one.joints, load) for load in loads) - 1) for one in loads[0]]


def body_size(joints: np.ndarray) -> float:
    sides = np.nanmax(joints, axis=1) - np.nanmin(joints, axis=1)
    return float(np.nanmedian(np.linalg.norm(sides, axis=1)))


def misplaced(joints: np.ndarray, bands: np.ndarray) -> np.ndarray:
    """The points that jump from their neighbours in time, or stretch away from their body.

    Neighbours are the three frames on either side. In a picture a bone can look short but not long,
    so a point is too far if the one that is usually nearest to it is well beyond its usual reach.
    """
    far = FAR * body_size(joints)
    padded = np.pad(joints, [(3, 3), (0, 0), (0, 0)], constant_values=np.nan)
    around = np.nanmedian([padded[i : i + len(joints)] for i in (0, 1, 2, 4, 5, 6)], axis=0)
    wrong = np.linalg.norm(joints - around, axis=2) > far
    sure = np.where((bands >= BANDS.index(0.6))[..., None], joints, np.nan)
    for point in range(joints.shape[1]):
        apart = np.linalg.norm(sure - sure[:, point, None], axis=2)
        apart[:, point] = np.nan
        if np.isfinite(apart).any():
            partner = np.nanargmin(np.nanmedian(apart, axis=0))
            reach = np.nanquantile(apart[:, partner], 0.95) + far
            wrong[:, point] |= np.linalg.norm(joints[:, point] - sure[:, partner], axis=1) > reach
    return wrong


def print_shares(title: str, judged: list[tuple[np.ndarray, np.ndarray]]) -> None:
    """From pairs of bands and verdicts: the per cent that is wrong, and of how many points."""
    bands, wrong = (np.concatenate([pair[i].ravel() for pair in judged]) for i in (0, 1))
    groups = [wrong[bands == band] for band in range(len(BANDS))]
    print_row(
        title,
        *(f"{g.mean():.0%} of {len(g):,}" if len(g) >= FEWEST_POINTS else "" for g in groups),
    )


def points() -> None:
    data, samples = folder("DATA"), folder("SAMPLES")
    sources = {
        "DeepLabCut, rats": [data / f"rats/poses/{n}.csv" for n in (1, 5, 9)],
        "DeepLabCut, freezing": [data / "freezing/mouse.csv"],
        "DeepLabCut, two mice": [folder("FAULTS") / "real/two_mice.csv"],
        "DeepLabCut, DeepOF": sorted(samples.glob("deeplabcut/deepof*")),
        "OpenPose": sorted(samples.glob("openpose/*")),
        "AlphaPose": [samples / "alphapose/motionbert_halpe26.json"],
        "MMPose": [samples / "mmpose/topdown_results_demo.json"],
    }
    print_header("Confidence from", *BANDS)
    for title, paths in sources.items():
        people = [person for path in paths for person in with_bands(path, dimensions=2)]
        print_shares(title, [(bands, misplaced(joints, bands)) for joints, bands in people])


def video() -> None:
    """MediaPipe smooths its guesses, so they do not jump. The uncropped video is the truth."""
    import cv2

    def cropped(path: Path, target: Path, width: int, height: int) -> Path:
        source = cv2.VideoCapture(str(path))
        writer = cv2.VideoWriter(str(target), cv2.VideoWriter.fourcc(*"mp4v"), 60, (width, height))
        while (read := source.read())[0]:
            writer.write(np.ascontiguousarray(read[1][:height, :width]))
        writer.release()
        return target

    path = folder("SAMPLES") / "video/pose2sim_single_cam01.mp4"
    hints = {"skeleton": "mediapipe33", "dimensions": 2}
    truth = ps.load(path, min_confidence=0.8, **hints).joints
    width = int(cv2.VideoCapture(str(path)).get(cv2.CAP_PROP_FRAME_WIDTH))
    top, bottom = np.nanmin(truth[..., 1]), np.nanmax(truth[..., 1])
    wrong, outside = [], []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["POSESEEK_CACHE"] = scratch
        for share in (0.3, 0.45, 0.6, 0.75, 0.9):
            height = int(top + share * (bottom - top)) // 2 * 2
            clip = cropped(path, Path(scratch, f"{height}.mp4"), width, height)
            for joints, bands in with_bands(clip, **hints):
                known = np.where(np.isfinite(truth[..., 0]), bands, -1)
                errors = np.linalg.norm(joints - truth, axis=2)
                wrong.append((known, errors > FAR * body_size(truth)))
                outside.append((known, truth[..., 1] > height))
    print_header("Visibility from", *BANDS)
    print_shares("MediaPipe, wrong", wrong)
    print_shares("MediaPipe, outside the picture", outside)


def freezing(least: float) -> float:
    """Mean average precision of each bout as a query for the others."""
    mouse = ps.load(folder("DATA") / "freezing/mouse.csv", fps=50, min_confidence=least, name="m")
    with (folder("DATA") / "freezing/bouts.csv").open() as file:
        bouts = [Bout("m", int(row["start"]), int(row["stop"])) for row in csv.DictReader(file)]
    scores = []
    for bout in bouts:
        matches = ps.search(mouse[bout.start : bout.stop], mouse, k=100)
        others = [match for match in matches if quality.overlap(match, bout) <= 0]
        scores.append(quality.average_precision(others, [b for b in bouts if b != bout]))
    return float(np.mean(scores))


def rats(least: float | None, numbers: range = range(1, 24, 4), together: bool = False) -> float:
    """The share of a second's 20 best matches in other recordings that have its label.

    Queries are the middles of the first bouts of each label. One that cannot be searched scores 0.
    """
    people, labels, queries = {}, {}, []
    for name in map(str, numbers):
        path = folder("DATA") / f"rats/poses/{name}.csv"
        people[name] = ps.load_all(path, fps=30, min_confidence=least, name=name, together=together)
        labels[name] = np.full(len(people[name][0]), "", object)
        first_channel = (folder("DATA") / f"rats/labels/{name}.txt").read_text().split("S2:")[0]
        for label in ("aggression", "social", "nonsocial"):
            found = re.findall(rf"(\d+)\s+(\d+)\s+{label}", first_channel)
            bouts = [(int(first) - 1, int(last)) for first, last in found]
            for start, stop in bouts:
                labels[name][start:stop] = label
            middles = [(start + stop) // 2 for start, stop in bouts if stop - start >= 30]
            queries += [(name, middle, label) for middle in middles[:8]]
    scores = []
    for name, middle, label in queries:
        query = min(people[name], key=lambda rat: rat.person)[middle - 15 : middle + 15]
        others = [rat for other in people if other != name for rat in people[other]]
        try:
            matches = ps.search(query, others, k=20)
        except ValueError:
            matches = []
        scores.append(sum(labels[m.recording][(m.start + m.stop) // 2] == label for m in matches))
    return float(np.mean(scores)) / 20


def search() -> None:
    print_header("`min_confidence`", *THRESHOLDS)
    for score in (freezing, rats):
        print_row(score.__name__.title(), *(f"{score(least):.3f}" for least in THRESHOLDS))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or ("points", "search"):
        {"points": points, "search": search, "video": video}[part]()
