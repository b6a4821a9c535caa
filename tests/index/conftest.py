import pytest

import poseseek as ps
from poseseek import synthetic
from poseseek.retrieval.index import writer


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
