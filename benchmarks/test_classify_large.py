"""The time and memory of GestureClassifier's fit on thousands of clips."""

import sys
import time

import numpy as np
import pytest

import poseseek as ps
from poseseek.io import datasets


@pytest.mark.parametrize("count", [6_000, 40_000])
def test_large_fit(data_dir, count, report):
    """SHREC'17's training clips, each copy cropped and distorted in its own way.

    Run it alone: the memory is the whole process's peak, with the clips.
    """
    resource = pytest.importorskip("resource")
    train, test = datasets.load_shrec17(data_dir / "shrec17", classes=28)
    rng = np.random.default_rng(0)
    copies = train.subset(np.arange(count) % len(train))
    clips = []
    for clip in copies.clips:
        start, end = rng.integers(len(clip) // 8 + 1, size=2)
        distortion = (np.eye(3) + rng.normal(0, 0.1, (3, 3))).astype(np.float32)
        clips.append(clip.replace(joints=clip.joints[start : len(clip) - end] @ distortion))
    began = time.perf_counter()
    model = ps.GestureClassifier(threads=2).fit(clips, copies.labels)
    seconds = time.perf_counter() - began
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    accuracy = 100 * model.score(test.clips, test.labels)
    outcome = {"peak GB": peak, "test accuracy, %": accuracy}
    report("Fit on two threads", clips=count, seconds=seconds, **outcome)
