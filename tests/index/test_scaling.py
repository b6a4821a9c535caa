"""Many frame rates, and progress."""

import pytest

import poseseek as ps
from poseseek.index import catalogue, store


def shard_count(index):
    return len(list(index.path.glob("shards/*.poses")))


def interleaved(take, rates, count):
    return [take[n:][:300].replace(name=str(n), fps=20 + n % rates) for n in range(count)]


@pytest.mark.parametrize("as_files", [False, True])
def test_interleaved_frame_rates_get_a_shard_each(tmp_path, takes, wave, monkeypatch, as_files):
    monkeypatch.setattr(store, "_MOST_PENDING_BYTES", 500_000)
    index, recordings = ps.Index(tmp_path / "index"), interleaved(takes[0], 17, 68)
    if as_files:
        for each in recordings:
            ps.save(tmp_path / f"{each.name}.npz", each)
        index.add_files([tmp_path / f"{each.name}.npz" for each in recordings])
    else:
        index.add(recordings)
    assert shard_count(index) == 17
    index.verify()
    found, expected = index.search(wave), ps.search(wave, recordings)
    assert [match.distance for match in found] == [match.distance for match in expected]


def test_compacting_reads_the_list_of_shards_only_a_few_times(tmp_path, takes, monkeypatch):
    index, readings, read = ps.Index(tmp_path), [], catalogue.read_state
    index.add(interleaved(takes[0], 60, 120))
    index.remove(index.names[:60])
    monkeypatch.setattr(catalogue, "read_state", lambda sql: readings.append(1) or read(sql))
    index.compact()
    assert len(readings) < 10
    assert (shard_count(index), len(index)) == (60, 60)


@pytest.mark.parametrize("limit", [None, "auto"])
def test_progress_rises_once(index, takes, wave, limit):
    shares = []
    index.search_batch([wave, takes[0][:60]], max_distance=limit, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[0] == 0
    assert 0.6 < shares[-1] <= 1
    assert shares[len(shares) // 2] < shares[-1]
