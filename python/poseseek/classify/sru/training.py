"""Trains the cells through a softmax layer, and then the SVM that takes its place."""

import math

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC
from sklearn.utils.extmath import softmax

from poseseek._checks import FloatArray
from poseseek._progress import Progress
from poseseek.classify.inputs import Floats
from poseseek.classify.sru.network import Network, Parameters

BATCH = 16  # clips: their fingers fill whole vectors on every instruction set
_SAMPLE = 128  # clips that decide the features' centre and spread
_SCALAR_RATE, _MATRIX_RATE = 0.05, 0.03


class Adam:
    """Updates an array in place (Kingma and Ba, 2015)."""

    def __init__(self, values: FloatArray, rate: float) -> None:
        self._values, self._rate, self._steps = values, rate, 0
        self._mean, self._square = np.zeros_like(values), np.zeros_like(values)

    def step(self, gradient: FloatArray, pace: float) -> None:
        """This overwrites the gradient."""
        self._steps += 1
        # The moments are kept as plain decaying sums; `unbiased` makes means of them.
        unbiased = 0.1 / (1 - 0.9**self._steps) * math.sqrt((1 - 0.999**self._steps) / 0.001)
        self._mean *= 0.9
        self._mean += gradient
        self._square *= 0.999
        self._square += np.square(gradient, out=gradient)
        move = np.sqrt(self._square, out=gradient)
        move += 1e-12
        np.divide(self._mean, move, out=move)
        move *= self._rate * pace * unbiased
        self._values -= move


class Trainer:
    """The network with a fully connected softmax layer on top."""

    def __init__(self, network: Network, sample: Floats, classes: int, threads: int | None) -> None:
        self.network, self._threads = network, threads
        features = network.forward(sample, threads=threads)
        self.centre = features.mean(axis=0)
        self.layer = np.zeros((classes, len(self.centre)), np.float32)
        self.bias = np.zeros(classes, np.float32)
        # Adam moves every weight about equally far, so a logit moves by the features' total size.
        reach = max(float(np.abs(features - self.centre).sum(axis=1).mean()), 1.0)
        rates = {
            name: _MATRIX_RATE if name.startswith("matrix") else _SCALAR_RATE
            for name in network.parameters
        }
        self._optimisers = {
            "layer": Adam(self.layer, 1 / reach),
            "bias": Adam(self.bias, _SCALAR_RATE),
            **{name: Adam(network.parameters[name], rate) for name, rate in rates.items()},
        }

    def gradients(self, fingers: Floats, targets: NDArray[np.intp]) -> tuple[float, Parameters]:
        """The mean cross-entropy of a batch, and its gradients."""
        features = self.network.forward(fingers, record=True, threads=self._threads)
        features -= self.centre
        errors = softmax(features @ self.layer.T + self.bias)
        truth = np.arange(len(targets)), targets
        loss = -float(np.log(errors[truth] + 1e-30).mean())
        errors[truth] -= 1
        errors[np.abs(errors) < 1e-9] = 0  # their products would be slow subnormal numbers
        errors /= len(targets)
        gradients = self.network.backward(errors @ self.layer, threads=self._threads)
        return loss, gradients | {"layer": errors.T @ features, "bias": errors.sum(axis=0)}

    def step(self, fingers: Floats, targets: NDArray[np.intp], pace: float = 1) -> float:
        loss, gradients = self.gradients(fingers, targets)
        for name, gradient in gradients.items():
            self._optimisers[name].step(gradient, pace)
        return loss


def train_cells(
    network: Network,
    fingers: Floats,
    targets: NDArray[np.intp],
    epochs: int,
    rng: np.random.Generator,
    progress: Progress,
    threads: int | None,
) -> FloatArray:
    """Change the network's parameters in place, and return each epoch's mean loss."""
    if not epochs:
        return np.empty(0)
    count = len(fingers)
    sample = fingers[rng.permutation(count)[:_SAMPLE]]
    trainer = Trainer(network, sample, int(targets.max()) + 1, threads)
    losses = np.empty((epochs, math.ceil(count / BATCH)))
    for epoch, row in enumerate(losses):
        # The last batch is filled up from the first, since a new size needs a new recording.
        batches = np.resize(rng.permutation(count), (len(row), min(BATCH, count)))
        for number, batch in enumerate(batches):
            done = (epoch * len(row) + number) / losses.size
            progress(done)
            row[number] = trainer.step(fingers[batch], targets[batch], 1 - done)
    return np.asarray(losses.mean(axis=1))


def fit_svm(features: Floats, targets: NDArray[np.intp], penalty: float) -> tuple[Floats, Floats]:
    """Weights and intercepts of a linear SVM for each class against the rest.

    It is solved on the Gram matrix, far smaller than the features. These are centred in place.
    """
    centre = features.mean(axis=0)
    features -= centre
    gram = (features @ features.T).astype(np.float64)
    spread = max(float(gram.diagonal().mean()), 1e-6)
    gram /= spread
    duals = np.zeros((int(targets.max()) + 1, len(features)), np.float32)
    intercepts = np.zeros(len(duals), np.float32)
    for label, row in enumerate(duals):
        svm = SVC(C=penalty, kernel="precomputed", random_state=0).fit(gram, targets == label)
        row[svm.support_] = svm.dual_coef_[0] / spread
        intercepts[label] = svm.intercept_[0]
    weights = duals @ features
    # The fewer clips a class has, the less its margin rises above the −1 that the rest are given.
    counts = np.bincount(targets)
    gains = np.sqrt(np.median(counts) / counts, dtype=np.float32)
    intercepts = (intercepts - weights @ centre + 1) * gains - 1
    weights *= gains[:, None]
    return weights, intercepts
