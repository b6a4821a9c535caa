import json
import sqlite3
from contextlib import closing

import pytest

import poseseek as ps
from poseseek import synthetic
from poseseek._index_files import CATALOGUE, JOURNAL
from poseseek.index import writer
from poseseek.index.records import text_checksum


def recording(seed, gestures=6, **changes):
    script = [(synthetic.GESTURES[(seed + n) % 5], 0.7 + 0.2 * (n % 4)) for n in range(gestures)]
    return (
        synthetic.perform(script, seed=seed, name=f"take{seed}")
        .recordings[f"take{seed}"]
        .replace(**changes)
    )


@pytest.fixture(scope="session")
def takes():
    return [recording(seed) for seed in range(6)]


@pytest.fixture(scope="session")
def wave():
    performance = synthetic.perform([("wave", 1)], seed=99)
    return performance.clip(performance.gestures[0])


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(writer, "SHARD_FRAMES", 1200)


@pytest.fixture
def index(tmp_path, takes, small_shards):
    made = ps.Index(tmp_path / "index")
    for number, take in enumerate(takes):
        made.add(take, metadata={"day": number % 2, "tags": ["a", number]})
    return made


@pytest.fixture(params=["motion", "paper"])
def method(request):
    return request.param


def make_format_1(folder, hints="[]"):
    """Turns an index into what release 0.1.0 would have written, with that text for the hints."""
    (folder / "shards" / JOURNAL).unlink()
    with closing(sqlite3.connect(folder / CATALOGUE, isolation_level=None)) as sql:
        for *fields, stamp, _, _ in sql.execute("SELECT * FROM recordings").fetchall():
            if stamp != "null":
                size, _, time, *_ = json.loads(stamp)
                stamp = json.dumps([size, time, hints])
            values = stamp, text_checksum(*fields, stamp), fields[0]
            sql.execute("UPDATE recordings SET stamp = ?, checksum = ? WHERE id = ?", values)
        sql.executescript("DROP INDEX by_content; PRAGMA user_version = 1")
