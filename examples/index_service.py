"""Serve searches of one index from several processes, while new recordings are added to it.

    python examples/index_service.py archive/ query1.npz query2.npz

The folder is an index, as made by `poseseek index add archive mocap/`, and is only read. Without
arguments, a temporary index is filled with synthetic takes.
"""

import multiprocessing
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor

import poseseek as ps
from poseseek import synthetic

index: ps.Index  # each worker's own


def start_worker(path: str) -> None:
    """Workers map the same files, so the recordings are in memory once."""
    global index
    index = ps.Index(path, create=False)


def handle(query: ps.PoseSequence) -> list[ps.Match]:
    return index.search(query, k=1, threads=1)  # the processes already fill the cores


def workers(path: str) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(2, multiprocessing.get_context("spawn"), start_worker, (path,))


def ask(pool: ProcessPoolExecutor, queries: list[ps.PoseSequence]) -> None:
    for query, matches in zip(queries, pool.map(handle, queries), strict=True):
        for match in matches:
            print(
                f"{query.name}: {match.recording} at {match.start_time:.1f} s,"
                f" distance {match.distance:.2f}"
            )


def serve_synthetic_takes() -> None:
    print("Synthetic data: a wave and a kick are indexed, and a bow is added later.")

    def take(gesture: str) -> ps.PoseSequence:
        return synthetic.perform([(gesture, 1.2)], seed=1).recordings["synthetic"]

    asked = synthetic.perform([("wave", 1), ("kick", 1), ("bow", 1)])
    wave, kick, bow = (asked.clip(each).replace(name=each.label) for each in asked.gestures)
    with tempfile.TemporaryDirectory() as path, ps.Index(path) as writer, workers(path) as pool:
        writer.add({"waving": take("wave"), "kicking": take("kick")})
        ask(pool, [wave, kick])
        writer.add({"bowing": take("bow")})  # the workers see it at their next search
        ask(pool, [bow])


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            serve_synthetic_takes()
        case [path, *query_files] if query_files:
            ps.Index(path, create=False).close()  # a wrong path is told here, not in each worker
            with workers(path) as pool:
                ask(pool, [ps.load(file) for file in query_files])
        case _:
            sys.exit(__doc__)
