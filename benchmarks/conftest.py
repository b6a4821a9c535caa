"""Times poseseek beside its peers, and prints the ratios and the quality figures at the end."""

import json
import math
import os
import time
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from benchmarks.tables import markdown
from poseseek import synthetic

_ROWS = pytest.StashKey[dict]()


@pytest.fixture(params=[1, 2], ids=["1thread", "2threads"])
def threads(request):
    """Limits poseseek, BLAS and OpenMP alike."""
    with threadpool_limits(request.param):
        yield request.param


@pytest.fixture
def report(request):
    """report(table, **columns) adds a row to a table of the closing summary."""
    tables = request.config.stash.setdefault(_ROWS, {})
    return lambda table, **columns: tables.setdefault(table, []).append(columns)


def best_time(call, budget=0.3):
    """The least seconds that a call takes, after a warm-up, within a budget of seconds."""
    times, deadline = [], math.inf
    while len(times) < 2 or time.perf_counter() < deadline:
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
        deadline = min(deadline, time.perf_counter() + budget)
    return min(times)


@pytest.fixture
def race(benchmark):
    """race(ours, peer=call, ...) gives each one's best seconds, poseseek's under "ours"."""

    def run(ours, **peers):
        rounds = max(3, min(1000, int(0.3 / best_time(ours, budget=0))))
        benchmark.pedantic(ours, rounds=rounds)
        seconds = {"ours": benchmark.stats.stats.min}
        seconds |= {name: best_time(call) for name, call in peers.items()}
        benchmark.extra_info.update(seconds)
        return seconds

    return run


def pytest_addoption(parser):
    parser.addoption("--tables", type=Path, help="also write the summary's rows to this JSON file")


def pytest_terminal_summary(terminalreporter, config):
    tables = config.stash.get(_ROWS, {})
    for title, rows in tables.items():
        terminalreporter.section(title)
        terminalreporter.line(markdown(rows))
    if path := config.getoption("--tables", None):
        path.write_text(json.dumps(tables))


@pytest.fixture(scope="session")
def motion(request):
    """(what it is, a recording to cut queries from, other people's recordings)."""
    if os.environ.get("POSESEEK_DATA"):
        first, _, *others = request.getfixturevalue("utkinect").recordings.values()
        return "UTKinect motion", first, others
    script = [(gesture, 1.0) for gesture in synthetic.GESTURES * 3]
    first, *others = (
        synthetic.perform(script, fps=15, seed=seed).recordings["synthetic"] for seed in range(19)
    )
    return "synthetic motion", first, others
