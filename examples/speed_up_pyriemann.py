"""Speed up an existing pyRiemann script with one line. The data is synthetic.

pip install "pyriemann==0.12.*" && python examples/speed_up_pyriemann.py
"""

import time

import numpy as np
from pyriemann.classification import MDM

import poseseek as ps

labels = np.arange(600) % 2
signals = np.random.default_rng(0).normal(size=(600, 16, 100))
signals[labels == 1, 0] *= 1.3  # one class is louder on the first channel
covariances = signals @ signals.transpose(0, 2, 1) / 100


def existing_script(name: str) -> np.ndarray:
    began = time.perf_counter()
    predicted = MDM().fit(covariances[:400], labels[:400]).predict(covariances[400:])
    seconds = time.perf_counter() - began
    print(f"{name}: accuracy {np.mean(predicted == labels[400:]):.2f} in {1000 * seconds:.1f} ms")
    return predicted


print("Synthetic data: 600 covariance matrices of 16 channels.")
before = existing_script("pyRiemann")
ps.spd.patch_pyriemann()  # the one new line
after = existing_script("with poseseek")
print("same predictions:", np.array_equal(before, after))
