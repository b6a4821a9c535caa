"""`poseseek evaluate` for a classifier of clips."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from poseseek.cli import inputs, labelled
from poseseek.cli.pictures import Pictures
from poseseek.cli.rows import print_json
from poseseek.cli.terminal import complain, print_table
from poseseek.io import find_recordings
from poseseek.io.datasets import LabelledClips, Split
from poseseek.io.datasets.folders import subfolders

if TYPE_CHECKING:
    from poseseek.classify import ClipClassifier

_FOLDS = 5
_MOST_PEOPLE_LEFT_OUT_IN_TURN = 20
_CONFUSIONS = Pictures("poseseek confusion matrix")


def _protocol(data: LabelledClips | Split, seed: int) -> tuple[str, list[Split]]:
    """How to divide the data into training and test clips: a description, and the splits."""
    from sklearn.model_selection import GroupKFold, StratifiedKFold

    if isinstance(data, Split):
        return "the test split", [data]
    people = set(data.people)
    if len(people) < 2 or "" in people:
        names, counts = np.unique(data.labels, return_counts=True)
        if counts.min() < 2:
            rarest = names[counts.argmin()]
            raise ValueError(f"cross-validation needs two clips of each class, got one of {rarest}")
        splitter = StratifiedKFold(min(_FOLDS, counts.min()), shuffle=True, random_state=seed)
        name = f"{splitter.n_splits} folds of clips (new people may score lower)"
        folds = splitter.split(data.labels, data.labels)
    elif len(people) <= _MOST_PEOPLE_LEFT_OUT_IN_TURN:
        return f"each of {len(people)} people left out in turn", list(data.leave_one_person_out())
    else:
        name = f"{_FOLDS} folds of {len(people)} people"
        folds = GroupKFold(_FOLDS).split(data.labels, groups=data.people)
    return name, [Split(data.subset(train), data.subset(test)) for train, test in folds]


def _test_data(
    model: "ClipClassifier", folder: Path, classes: int | None, hints: dict[str, Any]
) -> tuple[str, LabelledClips]:
    if folder.is_dir() and not labelled.is_data_set(folder):
        for first in find_recordings(subfolders(folder))[:1]:
            hints = labelled.hints_for(first, model, hints)
    found = labelled.read_labelled(folder, classes, hints)
    name, test = (
        ("the test split", found.test) if isinstance(found, Split) else ("every clip given", found)
    )
    known = set(model.classes_.astype(str).tolist())
    unknown = sorted(set(test.labels.tolist()) - known)
    if known.isdisjoint(test.labels):
        raise ValueError(
            f"the model knows classes such as {min(known)}, and none of those in {folder}, such "
            f"as {unknown[0]}; for SHREC'17 and DHG, give --classes as in training"
        )
    if unknown:
        complain("warning", f"the model was not trained on {', '.join(unknown)}")
    return name, test


def evaluate_clips(
    paths: list[Path],
    confusion: Path | None,
    method: str,
    view: str | None,
    classes: int | None,
    seed: int,
    reader: inputs.Reader,
    threads: int | None,
    as_json: bool,
) -> None:
    if len(paths) > 2:
        raise ValueError(f"expected DATA, or MODEL and DATA, got {len(paths)} paths")
    if len(paths) == 2 and paths[0].is_dir():
        raise ValueError(f"expected MODEL and then DATA, got the folder {paths[0]} first")
    if len(paths) == 2 and (method, view, seed) != ("gesture", None, 0):
        raise ValueError("--method, --view and --seed are for training: give them without a MODEL")
    if confusion:
        _CONFUSIONS.output(confusion).check(confusion, [])
    if len(paths) == 2:
        model = labelled.load_classifier(paths[0], threads)
        protocol, test = _test_data(model, paths[1], classes, reader.hints)
        truth, predicted = [test.labels], [model.predict(test.clips).astype(str)]
    else:
        model = labelled.new_classifier(method, view, random_state=seed, threads=threads)
        protocol, splits = _protocol(labelled.read_labelled(paths[0], classes, reader.hints), seed)
        truth, predicted = [split.test.labels for split in splits], []
        for number, (train, test) in enumerate(splits, 1):
            labelled.fit(model, train, f"Training {number} of {len(splits)}")
            predicted.append(model.predict(test.clips))
    from poseseek.classify.evaluation import Confusion

    result = Confusion.of(np.concatenate(truth), np.concatenate(predicted))
    if as_json:
        summary = {"protocol": protocol, "accuracy": result.accuracy, "by_class": result.by_class()}
        matrix = {"classes": result.classes, "confusion": result.counts.tolist()}
        print_json(summary | matrix)
    else:
        rows = (
            (row["class"], row["clips"], f"{row['accuracy']:.1%}", row["mistaken_for"] or "")
            for row in result.by_class()
        )
        print_table(["class", "clips", "accuracy", "mistaken for"], rows, ["class", "mistaken for"])
        print(f"\nAccuracy {result.accuracy:.2%} on {result.counts.sum()} clips: {protocol}.")
    if confusion:
        _CONFUSIONS.write(confusion, result.plot())
