"""The index beside the scan and the peers. Queries are by a person who is not in the collection."""

import functools
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest

import poseseek as ps
from benchmarks import collection, peers
from benchmarks.conftest import best_time
from poseseek.retrieval.methods import METHODS

PEER_FRAMES = 50_000
CASES = {
    "0.5 M": (500_000, None),
    "2 M": (2_000_000, None),
    "10 M": (10_000_000, None),
    "10 M in 100,000 clips": (10_000_000, 100),
}


@pytest.fixture(scope="module")
def queries(motion):
    return [
        motion[1][first : first + 30] for first in np.linspace(0, len(motion[1]) - 30, 8, dtype=int)
    ]


@pytest.fixture(scope="module", params=CASES)
def built(request, motion, tmp_path_factory):
    """(name, frames, recordings, index, seconds to build)"""
    frames, clip = CASES[request.param]
    recordings = collection.varied(motion[2], frames)
    if clip:
        whole = np.concatenate([each.joints for each in recordings]).reshape(-1, clip, 20, 3)
        recordings = [
            recordings[0].replace(joints=joints, name=str(n)) for n, joints in enumerate(whole)
        ]
    index, began = ps.Index(tmp_path_factory.mktemp("index")), time.perf_counter()
    index.add(recordings)
    yield request.param, frames, recordings, index, time.perf_counter() - began
    shutil.rmtree(index.path)


def peer_rate(method, query, recording):
    """Frames a second on one thread, with the features at hand and without picking matches."""
    rows, series = (METHODS[method].described(each).values for each in (query, recording))
    if method == "paper":
        rows, series = (each.reshape(len(each), -1, 2) for each in (rows, series))
        return len(series) / best_time(lambda: peers.scipy_pyramid(rows, series))
    rows, series = (peers.flat(each).astype(float) for each in (rows, series))
    return len(series) / best_time(lambda: peers.dtai_profile(rows, series))


@pytest.mark.parametrize("method", ["paper", "motion"])
def test_top_10(report, motion, built, queries, method):
    pytest.importorskip("dtaidistance")
    name, frames, recordings, index, _ = built
    began = time.perf_counter()
    expected = ps.search(queries[3], recordings, method=method, threads=1)
    scan = time.perf_counter() - began
    assert index.search_batch(queries, method=method)[3] == expected

    def rate(search, threads):
        return len(queries) * frames / best_time(lambda: search(method=method, threads=threads))

    def one_by_one(**options):
        return [index.search(query, **options) for query in queries]

    sample = motion[1].replace(joints=collection.one_long(motion[2], PEER_FRAMES))
    ours, peer = rate(one_by_one, 1), peer_rate(method, queries[3], sample)
    report(
        f"Index, top 10, 8 queries of 30 frames, M frames/s ({motion[0]})",
        frames=name,
        method=method,
        index=ours / 1e6,
        scan=frames / scan / 1e6,
        peer=peer / 1e6,
        ratio=ours / peer,
        two_threads=rate(one_by_one, 2) / 1e6,
        batch_on_two_threads=rate(functools.partial(index.search_batch, queries), 2) / 1e6,
    )


# Anonymous memory leaves out mapped files. It is sampled, since the kernel keeps no peak of it.
COLD_SEARCH = """
import re, sys, threading, time, poseseek as ps
def anonymous():
    return int(re.search(r"RssAnon:\\s*(\\d+)", open("/proc/self/status").read())[1])
def watch():
    while True:
        seen.append(anonymous())
        time.sleep(0.002)
query, opening = ps.load(sys.argv[2]), ps.Index
seen, began = [anonymous()], time.perf_counter()
threading.Thread(target=watch, daemon=True).start()
index = opening(sys.argv[1])
opened = time.perf_counter()
index.search(query)
print(opened - began, time.perf_counter() - opened, max(seen) - seen[0])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_size_and_memory(report, built, queries, tmp_path):
    name, frames, _, index, seconds = built
    ps.save(tmp_path / "query.npz", queries[3])
    command = [sys.executable, "-c", COLD_SEARCH, index.path, tmp_path / "query.npz"]
    opening, first, kilobytes = map(float, subprocess.check_output(command).split())
    report(
        "Index: size, building on two threads, and a new process's first search",
        frames=name,
        bytes_a_frame=sum(path.stat().st_size for path in index.path.rglob("*")) / frames,
        build_M_frames_per_s=frames / seconds / 1e6,
        open_ms=1e3 * opening,
        first_search_ms=1e3 * first,
        search_MB=kilobytes / 1e3,
    )


@pytest.mark.parametrize("method", ["paper", "motion"])
def test_when_no_bound_prunes(report, queries, method):
    """One pose that trembles by less than a byte resolves, so every window is as good as any."""
    noise = np.random.default_rng(0).standard_normal((500_000, 20, 3), np.float32)
    recording = queries[0].replace(joints=queries[0].joints[0] + 1e-4 * noise)
    index, options = ps.Index(), {"method": method, "threads": 1}
    index.add(recording)
    assert index.search(queries[3], **options) == ps.search(queries[3], recording, **options)
    ours = len(recording) / best_time(lambda: index.search(queries[3], **options))
    scan = len(recording) / best_time(lambda: ps.search(queries[3], recording, **options))
    peer = peer_rate(method, queries[3], recording[:PEER_FRAMES])
    report(
        "Index when no bound prunes, M frames/s (synthetic)",
        method=method,
        index=ours / 1e6,
        scan=scan / 1e6,
        ratio=ours / peer,
    )


def test_dask_workers(report, built, queries):
    distributed = pytest.importorskip("distributed")
    name, frames, _, index, _ = built
    if name != "10 M":
        return
    for workers in 1, 2:
        options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with (
            distributed.LocalCluster(n_workers=workers, memory_limit=0, **options) as cluster,
            cluster.get_client() as client,
        ):
            rates = {
                method: frames
                / best_time(
                    lambda m=method, c=client: index.search(queries[3], method=m, client=c), 1
                )
                / 1e6
                for method in ("paper", "motion")
            }
        report("Index on Dask, 10 M frames, one query, M frames/s", workers=workers, **rates)
    size = sum(path.stat().st_size for path in index.path.rglob("*")) / frames
    for count in 2, 16, 128:
        seconds = {
            f"{method}_seconds": 1e3 / (rate / workers * count) for method, rate in rates.items()
        }
        report(
            "A billion frames: calculated from two workers' rate, with the caches in memory",
            workers=count,
            disk_GB=size,
            **seconds,
        )
