"""Speed up an SPDNet written with spd_learn, by importing its layers from poseseek.nn instead.

    pip install ".[torch]" spd_learn && python examples/speed_up_spdnet.py

The data is synthetic.
"""

import time
from types import ModuleType

import spd_learn.modules
import torch

import poseseek.nn

torch.manual_seed(0)
labels = torch.arange(256) % 2
signals = torch.randn(256, 22, 100)
signals[labels == 1, :4] *= 1.5  # one class is louder on four channels
covariances = signals @ signals.mT / 100


def spdnet(layers: ModuleType) -> torch.nn.Module:
    return torch.nn.Sequential(
        layers.BiMap(22, 16), layers.ReEig(1e-4), layers.LogEig(), torch.nn.Linear(136, 2)
    )


def train(name: str, model: torch.nn.Module) -> float:
    optimiser = torch.optim.SGD(model.parameters(), lr=0.5)
    seconds = []
    for _ in range(10):
        began = time.perf_counter()
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(covariances), labels)
        loss.backward()
        optimiser.step()
        seconds.append(time.perf_counter() - began)
    print(f"{name}: loss {loss.item():.4f}, {1000 * min(seconds):.1f} ms a step")
    return loss.item()


print("Synthetic data: 256 covariance matrices of 22 channels.")
theirs, ours = spdnet(spd_learn.modules), spdnet(poseseek.nn)
ours.load_state_dict(theirs.state_dict())  # saved weights carry over
print("same loss:", abs(train("spd_learn", theirs) - train("poseseek", ours)) < 1e-3)
