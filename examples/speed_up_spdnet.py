"""Speed up a model of spd_learn's, with one call.

    pip install ".[torch]" spd_learn && python examples/speed_up_spdnet.py

The data is synthetic.
"""

import copy
import time

import torch
from spd_learn.models import TSMNet

import poseseek.nn

torch.manual_seed(0)
labels = torch.arange(32) % 2
signals = torch.randn(32, 22, 500)
signals[labels == 1, :4] *= 1.5  # one class is louder on four channels


def train(name: str, model: torch.nn.Module) -> float:
    optimiser = torch.optim.SGD(model.parameters(), lr=0.5)
    seconds = []
    for _ in range(10):
        began = time.perf_counter()
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(signals), labels)
        loss.backward()
        optimiser.step()
        seconds.append(time.perf_counter() - began)
    print(f"{name}: loss {loss.item():.4f}, {1000 * min(seconds):.1f} ms a step")
    return loss.item()


print("Synthetic data: 32 signals of 22 channels.")
model = TSMNet(n_chans=22, n_outputs=2)
theirs = train("spd_learn", copy.deepcopy(model))
poseseek.nn.patch_spd_learn()
print("same loss:", abs(train("with poseseek", model) - theirs) < 1e-3)
