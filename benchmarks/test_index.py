"""The index beside the scan and the peers. Queries are by a person who is not in the collection."""

import contextlib
import functools
import itertools
import json
import os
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

PEER_FRAMES, RECALL_FRAMES = 50_000, 2_000_000
CASES = {
    "0.5 M": (500_000, None),
    "2 M": (2_000_000, None),
    "3 M": (3_000_000, None),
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


def recall(found, exact):
    """The share of the exact matches that were found, with the same ends and distances."""
    hits = sum(match in own for own, truth in zip(found, exact, strict=True) for match in truth)
    return hits / sum(map(len, exact))


@pytest.mark.parametrize("method", ["paper", "motion"])
def test_approximate(report, motion, built, queries, method):
    """The peer is dtaidistance on the method's own features."""
    pytest.importorskip("dtaidistance")
    name, frames, _, index, _ = built
    if frames < 3_000_000:
        return

    def search(**options):
        return [index.search(query, method=method, **options) for query in queries]

    def rate(threads):
        return len(queries) * frames / best_time(lambda: search(exact=False, threads=threads))

    sample = motion[1].replace(joints=collection.one_long(motion[2], PEER_FRAMES))
    rows, series = (
        peers.flat(METHODS[method].described(each).values).astype(float)
        for each in (queries[3], sample)
    )
    ours, peer = rate(1), len(series) / best_time(lambda: peers.dtai_profile(rows, series))
    report(
        f"Index with exact=False, top 10, 8 queries of 30 frames, M frames/s ({motion[0]})",
        frames=name,
        method=method,
        index=ours / 1e6,
        dtaidistance=peer / 1e6,
        ratio=ours / peer,
        two_threads=rate(2) / 1e6,
        recall=recall(search(exact=False), search()),
    )


def with_gaps(recording, rng):
    """A tenth of the joints are missing at random, and every few seconds a limb or the person."""
    joints = collection.missing_at_random(recording, rng).joints.copy()
    hidden = slice(4, 8), slice(8, 12), slice(12, 20), slice(None)
    for first in rng.integers(len(joints), size=len(joints) // 60):
        joints[first : first + rng.integers(5, 45), hidden[rng.integers(4)]] = np.nan
    return recording.replace(joints=joints)


def mostly_idle(sources, frames):
    """Each source occurs once, amid loops of the sources' stillest two seconds."""
    idle = []
    for source in sources:
        speeds = np.abs(np.diff(source.joints, axis=0)).sum((1, 2))
        still = source.joints[np.convolve(speeds, np.ones(30), "valid").argmin() :][:30]
        idle.append(source.replace(joints=np.concatenate([still, still[::-1]] * 15)))
    recordings = collection.varied(idle, frames)
    for number, source in enumerate(sources):
        place = number * len(recordings) // len(sources)
        recordings.insert(place, source.replace(name=f"source {number}", person=None))
    return recordings


@pytest.mark.parametrize("kind", ["bodies", "hands", "2D", "gaps", "mostly idle"])
def test_recall(report, request, motion, kind):
    """Every index begins with a still recording, and then grows in steps."""
    source, others = motion[1:]
    queries = [
        source[first : first + 30] for first in np.linspace(0, len(source) - 30, 16, dtype=int)
    ]
    if kind == "hands":
        if not os.environ.get("POSESEEK_DATA"):
            pytest.skip("needs SFINGE 3D")
        hands = request.getfixturevalue("sfinge3d")
        asked = list(hands.recordings)[::9]
        queries = [hands.clip(each) for each in hands.gestures if each.recording in asked][:16]
        others = [each for name, each in hands.recordings.items() if name not in asked]
    recordings = (mostly_idle if kind == "mostly idle" else collection.varied)(
        others, RECALL_FRAMES
    )
    if kind == "2D":
        queries, recordings = (
            [each.replace(joints=each.joints[..., :2]) for each in own]
            for own in (queries, recordings)
        )
    if kind == "gaps":
        rng = np.random.default_rng(0)
        recordings = [with_gaps(each, rng) for each in recordings]
    index = ps.Index()
    index.add(recordings[0].replace(joints=recordings[0].joints[[0] * 100], name="still"))
    for first in range(0, len(recordings), 500):
        index.add(recordings[first : first + 500])
    cases = {kind: (queries, {})}
    if kind == "bodies":
        cases |= {
            "parts='right arm'": (queries, {"parts": "right arm"}),
            "queries of 8 frames": ([query[11:19] for query in queries], {}),
            "k=1": (queries, {"k": 1}),
            "k=100": (queries, {"k": 100}),
        }
    for (case, (own, options)), method in itertools.product(cases.items(), ["motion", "paper"]):
        found, seconds = {}, {}
        for exact in True, False:
            began = time.process_time()
            found[exact] = [
                index.search(q, method=method, exact=exact, threads=1, **options) for q in own
            ]
            seconds[exact] = time.process_time() - began
        report(
            "Recall of exact=False, 2 M frames, 16 queries",
            case=case,
            method=method,
            recall=recall(found[False], found[True]),
            times_quicker_than_exact=seconds[True] / seconds[False],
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


@contextlib.contextmanager
def dask_client(workers):
    distributed = pytest.importorskip("distributed")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=workers, memory_limit=0, **options) as cluster,
        cluster.get_client() as client,
    ):
        yield client


def report_dask(report, name, frames, index, query, workers):
    with dask_client(workers) as client:
        rates = {
            "exact" if exact else "approximate": frames
            / best_time(functools.partial(index.search, query, exact=exact, client=client), 1)
            / 1e6
            for exact in (True, False)
        }
    report("Index on Dask, one query, M frames/s", frames=name, workers=workers, **rates)


def test_dask_workers(report, built, queries):
    name, frames, _, index, _ = built
    for workers in (1, 2) if name == "10 M" else ():
        report_dask(report, name, frames, index, queries[3], workers)


# VmHWM is the peak of all resident memory, with the pages of mapped files.
LARGE_SEARCH = """
import json, re, sys, time, poseseek as ps
index, exact = ps.Index(sys.argv[1]), sys.argv[2] == "True"
queries, seconds = list(map(ps.load, sys.argv[3:])), []
for query in queries * 3:
    began = time.perf_counter()
    index.search(query, exact=exact, threads=2)
    seconds.append(time.perf_counter() - began)
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(json.dumps([seconds[0], sum(seconds[-len(queries):]) / len(queries), peak]))
"""


def drop_from_page_cache(folder):
    for path in folder.glob("shards/*"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@pytest.mark.skipif(
    sys.platform != "linux" or not os.environ.get("POSESEEK_MILLIONS"),
    reason="set POSESEEK_MILLIONS=100; it needs 0.38 GB of disk for each",
)
def test_large_index_on_disk(report, request, motion, queries, tmp_path):
    millions = int(os.environ["POSESEEK_MILLIONS"])
    name, frames, index = f"{millions} M", millions * 1_000_000, ps.Index(tmp_path / "index")
    request.addfinalizer(lambda: shutil.rmtree(index.path))
    index.add(
        each.replace(name=f"{seed}/{each.name}")
        for seed in range(millions)
        for each in collection.varied(motion[2], 1_000_000, seed)
    )
    paths = [tmp_path / f"{number}.npz" for number in range(len(queries))]
    for path, query in zip(paths, queries, strict=True):
        ps.save(path, query)
    found = {}
    for exact in False, True:
        drop_from_page_cache(index.path)
        command = [sys.executable, "-c", LARGE_SEARCH, index.path, str(exact), *paths]
        cold, warm, kilobytes = json.loads(subprocess.check_output(command))
        new_process = json.loads(subprocess.check_output(command))[0]
        found[exact] = [index.search(query, exact=exact) for query in queries]
        report(
            "A large index on disk, default method, top 10, two threads",
            frames=name,
            search="exact" if exact else "approximate",
            cold_s=cold,
            new_process_s=new_process,
            warm_s=warm,
            warm_M_frames_per_s=frames / warm / 1e6,
            resident_MB=kilobytes / 1e3,
        )
    report(
        "Recall of exact=False in the large index",
        frames=name,
        recall=recall(found[False], found[True]),
    )
    report_dask(report, name, frames, index, queries[3], 2)
