"""Accuracy by class, and the confusion matrix as a picture."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import confusion_matrix

from poseseek._checks import how_to_install

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NUMBERED_CLASSES = 50


def new_figure(inches: float) -> "Figure":
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise ImportError(f"pictures need Matplotlib: {how_to_install('plot')}") from error
    return Figure(figsize=(inches, inches), layout="constrained")


@dataclass(frozen=True, eq=False)
class Confusion:
    """`counts[i, j]` clips of class `classes[i]` were taken for `classes[j]`."""

    classes: list[Any]
    counts: NDArray[np.int64]

    @staticmethod
    def of(truth: ArrayLike, predicted: ArrayLike) -> "Confusion":
        classes = np.union1d(np.asarray(truth), np.asarray(predicted))
        if len(classes) == 1:  # scikit-learn would warn that the matrix has one cell
            return Confusion(classes.tolist(), np.array([[np.size(np.asarray(truth))]]))
        return Confusion(classes.tolist(), confusion_matrix(truth, predicted, labels=classes))

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / self.counts.sum())

    def by_class(self) -> list[dict[str, Any]]:
        """For each class that has clips: their number, its accuracy and its commonest mistake."""
        mistakes = self.counts - np.diag(self.counts.diagonal())
        return [
            {
                "class": label,
                "clips": int(row.sum()),
                "accuracy": float(1 - wrong.sum() / row.sum()),
                "mistaken_for": self.classes[wrong.argmax()] if wrong.any() else None,
            }
            for label, row, wrong in zip(self.classes, self.counts, mistakes, strict=True)
            if row.any()
        ]

    def plot(self) -> "Figure":
        """Cells show counts, and are shaded by their share of the true class."""
        count = len(self.classes)
        figure = new_figure(min(4 + 0.28 * count, 30))
        axes = figure.subplots()
        shares = self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1)  # the root shows rare mistakes
        names = [str(label) for label in self.classes]
        axes.set_xticks(range(count), names, rotation=90, parse_math=False)
        axes.set_yticks(range(count), names, parse_math=False)
        axes.set(xlabel="predicted", ylabel="true", title=f"Accuracy {self.accuracy:.2%}")
        for row, column in np.argwhere(self.counts) if count <= _MOST_NUMBERED_CLASSES else ():
            colour = "white" if shares[row, column] > 0.35 else "black"
            text = str(self.counts[row, column])
            axes.text(column, row, text, ha="center", va="center", color=colour, size=8)
        return figure
