"""`poseseek train`."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

import poseseek
from poseseek._checks import one_of
from poseseek.cli import inputs, labelled
from poseseek.cli import sensitivity as sensitivities
from poseseek.cli.annotations import LabelFiles, Partial, with_label_files
from poseseek.cli.terminal import plain, print_table, progress
from poseseek.files import check_file
from poseseek.io.datasets import LabelledClips, Split
from poseseek.pose import PoseSequence
from poseseek.pose.labels import Annotation, annotations_by_recording
from poseseek.retrieval.sensitivity import DEFAULT

_METHODS = (*labelled.METHODS, "detector")
# A folder of this name holds clips without any gesture.
_NO_GESTURE = ("no gesture", "no_gesture", "no-gesture", "none", "background")


@inputs.with_reader
@with_label_files
def train(
    data: Annotated[
        list[Path],
        Argument(help=f"Recordings, with --annotations. Or clips: {labelled.DATA_HELP}"),
    ],
    output: Annotated[Path, Option("-o", "--output", help="The model's file, such as signs.psm.")],
    method: Annotated[
        str | None,
        Option(help="detector, the default with --annotations; gesture, otherwise; or sru-hos."),
    ] = None,
    partial: Partial = None,
    level: sensitivities.Level = None,
    rate: sensitivities.Rate = None,
    background: sensitivities.Background = None,
    view: labelled.View = None,
    classes: labelled.Classes = None,
    seed: labelled.Seed = 0,
    person: Annotated[str | None, Option(help="Whose labels they are, of several.")] = None,
    *,
    label_files: LabelFiles,
    reader: inputs.Reader,
    threads: inputs.Threads = None,
) -> None:
    """Train a detector on labelled recordings, or a classifier on clips, and save it."""
    from poseseek.model_file import MODEL

    check_file(output, MODEL)
    method = one_of(method or ("detector" if label_files else "gesture"), "--method", _METHODS)
    if not label_files and (len(data) > 1 or data[0].is_file()):
        raise ValueError(
            f"expected a folder of labelled clips, or recordings with --annotations, got {data[-1]}"
        )
    if partial is not None and not label_files:
        raise BadParameter(f"--{'partial' if partial else 'complete'} needs --annotations")
    if classes is not None and label_files:
        raise BadParameter("--classes is for SHREC'17 and DHG; --label chooses among annotations")
    reader = reader.given(person=person)
    sensitivity = sensitivities.sensitivity_option(level, rate, background, reader)
    if method != "detector":
        if sensitivity is not None:
            raise BadParameter("only a detector has a sensitivity: add --method detector")
        model = labelled.new_classifier(method, view, random_state=seed, threads=threads)
        examples = _clips(data, classes, label_files, reader)
        labelled.fit(model, examples)
        model.save(output)
        print(f"Trained on {len(examples)} clips of {len(model.classes_)} classes: {plain(output)}")
        return
    if view is not None:
        raise BadParameter("--method detector takes no --view")
    detector = poseseek.Detector(
        sensitivity=DEFAULT if sensitivity is None else sensitivity,
        random_state=seed,
        threads=threads,
    )
    if label_files:
        recordings, marks, complete = label_files.with_recordings(data, reader, partial)
        # Shown before the wait, so that a misspelt label or a wrong unit is seen at once.
        _print_labels(recordings, marks)
        with progress("Training") as advance:
            detector.fit(recordings, marks, complete, progress=advance)
        what = f"{len(recordings)} {'partly labelled ' * (complete is False)}recording(s)"
    else:
        examples = _clips(data, classes, label_files, reader)
        labels = [None if label.lower() in _NO_GESTURE else label for label in examples.labels]
        with progress("Training") as advance:
            detector.fit(examples.clips, labels, progress=advance)
        what = f"{len(examples)} clips"
    detector.save(output)
    print(f"Trained a detector of {len(detector.classes_)} label(s) on {what}: {plain(output)}")


def _clips(
    data: list[Path], classes: int | None, label_files: LabelFiles, reader: inputs.Reader
) -> LabelledClips:
    """Those of a folder without its test split, or those that annotations mark."""
    if label_files:
        return label_files.with_recordings(data, reader, partial=True).clips()
    found = labelled.read_labelled(data[0], classes, reader.hints)
    return found.train if isinstance(found, Split) else found


def _print_labels(recordings: list[PoseSequence], marks: list[Annotation]) -> None:
    totals: dict[str, list[float]] = defaultdict(list)
    for recording, own in zip(recordings, annotations_by_recording(recordings, marks), strict=True):
        for mark in own:
            totals[mark.label or "(no gesture)"].append((mark.stop - mark.start) / recording.fps)
    rows = ((label, len(own), f"{sum(own):.1f}") for label, own in sorted(totals.items()))
    print_table(["label", "bouts", "seconds"], rows, text=["label"])
