"""`poseseek classify`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from poseseek.cli import inputs
from poseseek.cli.clips import read_clip
from poseseek.cli.labelled import hints_for, load_classifier
from poseseek.cli.rows import print_json, print_rows
from poseseek.cli.terminal import progress
from poseseek.io import find_recordings, load_all
from poseseek.pose import PoseSequence

if TYPE_CHECKING:
    from poseseek.classify import ClipClassifier


def _people(text: str, model: "ClipClassifier", reader: inputs.Reader) -> list[PoseSequence]:
    path = Path(text if Path(text).exists() else text.rpartition("@")[0] or text)
    reader = reader.given(**hints_for(path, model, reader.hints))
    return load_all(path, **reader.hints) if path == Path(text) else [read_clip(text, reader)]


def _predictions(
    text: str, model: "ClipClassifier", top: int, reader: inputs.Reader
) -> Iterator[dict[str, Any]]:
    people = _people(text, model, reader)
    try:
        probabilities = model.predict_proba(people)
    except ValueError as error:
        raise ValueError(f"{text}: {error}") from None
    for clip, row in zip(people, probabilities, strict=True):
        for best in (-row).argsort(kind="stable")[:top]:
            label, probability = model.classes_[best].item(), float(row[best])
            yield {"clip": text, "person": clip.person, "label": label, "probability": probability}


@inputs.with_reader
def classify(
    model: Annotated[Path, Argument(help="A file from `poseseek train`.")],
    clips: Annotated[list[str], Argument(help="Files, folders, FILE@40:70 or FILE@1.5s:3s.")],
    top: Annotated[int, Option(min=1, help="How many classes to show for each clip.")] = 1,
    person: Annotated[str | None, Option(help="Whom to classify; by default everyone.")] = None,
    *,
    reader: inputs.Reader,
    threads: inputs.Threads = None,
    as_json: inputs.AsJson = False,
) -> None:
    """Say which gesture each clip shows."""
    classifier = load_classifier(model, threads)
    reader = reader.given(person=person)
    texts = [
        str(each)
        for text in clips
        for each in (find_recordings(text) if Path(text).is_dir() else [text])
    ]
    rows: list[dict[str, Any]] = []
    with progress("Classifying") as advance:
        for number, text in enumerate(texts):
            advance(number / len(texts))
            with inputs.skipped_unless(text in clips):
                rows += _predictions(text, classifier, top, reader)
    if not rows:
        raise ValueError(f"found no clip to classify in {', '.join(clips)}")
    if as_json:
        print_json(rows)
    else:
        print_rows([row | {"probability": f"{row['probability']:.3f}"} for row in rows])
