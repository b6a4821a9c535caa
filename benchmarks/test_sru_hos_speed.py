"""The fused network beside its plain PyTorch version, in float32, and the cost of a full fit."""

import subprocess
import sys

import numpy as np
import pytest

import poseseek as ps
from poseseek.classify.inputs import checked_clips
from poseseek.classify.sru.hand import fingers_of
from poseseek.classify.sru.network import Design, Network
from poseseek.classify.sru.training import BATCH, Trainer
from poseseek.io import datasets

torch = pytest.importorskip("torch")

from tests.reference.sru_hos import representation  # noqa: E402

DESIGN = Design()


@pytest.fixture(scope="module")
def clips(data_dir):
    return datasets.load_shrec17(data_dir / "shrec17").train.subset(np.arange(0, 1960, 15))


@pytest.fixture(scope="module")
def model(clips):
    return ps.SRUHOSClassifier(epochs=1).fit(clips.clips, clips.labels)


@pytest.fixture
def compare(race, report, threads):
    before = torch.get_num_threads()
    torch.set_num_threads(threads)

    def run(work, ours, theirs):
        ms = {name: 1e3 * seconds for name, seconds in race(ours, theirs=theirs).items()}
        times = {"ours, ms": ms["ours"], "PyTorch, ms": ms["theirs"]}
        report("Passes", work=work, threads=threads, **times, ratio=ms["theirs"] / ms["ours"])

    yield run
    torch.set_num_threads(before)


def grid(clips):
    return fingers_of(checked_clips(clips, None, None, None), DESIGN.frames, None)


@pytest.mark.parametrize("count", [1, 32])
def test_prediction(model, clips, count, threads, compare):
    """Ours is the whole public call. The peer starts from the finger grid."""
    chosen = clips.clips[::4][:count]
    model.set_params(threads=threads)
    fingers, weights = torch.tensor(grid(chosen)), torch.tensor(model.coef_)
    cells = {name: torch.tensor(values) for name, values in model.cells_.items()}

    @torch.inference_mode()
    def theirs():
        return (representation(fingers, cells, DESIGN) @ weights.T).numpy() + model.intercept_

    np.testing.assert_allclose(
        model.transform(chosen) @ model.coef_.T + model.intercept_, theirs(), atol=0.01
    )
    compare(f"predict {count}", lambda: model.predict(chosen), theirs)


def test_training_step(clips, threads, compare):
    """Forward, backward and Adam. Steps of length zero keep both on the same work."""
    fingers, targets = grid(clips.clips[::8][:BATCH]), np.arange(BATCH) % 14
    trainer = Trainer(Network(DESIGN, DESIGN.untrained()), fingers, 14, threads)
    trainer.step(fingers, targets)
    every = trainer.network.parameters | {"layer": trainer.layer, "bias": trainer.bias}
    leaves = {name: torch.tensor(values, requires_grad=True) for name, values in every.items()}
    optimiser = torch.optim.Adam(leaves.values(), lr=0)

    def theirs():
        optimiser.zero_grad()
        features = representation(torch.from_numpy(fingers), leaves, DESIGN)
        logits = (features - torch.from_numpy(trainer.centre)) @ leaves["layer"].T + leaves["bias"]
        loss = torch.nn.functional.cross_entropy(logits, torch.from_numpy(targets))
        loss.backward()
        optimiser.step()
        return loss.item()

    assert trainer.step(fingers, targets, 0) == pytest.approx(theirs(), rel=1e-3)
    compare(f"training step of {BATCH}", lambda: trainer.step(fingers, targets, 0), theirs)


FULL_FIT = """
import re, sys, time, poseseek
from poseseek.io import datasets
train = datasets.load_shrec17(sys.argv[1], classes=28).train
began = time.perf_counter()
poseseek.SRUHOSClassifier(threads=2).fit(train.clips, train.labels)
print(time.perf_counter() - began)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_full_training(data_dir, report):
    command = [sys.executable, "-c", FULL_FIT, data_dir / "shrec17"]
    seconds, kibibytes = map(float, subprocess.check_output(command).split())
    report(
        "Fit of 1,960 clips in 28 classes",
        threads=2,
        seconds=seconds,
        **{"peak MB": kibibytes * 1.024e-3},
    )
