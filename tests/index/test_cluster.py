"""A real scheduler and two worker processes on the loopback interface."""

import json
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

import poseseek as ps
from tests.index.test_scaling import interleaved, shard_count

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """(client, workers)"""
    folder = tmp_path_factory.mktemp("dask")
    common = [
        "--host",
        "127.0.0.1",
        "--scheduler-file",
        folder / "scheduler.json",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    with ExitStack() as stack:

        def start(*arguments):
            process = stack.enter_context(
                subprocess.Popen(
                    [sys.executable, "-m", "dask", *arguments, *common], stderr=subprocess.DEVNULL
                )
            )
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", folder)
            for _ in range(2)
        ]
        client = stack.enter_context(
            distributed.Client(scheduler_file=str(folder / "scheduler.json"), timeout=120)
        )
        client.wait_for_workers(2, timeout=120)
        yield client, workers


def test_building_and_searching(cluster, tmp_path, small_shards, takes, wave, method):
    client, index = cluster[0], ps.Index(tmp_path)
    assert index.add(takes, metadata=[{"n": n} for n in range(6)], client=client) == [
        t.name for t in takes
    ]
    index.verify()
    for options in {"k": 25}, {"k": None, "max_distance": "auto"}, {"mirror": True}:
        assert index.search(wave, client=client, method=method, **options) == ps.search(
            wave, takes, method=method, **options
        )
    assert index.search(wave, client=client, where=lambda m: m["n"] < 3) == ps.search(
        wave, takes[:3]
    )


def test_commands(cluster, run, tmp_path, takes, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("takes").mkdir()
    for take in takes:
        ps.save(f"takes/{take.name}.npz", take)
    Path("takes/broken.npz").write_bytes(b"PK")
    scheduler = "--scheduler", cluster[0].scheduler.address
    assert (
        run("index", "add", "lib", "takes", *scheduler)[1] == "6 added, 0 unchanged, 1 skipped.\n"
    )
    query = "search", "takes/take0.npz@50:110"
    assert json.loads(run(*query, "lib", "--json", *scheduler)[1]) == json.loads(
        run(*query, "takes", "--json")[1]
    )


def test_the_workers_warnings_reach_the_user(cluster, run, tmp_path, takes):
    np.save(path := tmp_path / "bare.npy", takes[0].joints)
    scheduler = "--scheduler", cluster[0].scheduler.address
    here = run("index", "add", tmp_path / "here", path)
    assert "warning" in here[2]
    assert run("index", "add", tmp_path / "there", path, *scheduler) == here


def test_interleaved_frame_rates(cluster, tmp_path, takes):
    index = ps.Index(tmp_path)
    index.add(interleaved(takes[0], 17, 68), client=cluster[0])
    assert shard_count(index) == 17


def test_a_worker_is_lost_with_recordings_to_add(cluster, tmp_path, small_shards, takes):
    client, index = cluster[0], ps.Index(tmp_path / "index")
    command = [sys.executable, "-m", "dask", "worker", client.scheduler.address, "--no-nanny"]
    options = ["--host", "127.0.0.1", "--no-dashboard", "--nthreads", "1", "--name", "doomed"]
    options += ["--dashboard-address", "127.0.0.1:0", "--local-directory", tmp_path]
    with subprocess.Popen([*command, *options], stderr=subprocess.DEVNULL) as worker:

        class Losing:
            """Sends the first recordings to the third worker, which dies before it has begun."""

            def __getattr__(self, name):
                return getattr(client, name)

            def scatter(self, data, **options):
                if worker.poll() is not None:
                    return client.scatter(data, **options)
                future = client.scatter(data, workers=["doomed"], **options)
                worker.send_signal(signal.SIGSTOP)
                return future

            def submit(self, *arguments, **options):
                future = client.submit(*arguments, **options)
                worker.kill()
                worker.wait()
                return future

        try:
            client.wait_for_workers(3, timeout=120)
            assert index.add(takes, client=Losing()) == [take.name for take in takes]
        finally:
            worker.kill()
    index.verify()


def test_errors_arrive_whole(cluster, index, wave):
    with pytest.raises(ValueError, match="in memory"):
        ps.Index().search(wave, client=cluster[0])
    next(index.path.glob("shards/*.poses")).unlink()
    with pytest.raises(ps.DamagedIndexError, match="is missing"):
        index.search(wave, client=cluster[0])


def test_a_worker_is_killed_during_a_search(cluster, tmp_path, small_shards, takes):
    (client, workers), index = cluster, ps.Index(tmp_path)
    index.add(take.replace(name=f"{take.name}-{n}") for n in range(10) for take in takes)
    queries = [takes[1][first : first + 150] for first in range(0, 400, 20)]
    pids = client.run(lambda: __import__("os").getpid())
    [victim] = [address for address, pid in pids.items() if pid == workers[0].pid]
    killed = []

    def kill_once(share):
        deadline = time.monotonic() + 60
        while not killed and time.monotonic() < deadline:
            if client.processing()[victim]:
                workers[0].kill()
                killed.append(share)

    assert index.search_batch(queries, client=client, progress=kill_once) == index.search_batch(
        queries
    )
    assert killed == [0]
    assert workers[0].wait(60) != 0
