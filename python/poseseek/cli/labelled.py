"""What `train`, `classify` and `evaluate` share: labelled data, and the choice of classifier."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import poseseek
from poseseek._checks import one_of
from poseseek.cli.inputs import unstated_in
from poseseek.cli.terminal import progress
from poseseek.io import datasets
from poseseek.io.datasets import LabelledClips, Split
from poseseek.io.datasets.folders import train_and_test

if TYPE_CHECKING:
    from poseseek.classify import ClipClassifier

METHODS = {"gesture": "GestureClassifier", "sru-hos": "SRUHOSClassifier"}
DATA_HELP = "A folder for each class, or SHREC'17, DHG-14/28, FPHA or UTKinect."
# The known data sets, by the file that lists their clips.
_DATA_SETS: dict[str, Any] = {
    "train_gestures.txt": datasets.load_shrec17,
    "informations_troncage_sequences.txt": datasets.load_dhg,
    "data_split_action_recognition.txt": datasets.load_fpha,
    "actionLabel.txt": lambda folder: LabelledClips.cut_from(datasets.load_utkinect(folder)),
}

Classes = Annotated[int | None, Option(help="14 or 28, for SHREC'17 and DHG.")]
View = Annotated[
    str | None, Option(help="The camera's position: any, fixed or auto (fixed for hands).")
]
Seed = Annotated[int, Option(help="The random seed.")]


def load_classifier(path: Path, threads: int | None) -> "ClipClassifier":
    model: ClipClassifier = poseseek.classify.load(path).set_params(threads=threads)
    return model


def new_classifier(method: str, view: str | None, **settings: Any) -> "ClipClassifier":
    kind = getattr(poseseek.classify, METHODS[one_of(method, "--method", tuple(METHODS))])
    model: ClipClassifier = kind(**settings)
    if view is not None:
        if "view" not in model.get_params():
            raise ValueError(f"--method {method} takes no --view")
        model.set_params(view=one_of(view, "--view", ("auto", "any", "fixed")))
    return model


def hints_for(path: Path, model: "ClipClassifier", hints: dict[str, Any]) -> dict[str, Any]:
    """The hints for reading a clip, with what its file leaves open as in the model's training."""
    usual = {"skeleton": model.skeleton_, "fps": model.fps_, "up": model.up_}
    return unstated_in(path, hints, usual) | hints


def is_data_set(folder: Path) -> bool:
    return any((folder / listing).exists() for listing in _DATA_SETS)


def read_labelled(
    folder: Path, classes: int | None, hints: dict[str, Any]
) -> LabelledClips | Split:
    """Read a known data set, which is recognised by its listing file, or a folder for each class.

    The classes' folders may lie in train/ and test/, which gives a split.
    """
    if not folder.is_dir():
        raise ValueError(f"expected a folder of labelled clips, got {folder}")
    loader = next((each for name, each in _DATA_SETS.items() if (folder / name).exists()), None)
    if classes is not None and loader not in (datasets.load_shrec17, datasets.load_dhg):
        raise ValueError(f"--classes is for SHREC'17 and DHG-14/28, and {folder} is neither")
    if loader:
        if given := [f"--{name}" for name in hints]:
            raise ValueError(f"{folder} is a known data set, which takes no {' or '.join(given)}")
        data: LabelledClips | Split = loader(
            folder, **{} if classes is None else {"classes": classes}
        )
        return data

    def read(part: Path) -> LabelledClips:
        with progress("Reading") as advance:
            return datasets.load_class_folders(part, progress=advance, **hints)

    if parts := train_and_test(folder):
        return Split(*map(read, parts))
    return read(folder)


def fit(model: "ClipClassifier", data: LabelledClips, caption: str = "Training") -> None:
    with progress(caption) as advance:
        model.fit(data.clips, data.labels, progress=advance)
