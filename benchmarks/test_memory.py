"""Memory stays flat over 100,000 calls, on synthetic data."""

import gc
import os
from pathlib import Path

import numpy as np
import pytest

import poseseek as ps
from poseseek import synthetic

CALLS = 100_000
# A leak of the smallest allocation in each call would be 1.6 MB.
ALLOWED_BYTES = 1_000_000

STATM = Path("/proc/self/statm")
pytestmark = pytest.mark.skipif(not STATM.exists(), reason="reads Linux's /proc")

TAKE = synthetic.perform([("wave", 4), ("kick", 4)])
RECORDING = TAKE.recordings["synthetic"]
CLIPS = [TAKE.clip(gesture) for gesture in TAKE.gestures]


def search():
    return lambda _: ps.search(CLIPS[0], RECORDING, k=1)


def index_search():
    index = ps.Index()
    index.add(RECORDING)
    return lambda _: index.search(CLIPS[0], k=1)


def spotter_push():
    spotter = ps.Spotter({"wave": CLIPS[0], "kick": CLIPS[1]})
    return lambda call: spotter.push(RECORDING.joints[call % len(RECORDING)])


def predict():
    model = ps.GestureClassifier().fit(CLIPS, ["wave", "kick"])
    return lambda _: model.predict(CLIPS[:1])


def logm():
    matrices = np.tile(np.eye(6) + 0.1, (8, 1, 1))
    return lambda _: ps.spd.logm(matrices)


def refused_logm():
    def call(_):
        with pytest.raises(np.linalg.LinAlgError):
            ps.spd.logm(-np.eye(3))

    return call


def resident_bytes():
    gc.collect()
    return int(STATM.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@pytest.mark.parametrize("case", [search, index_search, spotter_push, predict, logm, refused_logm])
def test_memory_is_flat(case, report):
    call = case()
    for number in range(2000):  # fills the caches and the allocators' pools
        call(number)
    before = resident_bytes()
    for number in range(CALLS):
        call(number)
    growth = resident_bytes() - before
    report("Resident memory", call=case.__name__, calls=CALLS, growth_kB=growth // 1000)
    assert growth < ALLOWED_BYTES
