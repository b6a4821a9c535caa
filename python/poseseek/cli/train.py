"""`poseseek train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from poseseek.cli import inputs, labelled
from poseseek.cli.terminal import plain
from poseseek.files import check_file
from poseseek.io.datasets import Split


@inputs.with_reader
def train(
    data: Annotated[Path, Argument(help=labelled.DATA_HELP)],
    output: Annotated[Path, Option("-o", "--output", help="The model's file, such as signs.psm.")],
    method: labelled.Method = "gesture",
    view: labelled.View = None,
    classes: labelled.Classes = None,
    seed: labelled.Seed = 0,
    *,
    reader: inputs.Reader,
    threads: inputs.Threads = None,
) -> None:
    """Train a classifier on labelled clips, and save it. A test split is left out."""
    from poseseek.model_file import MODEL

    check_file(output, MODEL)
    model = labelled.new_classifier(method, view, random_state=seed, threads=threads)
    found = labelled.read_labelled(data, classes, reader.hints)
    examples = found.train if isinstance(found, Split) else found
    labelled.fit(model, examples)
    model.save(output)
    print(f"Trained on {len(examples)} clips of {len(model.classes_)} classes: {plain(output)}")
